//! A scalar's collision.
//!
//! What leaves through a face at equilibrium is C (w + F/2), for the outward current F, so a uniform scalar stays so.
//! The flux's departure n from equilibrium relaxes at the rate that gives the diffusivity, 2 w (tau - 1/2). The second
//! moments are rebuilt from n by the projection that is orthogonal in the equilibrium's weights, and n is scaled as
//! those weights change across the cell. So no collision adds to the departure's norm, and the step is stable at any
//! Péclet number. Without either term it is not.

use super::Carried;
use super::currents::beside;
use crate::grid::Cells;
use crate::rows::ArrayWork;
use crate::{Real, Scalar};

/// Boussinesq's buoyancy: `slope * value + offset` along each axis, in the fluid.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Lift<T> {
    /// The flow's accelerations; absent along an axis without buoyancy.
    pub forces: [Cells<T>; 3],
    /// Per unit of the scalar, in lattice units.
    pub slopes: [T; 3],
    /// Where the stored value is zero.
    pub offsets: [T; 3],
    /// Whether it adds to the forces, or replaces them.
    pub adds: bool,
}

/// Collides a scalar in place, and writes its buoyancy.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Diffuse<T> {
    /// What has arrived, which becomes what leaves.
    pub scalar: Carried<T>,
    /// Through each cell's lower faces. They have the scalar's strides.
    pub currents: [*mut T; 3],
    /// w.
    pub weight: T,
    /// Each cell's relaxation time, if they differ; and else `tau`.
    pub taus: Cells<T>,
    /// In steps, where there are no `taus`.
    pub tau: T,
    /// What eddies add to the flow's relaxation time, and what each unit of that adds to the scalar's.
    pub eddies: Cells<T>,
    /// 1 / (6 w Sc), for the turbulent Schmidt number Sc.
    pub mixing: T,
    /// How the scalar pushes the flow.
    pub lift: Lift<T>,
    /// Whether this makes the first state, an equilibrium, from amounts that all rest.
    pub first: bool,
}

impl<T: Scalar> ArrayWork for Diffuse<T> {
    type Scalar = T;
    const NAME: &str = "diffuse";

    #[inline(always)]
    unsafe fn cells<R: Real<Scalar = T>>(&self, cell: [i32; 3], _: [i32; 3]) {
        let (scalar, lift, zero, half) = (&self.scalar, &self.lift, R::of(0.), R::of(0.5));
        // SAFETY: the caller's promise; no two cells share a slot.
        unsafe {
            let volume = scalar.volumes.load_or::<R>(cell, T::of(1.));
            let source = scalar.sources.load_or::<R>(cell, scalar.source);
            let mut tau = self.taus.load_or::<R>(cell, self.tau);
            if self.eddies.exists() {
                tau = tau + volume.admit(R::splat(self.mixing) * R::load(self.eddies.at(cell)));
            }

            let (mut amount, [mut departure, mut u, mut stretch]) = (R::load(scalar.rest.at(cell)), [[zero; 3]; 3]);
            thrice!(A { if A < 2 || scalar.dimensions == 3 {
                let (up, down) = (R::load(scalar.slot(A, 0).at(cell)), R::load(scalar.slot(A, 1).at(cell)));
                let currents = Cells { first: self.currents[A], ..scalar.rest };
                let (lower, upper) = (R::load(currents.at(cell)), R::load(currents.at(beside::<A>(cell, 1))));
                (amount, departure[A], u[A], stretch[A]) = (amount + (up + down), up - down, half * (upper + lower), half * (upper - lower));
            } });
            if !self.first {
                amount = source.mul_add(half, amount);
            }
            let (value, mut along) = (amount * volume.abs(), zero);
            thrice!(A {
                departure[A] = if self.first { zero } else { departure[A] - value * u[A] };
                along = departure[A].mul_add(u[A], along);
            });

            let (rate, slowness) = (R::of(1.) / tau, R::splat(T::of(0.5) / self.weight));
            let keep = R::of(1.) - rate;
            // The second term cancels the diffusion against the flow that an equilibrium linear in u would add.
            let carried = rate.mul_add(-half, R::of(1.)).mul_add((rate * slowness).mul_add(along, source), value);
            let spread = value * R::splat(T::of(2.) * self.weight) - keep * along;
            let mut resting = source.mul_add(half, amount);
            thrice!(A { if A < 2 || scalar.dimensions == 3 {
                let kept = keep * departure[A];
                let flux = (kept * slowness).mul_add(stretch[A], carried.mul_add(u[A], kept));
                let moving = (kept * slowness).mul_add(u[A], value.mul_add(stretch[A], spread));
                (half * (moving - flux)).store(scalar.slot(A, 0).at(cell));
                (half * (moving + flux)).store(scalar.slot(A, 1).at(cell));
                resting = resting - moving;
            } });
            resting.store(scalar.rest.at(cell));

            thrice!(A {
                if lift.forces[A].exists() {
                    let own = volume.admit(value.mul_add(R::splat(lift.slopes[A]), R::splat(lift.offsets[A])));
                    (if lift.adds { own + R::load(lift.forces[A].at(cell)) } else { own }).store(lift.forces[A].at(cell));
                }
            });
        }
    }
}
