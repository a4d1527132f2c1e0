//! Reading a block's state between steps.

use super::moments::Cube;
use super::{Lattice, Moments, Physics, Rates, State, StateRow, cross};
use crate::grid::{flatten, signed};
use crate::{Real, Scalar};

pub type Tensor<T> = [[T; 3]; 3];

/// A block's state between steps, and all that gives it meaning.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct View<L, T> {
    pub state: State<L, T>,
    /// The block's first cell in the whole grid.
    pub start: [usize; 3],
    /// For each cell, 0 if it is fluid and else its solid's number; null if there is no body.
    pub owners: *const u16,
    /// For each solid: a body, or a periodic image of one.
    pub motions: *const BodyMotion,
    pub physics: Physics<T>,
    pub rates: Rates<T>,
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
    fn fluid<R: Real<Scalar = T>>(&self, raw: &Cube<R>) -> Moments<R> {
        let (moments, zero) = (Moments::from_raw::<L>(raw), R::of(0.));
        Moments {
            excess: moments.excess + zero,
            velocity: triple!(A => moments.velocity[A] + R::splat(self.physics.acceleration[A] * T::of(0.5) + T::of(0.))),
            normal: triple!(A => moments.normal[A] + zero),
            shear: triple!(A => moments.shear[A] + zero),
        }
    }

    /// The moments of `R::LANES` cells, from `shift` cells along the row.
    ///
    /// # Safety
    /// The first of them must be the block's.
    #[inline(always)]
    pub unsafe fn moments_along<R: Real<Scalar = T>>(&self, row: &StateRow<T>, shift: usize) -> Moments<R> {
        // SAFETY: the caller's promise.
        self.fluid(&unsafe { self.state.raw_along(row, shift) })
    }

    /// # Safety
    /// As for [`Self::owner`].
    #[inline(always)]
    pub unsafe fn moments(&self, cell: [usize; 3]) -> Moments<T> {
        // SAFETY: the caller's promise.
        self.fluid(&unsafe { self.state.raw(cell) })
    }

    /// The relaxation rate of a cell with these moments.
    ///
    /// # Safety
    /// As for [`Self::owner`].
    #[inline(always)]
    pub unsafe fn rate(&self, cell: [usize; 3], moments: &Moments<T>) -> T {
        // SAFETY: the caller's promise.
        let rate = unsafe { self.physics.rate_at(&self.rates, signed(cell)) };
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
