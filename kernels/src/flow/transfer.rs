//! A block's state to and from a checkpoint.

use super::{Lattice, Site, State};
use crate::grid::{Region, signed};
use crate::{Kernel, Scalar};

/// Copies between the state of a region and plain arrays: one for each direction or each word of moments. An item
/// is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Transfer<L, T> {
    /// Its values are copied bit for bit.
    pub state: State<L, T>,
    /// Counted from the block's first cell.
    pub region: Region,
    /// One after another, each with the region's cells and no gaps.
    pub arrays: *mut T,
    /// Whether the arrays are read, and the state written.
    pub import: bool,
}

impl<L: Lattice, T: Scalar> Kernel for Transfer<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["transfer", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let (cell, state) = (self.region.cell(item), &self.state);
        let ([x, y, z], stored) = (signed(cell), state.arrays());
        for array in 0..stored {
            // SAFETY: the caller's promise; no two cells share a value.
            unsafe {
                let own = match state.has_moments() {
                    true => state.moments.row(y, z).word(array, stored, x as isize),
                    false => state.populations.slot(Site::new(&state.layout, cell), array),
                };
                let plain = self.arrays.add(array * self.region.cells() + item);
                if self.import { *own = *plain } else { *plain = *own }
            }
        }
    }
}
