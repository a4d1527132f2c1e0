//! The minimum spanning tree by Borůvka's rounds on a single tree (Prokopenko, Sao and Lebrun-Grandié).
//!
//! In each round every component takes its lightest edge out. Edges rank by weight and then by the positions of their
//! ends, so that ties close no cycle. Most are found on a shortlist of each point's nearest neighbours, and a point
//! walks the tree again only if it could beat its component's best. Weights are squared until the end.

use super::nearest::{MOST_NEIGHBOURS, Neighbours};
use super::packet::{Candidate, Packet, endless, in_packets, tag, untag};
use super::sets::Sets;
use super::{Aabb, Cloud, NONE, Node, Visitor};
use crate::{Array, Kernel, Mask, Packetwise, Real, Scalar, atomic};
use core::mem::MaybeUninit;
use core::ops::{ControlFlow, Range};

/// What the passes share, all by position. A component is known by the position of its root.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Forest<T> {
    /// The points to span.
    pub cloud: Cloud<T>,
    /// HDBSCAN's squared core distances, below which no edge of a point weighs; or absent.
    pub cores: Array<T>,
    /// `width` positions for each point, the nearest first.
    pub shortlists: Array<u32>,
    /// From 1 to [`MOST_NEIGHBOURS`].
    pub width: usize,
    /// No point that is not on the shortlist is nearer.
    pub floors: Array<T>,
    /// The far end of each point's lightest edge out, or [`NONE`] if that is not known.
    pub targets: Array<u32>,
    /// That edge's weight, or a lower bound of it.
    pub weights: Array<T>,
    /// Each point's, as the round began.
    pub components: Array<u32>,
    /// The sets that unite components during a round.
    pub parents: Array<u32>,
    /// The bits of a component's lightest weight so far. Once it has joined another, that of the edge that it took.
    pub lightest: Array<u64>,
    /// Likewise that edge's ends, the lower in the upper half.
    pub chosen: Array<u64>,
    /// For each node, the component that has all its points, or [`NONE`].
    pub owners: Array<u32>,
}

impl<T: Scalar> Forest<T> {
    #[inline(always)]
    unsafe fn core(&self, position: usize) -> T {
        // SAFETY: the caller's promise.
        if self.cores.exists() { unsafe { self.cores.get(position) } } else { T::of(0.) }
    }

    #[inline(always)]
    unsafe fn weight<R: Real<Scalar = T>>(&self, from: Packet<R>, core: R, to: usize) -> R {
        // SAFETY: the caller's promise.
        unsafe { from.to_point(self.cloud.tree.shapes.get(to)).greater(core).greater(R::splat(self.core(to))) }
    }

    /// Whether the point before is equal and in the same component. That one has the same edges, and wins their ties.
    #[inline(always)]
    unsafe fn repeats(&self, position: usize) -> bool {
        let (points, before) = (self.cloud.tree.shapes, position.saturating_sub(1));
        // SAFETY: the caller's promise.
        unsafe {
            let [x, y, z] = triple!(AXIS => points.get(before)[AXIS] == points.get(position)[AXIS]);
            before < position && x & y & z && self.components.get(before) == self.components.get(position)
        }
    }

    #[inline(always)]
    unsafe fn offer(&self, component: u32, weight: T) {
        // SAFETY: the caller's promise. The bits of floats that are not negative are in their order.
        unsafe { atomic::lower(self.lightest.at(component as usize), weight.bits()) }
    }

    #[inline(always)]
    unsafe fn begin_round(&self, root: usize) {
        // SAFETY: the caller's promise.
        unsafe { (self.lightest.set(root, endless::<T>().bits()), self.chosen.set(root, u64::MAX)) };
    }
}

/// Fills the shortlists, and makes each point a component. With a `core_rank`, the neighbour of that rank sets `cores`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Shortlist<T> {
    /// Need not be initialised.
    pub forest: Forest<T>,
    /// Counted from 1, the point itself included; or 0 for none.
    pub core_rank: usize,
}

in_packets!(Shortlist of forest.cloud: "boruvka", "shortlist");

