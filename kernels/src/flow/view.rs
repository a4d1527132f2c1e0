//! Reading a block's state between steps.

use super::slots::load;
use super::{Lattice, MAX_Q, Moments, Physics, Populations, Site, cross};
use crate::grid::{Layout, flatten};
use crate::{Real, Scalar};
use core::marker::PhantomData;

pub type Tensor<T> = [[T; 3]; 3];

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
    /// For each solid: a body, or a periodic image of one.
    pub motions: *const BodyMotion,
    pub physics: Physics<T>,
    /// As for `Collide`.
    pub rates: *mut T,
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
        thrice!(A { moments.velocity[A] = moments.velocity[A] + R::splat(self.physics.acceleration[A] * T::of(0.5)) });
        moments
    }

    /// # Safety
    /// As for [`Self::owner`].
    #[inline(always)]
    pub unsafe fn moments(&self, cell: [usize; 3]) -> Moments<T> {
        // SAFETY: the caller's promise.
        unsafe { self.moments_along(&self.populations.slots::<L>(Site::new(&self.layout, cell)), 0) }
    }

    /// The relaxation rate of a cell with these moments.
    ///
    /// # Safety
    /// As for [`Self::owner`].
    #[inline(always)]
    pub unsafe fn rate(&self, cell: [usize; 3], moments: &Moments<T>) -> T {
        // SAFETY: the caller's promise.
        let rate = unsafe { self.physics.rate_at(self.rates, flatten(cell, self.layout.size)) };
        self.physics.with_eddies::<L, T>(rate, moments)
    }

    /// The rate of strain, which the stress gives to second order without any neighbour.
    ///
    /// # Safety
    /// As for [`Self::owner`].
    #[inline(always)]
    pub unsafe fn strain(&self, cell: [usize; 3], moments: &Moments<T>) -> Tensor<T> {
        // SAFETY: the caller's promise.
        let (scale, normal) = (T::of(-1.5) * unsafe { self.rate(cell, moments) }, moments.deviator::<L>());
        triple!(A => triple!(B => scale * if A == B { normal[A] } else { moments.stress(A, B) }))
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
        let turning = cross(self.spin, place);
        triple!(A => self.velocity[A] + turning[A])
    }
}
