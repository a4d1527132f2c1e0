//! A scalar's collision.
//!
//! The equilibrium along each axis is C (w +- u/2), and the flux's departure n from it relaxes at the rate that gives
//! the diffusivity, 2 w (tau - 1/2). The second moments are rebuilt from n, by the projection that is orthogonal in the
//! equilibrium's weights. So no collision adds to the departure's norm, and the step is stable at any Péclet number;
//! with those moments simply at equilibrium, it is not.

use super::Carried;
use crate::flow::{CellWork, Lattice, Moments, View};
use crate::grid::{Cells, signed};
use crate::{Real, Scalar};

/// Boussinesq's buoyancy. Each array that exists becomes `gain * (slope * value + offset + others)` in the fluid.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Lift<T> {
    pub slope: T,
    pub offset: T,
    /// The sum for the scalars before this one.
    pub others: Cells<T>,
    pub arrays: [Cells<T>; 3],
    pub gains: [T; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Diffuse<T> {
    pub scalar: Carried<T>,
    /// w.
    pub weight: T,
    /// Each cell's relaxation time, if they differ; and else `tau`.
    pub taus: Cells<T>,
    pub tau: T,
    /// What eddies add to that, for each unit that they add to the flow's.
    pub mixing: T,
    /// Whether eddies count towards it, as opposed to the fluid's own viscosity: those in the cells' rates, and
    /// those that the collision adds.
    pub eddies: [bool; 2],
    pub lift: Lift<T>,
    /// Whether this makes the first state, an equilibrium, from amounts that all rest.
    pub first: bool,
}

impl<T: Scalar> CellWork<T> for Diffuse<T> {
    const NAME: &str = "diffuse";

    #[inline(always)]
    fn reads_only_momentum(&self) -> bool {
        !self.eddies[1]
    }

    #[inline(always)]
    unsafe fn cells<L: Lattice, R: Real<Scalar = T>>(&self, view: &View<L, T>, first: [usize; 3], flow: &Moments<R>) {
        let (scalar, lift, cell, zero) = (&self.scalar, &self.lift, signed(first), R::of(0.));
        // SAFETY: the caller's promise; no two cells share a slot.
        unsafe {
            let (volume, source) =
                (scalar.volumes.load_or::<R>(cell, T::of(1.)), scalar.sources.load_or::<R>(cell, scalar.source));
            let mut tau = self.taus.load_or::<R>(cell, self.tau);
            if self.eddies != [false; 2] {
                let own: R =
                    if self.eddies[0] { R::splat(view.physics.rate) } else { view.physics.rate_at(&view.locals, cell) };
                tau =
                    tau + volume.admit(R::splat(self.mixing) * (R::of(1.) / view.rate(first, flow) - R::of(1.) / own));
            }
            // The momentum carries the scalar, as it is that which a steady flow leaves without divergence.
            let u = triple!(A => volume.admit(flow.velocity[A].mul_add(flow.excess, flow.velocity[A])));

            let (mut amount, mut departure) = (R::load(scalar.rest.at(cell)), [zero; 3]);
            thrice!(A { if const { A < L::DIMENSIONS } {
                let (up, down) = (R::load(scalar.slot(A, 0).at(cell)), R::load(scalar.slot(A, 1).at(cell)));
                (amount, departure[A]) = (amount + (up + down), up - down);
            } });
            if !self.first {
                amount = source.mul_add(R::of(0.5), amount);
            }
            let (value, mut along) = (amount * volume.abs(), zero);
            thrice!(A { if const { A < L::DIMENSIONS } {
                departure[A] = if self.first { zero } else { departure[A] - value * u[A] };
                along = departure[A].mul_add(u[A], along);
            } });

            let (rate, slowness) = (R::of(1.) / tau, R::splat(T::of(0.5) / self.weight));
            let keep = R::of(1.) - rate;
            // The second term cancels the diffusion against the flow that an equilibrium linear in u would add.
            let carried = rate.mul_add(R::of(-0.5), R::of(1.)).mul_add((rate * slowness).mul_add(along, source), value);
            let spread = value * R::splat(T::of(2.) * self.weight) - keep * along;
            let mut resting = source.mul_add(R::of(0.5), amount);
            thrice!(A { if const { A < L::DIMENSIONS } {
                let kept = keep * departure[A];
                let (flux, moving) = (carried.mul_add(u[A], kept), (kept * slowness).mul_add(u[A], spread));
                (R::of(0.5) * (moving - flux)).store(scalar.slot(A, 0).at(cell));
                (R::of(0.5) * (moving + flux)).store(scalar.slot(A, 1).at(cell));
                resting = resting - moving;
            } });
            resting.store(scalar.rest.at(cell));

            if lift.slope != T::of(0.) {
                let own = value.mul_add(R::splat(lift.slope), R::splat(lift.offset));
                let lightness = volume.admit(own + lift.others.load_or::<R>(cell, T::of(0.)));
                thrice!(A {
                    if lift.arrays[A].exists() {
                        (lightness * R::splat(lift.gains[A])).store(lift.arrays[A].at(cell));
                    }
                });
            }
        }
    }
}
