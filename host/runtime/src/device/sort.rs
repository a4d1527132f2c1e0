//! Sorting on the device.

use super::{Buffer, Device, Queue};
use anyhow::Result;
use rheon_kernels::WARP;
use rheon_kernels::sort::{Pass, Scatter, Tally};

/// Enough to fill a GPU, and few enough that their counters stay in its cache.
const MOST_WARPS: usize = 4096;
const CHUNKS_PER_THREAD: usize = 4;
/// A chunk has at least this many values for each counter.
const VALUES_PER_COUNTER: usize = 8;

impl Device {
    /// Sorts fewer than 2^32 entries by their upper halves, keeping the order of equals, on the main queue. A GPU must
    /// have been offered the search kernels.
    pub fn sort(&self, entries: &mut Buffer<u64>) -> Result<()> {
        let count = entries.len();
        let (team, most) =
            if self.is_gpu() { (WARP, MOST_WARPS) } else { (1, CHUNKS_PER_THREAD * self.host().threads()) };
        // Three passes of 11 bits suit a CPU's cache, where there is enough to sort.
        let bits = if self.is_gpu() || count < VALUES_PER_COUNTER << 11 { 8 } else { 11 };
        let chunks = (count / (VALUES_PER_COUNTER << bits)).clamp(1, most);
        let (chunk, mut sorted) = (count.div_ceil(chunks).next_multiple_of(team), Buffer::zeroed(self, count)?);
        for shift in (32..64).step_by(bits as usize) {
            let counters = Buffer::zeroed(self, chunks << bits)?;
            let pass = Pass { values: entries.array(), count, chunk, shift, bits, counters: counters.array() };
            // SAFETY: the buffers have the sizes that the pass is told, and a GPU frees none before its work is done.
            unsafe {
                self.for_each(Queue::Main, Tally(pass), 0..chunks * team)?;
                self.scan(&counters, chunks)?;
                self.for_each(Queue::Main, Scatter { pass, sorted: sorted.array() }, 0..chunks * team)?;
            }
            std::mem::swap(entries, &mut sorted);
        }
        Ok(())
    }
}
