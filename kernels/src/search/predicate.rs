//! What a search looks for.

use super::vector::{Vector, wide};
use super::{Aabb, Ray, Shape, Sphere};
use crate::{Real, Scalar};

/// Tells wanted shapes from others, and ranks them. It is asked about the volumes around them too.
pub trait Predicate<T: Scalar>: Copy {
    /// A word of its kernels' names.
    const NAME: &str = "own";

    /// How far off a wanted shape is. A volume must measure no more than anything in it.
    fn measure(&self, shape: &impl Shape<Scalar = T>) -> Option<f64>;

    /// The distance that is reported for a measure.
    #[inline(always)]
    fn distance(measure: T) -> T {
        measure
    }

    /// Whether everything in a box is wanted, if that is easy to tell. It saves counting them one by one.
    #[inline(always)]
    fn holds(&self, _bounds: &Aabb<T>) -> bool {
        false
    }

    /// Roughly where it looks. Queries that are near each other are answered together.
    fn place(&self) -> Vector;
}

/// The shapes that overlap the box, all at distance 0.
impl<T: Scalar> Predicate<T> for Aabb<T> {
    const NAME: &str = "aabb";

    #[inline(always)]
    fn measure(&self, shape: &impl Shape<Scalar = T>) -> Option<f64> {
        shape.overlaps(self).then_some(0.)
    }

    #[inline(always)]
    fn holds(&self, bounds: &Aabb<T>) -> bool {
        self.union(*bounds) == *self
    }

    fn place(&self) -> Vector {
        wide(self.centre())
    }
}

/// The shapes that reach into the sphere, by their distance from its centre.
impl<T: Scalar> Predicate<T> for Sphere {
    const NAME: &str = "sphere";

    #[inline(always)]
    fn measure(&self, shape: &impl Shape<Scalar = T>) -> Option<f64> {
        Some(shape.squared_distance(self.centre)).filter(|&squared| squared <= self.radius * self.radius)
    }

    #[inline(always)]
    fn distance(measure: T) -> T {
        Real::sqrt(measure)
    }

    #[inline(always)]
    fn holds(&self, bounds: &Aabb<T>) -> bool {
        bounds.squared_span(self.centre) <= self.radius * self.radius
    }

    fn place(&self) -> Vector {
        self.centre
    }
}

/// The shapes that the ray meets, by the `t` at which it first does.
impl<T: Scalar> Predicate<T> for Ray {
    const NAME: &str = "ray";

    #[inline(always)]
    fn measure(&self, shape: &impl Shape<Scalar = T>) -> Option<f64> {
        shape.hit(self)
    }

    fn place(&self) -> Vector {
        self.origin
    }
}
