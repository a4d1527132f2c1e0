//! Relaxation towards the second-order equilibrium, with the force of Guo, Zheng and Shi (2002).

use super::{Collision, Lattice, MAX_Q, Moments, Physics, opposite};
use crate::Real;

/// The part of each pair of opposite populations that is even relaxes at the shear rate. With `TWO_RATES`, the
/// part that is odd relaxes at the rate that `Physics::magic` gives (Ginzburg 2005).
#[derive(Clone, Copy)]
pub struct Bgk<const TWO_RATES: bool>;

/// One rate for every moment: the collision of Bhatnagar, Gross and Krook.
pub type Srt = Bgk<false>;
/// One rate for the even moments, and another for the odd.
pub type Trt = Bgk<true>;

#[derive(Clone, Copy)]
pub struct Cell<R> {
    excess: R,
    /// With half a step of the force.
    u: [R; 3],
    rate: R,
    odd_rate: R,
}

impl<const TWO_RATES: bool> Collision for Bgk<TWO_RATES> {
    const NAME: &str = if TWO_RATES { "trt" } else { "srt" };
    const IS_LIGHT: bool = true;
    type Relaxed<R: Real> = Cell<R>;

    #[inline(always)]
    fn relax<L: Lattice, R: Real>(f: &[R; MAX_Q], rate: R, force: [R; 3], physics: &Physics<R::Scalar>) -> Cell<R> {
        let Moments { excess, velocity, .. } = Moments::of::<L>(f);
        let slope = R::splat(physics.magic).mul_add(R::of(2.), R::of(-0.5));
        let odd_rate = if TWO_RATES { (R::of(2.) - rate) / rate.mul_add(slope, R::of(1.)) } else { rate };
        let u = triple!(A => force[A].mul_add(R::of(0.5), velocity[A]));
        Cell { excess, u, rate, odd_rate }
    }

    #[inline(always)]
    fn leaving<L: Lattice, R: Real>(
        cell: &Cell<R>,
        f: &[R; MAX_Q],
        force: [R; 3],
        physics: &Physics<R::Scalar>,
    ) -> [R; MAX_Q] {
        match physics.forced {
            false => Self::pairs::<L, R, false>(cell, f, force),
            true => Self::pairs::<L, R, true>(cell, f, force),
        }
    }
}

impl<const TWO_RATES: bool> Bgk<TWO_RATES> {
    #[inline(always)]
    fn pairs<L: Lattice, R: Real, const FORCED: bool>(cell: &Cell<R>, f: &[R; MAX_Q], force: [R; 3]) -> [R; MAX_Q] {
        let Cell { excess, u, rate, .. } = *cell;
        let (density, odd_rate) = (R::of(1.) + excess, if TWO_RATES { cell.odd_rate } else { rate });
        let (keep, odd_keep) = (R::of(1.) - rate, R::of(1.) - odd_rate);
        let (pull, odd_pull) = (density * rate, density * odd_rate);
        let (push, odd_push) = (density * (R::of(2.) - rate), density * (R::of(2.) - odd_rate));
        let mut base = (pull * dot::<L, R>(u, u)).mul_add(R::of(-1.5), rate * excess);
        if FORCED {
            base = (push * dot::<L, R>(u, force)).mul_add(R::of(-1.5), base);
        }

        let (mut after, mut moving) = (*f, R::of(-0.));
        each_direction!(I in L, {
            if const { I % 2 == 1 } {
                const BACK: usize = opposite(I);
                let (c, w) = const { (L::C[I], L::W[I]) };
                let along = project(c, u);
                let (mut slope, mut odd) = (along * (pull * R::of(4.5 * w)), along * (odd_pull * R::of(3. * w)));
                if FORCED {
                    slope = project(c, force).mul_add(push * R::of(4.5 * w), slope);
                    odd = project(c, force).mul_add(odd_push * R::of(1.5 * w), odd);
                }
                let even = slope.mul_add(along, base * R::of(w));
                moving = moving + even;
                (after[I], after[BACK]) = if TWO_RATES {
                    let even = (keep * R::of(0.5)).mul_add(f[I] + f[BACK], even);
                    let odd = (odd_keep * R::of(0.5)).mul_add(f[I] - f[BACK], odd);
                    (even + odd, even - odd)
                } else {
                    (keep.mul_add(f[I], even + odd), keep.mul_add(f[BACK], even - odd))
                };
            }
        });
        // Rounded weights do not sum to 1, so the rest population takes what the others leave.
        after[0] = keep.mul_add(f[0], moving.mul_add(R::of(-2.), rate * excess));
        after
    }
}

#[inline(always)]
fn dot<L: Lattice, R: Real>(a: [R; 3], b: [R; 3]) -> R {
    let plane = a[1].mul_add(b[1], a[0] * b[0]);
    if const { L::DIMENSIONS == 3 } { a[2].mul_add(b[2], plane) } else { plane }
}

/// `c . v` for a lattice velocity known at compile time.
#[inline(always)]
fn project<R: Real>(c: [isize; 3], v: [R; 3]) -> R {
    // Adding to -0 changes nothing, so the compiler drops it.
    let mut sum = R::of(-0.);
    thrice!(A {
        sum = match c[A] {
            1 => sum + v[A],
            -1 => sum - v[A],
            _ => sum,
        }
    });
    sum
}
