//! Points that walk a tree of points together: one on a GPU's thread, and a vector of neighbours on a CPU.
//!
//! A packet enters a node if any of its lanes would, and meets each point of a leaf with all lanes at once.

use super::vector::{Vector, squared};
use super::{Aabb, NONE, Node, Shape, Tree};
use crate::{Array, Mask, Real, Scalar};
use core::ops::Range;

/// Of one tree. It leaves room for every index as a `tag`.
pub const MOST_SHAPES: usize = 2_000_000_000;

/// The sides of a periodic box, each infinite along an axis that does not wrap.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period<T> {
    /// In the points' units.
    pub sides: [T; 3],
    /// Whether any side is finite.
    pub wraps: bool,
}

impl<T: Scalar> Period<T> {
    /// An infinite side leaves its axis open.
    pub fn new(sides: Vector) -> Self {
        Self { sides: sides.map(T::from_f64), wraps: sides.iter().any(|side| side.is_finite()) }
    }

    /// Along each axis, the shortest way from points to a box, given the nearest and the farthest of it.
    #[inline(always)]
    fn shortest<R: Real<Scalar = T>>(&self, gaps: [[R; 2]; 3]) -> [R; 3] {
        match self.wraps {
            true => triple!(AXIS => gaps[AXIS][0].lesser(R::splat(self.sides[AXIS]) - gaps[AXIS][1])),
            false => triple!(AXIS => gaps[AXIS][0]),
        }
    }
}

impl Period<f64> {
    /// The squared distance that decides what lies within a radius.
    #[inline(always)]
    pub fn exactly(&self, point: Vector, bounds: &Aabb) -> f64 {
        squared(self.shortest(triple!(AXIS => bounds.gaps(AXIS, point[AXIS]))))
    }

    /// The shortest step that is equal to this one, which is less than a period long.
    #[inline(always)]
    pub fn wrapped(&self, step: Vector) -> Vector {
        triple!(AXIS => {
            let (step, side) = (step[AXIS], self.sides[AXIS]);
            if 2. * step.abs() > side { step - side.copysign(step) } else { step }
        })
    }
}

/// A tree of points, which lie within one period.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Cloud<T> {
    /// In boxes, with many points to a leaf.
    pub tree: Tree<[T; 3], Aabb<T>>,
    /// Distances are the shortest that it allows.
    pub period: Period<T>,
}

/// An index as a float, so that lanes can hold, compare and choose it. Tags are in the order of their indices, and
/// none is subnormal.
#[inline(always)]
pub fn tag<R: Real>(index: u32) -> R {
    R::splat(R::Scalar::with_bits(u64::from(index) + R::Scalar::MIN_POSITIVE.bits()))
}

/// What stands for [`NONE`], after every tag.
#[inline(always)]
pub fn endless<R: Real>() -> R {
    R::of(f64::INFINITY)
}

#[inline(always)]
pub fn untag<T: Scalar>(tag: T) -> u32 {
    if tag == endless() { NONE } else { (tag.bits() - T::MIN_POSITIVE.bits()) as u32 }
}

/// A squared distance and a tag in each lane, which rank in that order.
#[derive(Clone, Copy)]
pub struct Candidate<R> {
    pub square: R,
    pub tag: R,
}

impl<R: Real> Candidate<R> {
    #[inline(always)]
    pub fn precedes(self, other: Self) -> R::Mask {
        self.square.below(other.square) | self.square.equals(other.square) & self.tag.below(other.tag)
    }

    #[inline(always)]
    pub fn select(mask: R::Mask, yes: Self, no: Self) -> Self {
        Self { square: R::select(mask, yes.square, no.square), tag: R::select(mask, yes.tag, no.tag) }
    }
}

#[derive(Clone, Copy)]
pub struct Packet<R: Real> {
    pub at: [R; 3],
    period: Period<R::Scalar>,
    /// The position of the first lane's point.
    pub first: usize,
    /// The lanes beyond this many repeat the last point.
    pub count: usize,
    /// A position among its points in the tree that it walks, or [`NONE`] if they are not that tree's.
    pub home: u32,
}

impl<R: Real> Packet<R> {
    /// # Safety
    /// The points must be live, and have one at `first`.
    #[inline(always)]
    pub unsafe fn new(points: &Cloud<R::Scalar>, first: usize) -> Self {
        let count = if R::LANES == 1 { 1 } else { R::LANES.min(points.tree.count - first) };
        let blank = Self { at: [R::of(0.); 3], period: points.period, first, count, home: (first + count / 2) as u32 };
        // SAFETY: the caller's promise.
        Self { at: triple!(AXIS => blank.each(|position| unsafe { points.tree.shapes.get(position)[AXIS] })), ..blank }
    }

