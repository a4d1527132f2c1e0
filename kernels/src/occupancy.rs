//! Which parts of a block's rows hold cells worth stepping.

use core::ops::Range;

/// Each row is cut into at most 64 stretches, and has a mask of those that are in use.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Occupancy {
    /// For each row, along y first; or null if every stretch is in use.
    pub masks: *const u64,
    /// A stretch has 2 to this power of cells, a whole number of vectors.
    pub shift: u32,
}

impl Occupancy {
    /// # Safety
    /// The row must be the block's, and the masks live.
    #[inline(always)]
    pub unsafe fn mask(&self, row: usize) -> u64 {
        // SAFETY: the caller's promise.
        if self.masks.is_null() { u64::MAX } else { unsafe { *self.masks.add(row) } }
    }

    /// The bits of the stretches that hold some cells, of which there is at least one.
    #[inline(always)]
    pub fn covering(&self, cells: Range<usize>) -> u64 {
        (u64::MAX << (cells.start >> self.shift)) & (u64::MAX >> (63 - ((cells.end - 1) >> self.shift)))
    }

    /// The cells of each unbroken run of stretches, in a row of `length` cells.
    #[inline(always)]
    pub fn runs(&self, mut mask: u64, length: usize) -> impl Iterator<Item = Range<usize>> {
        let shift = self.shift;
        core::iter::from_fn(move || {
            let first = mask.trailing_zeros();
            let end = first + mask.checked_shr(first)?.trailing_ones();
            mask &= u64::MAX.unbounded_shl(end);
            Some((first as usize) << shift..length.min((end as usize) << shift))
        })
    }
}
