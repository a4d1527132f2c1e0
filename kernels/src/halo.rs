//! Packing the values that go to other ranks, and unpacking those that come.

use crate::grid::{Layout, unflatten};
use crate::{Kernel, Scalar};

/// A box of values in one array, and its place in the packed messages.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    /// The index of the box's first value in the block's allocation.
    pub start: usize,
    /// In cells, along each axis.
    pub size: [usize; 3],
    /// The index of its first value in the messages.
    pub packed: usize,
}

/// Copies between patches and messages. An item is one packed value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pack<T> {
    /// The block's allocation.
    pub values: *mut T,
    /// Of `values`.
    pub layout: Layout,
    /// In packed order.
    pub patches: *const Patch,
    /// The length of `patches`.
    pub patch_count: usize,
    /// Those for all neighbours, end to end.
    pub messages: *mut T,
    /// Whether the messages are read, and the block written.
    pub unpack: bool,
}

impl<T: Scalar> Pack<T> {
    /// Copies `length` values along x, from number `within` of the patch.
    ///
    /// # Safety
    /// As for [`Kernel::run`]; the values must lie in one row of the patch.
    #[inline(always)]
    pub unsafe fn copy(&self, patch: &Patch, within: usize, length: usize) {
        let [x, y, z] = unflatten(within, patch.size);
        let index = patch.start + x + y * self.layout.row_stride + z * self.layout.plane_stride;
        // SAFETY: the caller's promise.
        unsafe {
            let (value, packed) = (self.values.add(index), self.messages.add(patch.packed + within));
            let (from, to) = if self.unpack { (packed, value) } else { (value, packed) };
            (0..length).for_each(|x| *to.add(x) = *from.add(x));
        }
    }
}

impl<T: Scalar> Kernel for Pack<T> {
    type Scalar = T;
    const NAME: &[&str] = &["pack", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; the first patch is packed at 0, so the search finds one.
        unsafe {
            let patches = core::slice::from_raw_parts(self.patches, self.patch_count);
            let patch = patches.get_unchecked(patches.partition_point(|patch| patch.packed <= item) - 1);
            self.copy(patch, item - patch.packed, 1);
        }
    }
}