impl<T: Scalar> Packetwise for Shortlist<T> {
    #[inline(always)]
    unsafe fn packet<R: Real<Scalar = T>>(&self, first: usize) {
        let (forest, mut room) = (&self.forest, [MaybeUninit::uninit(); MOST_NEIGHBOURS]);
        // SAFETY: the caller's promise.
        unsafe {
            let packet = Packet::<R>::new(&forest.cloud, first);
            let list = Neighbours::find(&forest.cloud, packet, forest.width.max(self.core_rank), true, &mut room);
            packet.store(list[forest.width - 1].square, forest.floors, |square| square);
            if self.core_rank > 0 {
                packet.store(list[self.core_rank - 1].square, forest.cores, |square| square);
            }
            for (rank, neighbour) in list[..forest.width].iter().enumerate() {
                for (position, &tag) in (first..).zip(&neighbour.tag.lanes()[..packet.count]) {
                    forest.shortlists.set(position * forest.width + rank, untag(tag));
                }
            }
            for position in first..first + packet.count {
                for array in [forest.targets, forest.components, forest.parents] {
                    array.set(position, position as u32);
                }
                forest.begin_round(position);
            }
        }
    }
}

/// Offers each point's lightest edge if that is known or on its shortlist, and else any edge, as a bound.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Propose<T>(pub Forest<T>);

impl<T: Scalar> Kernel for Propose<T> {
    type Scalar = T;
    const NAME: &[&str] = &["boruvka", "propose", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, position: usize) {
        let forest = &self.0;
        // SAFETY: the caller's promise.
        unsafe {
            let (own, target) = (forest.components.get(position), forest.targets.get(position));
            let (from, core) = (Packet::<T>::new(&forest.cloud, position), forest.core(position));
            if target == NONE {
                // Every component has a point that is next to another's along the curve.
                for next in [position.saturating_sub(1), (position + 1).min(forest.cloud.tree.count - 1)] {
                    if forest.components.get(next) != own {
                        forest.offer(own, forest.weight(from, core, next));
                    }
                }
                return;
            } else if forest.components.get(target as usize) != own {
                return forest.offer(own, forest.weights.get(position));
            }
            let mut best = Candidate { square: endless::<T>(), tag: endless() };
            for rank in 0..forest.width {
                let other = forest.shortlists.get(position * forest.width + rank);
                if forest.components.get(other as usize) != own {
                    let edge = Candidate { square: forest.weight(from, core, other as usize), tag: tag(other) };
                    best = Candidate::select(edge.precedes(best), edge, best);
                    if !forest.cores.exists() {
                        break;
                    }
                }
            }
            forest.offer(own, best.square);
            let floor = forest.floors.get(position).greater(core);
            let (target, weight) = if best.square < floor { (untag(best.tag), best.square) } else { (NONE, floor) };
            forest.targets.set(position, target);
            forest.weights.set(position, weight.greater(forest.weights.get(position)));
        }
    }
}

/// Searches for the points whose lightest edges are not known, and might be their components'.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Seek<T>(pub Forest<T>);

in_packets!(Seek of 0 .cloud: "boruvka", "seek");

impl<T: Scalar> Packetwise for Seek<T> {
    #[inline(always)]
    unsafe fn packet<R: Real<Scalar = T>>(&self, first: usize) {
        let (forest, idle) = (&self.0, T::of(-1.));
        let last = forest.cloud.tree.count - 1;
        // SAFETY: the caller's promise. Others lower the bounds meanwhile, which spares work and changes no choice.
        unsafe {
            let bounds = R::from_lanes(|lane| {
                let position = last.min(first + lane);
                let bound = T::with_bits(atomic::read(forest.lightest.at(forest.components.get(position) as usize)));
                let may_win = (forest.targets.get(position) == NONE) & (forest.weights.get(position) <= bound);
                T::select(may_win && !forest.repeats(position), bound, idle)
            });
            let entering = R::splat(idle).below(bounds);
            if !entering.any() {
                return;
            }
            let packet = Packet::<R>::new(&forest.cloud, first);
            let (components, cores) =
                (packet.each(|at| tag(forest.components.get(at))), packet.each(|at| forest.core(at)));
            let best = Candidate { square: bounds, tag: endless() };
            let mut seeker = Seeker { forest, packet, components, cores, best, entering };
            forest.cloud.tree.walk(&mut seeker);
            let (weights, targets) = (seeker.best.square.lanes(), seeker.best.tag.lanes());
            for lane in (0..packet.count).filter(|&lane| weights[lane] > idle) {
                forest.targets.set(first + lane, untag(targets[lane]));
                forest.weights.set(first + lane, weights[lane]);
                forest.offer(forest.components.get(first + lane), weights[lane]);
            }
        }
    }
}

