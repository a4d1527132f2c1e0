//! What a search looks for.

use super::Aabb;
use crate::Scalar;

pub trait Predicate<T> {
    /// Whether something that is wanted may lie in the box. If so for a box, then so for any box around it.
    fn admits(&self, bounds: &Aabb<T>) -> bool;
}

impl<T: Scalar> Predicate<T> for Aabb<T> {
    #[inline(always)]
    fn admits(&self, bounds: &Aabb<T>) -> bool {
        self.overlaps(bounds)
    }
}

/// The points `origin + t * direction` for `t` from 0 to `reach`. It meets the boxes that it only touches too.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    origin: [f64; 3],
    slowness: [f64; 3],
    reach: f64,
}

impl Ray {
    /// `reach` may be infinite.
    #[inline(always)]
    pub fn new(origin: [f64; 3], direction: [f64; 3], reach: f64) -> Self {
        Self { origin, slowness: triple!(AXIS => 1. / direction[AXIS]), reach }
    }

    #[inline(always)]
    pub fn segment(from: [f64; 3], to: [f64; 3]) -> Self {
        Self::new(from, triple!(AXIS => to[AXIS] - from[AXIS]), 1.)
    }

    /// The values of `t` at which the ray enters and leaves the slab between two planes.
    #[inline(always)]
    fn within(&self, axis: usize, min: f64, max: f64) -> (f64, f64) {
        let (first, last) = if self.slowness[axis] < 0. { (max, min) } else { (min, max) };
        ((first - self.origin[axis]) * self.slowness[axis], (last - self.origin[axis]) * self.slowness[axis])
    }
}

impl<T: Scalar> Predicate<T> for Ray {
    #[inline(always)]
    fn admits(&self, bounds: &Aabb<T>) -> bool {
        let [x, y, z] = triple!(AXIS => self.within(AXIS, bounds.min[AXIS].to_f64(), bounds.max[AXIS].to_f64()));
        // A ray in the plane of a face gives NaN, which `max` and `min` pass over.
        let enter = x.0.max(y.0).max(z.0).max(0.);
        let leave = x.1.min(y.1).min(z.1).min(self.reach);
        // The factor covers the rounding of both.
        enter <= leave * (1. + 4. * f64::EPSILON) && enter < f64::INFINITY
    }
}
