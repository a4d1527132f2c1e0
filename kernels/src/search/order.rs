//! The order of shapes along Morton's Z-shaped curve, which keeps neighbours together.
//!
//! An entry of the order has a key in its upper half, and a shape's index in its lower. Where many shapes share a key,
//! they form a *run*, which gets new keys from its own box and is sorted again. So no cluster is too tight, and no
//! outlier too far. The first run is the whole set.

use super::vector::{Vector, wide};
use super::{Links, Shape};
use crate::{Array, Kernel, Scalar, atomic};
use core::ops::Range;

const BITS_PER_AXIS: u32 = 11;

/// A node whose shapes await sorting.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Run {
    /// Its number in the tree.
    pub node: u32,
    /// How many shapes the runs before it have.
    pub offset: u32,
}

/// The runs that are sorted together. An item takes `batch` of their shapes, which are numbered through.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Runs {
    /// By rising offset.
    pub list: Array<Run>,
    /// The length of `list`.
    pub count: usize,
    /// How many all the runs have together.
    pub shapes: usize,
    /// The shapes of one item.
    pub batch: usize,
    /// For each node; they give a run's positions.
    pub links: Array<Links>,
    /// Absent before the first sorting.
    pub order: Array<u64>,
}

impl Runs {
    /// Calls `work` with a run's number, the positions of all its shapes, and those of the item's part of them.
    #[inline(always)]
    unsafe fn each(&self, item: usize, mut work: impl FnMut(usize, Range<usize>, Range<usize>)) {
        let (mut from, to) = (item * self.batch, self.shapes.min((item + 1) * self.batch));
        // SAFETY: the caller's promise.
        unsafe {
            let mut run = partition_point(0..self.count, |run| self.list.get(run).offset as usize <= from) - 1;
            while from < to {
                let Run { node, offset } = self.list.get(run);
                let all = self.links.get(node as usize).positions();
                let start = all.start + from - offset as usize;
                let part = start..all.end.min(start + to - from);
                from += part.len();
                work(run, all, part);
                run += 1;
            }
        }
    }

    /// The index of the shape at a position, and a finite point of it, halved so that no difference overflows.
    #[inline(always)]
    unsafe fn place<S: Shape>(&self, shapes: Array<S>, position: usize) -> (u32, Vector) {
        // SAFETY: the caller's promise.
        unsafe {
            let index = if self.order.exists() { self.order.get(position) as u32 } else { position as u32 };
            let centre = wide(shapes.get(index as usize).bounds().centre());
            (index, triple!(AXIS => if centre[AXIS].is_finite() { 0.5 * centre[AXIS] } else { 0. }))
        }
    }

    /// A key starts with its run's number, and has this many bits left.
    #[inline(always)]
    fn free_bits(&self) -> u32 {
        (self.count as u32 - 1).leading_zeros()
    }
}

/// The first number of the range that is not `before` the place sought.
#[inline(always)]
pub(super) fn partition_point(mut range: Range<usize>, before: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if before(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}

/// Whole numbers in the order of the floats, all above zero.
#[inline(always)]
fn ordered(value: f64) -> u64 {
    value.to_bits() ^ ((value.to_bits() as i64 >> 63) as u64 | 1 << 63)
}

#[inline(always)]
fn unordered(bits: u64) -> f64 {
    f64::from_bits(bits ^ ((!bits as i64 >> 63) as u64 | 1 << 63))
}

/// Finds the box of each run.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Enclose<S> {
    /// The nodes that are about to be sorted.
    pub runs: Runs,
    /// By index.
    pub shapes: Array<S>,
    /// Six for each run, zero at first: along each axis the greatest negated coordinate, and the greatest.
    pub boxes: Array<u64>,
}

