//! DBSCAN without lists of neighbours: core points are united as they meet (Prokopenko et al., FDBSCAN).
//!
//! A node that is no wider than the radius is *tight*. Its core points are united beforehand, and one link to any of
//! them is enough, so the work for a point does not grow with the density around it.

use super::packet::{Packet, endless, in_packets, tag, untag};
use super::sets::Sets;
use super::vector::{Vector, wide};
use super::{Aabb, Cloud, NONE, Node, Period, Visitor};
use crate::{Array, Kernel, Mask, Packetwise, Real, Scalar};
use core::ops::{ControlFlow, Range};

/// Lanes count in floats, which hold every whole number up to this.
pub const MOST_MIN_POINTS: usize = 1 << 24;
/// A smaller node is not worth the test of whether all its points count.
const LARGE_NODE: u32 = 128;
/// In an anchor.
const TIGHT: u32 = 1 << 31;

/// How crowded a point's surroundings are.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It has no neighbour.
    Alone,
    /// It has neighbours, but too few.
    Sparse,
    /// It has enough neighbours to carry a cluster.
    Core,
}

/// The radius. Lanes decide in the points' precision, and a pair too close to call is measured again in `f64`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Reach<T> {
    squared: f64,
    period: Period<f64>,
    surely: T,
    perhaps: T,
}

impl<T: Scalar> Reach<T> {
    /// `sides` are the period's, and infinite along an axis that does not wrap.
    pub fn new(radius: f64, sides: Vector) -> Self {
        let longest = sides.into_iter().filter(|side| side.is_finite()).fold(0., f64::max);
        let doubt = 4. * T::EPSILON * (radius + longest);
        // Smaller squares are flushed to zero.
        let (tiny, [low, high]) = (4. * T::MIN_POSITIVE.to_f64(), [(radius - doubt).max(0.), radius + doubt]);
        let [surely, perhaps] = [low * low - tiny, high * high + tiny].map(T::from_f64);
        Self { squared: radius * radius, period: Period::new(sides), surely, perhaps }
    }
}

/// What the passes share. Points are known by their positions.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dbscan<T> {
    /// The points to cluster.
    pub cloud: Cloud<T>,
    /// How near a neighbour is.
    pub reach: Reach<T>,
    /// Each point's, which [`FindCores`] sets.
    pub kinds: Array<Kind>,
    /// The sets that unite core points.
    pub parents: Array<u32>,
    /// For each node, one of its core points and whether it is tight; or [`NONE`].
    pub anchors: Array<u32>,
}

/// A packet, some of whose lanes look for the points within reach.
struct Lookout<'a, R: Real> {
    shared: &'a Dbscan<R::Scalar>,
    packet: Packet<R>,
    looking: R::Mask,
}

impl<'a, R: Real> Lookout<'a, R> {
    /// With the lanes whose points are of a kind, if there are any.
    #[inline(always)]
    unsafe fn of_kind(shared: &'a Dbscan<R::Scalar>, first: usize, kind: Kind) -> Option<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            let is_of_kind = |position| shared.kinds.get(position) == kind;
            if !(first..shared.cloud.tree.count.min(first + R::LANES)).any(is_of_kind) {
                return None;
            }
            let packet = Packet::<R>::new(&shared.cloud, first);
            let looking = R::of(0.).below(packet.each(|position| i8::from(is_of_kind(position)).into()));
            Some(Self { shared, packet, looking })
        }
    }

    /// The looking lanes whose squared distance is within reach. `exactly` measures it again from a point.
    #[inline(always)]
    fn decide(&self, square: R, exactly: impl Fn(Vector) -> f64) -> R::Mask {
        let (points, reach) = (self.shared.cloud.tree.shapes, &self.shared.reach);
        let surely = square.at_most(R::splat(reach.surely));
        if !(square.at_most(R::splat(reach.perhaps)) & !surely).any() {
            return self.looking & surely;
        }
        core::hint::cold_path();
        // SAFETY: the packet was made of these points.
        let reaches = |own| exactly(wide(unsafe { points.get(own) })) <= reach.squared;
        self.looking & R::of(0.).below(self.packet.each(|own| i8::from(reaches(own)).into()))
    }

    /// As exact as `reaching`, or many equal points just out of reach would each be measured.
    #[inline(always)]
    fn near(&self, node: &Node<Aabb<R::Scalar>>) -> R::Mask {
        self.decide(self.packet.to_box(&node.volume), |own| {
            self.shared.reach.period.exactly(own, &node.volume.widened())
        })
    }

    #[inline(always)]
    fn holding(&self, node: &Node<Aabb<R::Scalar>>) -> R::Mask {
        self.decide(self.packet.across_box(&node.volume), |own| node.volume.squared_span(own))
    }

    #[inline(always)]
    unsafe fn reaching(&self, position: usize) -> R::Mask {
        // SAFETY: the caller's promise.
        let other = unsafe { self.shared.cloud.tree.shapes.get(position) };
        self.decide(self.packet.to_point(other), |own| self.shared.reach.period.exactly(own, &Aabb::point(wide(other))))
    }
}