    /// A value for each lane, from its position.
    #[inline(always)]
    pub fn each(&self, value: impl Fn(usize) -> R::Scalar) -> R {
        R::from_lanes(|lane| value(self.first + lane.min(self.count - 1)))
    }

    /// Writes a value for each lane, at its position.
    ///
    /// # Safety
    /// The array must be live.
    #[inline(always)]
    pub unsafe fn store<U: Copy>(&self, lanes: R, to: Array<U>, value: impl Fn(R::Scalar) -> U) {
        for (position, &lane) in (self.first..).zip(&lanes.lanes()[..self.count]) {
            // SAFETY: the caller's promise.
            unsafe { to.set(position, value(lane)) }
        }
    }

    #[inline(always)]
    fn length([x, y, z]: [R; 3]) -> R {
        z.mul_add(z, y.mul_add(y, x * x))
    }

    /// Squared, as all distances here are.
    #[inline(always)]
    pub fn to_point(self, point: [R::Scalar; 3]) -> R {
        let steps = triple!(AXIS => self.at[AXIS] - R::splat(point[AXIS]));
        Self::length(if self.period.wraps {
            self.period.shortest(triple!(AXIS => [steps[AXIS].abs(); 2]))
        } else {
            steps
        })
    }

    /// However it rounds, no point in the box is nearer.
    #[inline(always)]
    pub fn to_box(self, bounds: &Aabb<R::Scalar>) -> R {
        Self::length(self.period.shortest(triple!(AXIS => bounds.gaps(AXIS, self.at[AXIS]))))
    }

    /// No point in the box is farther.
    #[inline(always)]
    pub fn across_box(self, bounds: &Aabb<R::Scalar>) -> R {
        Self::length(triple!(AXIS => bounds.gaps(AXIS, self.at[AXIS])[1]))
    }

    /// Whether more of the voting lanes are nearer to the second child than to the first. The way home needs no vote.
    #[inline(always)]
    pub fn votes_for_second(self, voters: R::Mask, children: &[Node<Aabb<R::Scalar>>; 2]) -> bool {
        if (children[0].links.first..children[1].links.end).contains(&self.home) {
            return self.home >= children[1].links.first;
        }
        let (first, second) = (self.to_box(&children[0].volume), self.to_box(&children[1].volume));
        (voters & second.below(first)).bits().count_ones() > (voters & first.below(second)).bits().count_ones()
    }
}

/// The positions of a leaf's points that pass a test. A CPU tests them all first, as it could not predict a branch on
/// each. So the test must only rule out those that stay out.
#[inline(always)]
pub fn passing(positions: Range<usize>, passes: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
    const { assert!(<[f32; 3]>::LEAF <= u64::BITS) };
    cfg_select! {
        target_arch = "nvptx64" => { positions.filter(move |&position| passes(position)) }
        _ => {
            let (first, mut bits) = (positions.start, 0u64);
            for position in positions.rev() {
                bits = 2 * bits + u64::from(passes(position));
            }
            core::iter::from_fn(move || {
                let next = (bits != 0).then(|| first + bits.trailing_zeros() as usize);
                bits &= bits.wrapping_sub(1);
                next
            })
        }
    }
}

/// Makes a kernel of a type that is [`Packetwise`](crate::Packetwise), given the field that its packets come from.
macro_rules! in_packets {
    ($kernel:ident of $($cloud:tt).+: $($word:literal),*) => {
        impl<T: $crate::Scalar> $crate::Kernel for $kernel<T> {
            type Scalar = T;
            const NAME: &[&str] = &[$($word,)* T::NAME];

            #[inline(always)]
            unsafe fn run(&self, item: usize) {
                // A GPU would else find every distance both ways, and then choose.
                let mut open = *self;
                open$(.$cloud)+.period.wraps = false;
                // SAFETY: the caller's promise.
                unsafe {
                    match self$(.$cloud)+.period.wraps {
                        true => $crate::Packetwise::packet::<T>(self, item),
                        false => $crate::Packetwise::packet::<T>(&open, item),
                    }
                }
            }
        }
    };
}

pub(super) use in_packets;
