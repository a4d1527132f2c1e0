//! Sums and extremes on the device, in a fixed order and without waiting for it.

use crate::Place;
use crate::device::{Buffer, Device, Queue};
use anyhow::Result;
use rheon_kernels::reduce::{Fold, Summary};

/// How many summaries one item merges.
const RADIX: usize = 32;

/// Merges groups of partial summaries into one summary for each group.
pub struct Reduction<S> {
    levels: Vec<Level<S>>,
}

struct Level<S> {
    inputs: Buffer<S>,
    bounds: Buffer<usize>,
}

impl<S: Summary> Reduction<S> {
    /// `groups` gives the number of partial summaries in each group. They lie one group after another.
    pub fn new(device: &Device, groups: &[usize]) -> Result<Self> {
        let (mut groups, mut levels) = (groups.to_vec(), Vec::new());
        while levels.is_empty() || groups.iter().any(|&size| size > 1) {
            let (mut bounds, mut start) = (vec![0], 0);
            for size in &mut groups {
                let merged = size.div_ceil(RADIX).max(1);
                bounds.extend((1..=merged).map(|item| start + (item * RADIX).min(*size)));
                start += std::mem::replace(size, merged);
            }
            levels.push(Level { inputs: Buffer::zeroed(device, start)?, bounds: Buffer::from_slice(device, &bounds)? });
        }
        Ok(Self { levels })
    }

    /// Where a kernel is to write the partial summaries.
    pub fn partials(&self) -> *mut S {
        self.levels[0].inputs.pointer()
    }

    /// Queues the merging on the main queue.
    ///
    /// # Safety
    /// `results` must be device memory for a summary of each group, live until the queue has done the work.
    pub unsafe fn merge_into(&self, device: &Device, results: *mut S) -> Result<()> {
        for (number, level) in self.levels.iter().enumerate() {
            let outputs = self.levels.get(number + 1).map_or(results, |next| next.inputs.pointer());
            let fold = Fold { inputs: level.inputs.pointer(), bounds: level.bounds.pointer(), outputs };
            // SAFETY: `new` sized each level for the one before.
            unsafe { device.for_each(Queue::Main, fold, 0..level.bounds.len() - 1)? };
        }
        Ok(())
    }
}

/// The first `count` summaries, each merged over the ranks in their order. It waits for the device. Collective.
pub fn merged_over_ranks<S: Summary + bytemuck::Pod>(place: Place, own: &Buffer<S>, count: usize) -> Result<Vec<S>> {
    let all = place.world.all_gather(&own.read(place.device, count)?);
    Ok((0..count).map(|number| all.iter().skip(number).step_by(count).copied().fold(S::default(), S::merge)).collect())
}
