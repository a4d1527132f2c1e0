//! Copying and adding plain arrays.

use crate::grid::{Cells, signed, unflatten};
use crate::{Kernel, Scalar};

/// Copies a box of cells. An item is `width` of them along a row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CopyBox<T> {
    /// Counted from the first cell that is read.
    pub from: Cells<T>,
    /// Counted from the first cell that is written.
    pub to: Cells<T>,
    /// In items.
    pub size: [usize; 3],
    /// 1 for an item a cell, or a whole row's length.
    pub width: usize,
}

impl<T: Scalar> Kernel for CopyBox<T> {
    type Scalar = T;
    const NAME: &[&str] = &["copy_box", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let cell = signed(unflatten(item, self.size));
        // SAFETY: the caller's promise; the boxes do not overlap.
        (0..self.width).for_each(|x| unsafe { *self.to.at(cell).add(x) = *self.from.at(cell).add(x) });
    }
}

/// `sum = base + factor * shape`. An item is a value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AddScaled<T> {
    /// Overwritten.
    pub sum: *mut T,
    /// The part that is not scaled.
    pub base: *const T,
    /// The part that is.
    pub shape: *const T,
    /// The same for every item.
    pub factor: T,
}

impl<T: Scalar> Kernel for AddScaled<T> {
    type Scalar = T;
    const NAME: &[&str] = &["add_scaled", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe { *self.sum.add(item) = self.factor.mul_add(*self.shape.add(item), *self.base.add(item)) }
    }
}
