//! Running sums on the device.

use super::{Buffer, Device, Queue};
use anyhow::Result;
use rheon_kernels::Array;
use rheon_kernels::scan::{Columns, Spread, Total};

impl Device {
    /// Replaces each value with the sum of those before it, on the main queue. The values are a table of `rows`, which
    /// is summed column after column. A GPU must have been offered the search kernels.
    pub fn scan(&self, values: &Buffer<u32>, rows: usize) -> Result<()> {
        let table = Columns { values: values.array(), rows, columns: values.len() / rows };
        // SAFETY: there is a total for each chunk, and a GPU frees no buffer before its work is done.
        unsafe {
            if table.chunks() <= 1 {
                return self.for_each(Queue::Main, Spread { table, starts: Array::ABSENT }, 0..table.chunks());
            }
            let totals = Buffer::zeroed(self, table.chunks())?;
            self.for_each(Queue::Main, Total { table, totals: totals.array() }, 0..totals.len())?;
            self.scan(&totals, 1)?;
            self.for_each(Queue::Main, Spread { table, starts: totals.array() }, 0..totals.len())
        }
    }
}
