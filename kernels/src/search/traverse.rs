//! The tree's nodes, and the one walk over them.

use super::{Aabb, Predicate};
use core::ops::ControlFlow;

/// Nodes lie in depth-first order: a branch is followed by its first child, and `skip` leads past its subtree.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Node<T> {
    pub bounds: Aabb<T>,
    pub skip: u32,
    /// The index of a leaf's item, or `BRANCH`.
    pub item: u32,
}

impl<T> Node<T> {
    pub const BRANCH: u32 = u32::MAX;
}

/// Calls `found` with each item whose box the predicate admits, in the tree's order, until it breaks off.
///
/// It keeps no stack, so that a GPU thread needs no local memory.
#[inline(always)]
pub fn traverse<T, B>(
    nodes: &[Node<T>],
    predicate: &impl Predicate<T>,
    mut found: impl FnMut(usize) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let mut at = 0;
    while let Some(node) = nodes.get(at) {
        if predicate.admits(&node.bounds) {
            if node.item != Node::<T>::BRANCH {
                found(node.item as usize)?;
            }
            at += 1;
        } else {
            at = node.skip as usize;
        }
    }
    ControlFlow::Continue(())
}
