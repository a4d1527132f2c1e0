//! The fields that users see, in SI units.

use super::slots::load;
use super::{Lattice, MAX_Q, Moments, Populations, Site};
use crate::grid::{Layout, Samples, flatten};
use crate::{Kernel, Real, Scalar};
use core::marker::PhantomData;

/// A block's state between steps.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct View<L, T> {
    pub populations: Populations<T>,
    pub layout: Layout,
    /// The block's first cell in the whole grid.
    pub start: [usize; 3],
    /// For each cell, 0 if it is fluid and else its solid's number; null if there is no body.
    pub owners: *const u16,
    pub acceleration: [T; 3],
    pub lattice: PhantomData<L>,
}

impl<L: Lattice, T: Scalar> View<L, T> {
    /// # Safety
    /// The cell must be the block's, and the view live.
    #[inline(always)]
    pub unsafe fn owner(&self, cell: [usize; 3]) -> u16 {
        // SAFETY: the caller's promise.
        if self.owners.is_null() { 0 } else { unsafe { *self.owners.add(flatten(cell, self.layout.size)) } }
    }

    /// The moments of `R::LANES` cells, from `shift` cells along the row from `slots`. The velocity is the
    /// fluid's, which includes half a step of the force.
    ///
    /// # Safety
    /// The slots must be readable.
    #[inline(always)]
    pub unsafe fn moments_along<R: Real<Scalar = T>>(&self, slots: &[*mut T; MAX_Q], shift: usize) -> Moments<R> {
        // SAFETY: the caller's promise.
        let mut moments = Moments::of::<L>(&unsafe { load::<L, R>(slots, shift) });
        thrice!(A { moments.velocity[A] = moments.velocity[A] + R::splat(self.acceleration[A] * T::of(0.5)) });
        moments
    }

    /// # Safety
    /// As for [`Self::owner`].
    #[inline(always)]
    pub unsafe fn moments(&self, cell: [usize; 3]) -> Moments<T> {
        // SAFETY: the caller's promise.
        unsafe { self.moments_along(&self.populations.slots::<L>(Site::new(&self.layout, cell)), 0) }
    }
}

/// The velocity of a body's surface: `velocity` at the grid's first cell, plus a rotation about that cell.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct BodyMotion {
    pub velocity: [f64; 3],
    pub spin: [f64; 3],
    /// The body's number in the case, from 1.
    pub body: i32,
}

impl BodyMotion {
    #[inline(always)]
    pub fn at(&self, place: [f64; 3]) -> [f64; 3] {
        triple!(A => {
            let (b, c) = ((A + 1) % 3, (A + 2) % 3);
            self.velocity[A] + (self.spin[b] * place[c] - self.spin[c] * place[b])
        })
    }
}

/// From lattice units to SI.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scales<T> {
    pub velocity: T,
    /// Pressure, per excess density.
    pub pressure: T,
    pub ambient_pressure: f64,
    pub density: T,
}

/// Fills the arrays that are not null. An item is a sample.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Observe<L, T> {
    pub view: View<L, T>,
    /// For each solid: a body, or a periodic image of one.
    pub motions: *const BodyMotion,
    pub samples: Samples,
    pub scales: Scales<T>,
    pub velocity: [*mut T; 3],
    /// Without the ambient pressure.
    pub pressure: *mut T,
    /// With it, which would leave `f32` no digits for the flow.
    pub wide_pressure: *mut f64,
    pub density: *mut T,
    pub cell_type: *mut i32,
}

impl<L: Lattice, T: Scalar> Kernel for Observe<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["observe", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let (view, scales, cell) = (&self.view, &self.scales, self.samples.cell(item));
        // SAFETY: the caller's promise.
        unsafe {
            let owner = view.owner(cell);
            let Moments { mut excess, mut velocity, .. } = view.moments(cell);
            let mut body = 0;
            if owner != 0 {
                let motion = &*self.motions.add(usize::from(owner) - 1);
                body = motion.body;
                let wall = motion.at(triple!(A => (view.start[A] + cell[A]) as f64));
                (excess, velocity) = (T::of(0.), triple!(A => T::from_f64(wall[A])));
            }
            thrice!(A { put(self.velocity[A], item, velocity[A] * scales.velocity) });
            put(self.pressure, item, excess * scales.pressure);
            put(self.wide_pressure, item, (excess * scales.pressure).to_f64() + scales.ambient_pressure);
            put(self.density, item, excess * scales.density + scales.density);
            put(self.cell_type, item, body);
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
