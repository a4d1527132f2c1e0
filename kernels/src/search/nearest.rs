//! A few nearest neighbours among points, by packets. Each lane keeps its list sorted.

use super::packet::{Candidate, Packet, endless, in_packets, passing, tag, untag};
use super::query::Answers;
use super::{Aabb, Cloud, NONE, Node, Tree, Visitor};
use crate::{Mask, Packetwise, Real, Scalar};
use core::mem::MaybeUninit;
use core::ops::{ControlFlow, Range};

/// The longest list. Beyond it a heap is faster, as in [`Collect`](super::query::Collect).
pub const MOST_NEIGHBOURS: usize = 128;

pub(super) struct Neighbours<'a, R: Real> {
    tree: &'a Tree<[R::Scalar; 3], Aabb<R::Scalar>>,
    packet: Packet<R>,
    /// Whether points are known, and ties settled, by position instead of by index.
    by_position: bool,
    list: &'a mut [Candidate<R>],
    worst: Candidate<R>,
    entering: R::Mask,
}

pub(super) type Room<R> = [MaybeUninit<Candidate<R>>; MOST_NEIGHBOURS];

impl<'a, R: Real> Neighbours<'a, R> {
    /// The `count` nearest of each lane, where that is from 1 to [`MOST_NEIGHBOURS`].
    ///
    /// # Safety
    /// The tree must be live.
    #[inline(always)]
    pub unsafe fn find(
        cloud: &'a Cloud<R::Scalar>,
        packet: Packet<R>,
        count: usize,
        by_position: bool,
        room: &'a mut Room<R>,
    ) -> &'a [Candidate<R>] {
        let worst = Candidate { square: endless::<R>(), tag: endless() };
        room[..count].fill(MaybeUninit::new(worst));
        // SAFETY: the caller's promise; the list was just filled.
        unsafe {
            let (list, entering) = (room[..count].assume_init_mut(), worst.precedes(worst));
            let mut neighbours = Self { tree: &cloud.tree, packet, by_position, list, worst, entering };
            cloud.tree.walk(&mut neighbours);
            neighbours.list
        }
    }

    /// Puts the candidate in the lists of the lanes in `moving`, whose worst it precedes.
    #[inline(always)]
    fn insert(&mut self, candidate: Candidate<R>, mut moving: R::Mask) {
        let (mut place, mut held) = (self.list.len() - 1, self.worst);
        // A lone lane stops at its place. For a vector, the mispredicted branch would cost more than the rest.
        while place > 0 && (R::LANES > 1 || moving.any()) {
            // SAFETY: both places are in the list.
            let [before, here] = unsafe { self.list.get_disjoint_unchecked_mut([place - 1, place]) };
            let passes = candidate.precedes(*before);
            *here = Candidate::select(passes, *before, Candidate::select(moving, candidate, held));
            (place, held, moving) = (place - 1, *before, passes);
        }
        self.list[place] = Candidate::select(moving, candidate, held);
        self.worst = self.list[self.list.len() - 1];
    }
}

impl<R: Real> Visitor<Aabb<R::Scalar>> for Neighbours<'_, R> {
    const ORDERED: bool = true;

    #[inline(always)]
    fn enters(&mut self, _: usize, node: &Node<Aabb<R::Scalar>>) -> bool {
        let least = if self.by_position { node.links.first } else { node.least };
        self.entering = Candidate { square: self.packet.to_box(&node.volume), tag: tag(least) }.precedes(self.worst);
        self.entering.any()
    }

    #[inline(always)]
    fn prefers_second(&self, children: &[Node<Aabb<R::Scalar>>; 2]) -> bool {
        self.packet.votes_for_second(self.entering, children)
    }

    #[inline(always)]
    fn visit(&mut self, positions: Range<usize>) -> ControlFlow<()> {
        let (packet, points, worst) = (self.packet, self.tree.shapes, self.worst.square);
        // SAFETY: the promise made to `walk`.
        unsafe {
            for position in passing(
                positions,
                #[inline(always)]
                |position| packet.to_point(points.get(position)).at_most(worst).any(),
            ) {
                let name = if self.by_position { position as u32 } else { self.tree.indices.get(position) };
                let candidate = Candidate { square: packet.to_point(points.get(position)), tag: tag(name) };
                self.insert(candidate, candidate.precedes(self.worst));
            }
        }
        ControlFlow::Continue(())
    }
}

/// Answers each of the `queries`, whose positions are the items, in the row of its index.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Nearest<T> {
    /// The points that are found.
    pub cloud: Cloud<T>,
    /// In a tree of their own, so that a packet's lanes lie close together.
    pub queries: Cloud<T>,
    /// Their width is at most [`MOST_NEIGHBOURS`].
    pub answers: Answers<T>,
    /// Whether rows and answers are positions instead.
    pub by_position: bool,
    /// Whether the queries are the cloud's own points.
    pub own: bool,
}

/// Makes a point the first of its own neighbours. Any that were before it, or crowded it out, are at distance 0 too.
#[inline(always)]
pub fn put_first<I: Copy + PartialEq>(neighbours: &mut [I], own: I) {
    let mut carried = own;
    for neighbour in neighbours {
        carried = core::mem::replace(neighbour, carried);
        if carried == own {
            break;
        }
    }
}

in_packets!(Nearest of queries: "nearest");

impl<T: Scalar> Packetwise for Nearest<T> {
    #[inline(always)]
    unsafe fn packet<R: Real<Scalar = T>>(&self, first: usize) {
        let Answers { indices, distances, width, as_measured, .. } = self.answers;
        let mut room = [MaybeUninit::uninit(); MOST_NEIGHBOURS];
        // SAFETY: the caller's promise; a vector is its lanes, one after another.
        unsafe {
            let mut packet = Packet::<R>::new(&self.queries, first);
            packet.home = if self.own { packet.home } else { NONE };
            let row_of =
                |position| if self.by_position { position } else { self.queries.tree.indices.get(position) as usize };
            for row in (first..first + packet.count).map(row_of) {
                for place in [row * width, (row + 1) * width - 1] {
                    indices.prefetch(place);
                    distances.prefetch(place);
                }
            }
            let list = Neighbours::find(&self.cloud, packet, width, self.by_position, &mut room);
            for lane in 0..packet.count {
                let row = row_of(first + lane);
                for (place, Candidate { square, tag }) in (row * width..).zip(list) {
                    let [square, tag] = [square, tag].map(|lanes| *(&raw const *lanes).cast::<T>().add(lane));
                    indices.set(place, untag(tag));
                    distances.set(place, if as_measured { square } else { square.sqrt() });
                }
                if self.own {
                    put_first(core::slice::from_raw_parts_mut(indices.at(row * width), width), row as u32);
                }
            }
        }
    }
}
