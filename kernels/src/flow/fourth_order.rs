//! The cumulant collision whose diffusion is accurate to fourth order, on D3Q27 (Geier, Pasquali and Schönherr
//! 2017). The bulk rate, and every rate above the third order, is 1.

use super::moments::{Cube, at, at_mut, from_cumulants, raised, raw_moments, unit};
use super::{Collision, Lattice, MAX_Q, Moments, Physics, cumulant};
use crate::{Real, Scalar};

/// Third cumulants much larger than this relax at rate 1, which keeps a coarse grid stable.
const LIMITER: f64 = 0.01;

/// The cumulant collision with the rates and corrections of [`Tuned`].
#[derive(Clone, Copy)]
pub struct FourthOrder;

/// The parameters that cancel the leading error for one shear rate.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Tuned<T> {
    /// One minus the rate of C_120 + C_102, of C_120 - C_102, and of C_111.
    keep: [T; 3],
    /// The paper's A and B.
    gains: [T; 2],
}

impl<T: Scalar> Tuned<T> {
    /// `w` is 1 / tau, and must not be 1 or 0.4, where the gains have poles.
    pub fn for_rate(w: f64) -> Self {
        let rates = [
            8. * (w - 2.) * (-2. * w - 1.) / (8. + w * (14. - 7. * w)),
            8. * (w - 2.) * (4. * w - 7.) / (56. + w * (9. * w - 50.)),
            24. * (w - 2.) * (2. + w * (7. - 3. * w)) / (-48. + w * (-152. + w * (130. - 29. * w))),
        ];
        let denominator = (w - 1.) * (2. - 5. * w);
        let gains = [(3. * w * w - 2. * w - 4.) / denominator, (14. * w * w - 28. * w - 4.) / (3. * denominator)];
        Self { keep: rates.map(|rate| T::from_f64(1. - rate)), gains: gains.map(T::from_f64) }
    }
}

impl Collision for FourthOrder {
    const NAME: &str = "cumulant4";
    /// The excess density, and the cumulants.
    type Relaxed<R: Real> = (R, Cube<R>);

    #[inline(always)]
    fn relax<L: Lattice, R: Real>(
        f: &[R; MAX_Q],
        rate: R,
        force: [R; 3],
        physics: &Physics<R::Scalar>,
    ) -> (R, Cube<R>) {
        let raw = raw_moments::<L, R>(f);
        let before = Moments::from_raw::<L>(&raw);
        let mut after = cumulant::relax::<L, R>(&before, rate, force, physics).cumulants();

        let (u, volume, keep) = (before.velocity, R::of(1.) / (R::of(1.) + before.excess), physics.tuned.keep);
        thrice!(A {
            const B: usize = (A + 1) % 3;
            const C: usize = (A + 2) % 3;
            let [first, second] = [skewness::<R, A, B>(&raw, &before, volume), skewness::<R, A, C>(&raw, &before, volume)];
            let (sum, difference) = (limited(first + second, keep[0]), limited(first - second, keep[1]));
            *at_mut(&mut after, const { with_square(unit(A), B) }) = R::of(0.5) * (sum + difference);
            *at_mut(&mut after, const { with_square(unit(A), C) }) = R::of(0.5) * (sum - difference);
        });
        let carried = u[0] * u[1].mul_add(u[2], before.shear[0]) + u[1] * before.shear[1] + u[2] * before.shear[2];
        after[1][1][1] = limited(raw[1][1][1] * volume - carried, keep[2]);

        // The fourth cumulants are set from the velocity's derivatives, which the stress holds.
        let viscous = R::of(1.) - R::of(0.5) * rate;
        let [normal_gain, shear_gain] = [0, 1].map(|n| R::splat(physics.tuned.gains[n]) * viscous);
        let deviator = before.deviator::<L>();
        let swelling = R::of(2.) * (before.normal[0] - deviator[0]) / rate;
        thrice!(A {
            const B: usize = (A + 1) % 3;
            const C: usize = (A + 2) % 3;
            *at_mut(&mut after, const { with_square(with_square([0; 3], B), C) }) = normal_gain * (swelling - deviator[A]);
            *at_mut(&mut after, const { with_square(raised(unit(B), C), A) }) = shear_gain * before.shear[A];
        });
        (before.excess, after)
    }

    #[inline(always)]
    fn leaving<L: Lattice, R: Real>(
        (excess, cumulants): &(R, Cube<R>),
        _: &[R; MAX_Q],
        _: [R; 3],
        _: &Physics<R::Scalar>,
    ) -> [R; MAX_Q] {
        from_cumulants::<L, R, 4>(*excess, cumulants)
    }
}

/// The cumulant of first order along `A` and second along `B`.
#[inline(always)]
fn skewness<R: Real, const A: usize, const B: usize>(raw: &Cube<R>, moments: &Moments<R>, volume: R) -> R {
    let u = moments.velocity;
    let variance = u[B].mul_add(u[B], moments.normal[B] + R::of(1. / 3.));
    at(raw, const { with_square(unit(A), B) }) * volume
        - u[A].mul_add(variance, R::of(2.) * u[B] * moments.stress(A, B))
}

#[inline(always)]
fn limited<R: Real>(cumulant: R, keep: R::Scalar) -> R {
    cumulant * R::splat(keep) * R::of(LIMITER) / (R::of(LIMITER) + cumulant.abs())
}

const fn with_square(order: [usize; 3], axis: usize) -> [usize; 3] {
    raised(raised(order, axis), axis)
}
