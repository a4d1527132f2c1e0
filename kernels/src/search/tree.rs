//! The tree's nodes, and the one walk over them.

use super::{Predicate, Shape, Volume};
use crate::Array;
use core::mem::MaybeUninit;
use core::ops::{ControlFlow, Range};

/// No shape, node or cluster. As an `i32` it is -1.
pub const NONE: u32 = u32::MAX;
/// An ordered walk puts off this many stretches at most, and beyond that takes children as they come.
const MOST_PUT_OFF: usize = 64;

/// A node's place in the tree. The shapes lie in the tree's order, in which they have *positions*.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Links {
    /// The first child, which the second follows; 0 in a leaf.
    pub child: u32,
    /// The node that comes after all below this one, or [`NONE`].
    pub skip: u32,
    /// The position of its first shape.
    pub first: u32,
    /// The position after its last.
    pub end: u32,
}

impl Links {
    /// Those of its shapes.
    #[inline(always)]
    pub fn positions(&self) -> Range<usize> {
        self.first as usize..self.end as usize
    }
}

/// A branch or a leaf. It is aligned so that a GPU reads it 16 bytes at a time.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug)]
pub struct Node<V> {
    /// It holds all the node's shapes.
    pub volume: V,
    /// Its children and its shapes.
    pub links: Links,
    /// The lowest index among its shapes. Ties go to the lower index, and this finds it without a look at each.
    pub least: u32,
}

/// A tree as kernels see it. Node 0 is the root, even if there are no shapes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tree<S, V> {
    /// Children come after their parents.
    pub nodes: Array<Node<V>>,
    /// By position.
    pub shapes: Array<S>,
    /// By position, the index that each shape had when it was given.
    pub indices: Array<u32>,
    /// How many shapes there are.
    pub count: usize,
}

/// Steers a walk. Its methods may rely on the promise made to [`Tree::walk`].
pub trait Visitor<V> {
    /// Whether `prefers_second` is asked. A walk without it keeps no stack, and a GPU's thread no local memory.
    const ORDERED: bool = false;

    /// Whether to look inside a node.
    fn enters(&mut self, number: usize, node: &Node<V>) -> bool;

    /// Whether to take the children of the branch just entered in reverse.
    #[inline(always)]
    fn prefers_second(&self, _children: &[Node<V>; 2]) -> bool {
        false
    }

    /// Looks at the shapes of the leaf just entered, and may end the walk.
    fn visit(&mut self, positions: Range<usize>) -> ControlFlow<()>;
}

impl<S: Copy, V: Copy> Tree<S, V> {
    /// Goes depth first through the nodes that the visitor enters.
    ///
    /// # Safety
    /// The tree, and all that the visitor points to, must be live memory of the device that runs this.
    #[inline(always)]
    pub unsafe fn walk<W: Visitor<V>>(&self, visitor: &mut W) {
        // What is left is the stretch of nodes from `at` until `stop`, and then the stretches put off.
        let (mut at, mut stop) = (0, NONE);
        let (mut put_off, mut waiting) = ([MaybeUninit::<(u32, u32)>::uninit(); MOST_PUT_OFF], 0);
        // SAFETY: the caller's promise; only stretches that were put off are taken up.
        unsafe {
            loop {
                let node = &self.nodes.get(at as usize);
                let Links { child, skip, .. } = node.links;
                if !visitor.enters(at as usize, node) {
                    at = skip;
                } else if child == 0 {
                    if visitor.visit(node.links.positions()).is_break() {
                        return;
                    }
                    at = skip;
                } else if W::ORDERED
                    && waiting + 2 <= MOST_PUT_OFF
                    && visitor.prefers_second(&[self.nodes.get(child as usize), self.nodes.get(child as usize + 1)])
                {
                    put_off.get_unchecked_mut(waiting).write((skip, stop));
                    waiting += usize::from(skip != stop);
                    put_off.get_unchecked_mut(waiting).write((child, child + 1));
                    (at, stop, waiting) = (child + 1, skip, waiting + 1);
                } else {
                    at = child;
                }
                if at == stop {
                    if !W::ORDERED || waiting == 0 {
                        return;
                    }
                    waiting -= 1;
                    (at, stop) = put_off.get_unchecked(waiting).assume_init();
                }
            }
        }
    }
}

impl<S: Shape, V: Volume<Scalar = S::Scalar>> Tree<S, V> {
    /// Calls `found` with the index and the measure of each wanted shape whose position is below `before`, in the
    /// tree's order, until it breaks off.
    ///
    /// # Safety
    /// As for [`Self::walk`].
    #[inline(always)]
    pub unsafe fn try_for_each<B>(
        &self,
        predicate: &impl Predicate<S::Scalar>,
        before: usize,
        found: impl FnMut(usize, f64) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut matches = Matches { tree: self, predicate, before, found, outcome: ControlFlow::Continue(()) };
        // SAFETY: the caller's promise.
        unsafe { self.walk(&mut matches) };
        matches.outcome
    }
}

struct Matches<'a, S, V, P, F, B> {
    tree: &'a Tree<S, V>,
    predicate: &'a P,
    before: usize,
    found: F,
    outcome: ControlFlow<B>,
}

impl<S: Shape, V: Volume<Scalar = S::Scalar>, P: Predicate<S::Scalar>, F: FnMut(usize, f64) -> ControlFlow<B>, B>
    Visitor<V> for Matches<'_, S, V, P, F, B>
{
    #[inline(always)]
    fn enters(&mut self, _: usize, node: &Node<V>) -> bool {
        (node.links.first as usize) < self.before && self.predicate.measure(&node.volume).is_some()
    }

    #[inline(always)]
    fn visit(&mut self, positions: Range<usize>) -> ControlFlow<()> {
        for position in positions.start..positions.end.min(self.before) {
            // SAFETY: the promise made to `walk`.
            let (shape, index) = unsafe { (&*self.tree.shapes.at(position), &*self.tree.indices.at(position)) };
            if let Some(measure) = self.predicate.measure(shape) {
                self.outcome = (self.found)(*index as usize, measure);
                if self.outcome.is_break() {
                    return ControlFlow::Break(());
                }
            }
        }
        ControlFlow::Continue(())
    }
}
