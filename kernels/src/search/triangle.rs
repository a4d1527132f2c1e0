//! Triangles.

use super::vector::{Vector, along, cross, dot, in_space, minus, squared, wide};
use super::{Aabb, Ray, Shape};
use crate::{Real, Scalar};

/// Its three corners, in either winding.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle<T = f64>(pub [[T; 3]; 3]);

impl<T: Scalar> Triangle<T> {
    /// In two or three dimensions.
    #[inline(always)]
    pub fn new<const D: usize>(corners: [[T; D]; 3]) -> Self {
        Self(triple!(N => in_space(corners[N])))
    }

    /// The corners as seen from a point, the side that leaves each, and the normal.
    #[inline(always)]
    fn seen_from(&self, point: Vector) -> ([Vector; 3], [Vector; 3], Vector) {
        let sides = triple!(N => minus(wide(self.0[(N + 1) % 3]), wide(self.0[N])));
        (triple!(N => minus(wide(self.0[N]), point)), sides, cross(sides[0], sides[1]))
    }

    /// The step from a point to the triangle's nearest.
    #[inline(always)]
    pub fn step_from(&self, point: Vector) -> Vector {
        let (corners, sides, normal) = self.seen_from(point);
        let [a, b, c] = triple!(N => dot(cross(corners[N], sides[N]), normal) > 0.);
        if a && b && c {
            return along([0.; 3], normal, dot(corners[0], normal) / squared(normal));
        }
        // A side without length gives NaN, which `max` passes over.
        #[expect(clippy::manual_clamp)]
        let share = |corner, side| (-dot(corner, side) / squared(side)).max(0.).min(1.);
        let [a, b, c] = triple!(N => along(corners[N], sides[N], share(corners[N], sides[N])));
        let shorter = |a, b| if squared(a) <= squared(b) { a } else { b };
        shorter(shorter(a, b), c)
    }
}

impl<T: Scalar> Shape for Triangle<T> {
    type Scalar = T;
    const NAME: &str = "triangle";

    #[inline(always)]
    fn bounds(&self) -> Aabb<T> {
        Aabb::point(self.0[0]).union(Aabb::point(self.0[1])).union(Aabb::point(self.0[2]))
    }

    #[inline(always)]
    fn span(&self, direction: Vector) -> [f64; 2] {
        let [a, b, c] = triple!(N => dot(wide(self.0[N]), direction));
        [a.lesser(b).lesser(c), a.greater(b).greater(c)]
    }

    #[inline(always)]
    fn squared_distance(&self, point: Vector) -> f64 {
        squared(self.step_from(point)).max(self.bounds().squared_distance(point))
    }

    /// They are apart if they are so along the box's axes, the normal, or a cross product of their sides.
    #[inline(always)]
    fn overlaps(&self, other: &Aabb<T>) -> bool {
        let meets_along = |direction| {
            let (own, theirs) = (self.span(direction), other.span(direction));
            own[0] <= theirs[1] && theirs[0] <= own[1]
        };
        let (_, sides, normal) = self.seen_from([0.; 3]);
        let mut meets = self.bounds().overlaps(other) && meets_along(normal);
        thrice!(SIDE { thrice!(AXIS {
            meets = meets && meets_along(cross(sides[SIDE], triple!(N => f64::from(N == AXIS))));
        }); });
        meets
    }

    #[inline(always)]
    fn hit(&self, ray: &Ray) -> Option<f64> {
        let (corners, sides, normal) = self.seen_from(ray.origin);
        // Two triangles get exactly opposite turns about the side that they share, so no ray slips between them.
        let [a, b, c] = triple!(N => dot(cross(corners[N], corners[(N + 1) % 3]), ray.direction));
        if a.lesser(b).lesser(c) < 0. && a.greater(b).greater(c) > 0. || squared(normal) == 0. {
            return None;
        }
        let (height, rate) = (dot(corners[0], normal), dot(ray.direction, normal));
        let mut inside = [height / rate; 2];
        if height == 0. && rate == 0. {
            // The ray lies in the plane, as in two dimensions, and must be inside each side.
            inside = [f64::NEG_INFINITY, f64::INFINITY];
            thrice!(N {
                let inward = cross(normal, sides[N]);
                let (depth, speed) = (-dot(corners[N], inward), dot(ray.direction, inward));
                match speed > 0. {
                    true => inside[0] = inside[0].max(-depth / speed),
                    false => inside[1] = inside[1].min(depth / speed.abs()),
                }
            });
        }
        ray.meeting(&self.bounds().widened(), inside).filter(|t| t.is_finite())
    }
}
