//! Moving least squares: the value at a point is that of the polynomial which best fits its neighbours' values.
//!
//! With P the monomials at the neighbours, W their Wendland weights and p the monomials at the point, the neighbours'
//! shares are W P (Pᵀ W P)⁻¹ p (Lancaster and Šalkauskas).

use super::vector::{Vector, minus, squared, wide};
use super::{Aabb, Cloud, Period};
use crate::{Array, Kernel, Real, Scalar};

/// The monomials in three dimensions up to each degree.
pub const TERMS: [usize; 3] = [1, 4, 10];
const MOST_TERMS: usize = TERMS[2];
/// The weights fall to zero at this many times the distance of the farthest neighbour.
const SUPPORT: f64 = 1.2;
/// A monomial is left out if no more than this share of the weight tells it from those before it, as on a plane.
const LEAST_PIVOT: f64 = 1e-10;
/// Below this share it is left out too if the query would magnify its error, as one just off a curved surface does:
const WEAK_PIVOT: f64 = 1e-4;
/// that is, if its square at the query is this many times its mean square at the neighbours.
const MOST_LEVERAGE: f64 = 100.;

type Terms = [f64; MOST_TERMS];

#[inline(always)]
fn monomials([x, y, z]: Vector) -> Terms {
    [1., x, y, z, x * x, x * y, y * y, x * z, y * z, z * z]
}

macro_rules! each_term {
    ($index:ident $body:block) => { unroll!($index in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] $body) };
}

/// Solves with the lower half of a symmetric matrix, as L D Lᵀ, using only the first `terms`.
#[inline(always)]
fn solve(mut matrix: [Terms; MOST_TERMS], mut values: Terms, terms: usize) -> Terms {
    let (weight, mut inverses) = (matrix[0][0], [0.; MOST_TERMS]);
    each_term!(K {
        let share = matrix[K][K] / weight;
        let is_trusted = share > WEAK_PIVOT || share > LEAST_PIVOT && values[K] * values[K] <= MOST_LEVERAGE * share;
        inverses[K] = if K < terms && is_trusted { 1. / matrix[K][K] } else { 0. };
        each_term!(ROW { if const { ROW > K } {
            let factor = matrix[ROW][K] * inverses[K];
            values[ROW] -= factor * values[K];
            each_term!(N { if const { N > K && N <= ROW } { matrix[ROW][N] -= factor * matrix[N][K] } });
        } });
    });
    unroll!(K in [9, 8, 7, 6, 5, 4, 3, 2, 1, 0] {
        each_term!(ROW { if const { ROW > K } { values[K] -= matrix[ROW][K] * values[ROW] } });
        values[K] *= inverses[K];
    });
    values
}

/// For each query, by position: its neighbours and their shares of its value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Stencils {
    /// `width` for each query, the nearest first.
    pub neighbours: Array<u32>,
    /// One for each neighbour.
    pub shares: Array<f64>,
    /// The neighbours of one query.
    pub width: usize,
}

/// Finds the shares. The neighbours are positions before, the nearest first, and indices after.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Weigh<T> {
    /// The points that have values.
    pub cloud: Cloud<T>,
    /// By position; one for each item.
    pub queries: Array<[T; 3]>,
    /// The cloud's, in double precision.
    pub period: Period<f64>,
    /// Its shares are written.
    pub stencils: Stencils,
    /// One of [`TERMS`], which sets the degree.
    pub terms: usize,
}

impl<T: Scalar> Kernel for Weigh<T> {
    type Scalar = f64;
    const NAME: &[&str] = &["mls", "weigh", T::NAME];
    const ITEMS_PER_JOB: usize = 256;

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Stencils { neighbours, shares, width } = self.stencils;
        let (places, tree) = (item * width..(item + 1) * width, &self.cloud.tree);
        // SAFETY: the caller's promise.
        unsafe {
            let query = wide(self.queries.get(item));
            let step = |place| self.period.wrapped(minus(wide(tree.shapes.get(neighbours.get(place) as usize)), query));
            // The monomials are taken about the neighbours' own box, so that a far query leaves the matrix sound.
            let bounds = Aabb::around(places.clone().map(step));
            let (centre, half) = (bounds.centre(), 0.5 * Real::sqrt(squared(minus(bounds.max, bounds.min))));
            let scale = if half > 0. { 1. / half } else { 0. };
            let terms_at = |step: Vector| monomials(triple!(AXIS => (step[AXIS] - centre[AXIS]) * scale));
            let support = (SUPPORT * SUPPORT * squared(step(places.end - 1))).max(f64::MIN_POSITIVE);

            let mut matrix = [[0.; MOST_TERMS]; MOST_TERMS];
            for place in places.clone() {
                let (terms, distance) = (terms_at(step(place)), Real::sqrt(squared(step(place)) / support));
                let rest = (1. - distance) * (1. - distance);
                let weight = rest * rest * (4. * distance + 1.);
                shares.set(place, weight);
                each_term!(ROW { each_term!(N { if const { N <= ROW } {
                    matrix[ROW][N] = Real::mul_add(weight * terms[ROW], terms[N], matrix[ROW][N]);
                } }); });
            }
            let solution = solve(matrix, terms_at([0.; 3]), self.terms);
            for place in places {
                let (terms, mut sum) = (terms_at(step(place)), 0.);
                each_term!(N { sum = Real::mul_add(terms[N], solution[N], sum) });
                shares.set(place, shares.get(place) * sum);
                neighbours.set(place, tree.indices.get(neighbours.get(place) as usize));
            }
        }
    }
}

/// Sums the shares of the neighbours' values. Both the values and the results have `columns` for each index.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Apply {
    /// As [`Weigh`] leaves them.
    pub stencils: Stencils,
    /// The index of each query.
    pub rows: Array<u32>,
    /// The values at one point.
    pub columns: usize,
    /// At the cloud's points.
    pub values: Array<f64>,
    /// At the queries.
    pub results: Array<f64>,
}

impl Kernel for Apply {
    type Scalar = f64;
    const NAME: &[&str] = &["mls", "apply"];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Self { stencils: Stencils { neighbours, shares, width }, rows, columns, values, results } = *self;
        for column in 0..columns {
            // SAFETY: the caller's promise.
            unsafe {
                // Differences from the nearest keep a large constant, such as the ambient pressure, out of the rounding.
                let value = |place| values.get(neighbours.get(place) as usize * columns + column);
                let (places, base) = (item * width..(item + 1) * width, value(item * width));
                let sum = places.fold(0., |sum, place| Real::mul_add(shares.get(place), value(place) - base, sum));
                results.set(rows.get(item) as usize * columns + column, base + sum);
            }
        }
    }
}
