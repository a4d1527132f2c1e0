//! From sorted shapes to a tree, a level at a time: downwards for its links, and upwards for its volumes.

use super::order::{Run, partition_point};
use super::{Links, NONE, Node, Shape, Tree, Volume};
use crate::{Array, Kernel, Scalar, atomic};

/// Splits nodes where the highest bit in which their keys differ is first set. An item takes `batch` of them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Split {
    /// For each node. New children are added at the end.
    pub links: Array<Links>,
    /// The sorted entries, each with its key in the upper half.
    pub order: Array<u64>,
    /// The nodes are those of these runs, or if they are absent those from `first` on.
    pub sorted: Array<Run>,
    /// The level's first node.
    pub first: usize,
    /// How many nodes there are to look at.
    pub count: usize,
    /// The nodes of one item.
    pub batch: usize,
    /// Larger nodes are split if their keys differ.
    pub leaf: u32,
    /// Larger nodes that have only one key go to `unsorted`. It is the same on every device, and so is the order.
    pub largest_leaf: u32,
    /// Those nodes, which are to get new keys.
    pub unsorted: Array<Run>,
    /// How many nodes there are; and how many unsorted runs, in the upper half, with how many shapes.
    pub counters: Array<u64>,
}

impl Split {
    /// The item's nodes that are too large, with their links and the bits in which their keys differ.
    #[inline(always)]
    unsafe fn large(&self, item: usize) -> impl Iterator<Item = (usize, Links, u32)> {
        // SAFETY: the caller's promise.
        (item * self.batch..self.count.min((item + 1) * self.batch)).filter_map(|number| unsafe {
            let node = if self.sorted.exists() { self.sorted.get(number).node as usize } else { self.first + number };
            let links @ Links { first, end, .. } = self.links.get(node);
            (end - first > self.leaf).then(|| (node, links, self.key(first as usize) ^ self.key(end as usize - 1)))
        })
    }

    #[inline(always)]
    unsafe fn key(&self, position: usize) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { (self.order.get(position) >> 32) as u32 }
    }
}

impl Kernel for Split {
    type Scalar = f64;
    const NAME: &[&str] = &["split"];
    const ITEMS_PER_JOB: usize = 2;

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let children = 2 * self.large(item).filter(|&(.., differing)| differing != 0).count() as u64;
            let mut child = if children > 0 { atomic::claim(self.counters.at(0), children) as u32 } else { 0 };
            for (node, links @ Links { skip, first, end, .. }, differing) in self.large(item) {
                if let Some(bit) = differing.checked_ilog2() {
                    let middle =
                        partition_point(links.positions(), |position| self.key(position) >> bit & 1 == 0) as u32;
                    self.links.set(node, Links { child, ..links });
                    self.links.set(child as usize, Links { child: 0, skip: child + 1, first, end: middle });
                    self.links.set(child as usize + 1, Links { child: 0, skip, first: middle, end });
                    child += 2;
                } else if end - first > self.largest_leaf {
                    let before = atomic::claim(self.counters.at(1), 1 << 32 | u64::from(end - first));
                    self.unsorted.set((before >> 32) as usize, Run { node: node as u32, offset: before as u32 });
                }
            }
        }
    }
}

/// Copies each shape to its position. Without an `order`, the indices are there already.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Arrange<S> {
    /// By index.
    pub given: Array<S>,
    /// The sorted entries, each with an index in the lower half.
    pub order: Array<u64>,
    /// By position; written.
    pub indices: Array<u32>,
    /// By position; written.
    pub shapes: Array<S>,
}

impl<S: Shape> Kernel for Arrange<S> {
    type Scalar = f64;
    const NAME: &[&str] = &["arrange", S::NAME, S::Scalar::NAME];

    #[inline(always)]
    unsafe fn run(&self, position: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let index = if self.order.exists() { self.order.get(position) as u32 } else { self.indices.get(position) };
            self.indices.set(position, index);
            self.shapes.set(position, self.given.get(index as usize));
        }
    }
}

/// Bounds each node of a level, whose children have been. Without `links`, the nodes have theirs already.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Fit<S, V> {
    /// Its nodes are written. An item is a node's number.
    pub tree: Tree<S, V>,
    /// For each node, as [`Split`] leaves them.
    pub links: Array<Links>,
}

impl<S: Shape, V: Volume<Scalar = S::Scalar>> Kernel for Fit<S, V> {
    type Scalar = f64;
    const NAME: &[&str] = &["fit", S::NAME, V::NAME, S::Scalar::NAME];

    #[inline(always)]
    unsafe fn run(&self, number: usize) {
        let Tree { nodes, shapes, indices, .. } = self.tree;
        // SAFETY: the caller's promise.
        unsafe {
            let links = if self.links.exists() { self.links.get(number) } else { nodes.get(number).links };
            let (mut volume, mut least) = (V::empty(), NONE);
            if links.child == 0 {
                for position in links.positions() {
                    (volume, least) = (volume.union(V::of(&shapes.get(position))), least.min(indices.get(position)));
                }
            } else {
                let (first, second) = (nodes.get(links.child as usize), nodes.get(links.child as usize + 1));
                (volume, least) = (first.volume.union(second.volume), first.least.min(second.least));
            }
            nodes.set(number, Node { volume, links, least });
        }
    }
}