struct Seeker<'a, R: Real> {
    forest: &'a Forest<R::Scalar>,
    packet: Packet<R>,
    components: R,
    cores: R,
    best: Candidate<R>,
    entering: R::Mask,
}

impl<R: Real> Visitor<Aabb<R::Scalar>> for Seeker<'_, R> {
    const ORDERED: bool = true;

    #[inline(always)]
    fn enters(&mut self, number: usize, node: &Node<Aabb<R::Scalar>>) -> bool {
        let least =
            Candidate { square: self.packet.to_box(&node.volume).greater(self.cores), tag: tag(node.links.first) };
        // SAFETY: the promise made to `walk`.
        let owner = unsafe { self.forest.owners.get(number) };
        self.entering = least.precedes(self.best) & !self.components.equals(tag(owner.min(super::MOST_SHAPES as u32)));
        self.entering.any()
    }

    #[inline(always)]
    fn prefers_second(&self, children: &[Node<Aabb<R::Scalar>>; 2]) -> bool {
        self.packet.votes_for_second(self.entering, children)
    }

    #[inline(always)]
    fn visit(&mut self, positions: Range<usize>) -> ControlFlow<()> {
        for position in positions {
            // SAFETY: the promise made to `walk`.
            let (square, component) = unsafe {
                (self.forest.weight(self.packet, self.cores, position), self.forest.components.get(position))
            };
            let edge = Candidate { square, tag: tag(position as u32) };
            self.best =
                Candidate::select(edge.precedes(self.best) & !self.components.equals(tag(component)), edge, self.best);
        }
        ControlFlow::Continue(())
    }
}

/// Of a component's edges of the lightest weight, keeps the first.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Choose<T>(pub Forest<T>);

impl<T: Scalar> Kernel for Choose<T> {
    type Scalar = T;
    const NAME: &[&str] = &["boruvka", "choose", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, position: usize) {
        let Forest { targets, weights, components, lightest, chosen, .. } = self.0;
        // SAFETY: the caller's promise.
        unsafe {
            let (own, ends) = (components.get(position) as usize, [position as u64, targets.get(position).into()]);
            if (ends[1] != NONE.into()) & (weights.get(position).bits() == lightest.get(own)) {
                atomic::lower(chosen.at(own), ends[0].min(ends[1]) << 32 | ends[0].max(ends[1]));
            }
        }
    }
}

/// Hangs each component under the one that its edge leads to. Of two that chose the same, the lower stays a root.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Merge<T>(pub Forest<T>);

impl<T: Scalar> Kernel for Merge<T> {
    type Scalar = T;
    const NAME: &[&str] = &["boruvka", "merge", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, root: usize) {
        let Forest { components, parents, chosen, .. } = self.0;
        // SAFETY: the caller's promise.
        unsafe {
            if components.get(root) == root as u32 {
                let edge = chosen.get(root);
                let other = components.get((edge >> 32) as usize) ^ components.get(edge as u32 as usize) ^ root as u32;
                let stays = (chosen.get(other as usize) == edge) & ((root as u32) < other);
                parents.set(root, if stays { root as u32 } else { other });
            }
        }
    }
}

/// Tells each point its new component.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Relabel<T>(pub Forest<T>);

impl<T: Scalar> Kernel for Relabel<T> {
    type Scalar = T;
    const NAME: &[&str] = &["boruvka", "relabel", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, position: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let root = Sets(self.0.parents).root(self.0.components.get(position));
            self.0.components.set(position, root);
            if root == position as u32 {
                self.0.begin_round(position);
            }
        }
    }
}

/// Finds the owner of each node of a level, whose children have theirs.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Own<T>(pub Forest<T>);

impl<T: Scalar> Kernel for Own<T> {
    type Scalar = T;
    const NAME: &[&str] = &["boruvka", "own", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, number: usize) {
        let Forest { cloud, components, owners, .. } = self.0;
        // SAFETY: the caller's promise.
        unsafe {
            let links = (*cloud.tree.nodes.at(number)).links;
            let (names, places) = match links.child as usize {
                0 => (components, links.positions()),
                child => (owners, child..child + 2),
            };
            let first = names.get(places.start);
            let differing = places.fold(0, |differing, place| differing | names.get(place) ^ first);
            owners.set(number, if differing == 0 { first } else { NONE });
        }
    }
}
