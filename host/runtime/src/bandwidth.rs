//! How fast the devices copy memory, which bounds any step that reads and writes its whole state.

use crate::device::{Buffer, Device, Queue, Shared, cache_per_thread};
use crate::{Machine, Needs};
use anyhow::Result;
use rayon::prelude::*;
use std::time::{Duration, Instant};

/// The least and most bytes in each of the two buffers, memory allowing.
const BOUNDS: [usize; 2] = [128 << 20, 1 << 30];
/// A CPU's buffer holds this many times what its threads can keep in cache.
const CACHES_PER_BUFFER: usize = 16;
/// A GPU's is about as large as the state of its cells.
const BYTES_PER_CELL: usize = 64;
/// The first round only brings the pages in.
const FEWEST_ROUNDS: usize = 2;

impl Machine<'_> {
    /// The bytes read plus written in a second, with all ranks copying at once: the best round in `duration`.
    /// `cells` is about the size of a rank's block. Collective.
    pub fn copy_bandwidth(&self, cells: usize, duration: Duration) -> Result<f64> {
        let Self { world, device, .. } = self;
        let (wanted, free) = match device {
            Device::Cpu(cpu) => (CACHES_PER_BUFFER * cpu.threads() * cache_per_thread(), Needs::host_available()),
            Device::Gpu(gpu, _) => (BYTES_PER_CELL.saturating_mul(cells), gpu.free_memory()?),
        };
        // The node's ranks may all share that memory, and leave half of it free.
        let bytes = wanted.clamp(BOUNDS[0], BOUNDS[1]).min(free as usize / (4 * world.node().size()));
        let (first, second) = (Buffer::zeroed(device, bytes)?, Buffer::zeroed(device, bytes)?);
        let moved: usize = world.all_gather(&[4 * bytes]).iter().sum();

        let (mut rounds, mut spent, mut best) = (0, 0., f64::INFINITY);
        while rounds < FEWEST_ROUNDS || spent < duration.as_secs_f64() {
            let seconds = self.time(|| copy(device, &first, &second).and_then(|()| copy(device, &second, &first)))?;
            (rounds, spent, best) = (rounds + 1, spent + seconds, best.min(seconds));
        }
        Ok(moved as f64 / best)
    }

    /// The seconds until every rank's device has done `work`, the same on all of them. Collective.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<f64> {
        self.world.barrier();
        let start = Instant::now();
        work()?;
        self.device.finish()?;
        self.world.barrier();
        Ok(self.world.broadcast(start.elapsed().as_secs_f64()))
    }
}

/// Each of a CPU's threads takes one long stretch, which the C library writes without reading it first.
fn copy(device: &Device, from: &Buffer<u8>, to: &Buffer<u8>) -> Result<()> {
    assert_eq!(from.len(), to.len());
    let (bytes, parts) = (from.len(), if device.is_gpu() { 1 } else { device.host().threads() });
    // SAFETY: each part is written by one thread.
    let ends = unsafe { Shared::new([from.pointer(), to.pointer()]) };
    let copy_part = |part: usize| {
        let [start, end] = [part, part + 1].map(|part| part * bytes / parts);
        // SAFETY: the part lies within both buffers, and dropping a buffer waits for the device.
        unsafe { device.copy(Queue::Main, ends[0].add(start), ends[1].add(start), end - start) }
    };
    match device {
        Device::Cpu(cpu) => cpu.install(|| (0..parts).into_par_iter().try_for_each(copy_part)),
        Device::Gpu(..) => copy_part(0),
    }
}