impl<S: Shape> Kernel for Enclose<S> {
    type Scalar = f64;
    const NAME: &[&str] = &["enclose", S::NAME, S::Scalar::NAME];
    const ITEMS_PER_JOB: usize = 16;

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.runs.each(item, |run, _, part| {
                let bounds = super::Aabb::around(part.map(|position| self.runs.place(self.shapes, position).1));
                thrice!(AXIS {
                    atomic::raise(self.boxes.at(6 * run + AXIS), ordered(-bounds.min[AXIS]));
                    atomic::raise(self.boxes.at(6 * run + 3 + AXIS), ordered(bounds.max[AXIS]));
                });
            })
        }
    }
}

/// Writes an entry for each shape of the runs. A run's first and last key then always differ.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Encode<S> {
    /// After it has run.
    pub enclosed: Enclose<S>,
    /// One for each shape of the runs, one run after another.
    pub entries: Array<u64>,
}

impl<S: Shape> Kernel for Encode<S> {
    type Scalar = f64;
    const NAME: &[&str] = &["encode", S::NAME, S::Scalar::NAME];
    const ITEMS_PER_JOB: usize = 16;

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Self { enclosed: Enclose { runs, shapes, boxes }, entries } = *self;
        let (bits, mut entry, cells) = (runs.free_bits(), item * runs.batch, f64::from(1 << BITS_PER_AXIS));
        // SAFETY: the caller's promise.
        unsafe {
            runs.each(item, |run, all, part| {
                let low = triple!(AXIS => -unordered(boxes.get(6 * run + AXIS)));
                let [x, y, z] = triple!(AXIS => unordered(boxes.get(6 * run + 3 + AXIS)) - low[AXIS]);
                // One scale for all axes, so that the nodes of a long scene are cubes too.
                let side = x.max(y).max(z);
                let scale = cells / side;
                for position in part {
                    let (index, at) = runs.place(shapes, position);
                    let code = if side > 0. {
                        let cell = triple!(AXIS => (((at[AXIS] - low[AXIS]) * scale) as u32).min(cells as u32 - 1));
                        (spread(cell[0]) | spread(cell[1]) << 1 | spread(cell[2]) << 2) >> (3 * BITS_PER_AXIS - bits)
                    } else {
                        // Shapes in one place keep their order, and are halved.
                        (((position - all.start) as u64) << bits) / all.len() as u64
                    };
                    entries.set(entry, ((run as u64) << bits | code) << 32 | u64::from(index));
                    entry += 1;
                }
            })
        }
    }
}

/// Puts the sorted entries of the runs in their places in the order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PutBack {
    /// Their `order` is written.
    pub runs: Runs,
    /// As [`Encode`] wrote them, and then sorted.
    pub entries: Array<u64>,
}

impl Kernel for PutBack {
    type Scalar = f64;
    const NAME: &[&str] = &["put", "back"];
    const ITEMS_PER_JOB: usize = 16;

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let mut entry = item * self.runs.batch;
        // SAFETY: the caller's promise.
        unsafe {
            self.runs.each(item, |_, _, part| {
                for position in part {
                    self.runs.order.set(position, self.entries.get(entry));
                    entry += 1;
                }
            })
        }
    }
}

/// Moves bit n to bit 3n.
#[inline(always)]
fn spread(bits: u32) -> u64 {
    let bits = (bits | bits << 16) & 0x0700_00ff;
    let bits = (bits | bits << 8) & 0x0700_f00f;
    let bits = (bits | bits << 4) & 0x430c_30c3;
    u64::from((bits | bits << 2) & 0x4924_9249)
}

#[test]
fn spreading_triples_the_place_of_each_bit() {
    (0..BITS_PER_AXIS).for_each(|bit| assert_eq!(spread(1 << bit), 1 << (3 * bit)));
}

#[test]
fn floats_keep_their_order_as_whole_numbers() {
    let rising = [f64::MIN, -1., -1e-300, 0., 1e-300, 2., f64::MAX];
    assert!(rising.map(ordered).is_sorted() && ordered(f64::MIN) > 0);
    assert_eq!(rising.map(ordered).map(unordered), rising);
}
