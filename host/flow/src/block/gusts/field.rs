//! A frozen random flow with no divergence: the curl of white noise on a lattice of nodes, filtered by a Gaussian.
//!
//! Each component has variance 1. With a filter exp(-r^2 / 2 s^2), its correlation along itself is exp(-r^2 / 4 s^2),
//! whose integral is s sqrt(pi). Axes are the face's: its normal `n`, then `a` and `b`. In 2-D nothing varies along `b`.

use crate::case::{Face, Gusts};
use rayon::prelude::*;
use rheon_runtime::case::Grid;
use std::array::from_fn;
use std::f64::consts::PI;
use std::ops::Range;

/// The nodes that a filter spans. They lie about `s` apart, which keeps the variance even to a few parts in 1,000.
const TAPS: usize = 8;
const POINTS_PER_JOB: usize = 1024;

/// The filter along one axis, about one point.
#[derive(Clone, Copy)]
pub struct Filter {
    /// The node of the first weight.
    first: i64,
    pub values: [f64; TAPS],
    /// The derivatives by the point's position, in units of `s`.
    slopes: [f64; TAPS],
}

impl Filter {
    /// `position` counts nodes, and their `spacing` is in units of `s`.
    fn new(position: f64, spacing: f64) -> Self {
        let (first, reach) = (position.floor() as i64 + 1 - TAPS as i64 / 2, 0.5 * TAPS as f64 * spacing);
        let (scale, edge) = ((spacing / PI.sqrt()).sqrt(), libm::exp(-0.5 * reach * reach));
        let distances: [f64; TAPS] = from_fn(|tap| (position - (first + tap as i64) as f64) * spacing);
        // Value and slope are brought to 0 at the ends, so that a node comes into reach with no jump.
        let above = |r: f64| libm::exp(-0.5 * r * r) - edge;
        Self {
            first,
            values: distances.map(|r| scale * (above(r) - 0.5 * edge * (reach * reach - r * r))),
            slopes: distances.map(|r| -scale * r * above(r)),
        }
    }

    pub fn nodes(&self) -> Range<i64> {
        self.first..self.first + TAPS as i64
    }
}

pub struct Field {
    /// The domain's axes that are `n`, `a` and `b`.
    pub axes: [usize; 3],
    flat: bool,
    seed: u64,
    /// Each face has noise of its own.
    face: i64,
    /// `s`, in cells.
    width: f64,
    /// Along `a` and `b`: the cells from node to node, and after how many nodes the noise repeats.
    lattice: [(f64, Option<i64>); 2],
}

impl Field {
    pub fn new(grid: &Grid, face: &Face, gusts: Gusts) -> Self {
        let axes = [[0, 1, 2], [1, 0, 2], [2, 0, 1]][face.axis];
        let width = gusts.length / grid.cell_size / PI.sqrt();
        let lattice = [axes[1], axes[2]].map(|axis| {
            let nodes = (grid.cells[axis] as f64 / width).round();
            if grid.periodic[axis] { (grid.cells[axis] as f64 / nodes, Some(nodes as i64)) } else { (width, None) }
        });
        Self {
            axes,
            flat: grid.dimensions == 2,
            seed: gusts.seed,
            face: (2 * face.axis + face.side) as i64,
            width,
            lattice,
        }
    }

    /// The filter along `n`, at a position in cells.
    pub fn along(&self, position: f64) -> Filter {
        Filter::new(position / self.width, 1.)
    }

    /// The filter along `a` (0) or `b` (1), at a position in half cells from the domain's corner.
    pub fn across(&self, side: usize, halves: usize) -> Filter {
        if self.flat && side == 1 {
            // A component is one derivative here, and not the difference of two.
            return Filter { first: 0, values: from_fn(|tap| f64::from(tap == 0) * 2f64.sqrt()), slopes: [0.; TAPS] };
        }
        let cells = self.lattice[side].0;
        Filter::new(0.5 * halves as f64 / cells, cells / self.width)
    }

