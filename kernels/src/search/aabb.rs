//! Axis-aligned bounding boxes.

use super::vector::{Vector, in_space, squared};
use super::{Ray, Shape, Volume};
use crate::{Real, Scalar};

/// A closed box, which may be flat or endless.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb<T = f64> {
    /// The lowest corner.
    pub min: [T; 3],
    /// The highest corner.
    pub max: [T; 3],
}

impl<T: Scalar> Aabb<T> {
    /// The box that holds nothing.
    #[inline(always)]
    pub fn empty() -> Self {
        Self { min: [T::of(f64::INFINITY); 3], max: [T::of(f64::NEG_INFINITY); 3] }
    }

    /// From its corners in two or three dimensions.
    #[inline(always)]
    pub fn new<const D: usize>(min: [T; D], max: [T; D]) -> Self {
        Self { min: in_space(min), max: in_space(max) }
    }

    /// The box of one point.
    #[inline(always)]
    pub fn point(at: [T; 3]) -> Self {
        Self { min: at, max: at }
    }

    /// The smallest box that holds the points.
    #[inline(always)]
    pub fn around(points: impl IntoIterator<Item = [T; 3]>) -> Self {
        points.into_iter().map(Self::point).fold(Self::empty(), Self::union)
    }

    /// The smallest box that holds both.
    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: triple!(AXIS => if other.min[AXIS] < self.min[AXIS] { other.min[AXIS] } else { self.min[AXIS] }),
            max: triple!(AXIS => if other.max[AXIS] > self.max[AXIS] { other.max[AXIS] } else { self.max[AXIS] }),
        }
    }

    /// Wider by `margin` on every side.
    #[inline(always)]
    pub fn grown(self, margin: T) -> Self {
        Self { min: triple!(AXIS => self.min[AXIS] - margin), max: triple!(AXIS => self.max[AXIS] + margin) }
    }

    /// Its middle.
    #[inline(always)]
    pub fn centre(&self) -> [T; 3] {
        triple!(AXIS => T::of(0.5) * self.min[AXIS] + T::of(0.5) * self.max[AXIS])
    }

    /// The same box in double precision.
    #[inline(always)]
    pub fn widened(&self) -> Aabb {
        Aabb { min: triple!(AXIS => self.min[AXIS].to_f64()), max: triple!(AXIS => self.max[AXIS].to_f64()) }
    }

    /// The squared distance from a point to the box's farthest corner.
    #[inline(always)]
    pub fn squared_span(&self, point: Vector) -> f64 {
        squared(triple!(AXIS => self.widened().gaps(AXIS, point[AXIS])[1]))
    }

    /// Along an axis, how far a coordinate lies from the box's nearest and its farthest point.
    #[inline(always)]
    pub fn gaps<R: Real<Scalar = T>>(&self, axis: usize, at: R) -> [R; 2] {
        let (before, after) = (R::splat(self.min[axis]) - at, at - R::splat(self.max[axis]));
        [before.greater(after).greater(R::of(0.)), -before.lesser(after)]
    }
}

impl<T: Scalar> Shape for Aabb<T> {
    type Scalar = T;
    const NAME: &str = "aabb";

    #[inline(always)]
    fn bounds(&self) -> Self {
        *self
    }

    #[inline(always)]
    fn span(&self, direction: Vector) -> [f64; 2] {
        let (Aabb { min, max }, mut span) = (self.widened(), [0.; 2]);
        thrice!(AXIS {
            // An endless side times zero would be NaN.
            if direction[AXIS] != 0. {
                let (one, other) = (direction[AXIS] * min[AXIS], direction[AXIS] * max[AXIS]);
                span = [span[0] + one.lesser(other), span[1] + one.greater(other)];
            }
        });
        span
    }

    #[inline(always)]
    fn squared_distance(&self, point: Vector) -> f64 {
        squared(triple!(AXIS => self.widened().gaps(AXIS, point[AXIS])[0]))
    }

    #[inline(always)]
    fn overlaps(&self, other: &Self) -> bool {
        let [x, y, z] = triple!(AXIS => (self.min[AXIS] <= other.max[AXIS]) & (other.min[AXIS] <= self.max[AXIS]));
        x & y & z
    }

    #[inline(always)]
    fn hit(&self, ray: &Ray) -> Option<f64> {
        ray.within(&self.widened()).first()
    }
}

impl<T: Scalar> Volume for Aabb<T> {
    #[inline(always)]
    fn empty() -> Self {
        Self::empty()
    }

    #[inline(always)]
    fn of(shape: &impl Shape<Scalar = T>) -> Self {
        shape.bounds()
    }

    #[inline(always)]
    fn union(self, other: Self) -> Self {
        self.union(other)
    }
}
