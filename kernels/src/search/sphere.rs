//! Solid spheres.

use super::vector::{Vector, along, dot, in_space, minus, outward, squared, wide};
use super::{Aabb, Ray, Shape};
use crate::{Real, Scalar};

/// All points within `radius` of `centre`; in two dimensions, a disc.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere<T = f64> {
    /// Its middle.
    pub centre: [T; 3],
    /// It may be infinite in a query.
    pub radius: T,
}

impl<T: Scalar> Sphere<T> {
    /// In two or three dimensions.
    #[inline(always)]
    pub fn new<const D: usize>(centre: [T; D], radius: T) -> Self {
        Self { centre: in_space(centre), radius }
    }

    /// As a query for the nearest shapes, however far they are.
    #[inline(always)]
    pub fn endless<const D: usize>(centre: [T; D]) -> Self {
        Self::new(centre, T::of(f64::INFINITY))
    }
}

impl<T: Scalar> Shape for Sphere<T> {
    type Scalar = T;
    const NAME: &str = "sphere";

    #[inline(always)]
    fn bounds(&self) -> Aabb<T> {
        let (centre, radius) = (wide(self.centre), self.radius.to_f64());
        let ends =
            triple!(AXIS => outward([centre[AXIS] - radius, centre[AXIS] + radius], centre[AXIS].abs() + radius));
        Aabb { min: triple!(AXIS => ends[AXIS][0]), max: triple!(AXIS => ends[AXIS][1]) }
    }

    #[inline(always)]
    fn span(&self, direction: Vector) -> [f64; 2] {
        let (middle, half) = (dot(wide(self.centre), direction), self.radius.to_f64() * Real::sqrt(squared(direction)));
        [middle - half, middle + half]
    }

    #[inline(always)]
    fn squared_distance(&self, point: Vector) -> f64 {
        let gap = (Real::sqrt(squared(minus(point, wide(self.centre)))) - self.radius.to_f64()).max(0.);
        (gap * gap).max(self.bounds().squared_distance(point))
    }

    #[inline(always)]
    fn overlaps(&self, other: &Aabb<T>) -> bool {
        other.squared_distance(wide(self.centre)) <= self.radius.to_f64() * self.radius.to_f64()
    }

    #[inline(always)]
    fn hit(&self, ray: &Ray) -> Option<f64> {
        // From the ray's nearest point, as the quadratic's usual form loses a small, far sphere to rounding.
        let (offset, radius) = (minus(ray.origin, wide(self.centre)), self.radius.to_f64());
        let nearest = -dot(offset, ray.direction) / squared(ray.direction);
        let room = radius * radius - squared(along(offset, ray.direction, nearest));
        let half = Real::sqrt(room / squared(ray.direction));
        ray.meeting(&self.bounds().widened(), [nearest - half, nearest + half])
    }
}
