//! The fields that users see, in SI units.

use super::gradients::{contract, transposed};
use super::{Lattice, Moments, Motion, View};
use crate::grid::Samples;
use crate::{Kernel, Scalar};

/// From lattice units to SI.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scales<T> {
    /// dx / dt, in m/s.
    pub velocity: T,
    /// 1 / dt, in 1/s.
    pub frequency: T,
    /// Pressure, per excess density.
    pub pressure: T,
    /// In Pa, where the excess density is zero.
    pub ambient_pressure: f64,
    /// Of the fluid at rest, in kg/m^3.
    pub density: T,
    /// Dynamic, per unit of the relaxation time.
    pub viscosity: T,
}

/// Fills the arrays that are not null. An item is a sample.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Observe<L, T> {
    /// The flow that is read.
    pub view: View<L, T>,
    /// Up to date if the vorticity, the Q-criterion or the wall shear stress is wanted; else its values are null.
    pub motion: Motion<T>,
    /// The cells to show.
    pub samples: Samples,
    /// The case's units.
    pub scales: Scales<T>,
    /// In m/s. A solid cell shows its wall's.
    pub velocity: [*mut T; 3],
    /// Without the ambient pressure.
    pub pressure: *mut T,
    /// With it, which would leave `f32` no digits for the flow.
    pub wide_pressure: *mut f64,
    /// In kg/m^3.
    pub density: *mut T,
    /// In 1/s.
    pub vorticity: [*mut T; 3],
    /// Minus half the trace of the velocity's gradient squared, in 1/s^2.
    pub q_criterion: *mut T,
    /// sqrt(2 S:S), in 1/s.
    pub strain_rate: *mut T,
    /// Dynamic, eddies included, in Pa s; 0 in a solid.
    pub viscosity: *mut T,
    /// In Pa; 0 away from walls.
    pub wall_shear_stress: [*mut T; 3],
    /// 0 in the fluid, and else the body's number, from 1.
    pub cell_type: *mut i32,
}

impl<L: Lattice, T: Scalar> Kernel for Observe<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["observe", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let cell = self.samples.cell(item);
        // SAFETY: the caller's promise.
        unsafe { self.write(item, cell, self.view.moments(cell)) }
    }
}

impl<L: Lattice, T: Scalar> Observe<L, T> {
    /// Does an item whose cell and moments are known.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    #[inline(always)]
    pub unsafe fn write(&self, item: usize, cell: [usize; 3], mut moments: Moments<T>) {
        let (view, scales, zero) = (&self.view, &self.scales, T::of(0.));
        // SAFETY: the caller's promise.
        unsafe {
            let (owner, mut body) = (view.owner(cell), 0);
            if owner != 0 {
                let motion = &*view.motions.add(usize::from(owner) - 1);
                let wall = motion.at(triple!(A => (view.start[A] + cell[A]) as f64));
                (moments, body) = (Moments::equilibrium(zero, triple!(A => T::from_f64(wall[A]))), motion.body);
            }
            thrice!(A { put(self.velocity[A], item, moments.velocity[A] * scales.velocity) });
            put(self.pressure, item, moments.excess * scales.pressure);
            put(self.wide_pressure, item, (moments.excess * scales.pressure).to_f64() + scales.ambient_pressure);
            put(self.density, item, moments.excess * scales.density + scales.density);
            put(self.cell_type, item, body);
            if !self.viscosity.is_null() {
                let tau = if owner == 0 { T::of(1.) / view.rate(cell, &moments) } else { T::of(0.5) };
                put(self.viscosity, item, (tau - T::of(0.5)) * scales.viscosity);
            }
            if self.motion.values.is_null() && self.strain_rate.is_null() {
                return;
            }

            let strain = view.strain(cell, &moments);
            put(self.strain_rate, item, (T::of(2.) * contract(&strain, &strain)).sqrt() * scales.frequency);
            let known = owner == 0 && !self.motion.values.is_null();
            let gradient = if known { self.motion.gradient(cell, &strain) } else { [[zero; 3]; 3] };
            let gradient = triple!(A => triple!(B => gradient[A][B] * scales.frequency));
            put(self.q_criterion, item, zero - T::of(0.5) * contract(&gradient, &transposed(&gradient)));
            let shear =
                if known && !self.wall_shear_stress[0].is_null() { self.motion.wall_shear(cell) } else { [zero; 3] };
            thrice!(A {
                put(self.vorticity[A], item, gradient[(A + 1) % 3][(A + 2) % 3] - gradient[(A + 2) % 3][(A + 1) % 3]);
                put(self.wall_shear_stress[A], item, shear[A] * (T::of(3.) * scales.pressure));
            });
        }
    }
}

#[inline(always)]
unsafe fn put<V>(array: *mut V, index: usize, value: V) {
    if !array.is_null() {
        // SAFETY: an array that is not null holds every sample.
        unsafe { array.add(index).write(value) }
    }
}
