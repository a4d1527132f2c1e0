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
    /// [`Populations::NONE`] in moment storage.
    pub populations: Populations<T>,
    /// [`MomentGrid::NONE`] in population storage.
    pub moments: MomentGrid<T>,
    /// Of the populations. Its size is the block's in either storage.
    pub layout: Layout,
    /// Picks the velocity set.
    pub lattice: PhantomData<L>,
}

/// A row, for a CPU to read a vector at a time.
pub enum StateRow<T> {
    /// The first cell's slot for each direction.
    Populations([*mut T; MAX_Q]),
    /// In moment storage.
    Moments(MomentRow<T>),
}

impl<L: Lattice, T: Scalar> State<L, T> {
    #[inline(always)]
    pub(crate) fn has_moments(&self) -> bool {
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

    /// The first moments alone.
    #[inline(always)]
    pub(super) unsafe fn momentum(&self, cell: [usize; 3]) -> [T; 3] {
        let [x, y, z] = signed(cell);
        // SAFETY: as for `raw`.
        unsafe {
            match self.has_moments() {
                true => self.moments.row(y, z).momentum::<L, T>(x as isize),
                false => first_moments(&self.raw(cell)),
            }
        }
    }

    /// # Safety
    /// The row must be the block's, and the state live.
    #[inline(always)]
    pub unsafe fn row(&self, y: usize, z: usize) -> StateRow<T> {
        match self.has_moments() {
            true => StateRow::Moments(self.moments.row(y as i32, z as i32)),
            // SAFETY: the caller's promise.
            false => StateRow::Populations(unsafe { self.populations.open_row::<L>(&self.layout, y, z) }),
        }
    }

    /// The raw moments of `R::LANES` cells of a row, the first of which must be the block's.
    #[inline(always)]
    pub(super) unsafe fn raw_along<R: Real<Scalar = T>>(&self, row: &StateRow<T>, x: usize) -> Cube<R> {
        // SAFETY: the caller's promise; a vector can run past the end of any row.
        unsafe {
            match row {
                StateRow::Populations(slots) => {
                    prefetch::<L, T>(slots, self.layout.row_stride + x);
                    raw_moments::<L, R>(&load::<L, R>(slots, x))
                }
                StateRow::Moments(row) => {
                    let above = self.moments.strides[0] + x as isize;
                    row.prefetch::<L>(above, false);
                    row.prefetch::<L>(above, true);
                    row.load::<L, R>(x as isize)
                }
            }
        }
    }

    #[inline(always)]
    pub(super) unsafe fn momentum_along<R: Real<Scalar = T>>(&self, row: &StateRow<T>, x: usize) -> [R; 3] {
        // SAFETY: as for `raw_along`.
        unsafe {
            match row {
                StateRow::Populations(_) => first_moments(&self.raw_along(row, x)),
                StateRow::Moments(row) => row.momentum::<L, R>(x as isize),
            }
        }
    }
}

#[inline(always)]
fn first_moments<R: Real>(raw: &Cube<R>) -> [R; 3] {
    [raw[1][0][0], raw[0][1][0], raw[0][0][1]]
}
