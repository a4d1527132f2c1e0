//! Cutting flat polygons down to slabs.

use crate::Point;
use crate::vector::{along, minus};
use arrayvec::ArrayVec;

/// Two slabs leave at most 7 corners of a triangle, or 13 if rounding bends it.
pub type Polygon = ArrayVec<Point, 13>;

/// The part of a polygon from `low` to `high` along an axis.
pub fn between(polygon: &[Point], axis: usize, low: f64, high: f64) -> Polygon {
    let above = clip(polygon, |corner| corner[axis] - low);
    clip(&above, |corner| high - corner[axis])
}

/// The part of a polygon where `height` is not negative.
fn clip(polygon: &[Point], height: impl Fn(Point) -> f64) -> Polygon {
    let mut kept = Polygon::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (height(from), height(to));
        if start >= 0. {
            kept.push(from);
        }
        if (start >= 0.) != (end >= 0.) {
            kept.push(along(from, minus(to, from), start / (start - end)));
        }
    }
    kept
}
