//! A block's state to and from a checkpoint.

use super::{Populations, Site};
use crate::grid::{Layout, Region, flatten};
use crate::{Kernel, Scalar};

/// Copies between the arriving populations of a region and plain arrays, one for each direction and then one for
/// the rates if there are any. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Transfer<T> {
    pub populations: Populations<T>,
    pub directions: usize,
    pub rates: *mut T,
    pub layout: Layout,
    pub region: Region,
    pub arrays: *mut T,
    pub import: bool,
}

impl<T: Scalar> Kernel for Transfer<T> {
    type Scalar = T;
    const NAME: &[&str] = &["transfer", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let cell = self.region.cell(item);
        let site = Site::new(&self.layout, cell);
        for array in 0..self.directions + usize::from(!self.rates.is_null()) {
            // SAFETY: the caller's promise; no two cells share a slot.
            unsafe {
                let own = match array < self.directions {
                    true => self.populations.slot(site, array),
                    false => self.rates.add(flatten(cell, self.layout.size)),
                };
                let plain = self.arrays.add(array * self.region.cells() + item);
                if self.import { *own = *plain } else { *plain = *own }
            }
        }
    }
}
