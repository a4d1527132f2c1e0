//! The two-relaxation-time collision (Ginzburg 2005), with the force of Guo, Zheng and Shi (2002).

use super::{Collision, Lattice, MAX_Q, Moments, Physics, opposite};
use crate::Real;

/// Relaxes the part of each pair of opposite populations that is even at the shear rate, and the part that is odd
/// at the rate that `Physics::magic` gives. With equal rates this is SRT, at no more cost.
#[derive(Clone, Copy)]
pub struct TwoRates;

/// Equilibrium and force together add w (base + 4.5 (c.u) (c.even) + 3 c.odd) to a population.
#[derive(Clone, Copy)]
pub struct Sources<R> {
    excess: R,
    rate: R,
    odd_rate: R,
    base: R,
    u: [R; 3],
    even: [R; 3],
    odd: [R; 3],
}

impl Collision for TwoRates {
    const NAME: &str = "trt";
    type Relaxed<R: Real> = Sources<R>;

    #[inline(always)]
    fn relax<L: Lattice, R: Real>(f: &[R; MAX_Q], rate: R, physics: &Physics<R::Scalar>) -> Sources<R> {
        let Moments { excess, velocity, .. } = Moments::of::<L>(f);
        let density = R::of(1.) + excess;
        let odd_rate = match physics.magic > Real::of(0.) {
            true => {
                (R::of(2.) - rate) / rate.mul_add(R::splat(physics.magic).mul_add(R::of(2.), R::of(-0.5)), R::of(1.))
            }
            false => rate,
        };
        let force = triple!(A => R::splat(physics.acceleration[A]));
        let u = triple!(A => force[A].mul_add(R::of(0.5), velocity[A]));
        let even = triple!(A => density * (R::of(2.) - rate).mul_add(force[A], rate * u[A]));
        let odd = triple!(A => density * odd_rate.mul_add(velocity[A], force[A]));
        let mut work = u[1].mul_add(even[1], u[0] * even[0]);
        if const { L::DIMENSIONS == 3 } {
            work = u[2].mul_add(even[2], work);
        }
        Sources { excess, rate, odd_rate, base: work.mul_add(R::of(-1.5), rate * excess), u, even, odd }
    }

    #[inline(always)]
    fn leaving<L: Lattice, R: Real>(sources: &Sources<R>, f: &[R; MAX_Q]) -> [R; MAX_Q] {
        let Sources { excess, rate, odd_rate, base, u, even, odd } = *sources;
        let keep_even = rate.mul_add(R::of(-0.5), R::of(0.5));
        let keep_odd = odd_rate.mul_add(R::of(-0.5), R::of(0.5));

        let mut after = *f;
        let mut moving = R::of(-0.);
        each_direction!(I in L, {
            if const { I % 2 == 1 } {
                const BACK: usize = opposite(I);
                let (c, w) = const { (L::C[I], L::W[I]) };
                let source = (project(c, u) * R::of(4.5 * w)).mul_add(project(c, even), base * R::of(w));
                let symmetric = keep_even.mul_add(f[I] + f[BACK], source);
                let skew = project(c, odd).mul_add(R::of(3. * w), keep_odd * (f[I] - f[BACK]));
                (after[I], after[BACK]) = (symmetric + skew, symmetric - skew);
                moving = moving + symmetric;
            }
        });
        // Rounded weights do not sum to 1, so the rest population takes what the others leave.
        after[0] = moving.mul_add(R::of(-2.), excess);
        after
    }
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
