//! A block's state between steps, in either storage.

use super::moments::{Cube, raw_moments};
use super::slots::{load, prefetch};
use super::{Lattice, MAX_Q, MomentGrid, MomentRow, Populations, Site, stored_words};
use crate::grid::{Layout, signed};
use crate::{Real, Scalar};
use core::marker::PhantomData;

/// What has arrived at each cell: its populations, or else their moments.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct State<L, T> {
    pub populations: Populations<T>,
    pub moments: MomentGrid<T>,
    /// Of the populations. Its size is the block's in either storage.
    pub layout: Layout,
    pub lattice: PhantomData<L>,
}

/// Cells along a row, for a CPU to read a vector at a time. The two at the ends of the block's row may be wrong.
pub enum StateRow<T> {
    Populations([*mut T; MAX_Q]),
    Moments(MomentRow<T>, isize),
}

impl<L: Lattice, T: Scalar> State<L, T> {
    #[inline(always)]
    pub fn has_moments(&self) -> bool {
        self.populations.values.is_null()
    }

    /// How many values a cell has.
    #[inline(always)]
    pub fn arrays(&self) -> usize {
        if self.has_moments() { stored_words(L::DIMENSIONS, self.moments.first.half) } else { L::Q }
    }

    /// # Safety
    /// The cell must be the block's, and the state live.
    #[inline(always)]
    pub(super) unsafe fn raw(&self, cell: [usize; 3]) -> Cube<T> {
        // SAFETY: the caller's promise.
        unsafe {
            match self.has_moments() {
                true => self.moments.load::<L>(signed(cell)),
                false => {
                    raw_moments::<L, T>(&load::<L, T>(&self.populations.slots::<L>(Site::new(&self.layout, cell)), 0))
                }
            }
        }
    }

    /// # Safety
    /// As for [`Self::raw`].
    #[inline(always)]
    pub unsafe fn row_from(&self, cell: [usize; 3]) -> StateRow<T> {
        let [x, y, z] = signed(cell);
        match self.has_moments() {
            true => StateRow::Moments(self.moments.row(y, z), x as isize),
            false => {
                let site = Site::new(&self.layout, cell).mid_row();
                // SAFETY: the caller's promise.
                StateRow::Populations(unsafe { self.populations.slots::<L>(site) })
            }
        }
    }

    /// The raw moments of `R::LANES` cells, from `shift` cells along the row.
    ///
    /// # Safety
    /// The first of them must be the block's.
    #[inline(always)]
    pub(super) unsafe fn raw_along<R: Real<Scalar = T>>(&self, row: &StateRow<T>, shift: usize) -> Cube<R> {
        // SAFETY: the caller's promise; a vector can run past the end of any row.
        unsafe {
            match row {
                StateRow::Populations(slots) => {
                    prefetch::<L, T>(slots, self.layout.row_stride + shift);
                    raw_moments::<L, R>(&load::<L, R>(slots, shift))
                }
                StateRow::Moments(row, first) => {
                    let above = first + self.moments.strides[0] + shift as isize;
                    row.prefetch::<L>(above, false);
                    row.prefetch::<L>(above, true);
                    row.load::<L, R>(first + shift as isize)
                }
            }
        }
    }
}
