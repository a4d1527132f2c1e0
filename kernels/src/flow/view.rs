//! Reading a block's state between steps.

use super::{Lattice, Locals, Moments, Physics, State, StateRow, cross};
use crate::grid::{flatten, signed};
use crate::{Real, Scalar};

pub type Tensor<T> = [[T; 3]; 3];

/// A block's state between steps, and all that gives it meaning.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct View<L, T> {
    /// Populations or moments.
    pub state: State<L, T>,
    /// The block's first cell in the whole grid.
    pub start: [usize; 3],
    /// For each cell, 0 if it is fluid and else its solid's number; null if there is no body.
    pub owners: *const u16,
    /// For each solid: a body, or a periodic image of one.
    pub motions: *const BodyMotion,
    /// What all cells share.
    pub physics: Physics<T>,
    /// Rates and forces that differ from cell to cell.
    pub locals: Locals<T>,
}

impl<L: Lattice, T: Scalar> View<L, T> {
    /// The block's cells along each axis.
    #[inline(always)]
    pub fn size(&self) -> [usize; 3] {
        self.state.layout.size
    }

    /// # Safety
    /// The cell must be the block's, and the view live.
    #[inline(always)]
    pub unsafe fn owner(&self, cell: [usize; 3]) -> u16 {
        // SAFETY: the caller's promise.
        if self.owners.is_null() { 0 } else { unsafe { *self.owners.add(flatten(cell, self.size())) } }
    }

    /// The fluid's velocity includes half a step of the force. Adding also drops the sign of a zero, which is the
    /// one thing that devices may differ in.
    #[inline(always)]
    pub(super) unsafe fn fluid<R: Real<Scalar = T>>(&self, first: [usize; 3], moments: Moments<R>) -> Moments<R> {
        // SAFETY: the callers name cells of the block.
        let (velocity, zero) = (unsafe { self.locals.push(signed(first), 0.5, moments.velocity) }, R::of(0.));
        Moments {
            excess: moments.excess + zero,
            velocity: triple!(A => velocity[A] + R::splat(self.physics.acceleration[A] * T::of(0.5) + T::of(0.))),
            normal: triple!(A => moments.normal[A] + zero),
            shear: triple!(A => moments.shear[A] + zero),
        }
    }

    /// The moments of `R::LANES` cells of a row.
    ///
    /// # Safety
    /// The first of them must be the block's.
    #[inline(always)]
    pub unsafe fn moments_along<R: Real<Scalar = T>>(&self, row: &StateRow<T>, first: [usize; 3]) -> Moments<R> {
        // SAFETY: the caller's promise.
        unsafe { self.fluid(first, Moments::from_raw::<L>(&self.state.raw_along(row, first[0]))) }
    }

    /// # Safety
    /// As for [`Self::owner`].
    #[inline(always)]
    pub unsafe fn moments(&self, cell: [usize; 3]) -> Moments<T> {
        // SAFETY: the caller's promise.
        unsafe { self.fluid(cell, Moments::from_raw::<L>(&self.state.raw(cell))) }
    }

    /// The relaxation rate of cells with these moments.
    ///
    /// # Safety
    /// As for [`Self::owner`].
    #[inline(always)]
    pub unsafe fn rate<R: Real<Scalar = T>>(&self, cell: [usize; 3], moments: &Moments<R>) -> R {
        // SAFETY: the caller's promise.
        let rate = unsafe { self.physics.rate_at(&self.locals, signed(cell)) };
        self.physics.with_eddies::<L, R>(rate, moments)
    }

    /// The rate of strain, which the stress gives to second order without any neighbour.
    ///
    /// # Safety
    /// As for [`Self::owner`].
    #[inline(always)]
    pub unsafe fn strain<R: Real<Scalar = T>>(&self, cell: [usize; 3], moments: &Moments<R>) -> Tensor<R> {
        // SAFETY: the caller's promise.
        let (scale, normal) = (R::of(-1.5) * unsafe { self.rate(cell, moments) }, moments.deviator::<L>());
        triple!(A => triple!(B => scale * if A == B { normal[A] } else { moments.stress(A, B) }))
    }
}

/// The velocity of a body's surface: `velocity` at the grid's first cell, plus a rotation about that cell.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct BodyMotion {
    /// In cells a step.
    pub velocity: [f64; 3],
    /// The angular velocity, in radians a step.
    pub spin: [f64; 3],
    /// The body's number in the case, from 1.
    pub body: i32,
}

impl BodyMotion {
    /// The velocity at a place, which is in cells of the whole grid.
    #[inline(always)]
    pub fn at(&self, place: [f64; 3]) -> [f64; 3] {
        let turning = cross(self.spin, place);
        triple!(A => self.velocity[A] + turning[A])
    }
}
