//! Sparse lists of boundary cells or links, ordered so that a step can take them a part at a time.

use anyhow::Result;
use rheon_kernels::grid::Region;
use rheon_runtime::Place;
use rheon_runtime::device::Buffer;
use rheon_runtime::step::Part;
use std::ops::Range;

/// A CPU takes a list by rows, and a GPU by the parts of its step.
#[derive(Clone, Copy)]
pub struct Order {
    size: [usize; 3],
    /// On a GPU.
    interior: Option<Region>,
}

impl Order {
    pub fn new(place: Place) -> Self {
        let block = place.block();
        Self { size: block.region.size, interior: place.device.is_gpu().then(|| Part::interior(&block)) }
    }

    pub fn group(&self, cell: [usize; 3]) -> usize {
        match self.interior {
            Some(interior) => (if interior.contains(cell) { Part::Interior } else { Part::Shell }) as usize,
            None => cell[1] + self.size[1] * cell[2],
        }
    }

    fn groups(&self) -> usize {
        if self.interior.is_some() { 2 } else { self.size[1] * self.size[2] }
    }
}

pub struct List<E> {
    pub items: Buffer<E>,
    /// Where each group starts, and where the last ends.
    starts: Vec<usize>,
}

impl<E: Copy> List<E> {
    /// `entries` are items with their cells, already sorted by `Order::group`.
    pub fn new(place: Place, entries: impl Iterator<Item = ([usize; 3], E)>) -> Result<Self> {
        let order = Order::new(place);
        let (groups, items): (Vec<_>, Vec<_>) = entries.map(|(cell, item)| (order.group(cell), item)).unzip();
        assert!(groups.is_sorted());
        let starts = (0..=order.groups()).filter(|_| !items.is_empty());
        let starts = starts.map(|group| groups.partition_point(|&earlier| earlier < group)).collect();
        Ok(Self { items: Buffer::from_slice(place.device, &items)?, starts })
    }

    #[inline(always)]
    pub fn groups(&self, groups: Range<usize>) -> Range<usize> {
        if self.starts.is_empty() { 0..0 } else { self.starts[groups.start]..self.starts[groups.end] }
    }

    pub fn part(&self, part: Part) -> Range<usize> {
        self.groups(part as usize..part as usize + 1)
    }

    pub fn all(&self) -> Range<usize> {
        0..self.items.len()
    }
}
