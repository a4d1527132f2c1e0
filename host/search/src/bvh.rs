//! Building the tree and asking it.

use crate::morton::{self, Key};
use rayon::prelude::*;
use rheon_kernels::Scalar;
use rheon_kernels::search::{Aabb, Node, Predicate, traverse};
use std::convert::Infallible;
use std::ops::ControlFlow;

/// Smaller subtrees are not worth handing to another thread.
const PARALLEL_ITEMS: usize = 4096;

/// A linear bounding volume hierarchy. The tree, and so the order of results, depends on the boxes alone.
pub struct Bvh<T = f64> {
    nodes: Vec<Node<T>>,
}

impl<T: Scalar> Bvh<T> {
    /// Builds on rayon's threads. Boxes may be flat or endless.
    ///
    /// # Panics
    /// With 2^31 boxes or more.
    pub fn new(boxes: &[Aabb<T>]) -> Self {
        assert!(boxes.len() < 1 << 31, "too many boxes for one tree");
        let blank = Node { bounds: Aabb::empty(), skip: 0, item: 0 };
        let mut nodes: Vec<_> = rayon::iter::repeat_n(blank, (2 * boxes.len()).saturating_sub(1)).collect();
        if !boxes.is_empty() {
            build(boxes, &morton::sorted_keys(boxes), &mut nodes, 0);
        }
        Self { nodes }
    }

    /// Holds every box.
    pub fn bounds(&self) -> Aabb<T> {
        self.nodes.first().map_or(Aabb::empty(), |root| root.bounds)
    }

    /// Calls `found` with the index of each box that the predicate admits.
    #[inline]
    pub fn for_each(&self, predicate: &impl Predicate<T>, mut found: impl FnMut(usize)) {
        let ControlFlow::Continue(()) = self.try_for_each(predicate, |item| {
            found(item);
            ControlFlow::<Infallible>::Continue(())
        });
    }

    /// The same, until `found` breaks off.
    #[inline]
    pub fn try_for_each<B>(
        &self,
        predicate: &impl Predicate<T>,
        found: impl FnMut(usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        traverse(&self.nodes, predicate, found)
    }
}

/// Writes the subtree over `keys` to `nodes`, the first of which is number `offset` of the tree. As n leaves take
/// 2n - 1 nodes, each child knows its place before the other is built.
fn build<T: Scalar>(boxes: &[Aabb<T>], keys: &[Key], nodes: &mut [Node<T>], offset: usize) -> Aabb<T> {
    let skip = (offset + nodes.len()) as u32;
    nodes[0] = if let [(_, item)] = *keys {
        Node { bounds: boxes[item as usize], skip, item }
    } else {
        let (low_keys, high_keys) = keys.split_at(morton::split(keys));
        let (low_nodes, high_nodes) = nodes[1..].split_at_mut(2 * low_keys.len() - 1);
        let mut low = || build(boxes, low_keys, low_nodes, offset + 1);
        let mut high = || build(boxes, high_keys, high_nodes, offset + 2 * low_keys.len());
        let (low, high) = if keys.len() < PARALLEL_ITEMS { (low(), high()) } else { rayon::join(low, high) };
        Node { bounds: low.union(high), skip, item: Node::<T>::BRANCH }
    };
    nodes[0].bounds
}
