//! Copying and adding plain arrays.

use crate::grid::{Cells, signed, unflatten};
use crate::{Kernel, Scalar};

/// Copies a box of cells. An item is `width` of them along a row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CopyBox<T> {
    pub from: Cells<T>,
    pub to: Cells<T>,
    /// In items.
    pub size: [usize; 3],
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
    pub sum: *mut T,
    pub base: *const T,
    pub shape: *const T,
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
