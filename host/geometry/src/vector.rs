//! Arithmetic on points.

use crate::Point;
pub use rheon_kernels::search::vector::{along, cross, dot, minus};

pub fn length(vector: Point) -> f64 {
    dot(vector, vector).sqrt()
}

pub fn unit(vector: Point) -> Point {
    vector.map(|part| part / length(vector))
}
