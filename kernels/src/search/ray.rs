//! Rays and segments.

use super::Aabb;
use super::vector::{Vector, in_space, minus};

/// The points `origin + t * direction` for `t` from 0 to `reach`. It meets the shapes that it only touches too.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub(super) origin: Vector,
    pub(super) direction: Vector,
    slowness: Vector,
    reach: f64,
}

/// The values of `t` from `enter` to `leave`.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    enter: f64,
    leave: f64,
}

impl Ray {
    /// In two or three dimensions. `reach` may be infinite.
    #[inline(always)]
    pub fn new<const D: usize>(origin: [f64; D], direction: [f64; D], reach: f64) -> Self {
        let direction = in_space(direction);
        Self { origin: in_space(origin), direction, slowness: triple!(AXIS => 1. / direction[AXIS]), reach }
    }

    /// The ray that is at `from` for `t` = 0, and ends at `to` for `t` = 1.
    #[inline(always)]
    pub fn segment<const D: usize>(from: [f64; D], to: [f64; D]) -> Self {
        Self::new(in_space(from), minus(in_space(to), in_space(from)), 1.)
    }

    #[inline(always)]
    pub(super) fn within(&self, bounds: &Aabb) -> Stretch {
        let mut stretch = Stretch { enter: 0., leave: self.reach };
        thrice!(AXIS {
            stretch = stretch.between([bounds.min[AXIS], bounds.max[AXIS]], self.origin[AXIS], self.slowness[AXIS]);
        });
        stretch
    }

    /// The first `t` from `enter` to `leave`, where those are a shape's and `bounds` its box.
    #[inline(always)]
    pub(super) fn meeting(&self, bounds: &Aabb, [enter, leave]: [f64; 2]) -> Option<f64> {
        // Rounding must not put a shape before its box, nor lose a hit on a flat one.
        let earliest = self.within(bounds).first()?;
        (enter <= leave && leave >= 0. && enter <= self.reach).then(|| enter.max(earliest))
    }
}

impl Stretch {
    /// The part in which a quantity lies between two values. It is `start` at first, and takes `slowness` to rise by 1.
    #[inline(always)]
    pub fn between(self, [low, high]: [f64; 2], start: f64, slowness: f64) -> Self {
        let (first, last) = if slowness < 0. { (high, low) } else { (low, high) };
        // A ray in the plane of a face gives NaN, which `max` and `min` pass over.
        Self { enter: self.enter.max((first - start) * slowness), leave: self.leave.min((last - start) * slowness) }
    }

    #[inline(always)]
    pub fn first(self) -> Option<f64> {
        // The factor covers the rounding of both.
        (self.enter <= self.leave * (1. + 4. * f64::EPSILON) && self.enter < f64::INFINITY).then_some(self.enter)
    }
}
