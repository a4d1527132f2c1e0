//! Arithmetic on points.

use crate::Point;
use std::array::from_fn;

pub fn minus(a: Point, b: Point) -> Point {
    from_fn(|axis| a[axis] - b[axis])
}

/// `origin + multiple * direction`.
pub fn along(origin: Point, direction: Point, multiple: f64) -> Point {
    from_fn(|axis| origin[axis] + multiple * direction[axis])
}

pub fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn cross(a: Point, b: Point) -> Point {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

pub fn length(vector: Point) -> f64 {
    dot(vector, vector).sqrt()
}

pub fn unit(vector: Point) -> Point {
    vector.map(|part| part / length(vector))
}
