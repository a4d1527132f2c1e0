//! What a tree holds, and what its nodes are bounded by.

use super::vector::{Vector, in_space};
use super::{Aabb, Ray};
use crate::Scalar;

/// Anything that has a place. Only `bounds` must be given: by default a shape answers as its box does. Its own answers
/// must not put it nearer than that box.
pub trait Shape: Copy {
    /// `f32` or `f64`.
    type Scalar: Scalar;
    /// A word of its kernels' names.
    const NAME: &str = "own";
    /// How many share a leaf at most. It is at least 4.
    const LEAF: u32 = 4;

    /// A box that holds it.
    fn bounds(&self) -> Aabb<Self::Scalar>;

    /// The least and greatest product of its points with a direction.
    #[inline(always)]
    fn span(&self, direction: Vector) -> [f64; 2] {
        self.bounds().span(direction)
    }

    /// To its nearest point; 0 inside it.
    #[inline(always)]
    fn squared_distance(&self, point: Vector) -> f64 {
        self.bounds().squared_distance(point)
    }

    /// Touching counts.
    #[inline(always)]
    fn overlaps(&self, other: &Aabb<Self::Scalar>) -> bool {
        self.bounds().overlaps(other)
    }

    /// The least `t` at which the ray is in it.
    #[inline(always)]
    fn hit(&self, ray: &Ray) -> Option<f64> {
        self.bounds().hit(ray)
    }
}

/// A shape that can be grown around others: [`Aabb`] or [`Kdop`](super::Kdop).
pub trait Volume: Shape {
    /// The one that holds nothing.
    fn empty() -> Self;

    /// One that holds the shape.
    fn of(shape: &impl Shape<Scalar = Self::Scalar>) -> Self;

    /// The least that holds both.
    fn union(self, other: Self) -> Self;
}

impl<T: Scalar, const D: usize> Shape for [T; D] {
    type Scalar = T;
    const NAME: &str = if D == 3 { "point" } else { ["", "point1", "point2"][D] };
    const LEAF: u32 = 32;

    #[inline(always)]
    fn bounds(&self) -> Aabb<T> {
        Aabb::point(in_space(*self))
    }
}