/// Finds each point's kind, and makes it a set of its own.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FindCores<T> {
    /// Its `kinds` and `parents` are written.
    pub shared: Dbscan<T>,
    /// A core point has this many within reach, itself included.
    pub min_points: T,
}

in_packets!(FindCores of shared.cloud: "dbscan", "cores");

impl<T: Scalar> Packetwise for FindCores<T> {
    #[inline(always)]
    unsafe fn packet<R: Real<Scalar = T>>(&self, first: usize) {
        let (shared, one) = (&self.shared, T::of(1.));
        // SAFETY: the caller's promise.
        unsafe {
            let (packet, needed) = (Packet::<R>::new(&shared.cloud, first), R::splat(self.min_points));
            let lookout = Lookout { shared, packet, looking: needed.equals(needed) };
            let mut census = Census { lookout, needed, count: R::of(0.) };
            if self.min_points > one {
                shared.cloud.tree.walk(&mut census);
            }
            packet.store(census.count.greater(R::of(1.)), shared.kinds, |count| match count {
                _ if count >= self.min_points => Kind::Core,
                _ if count > one => Kind::Sparse,
                _ => Kind::Alone,
            });
            (first..first + packet.count).for_each(|position| shared.parents.set(position, position as u32));
        }
    }
}

struct Census<'a, R: Real> {
    lookout: Lookout<'a, R>,
    needed: R,
    count: R,
}

impl<R: Real> Census<'_, R> {
    #[inline(always)]
    fn add(&mut self, lanes: R::Mask, points: u32) {
        self.count = R::select(lanes, self.count + R::of(points.into()), self.count);
    }
}

impl<R: Real> Visitor<Aabb<R::Scalar>> for Census<'_, R> {
    const ORDERED: bool = true;

    #[inline(always)]
    fn enters(&mut self, _: usize, node: &Node<Aabb<R::Scalar>>) -> bool {
        let (near, points) = (self.lookout.near(node), node.links.end - node.links.first);
        if !near.any() || points < LARGE_NODE {
            return near.any();
        }
        if (near & !self.lookout.holding(node)).any() {
            return true;
        }
        self.add(near, points);
        self.lookout.looking = self.count.below(self.needed);
        false
    }

    /// Where it is dense, the packet's own leaves are enough.
    #[inline(always)]
    fn prefers_second(&self, [_, second]: &[Node<Aabb<R::Scalar>>; 2]) -> bool {
        second.links.first <= self.lookout.packet.home
    }

    #[inline(always)]
    fn visit(&mut self, positions: Range<usize>) -> ControlFlow<()> {
        for position in positions {
            // SAFETY: the promise made to `walk`.
            self.add(unsafe { self.lookout.reaching(position) }, 1);
        }
        self.lookout.looking = self.count.below(self.needed);
        if self.lookout.looking.any() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

/// Finds the anchor of each node of a level, whose children have theirs, and unites the core points of tight ones.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Knit<T>(pub Dbscan<T>);

impl<T: Scalar> Kernel for Knit<T> {
    type Scalar = T;
    const NAME: &[&str] = &["dbscan", "knit", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, number: usize) {
        let Dbscan { cloud, reach, kinds, parents, anchors } = self.0;
        // SAFETY: the caller's promise.
        unsafe {
            let Node { volume, links, .. } = cloud.tree.nodes.get(number);
            let (tight, mut anchor) = (volume.squared_span(wide(volume.min)) <= reach.squared, NONE);
            let mut take = |core: u32| match anchor {
                NONE => anchor = core,
                _ if tight => _ = Sets(parents).unite(anchor, core),
                _ => {}
            };
            if links.child == 0 {
                links
                    .positions()
                    .filter(|&position| kinds.get(position) == Kind::Core)
                    .for_each(|core| take(core as u32));
            } else {
                let below = (links.child..links.child + 2).map(|child| anchors.get(child as usize));
                below.filter(|&anchor| anchor != NONE).for_each(|anchor| take(anchor & !TIGHT));
            }
            anchors.set(number, if tight { anchor | TIGHT } else { anchor });
        }
    }
}

/// Unites each core point with those within reach that come before it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Link<T>(pub Dbscan<T>);

in_packets!(Link of 0 .cloud: "dbscan", "link");

impl<T: Scalar> Packetwise for Link<T> {
    #[inline(always)]
    unsafe fn packet<R: Real<Scalar = T>>(&self, first: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(lookout) = Lookout::<R>::of_kind(&self.0, first, Kind::Core) {
                let roots = lookout.packet.each(|position| tag(Sets(self.0.parents).root(position as u32)));
                self.0.cloud.tree.walk(&mut Linker { lookout, roots });
            }
        }
    }
}

