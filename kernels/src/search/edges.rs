//! A finished spanning tree's edges, from the lightest. Each point but the last root holds one.

use super::boruvka::Forest;
use crate::{Array, Kernel, Scalar};

/// Puts 32 bits of each edge's weight in the upper half of its entry, for sorting. The lower half is its holder.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct KeyEdges<T> {
    /// After its last round.
    pub forest: Forest<T>,
    /// One for each point.
    pub entries: Array<u64>,
    /// The lowest of those bits. At 0, the entries are new.
    pub shift: u32,
}

impl<T: Scalar> Kernel for KeyEdges<T> {
    type Scalar = T;
    const NAME: &[&str] = &["key", "edges", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let holder = if self.shift == 0 { item } else { self.entries.get(item) as u32 as usize };
            let is_root = self.forest.components.get(holder) == holder as u32;
            let bits = if is_root { u64::MAX } else { self.forest.lightest.get(holder) };
            self.entries.set(item, bits >> self.shift << 32 | holder as u64);
        }
    }
}

/// Writes the edge of each sorted entry, with the lower index first.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListEdges<T> {
    /// After its last round.
    pub forest: Forest<T>,
    /// Sorted by weight.
    pub entries: Array<u64>,
    /// The indices of each edge's ends.
    pub edges: Array<[u32; 2]>,
    /// Each edge's, no longer squared.
    pub weights: Array<T>,
}

impl<T: Scalar> Kernel for ListEdges<T> {
    type Scalar = T;
    const NAME: &[&str] = &["list", "edges", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Forest { cloud, chosen, lightest, .. } = self.forest;
        // SAFETY: the caller's promise.
        unsafe {
            let entry = self.entries.get(item);
            let (holder, indices) = (entry as u32 as usize, cloud.tree.indices);
            let (a, b) =
                (indices.get((chosen.get(holder) >> 32) as usize), indices.get(chosen.get(holder) as u32 as usize));
            self.edges.set(item, [a.min(b), a.max(b)]);
            // A single-precision weight is all in its key, which saves a cache miss.
            let bits = if size_of::<T>() == 4 { entry >> 32 } else { lightest.get(holder) };
            self.weights.set(item, T::with_bits(bits).sqrt());
        }
    }
}