    /// The vector potential at a node, with variance 1.
    pub fn noise(&self, plane: i64, node: [i64; 2]) -> [f64; 3] {
        if self.flat && node[1] != 0 {
            return [0.; 3];
        }
        let [a, b] = from_fn(|side| self.lattice[side].1.map_or(node[side], |nodes| node[side].rem_euclid(nodes)));
        let key = [self.face, plane, a, b].map(i64::to_le_bytes);
        let bits = xxhash_rust::xxh3::xxh3_64_with_seed(key.as_flattened(), self.seed);
        let uniform = |part: usize| ((bits >> (21 * part) & 0x1f_ffff) as f64 + 0.5) / f64::from(1 << 21) - 0.5;
        from_fn(|part| if self.flat && part < 2 { 0. } else { 12f64.sqrt() * uniform(part) })
    }

    /// The velocity in a plane, at each point of a window. `a` runs fastest.
    pub fn velocities(&self, along: &Filter, window: &Window, out: &mut [[f64; 3]]) {
        let (width, [columns, rows]) = (window.node_counts()[0], &window.filters);
        let in_plane = |index: usize| {
            let mut sums = [[0.; 3]; 2];
            for (tap, plane) in along.nodes().enumerate() {
                let noise = self.noise(plane, window.node(index));
                add(&mut sums[0], along.values[tap], noise);
                add(&mut sums[1], along.slopes[tap], noise);
            }
            sums
        };
        let potentials: Vec<_> =
            (0..window.nodes()).into_par_iter().with_min_len(POINTS_PER_JOB / TAPS).map(in_plane).collect();

        let rows_per_job = POINTS_PER_JOB.div_ceil(columns.len());
        out.par_chunks_mut(columns.len()).zip(rows).with_min_len(rows_per_job).for_each(|(out, row)| {
            // For each node along `a`, the terms of the curl that its value will weigh, and those that its slope will.
            let mut terms = vec![[[0.; 3]; 2]; width];
            for (tap, potentials) in
                potentials[(row.first - rows[0].first) as usize * width..].chunks(width).take(TAPS).enumerate()
            {
                for (terms, &[[n, a, b], [_, a_by_n, b_by_n]]) in terms.iter_mut().zip(potentials) {
                    add(&mut terms[0], row.slopes[tap], [-a, n, 0.]);
                    add(&mut terms[0], row.values[tap], [0., -b_by_n, a_by_n]);
                    add(&mut terms[1], row.values[tap], [b, 0., -n]);
                }
            }
            for (out, column) in out.iter_mut().zip(columns) {
                let mut sums = [[0.; 3]; 2];
                for (tap, terms) in terms[(column.first - columns[0].first) as usize..][..TAPS].iter().enumerate() {
                    add(&mut sums[0], column.values[tap], terms[0]);
                    add(&mut sums[1], column.slopes[tap], terms[1]);
                }
                *out = from_fn(|part| sums[0][part] + sums[1][part]);
            }
        });
    }
}

#[inline(always)]
fn add(sum: &mut [f64; 3], weight: f64, vector: [f64; 3]) {
    *sum = from_fn(|part| sum[part] + weight * vector[part]);
}

/// A rectangle of points on the face, and the nodes that they depend on.
pub struct Window {
    /// For each column along `a`, and each row along `b`.
    pub filters: [Vec<Filter>; 2],
}

impl Window {
    pub fn nodes(&self) -> usize {
        self.node_counts().iter().product()
    }

    pub fn node(&self, index: usize) -> [i64; 2] {
        let width = self.node_counts()[0];
        [self.filters[0][0].first + (index % width) as i64, self.filters[1][0].first + (index / width) as i64]
    }

    /// Adds to each node the share of its potential in `weight` times the normal velocity at a point.
    pub fn spread(&self, point: [usize; 2], weight: f64, shares: &mut [[f64; 3]]) {
        let ([column, row], width) = (from_fn(|side| &self.filters[side][point[side]]), self.node_counts()[0]);
        let corner = (row.first - self.filters[1][0].first) as usize * width
            + (column.first - self.filters[0][0].first) as usize;
        for (j, i) in (0..TAPS).flat_map(|j| (0..TAPS).map(move |i| (j, i))) {
            let curl = [0., -column.values[i] * row.slopes[j], column.slopes[i] * row.values[j]];
            add(&mut shares[corner + j * width + i], weight, curl);
        }
    }

    fn node_counts(&self) -> [usize; 2] {
        self.filters.each_ref().map(|filters| (filters[filters.len() - 1].nodes().end - filters[0].first) as usize)
    }
}
