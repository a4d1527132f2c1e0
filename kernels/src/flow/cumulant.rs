//! The cumulant collision with every rate but the shear rate set to 1 (Geier, Schönherr, Pasquali and Krafczyk 2015).

use super::moments::mean;
use super::{Collision, Lattice, MAX_Q, Moments, Physics};
use crate::Real;

/// Relaxes the shear stress, and sets all other cumulants above the first order to equilibrium. What leaves a
/// cell then depends on its ten hydrodynamic moments alone.
///
/// With `Physics::regularised` the whole stress relaxes at the shear rate, with no correction. That is BGK on
/// populations that were first rebuilt from those moments (Latt and Chopard 2006; recursively, Malaspinas 2015).
#[derive(Clone, Copy)]
pub struct Cumulant;

impl Collision for Cumulant {
    const NAME: &str = "cumulant";
    type Relaxed<R: Real> = Moments<R>;

    #[inline(always)]
    fn relax<L: Lattice, R: Real>(f: &[R; MAX_Q], rate: R, force: [R; 3], physics: &Physics<R::Scalar>) -> Moments<R> {
        relax::<L, R>(&Moments::of::<L>(f), rate, force, physics)
    }

    #[inline(always)]
    fn leaving<L: Lattice, R: Real>(
        relaxed: &Moments<R>,
        _: &[R; MAX_Q],
        _: [R; 3],
        _: &Physics<R::Scalar>,
    ) -> [R; MAX_Q] {
        relaxed.populations::<L>()
    }
}

#[inline(always)]
pub(super) fn relax<L: Lattice, R: Real>(
    before: &Moments<R>,
    rate: R,
    force: [R; 3],
    physics: &Physics<R::Scalar>,
) -> Moments<R> {
    let keep = R::of(1.) - rate;
    let mut after = Moments {
        excess: before.excess,
        velocity: triple!(A => before.velocity[A] + force[A]),
        normal: triple!(A => keep * before.normal[A]),
        shear: triple!(A => keep * before.shear[A]),
    };
    if physics.regularised {
        return after;
    }
    let (u, bulk) = (before.velocity, mean::<L, R>(before.normal));
    let shear = before.deviator::<L>();

    // The lattice lacks the moments c_a^3. Terms in u_a^2 du_a/da restore Galilean invariance, with the
    // derivative, times -2/3, read from the stress.
    let defect = triple!(A => u[A] * u[A] * rate.mul_add(shear[A], bulk));
    let mean_defect = mean::<L, R>(defect);
    let shear_gain = rate.mul_add(R::of(-2.25), R::of(4.5));
    let isotropic = mean_defect * (R::of(2.25) - shear_gain);
    after.normal = triple!(A => keep.mul_add(shear[A], shear_gain.mul_add(defect[A], isotropic)));
    after
}