struct Linker<'a, R: Real> {
    lookout: Lookout<'a, R>,
    /// Of each lane's set, when last seen. They spare most pairs a look at the sets.
    roots: R,
}

impl<R: Real> Visitor<Aabb<R::Scalar>> for Linker<'_, R> {
    #[inline(always)]
    fn enters(&mut self, number: usize, node: &Node<Aabb<R::Scalar>>) -> bool {
        let (Lookout { shared, packet, .. }, near) = (&self.lookout, self.lookout.near(node));
        // SAFETY: the promise made to `walk`.
        unsafe {
            (near.any() & (node.links.first as usize + 1 < packet.first + packet.count))
                && match shared.anchors.get(number) {
                    NONE => false,
                    anchor @ TIGHT.. => {
                        (near & !self.roots.equals(tag(Sets(shared.parents).root(anchor - TIGHT)))).any()
                    }
                    _ => true,
                }
        }
    }

    #[inline(always)]
    fn visit(&mut self, positions: Range<usize>) -> ControlFlow<()> {
        let (shared, sets) = (self.lookout.shared, Sets(self.lookout.shared.parents));
        for position in positions {
            // SAFETY: the promise made to `walk`.
            unsafe {
                let reaching = self.lookout.reaching(position);
                if !(reaching.any() & (shared.kinds.get(position) == Kind::Core)) {
                    continue;
                }
                let mut root = sets.root(position as u32);
                while let apart @ 1.. = (reaching & !self.roots.equals(tag(root))).bits() {
                    let lane = if R::LANES == 1 { 0 } else { apart.trailing_zeros() as usize };
                    let own = self.roots.lanes()[lane];
                    let joined = self.roots.equals(R::splat(own)) | self.roots.equals(tag(root));
                    root = sets.unite(untag(own), root);
                    self.roots = R::select(joined, tag(root), self.roots);
                }
            }
        }
        ControlFlow::Continue(())
    }
}

/// Gives each sparse point the lowest key of the core points within reach, or [`NONE`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Attach<T> {
    /// After [`Link`] has united the core points.
    pub shared: Dbscan<T>,
    /// By position. Those of core points are read, and those of sparse ones written.
    pub keys: Array<u32>,
}

in_packets!(Attach of shared.cloud: "dbscan", "attach");

impl<T: Scalar> Packetwise for Attach<T> {
    #[inline(always)]
    unsafe fn packet<R: Real<Scalar = T>>(&self, first: usize) {
        // SAFETY: the caller's promise; only the keys of core points are read, and only those of others written.
        unsafe {
            let Some(lookout) = Lookout::<R>::of_kind(&self.shared, first, Kind::Sparse) else { return };
            let mut border = Border { lookout, keys: self.keys, lowest: endless() };
            self.shared.cloud.tree.walk(&mut border);
            for (position, &key) in (first..).zip(&border.lowest.lanes()[..border.lookout.packet.count]) {
                if self.shared.kinds.get(position) == Kind::Sparse {
                    self.keys.set(position, untag(key));
                }
            }
        }
    }
}

struct Border<'a, R: Real> {
    lookout: Lookout<'a, R>,
    keys: Array<u32>,
    lowest: R,
}

impl<R: Real> Visitor<Aabb<R::Scalar>> for Border<'_, R> {
    #[inline(always)]
    fn enters(&mut self, number: usize, node: &Node<Aabb<R::Scalar>>) -> bool {
        // SAFETY: the promise made to `walk`.
        self.lookout.near(node).any() & (unsafe { self.lookout.shared.anchors.get(number) } != NONE)
    }

    #[inline(always)]
    fn visit(&mut self, positions: Range<usize>) -> ControlFlow<()> {
        for position in positions {
            // SAFETY: the promise made to `walk`.
            unsafe {
                if self.lookout.shared.kinds.get(position) == Kind::Core {
                    let key = R::select(self.lookout.reaching(position), tag(self.keys.get(position)), endless());
                    self.lowest = self.lowest.lesser(key);
                }
            }
        }
        ControlFlow::Continue(())
    }
}
