//! Relaxation of each order of Hermite moments at a rate of its own.
//!
//! The moments are the sums of f H_a(c_x) H_b(c_y) H_c(c_z), with H = 1, c and c^2 - 1/3. They are orthogonal under
//! the rest weights, so no choice of rates can amplify a disturbance of fluid at rest. The force moves the
//! equilibrium from the velocity u to u + a: the exact difference of Kupershtokh (2004).

use super::moments::{Cube, at, at_mut, from_series, halving, has_moment, mean, raised, raw_moments, unit};
use super::{Collision, Lattice, MAX_Q, Moments, Physics};
use crate::{Real, Scalar};

/// m' = m_eq(u + a) + (1 - rate) (m - m_eq(u)) for each moment.
///
/// They are taken at rest, with the second-order equilibrium (d'Humières 1992, in the basis of Dünweg, Schiller and
/// Ladd 2007). With `CENTRAL` they are taken about the fluid's velocity, where all but the density vanish at
/// equilibrium (Geier, Greiner and Korvink 2006, in the basis of Shan 2019).
#[derive(Clone, Copy)]
pub struct MultiRate<const CENTRAL: bool>;

/// Multiple relaxation times, for moments taken at rest.
pub type Mrt = MultiRate<false>;
/// Multiple relaxation times, for moments taken about the fluid's velocity.
pub type Central = MultiRate<true>;

/// One minus each rate that the viscosity leaves free.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Kept<T> {
    bulk: T,
    third_order: T,
    higher: T,
}

impl<T: Scalar> Kept<T> {
    /// The rates of the stress's trace, of the third order, and of all above it.
    pub fn for_rates(rates: [f64; 3]) -> Self {
        let [bulk, third_order, higher] = rates.map(|rate| T::from_f64(1. - rate));
        Self { bulk, third_order, higher }
    }
}

#[derive(Clone, Copy)]
pub struct Cell<R> {
    /// The excess density, and from the second order on what is left of the departure from equilibrium.
    series: Cube<R>,
    /// With a whole step of the force.
    u: [R; 3],
}

impl<const CENTRAL: bool> Collision for MultiRate<CENTRAL> {
    const NAME: &str = if CENTRAL { "central" } else { "mrt" };
    type Relaxed<R: Real> = Cell<R>;

    #[inline(always)]
    fn relax<L: Lattice, R: Real>(f: &[R; MAX_Q], rate: R, force: [R; 3], physics: &Physics<R::Scalar>) -> Cell<R> {
        let (raw, kept, zero) = (raw_moments::<L, R>(f), physics.kept, R::Scalar::of(0.));
        let before = Moments::from_raw::<L>(&raw);
        let mut series = [[[R::of(0.); 3]; 3]; 3];
        // The usual rates for central moments are 1, which spares a third of the work.
        if !CENTRAL || kept.third_order != zero || kept.higher != zero {
            series = Self::above_second_order::<L, R>(raw, &before, &kept);
        }
        series[0][0][0] = before.excess;

        let half_density = before.excess.mul_add(R::of(0.5), R::of(0.5));
        let (keep, deviator) = (half_density * (R::of(1.) - rate), before.deviator::<L>());
        let bulk = half_density * R::splat(kept.bulk) * mean::<L, R>(before.normal);
        thrice!(A {
            const B: usize = (A + 1) % 3;
            const C: usize = (A + 2) % 3;
            let normal = keep.mul_add(deviator[A], bulk);
            if const { A < L::DIMENSIONS } {
                *at_mut(&mut series, const { raised(unit(A), A) }) = normal;
            }
            if const { has_moment::<L>(raised(unit(B), C)) } {
                *at_mut(&mut series, const { raised(unit(B), C) }) = keep * R::of(0.5) * before.shear[A];
            }
            // Without the corners, the fourth moment that is orthogonal to the stress is H_2(c_b) H_2(c_c) + H_2(c_a) / 6.
            if const { L::Q == 19 } {
                let lost = (half_density * R::splat(kept.higher)).mul_add(before.normal[A], -normal);
                let fourth = at_mut(&mut series, const { triple!(N => if N == A { 0 } else { 2 }) });
                *fourth = lost.mul_add(R::of(1. / 12.), *fourth);
            }
        });
        Cell { series, u: triple!(A => before.velocity[A] + force[A]) }
    }

    #[inline(always)]
    fn leaving<L: Lattice, R: Real>(cell: &Cell<R>, _: &[R; MAX_Q], _: [R; 3], _: &Physics<R::Scalar>) -> [R; MAX_Q] {
        let (mut moved, excess) = (cell.series, at(&cell.series, [0; 3]));
        moved[0][0][0] = R::of(1.) + excess;
        // Adding to -0 changes nothing, so the compiler drops it.
        thrice!(A { *at_mut(&mut moved, const { unit(A) }) = R::of(-0.) });
        shift::<L, R>(&mut moved, cell.u, triple!(A => R::of(0.5) * cell.u[A]));
        moved[0][0][0] = excess;
        thrice!(A { thrice!(B { thrice!(C {
            if const { !CENTRAL && A + B + C > 2 } {
                moved[A][B][C] = cell.series[A][B][C];
            }
        }); }); });
        from_series::<L, R>(&moved)
    }
}

impl<const CENTRAL: bool> MultiRate<CENTRAL> {
    /// The relaxed terms of the series from the third order on. The rest is zero.
    #[inline(always)]
    fn above_second_order<L: Lattice, R: Real>(mut m: Cube<R>, before: &Moments<R>, kept: &Kept<R::Scalar>) -> Cube<R> {
        thrice!(AXIS { thrice!(B { thrice!(C {
            let [all, _, second] = const { line(AXIS, B, C) };
            if const { has_moment::<L>(line(AXIS, B, C)[2]) } {
                *at_mut(&mut m, second) = at(&m, all).mul_add(R::of(-1. / 3.), at(&m, second));
            }
        }); }); });
        if CENTRAL {
            let back = triple!(A => -before.velocity[A]);
            m[0][0][0] = R::of(1.) + before.excess;
            shift::<L, R>(&mut m, back, back);
        }
        triple!(A => triple!(B => triple!(C => if const { A + B + C > 2 && has_moment::<L>([A, B, C]) } {
            let keep = if A + B + C == 3 { kept.third_order } else { kept.higher };
            m[A][B][C] * R::splat(keep * Real::of(const { halving([A, B, C]) / (1 << (A / 2 + B / 2 + C / 2)) as f64 }))
        } else {
            R::of(0.)
        })))
    }
}

/// Adds `u` to every particle's velocity. `step` is `u` for moments, and half of it for the terms of a series.
#[inline(always)]
fn shift<L: Lattice, R: Real>(m: &mut Cube<R>, u: [R; 3], step: [R; 3]) {
    thrice!(AXIS { thrice!(B { thrice!(C {
        let [all, first, second] = const { line(AXIS, B, C) };
        if const { has_moment::<L>(line(AXIS, B, C)[2]) } {
            let moved = step[AXIS].mul_add(at(m, all), at(m, first));
            *at_mut(m, second) = u[AXIS].mul_add(at(m, first) + moved, at(m, second));
            *at_mut(m, first) = moved;
        }
    }); }); });
}

/// The orders that are 0, 1 and 2 along an axis, and `b` and `c` along the next two.
const fn line(axis: usize, b: usize, c: usize) -> [[usize; 3]; 3] {
    let mut order = [0; 3];
    (order[(axis + 1) % 3], order[(axis + 2) % 3]) = (b, c);
    [order, raised(order, axis), raised(raised(order, axis), axis)]
}
