//! Sums of all that comes before each value, in place: chunks are totalled, the totals scanned, and the result spread.

use crate::{Array, Kernel};
use core::ops::Range;

/// The values that one item takes.
const CHUNK: usize = 128;

/// A table that is stored row after row, and summed column after column.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Columns {
    /// `rows * columns` of them, whose total must fit in 32 bits.
    pub values: Array<u32>,
    /// The length of a column.
    pub rows: usize,
    /// 1 for a plain array.
    pub columns: usize,
}

impl Columns {
    /// How many items [`Total`] and [`Spread`] have.
    pub fn chunks(&self) -> usize {
        (self.rows * self.columns).div_ceil(CHUNK)
    }

    #[inline(always)]
    fn places(self, chunk: usize) -> impl Iterator<Item = usize> {
        let numbers: Range<usize> = chunk * CHUNK..(self.rows * self.columns).min((chunk + 1) * CHUNK);
        let (mut row, mut column) = (numbers.start % self.rows, numbers.start / self.rows);
        numbers.map(move |_| {
            let place = row * self.columns + column;
            (row, column) = if row + 1 < self.rows { (row + 1, column) } else { (0, column + 1) };
            place
        })
    }
}

/// Item `n` writes the total of chunk `n`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Total {
    /// Only read.
    pub table: Columns,
    /// One for each chunk.
    pub totals: Array<u32>,
}

impl Kernel for Total {
    type Scalar = f64;
    const NAME: &[&str] = &["scan", "total"];
    const ITEMS_PER_JOB: usize = 512;

    #[inline(always)]
    unsafe fn run(&self, chunk: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.totals.set(chunk, self.table.places(chunk).map(|place| self.table.values.get(place)).sum()) }
    }
}

/// Item `n` scans chunk `n`, from its start, or from zero if there are no `starts`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Spread {
    /// Each value becomes the sum of those before it.
    pub table: Columns,
    /// For each chunk, the sum of all before it.
    pub starts: Array<u32>,
}

impl Kernel for Spread {
    type Scalar = f64;
    const NAME: &[&str] = &["scan", "spread"];
    const ITEMS_PER_JOB: usize = 512;

    #[inline(always)]
    unsafe fn run(&self, chunk: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let mut sum = if self.starts.exists() { self.starts.get(chunk) } else { 0 };
            self.table.places(chunk).for_each(|place| sum += self.table.values.at(place).replace(sum));
        }
    }
}
