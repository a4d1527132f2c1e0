//! Sparse lists of boundary cells or links, ordered so that a step can take them a part at a time.

use super::Setup;
use anyhow::Result;
use rheon_kernels::Kernel;
use rheon_kernels::grid::Region;
use rheon_kernels::strides::prefetch_line;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device, Queue};
use rheon_runtime::step::Part;
use std::ops::Range;

pub const ALL_GROUPS: Range<usize> = 0..usize::MAX;

/// The groups in which a list is taken.
#[derive(Clone, Copy)]
pub enum Order {
    /// On a CPU, for a block of this size.
    Rows([usize; 3]),
    /// On a GPU that stores moments, for so many.
    Planes(usize),
    /// On a GPU that stores populations, for this interior.
    Parts(Region),
}

impl Order {
    pub fn new(setup: &Setup) -> Self {
        match (setup.place.device.is_gpu(), setup.skin) {
            (false, _) => Self::Rows(setup.layout.size),
            (true, Some(_)) => Self::Planes(setup.layout.size[2]),
            (true, None) => Self::Parts(Part::interior(&setup.place.block())),
        }
    }

    pub fn group(&self, cell: [usize; 3]) -> usize {
        match self {
            Self::Rows(size) => cell[1] + size[1] * cell[2],
            Self::Planes(_) => cell[2],
            Self::Parts(interior) => (if interior.contains(cell) { Part::Interior } else { Part::Shell }) as usize,
        }
    }

    fn groups(&self) -> usize {
        match *self {
            Self::Rows(size) => size[1] * size[2],
            Self::Planes(planes) => planes,
            Self::Parts(_) => 2,
        }
    }
}

pub struct List<E> {
    pub items: Buffer<E>,
    /// Where each group starts, and where the last ends.
    starts: Vec<usize>,
}

impl<E: Copy> List<E> {
    /// `entries` are items with their cells, already sorted by `Order::group`.
    pub fn new(setup: &Setup, entries: impl Iterator<Item = ([usize; 3], E)>) -> Result<Self> {
        Self::with_extras(setup, entries, [])
    }

    /// The `extras` come last, and are in no group.
    pub fn with_extras(
        setup: &Setup,
        entries: impl Iterator<Item = ([usize; 3], E)>,
        extras: impl IntoIterator<Item = E>,
    ) -> Result<Self> {
        let order = Order::new(setup);
        let (groups, mut items): (Vec<_>, Vec<_>) = entries.map(|(cell, item)| (order.group(cell), item)).unzip();
        assert!(groups.is_sorted());
        let mut starts = vec![0; if items.is_empty() { 0 } else { order.groups() + 1 }];
        groups.into_iter().for_each(|group| starts[group + 1] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        items.extend(extras);
        Ok(Self { items: Buffer::from_slice(setup.place.device, &items)?, starts })
    }

    #[inline(always)]
    pub fn groups(&self, groups: Range<usize>) -> Range<usize> {
        let Some(last) = self.starts.len().checked_sub(1) else { return 0..0 };
        self.starts[groups.start]..self.starts[groups.end.min(last)]
    }

    /// Asks a CPU for the first item of the `next` group, which it returns, and for the start of a `later` one.
    #[inline(always)]
    pub fn prefetch(&self, next: usize, later: usize) -> Option<usize> {
        let first = *self.starts.get(next)?;
        prefetch_line::<false, _>(self.starts.as_ptr().wrapping_add(later));
        prefetch_line::<false, _>(self.items.pointer().wrapping_add(first));
        Some(first)
    }

    pub fn extras(&self) -> Range<usize> {
        self.groups(ALL_GROUPS).end..self.items.len()
    }

    /// The items whose key, which they are sorted by, lies in a range.
    ///
    /// # Safety
    /// The device must be the CPU.
    #[inline(always)]
    pub unsafe fn within(&self, keys: Range<usize>, key: impl Fn(&E) -> usize) -> Range<usize> {
        // SAFETY: the caller's promise; nothing writes a list.
        let items = unsafe { std::slice::from_raw_parts(self.items.pointer(), self.items.len()) };
        items.partition_point(|item| key(item) < keys.start)..items.partition_point(|item| key(item) < keys.end)
    }

    pub fn all(&self) -> Range<usize> {
        0..self.items.len()
    }
}

/// Where the items of a kernel run.
pub trait Runner: Copy {
    /// # Safety
    /// As for [`Kernel::run`].
    unsafe fn run(self, kernel: impl Kernel<Scalar: Float>, items: Range<usize>) -> Result<()>;
}

impl Runner for (&Device, Queue) {
    unsafe fn run(self, kernel: impl Kernel<Scalar: Float>, items: Range<usize>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.0.for_each(self.1, kernel, items) }
    }
}

/// On this thread, inside a `Task`. It never fails.
#[derive(Clone, Copy)]
pub struct Here;

impl Runner for Here {
    #[inline(always)]
    unsafe fn run(self, kernel: impl Kernel<Scalar: Float>, items: Range<usize>) -> Result<()> {
        for item in items {
            // SAFETY: the caller's promise.
            unsafe { kernel.run(item) }
        }
        Ok(())
    }
}
