//! Sorting shapes and linking a tree over them, in rounds until no leaf is too large.

use anyhow::Result;
use rheon_kernels::Array;
use rheon_kernels::search::build::Split;
use rheon_kernels::search::order::{Enclose, Encode, PutBack, Run, Runs};
use rheon_kernels::search::{Links, NONE, Shape};
use rheon_runtime::device::{Buffer, Device, Queue};
use std::ops::Range;
use tracing::debug_span;

/// What an item takes on a CPU, so that threads seldom meet at a counter.
const CPU_BATCH: usize = 512;
/// The same for a GPU's boxes, which each item offers to its run's.
const GPU_BOX_BATCH: usize = 32;

/// A GPU's thread meets a leaf's shapes alone, where a CPU meets them with a vector of queries.
const GPU_LEAF: u32 = 8;

/// A tree without its volumes.
pub struct Layout<'d> {
    device: &'d Device,
    /// The entry at each position.
    pub order: Buffer<u64>,
    pub links: Buffer<Links>,
    /// The nodes that were made together. Their children are in later levels.
    pub levels: Vec<Range<usize>>,
}

/// Nodes that are too large for leaves, and whose shapes are not sorted.
struct Unsorted {
    runs: Buffer<Run>,
    count: usize,
    shapes: usize,
}

impl<'d> Layout<'d> {
    /// # Safety
    /// `shapes` must be `count` of them on the device.
    pub unsafe fn new<S: Shape>(device: &'d Device, shapes: Array<S>, count: usize) -> Result<Self> {
        const { assert!(S::LEAF >= 4, "a key must have room for the number of its run") };
        let links = Buffer::zeroed(device, 1 + 4 * count / S::LEAF as usize)?;
        links.write(device, &[Links { child: 0, skip: NONE, first: 0, end: count as u32 }])?;
        let mut layout =
            Self { device, order: Buffer::zeroed(device, 0)?, links, levels: vec![Range { start: 0, end: 1 }] };
        let mut unsorted = Unsorted { runs: Buffer::zeroed(device, 1)?, count: 1, shapes: count };
        while unsorted.shapes > 0 {
            // SAFETY: the caller's promise.
            unsafe { layout.sort(shapes, &unsorted)? };
            unsorted = layout.split(&unsorted, S::LEAF)?;
        }
        Ok(layout)
    }

    pub fn nodes(&self) -> usize {
        self.levels[self.levels.len() - 1].end
    }

    fn batch(&self, on_gpu: usize) -> usize {
        if self.device.is_gpu() { on_gpu } else { CPU_BATCH }
    }

    unsafe fn sort<S: Shape>(&mut self, shapes: Array<S>, unsorted: &Unsorted) -> Result<()> {
        let (_span, device) = (debug_span!("sort").entered(), self.device);
        let runs = |on_gpu| Runs {
            list: unsorted.runs.array(),
            count: unsorted.count,
            shapes: unsorted.shapes,
            batch: self.batch(on_gpu),
            links: self.links.array(),
            order: if self.order.is_empty() { Array::ABSENT } else { self.order.array() },
        };
        let items = |on_gpu| 0..unsorted.shapes.div_ceil(self.batch(on_gpu));
        let (boxes, mut entries) =
            (Buffer::zeroed(device, 6 * unsorted.count)?, Buffer::zeroed(device, unsorted.shapes)?);
        let enclose = |on_gpu| Enclose { runs: runs(on_gpu), shapes, boxes: boxes.array() };
        // SAFETY: the caller's promise, and the buffers have the sizes that the kernels ask for.
        unsafe {
            device.for_each(Queue::Main, enclose(GPU_BOX_BATCH), items(GPU_BOX_BATCH))?;
            device.for_each(Queue::Main, Encode { enclosed: enclose(1), entries: entries.array() }, items(1))?;
            device.sort(&mut entries)?;
            if !self.order.is_empty() {
                return device.for_each(Queue::Main, PutBack { runs: runs(1), entries: entries.array() }, items(1));
            }
        }
        self.order = entries;
        Ok(())
    }

    /// Splits the runs that were just sorted as far as their keys allow, and returns what is left.
    fn split(&mut self, sorted: &Unsorted, largest_leaf: u32) -> Result<Unsorted> {
        let (_span, device, batch) = (debug_span!("split").entered(), self.device, self.batch(1));
        let leaf = if device.is_gpu() { GPU_LEAF.min(largest_leaf) } else { largest_leaf };
        let most = sorted.shapes / (leaf as usize + 1);
        let (runs, counters) = (Buffer::zeroed(device, most)?, Buffer::from_slice(device, &[self.nodes() as u64, 0])?);
        let (mut list, mut level) = (sorted.runs.array(), 0..sorted.count);
        loop {
            self.make_room(self.nodes() + 2 * level.len().min(most))?;
            let (links, order, first, count) = (self.links.array(), self.order.array(), level.start, level.len());
            let split = Split {
                links,
                order,
                sorted: list,
                first,
                count,
                batch,
                leaf,
                largest_leaf,
                unsorted: runs.array(),
                counters: counters.array(),
            };
            // SAFETY: there is room for two children of each large node, and for each such node as a run.
            unsafe { device.for_each(Queue::Main, split, 0..count.div_ceil(batch))? };
            let counts = counters.read(device, 2)?;
            (list, level) = (Array::ABSENT, self.nodes()..counts[0] as usize);
            if level.is_empty() {
                return Ok(Unsorted { runs, count: (counts[1] >> 32) as usize, shapes: counts[1] as u32 as usize });
            }
            self.levels.push(level.clone());
        }
    }

    fn make_room(&mut self, nodes: usize) -> Result<()> {
        if nodes > self.links.len() {
            let larger = Buffer::zeroed(self.device, nodes + nodes / 2)?;
            // SAFETY: both hold the nodes so far, and a GPU frees no buffer before its work is done.
            unsafe { self.device.copy(Queue::Main, self.links.pointer(), larger.pointer(), self.nodes())? };
            self.links = larger;
        }
        Ok(())
    }
}
