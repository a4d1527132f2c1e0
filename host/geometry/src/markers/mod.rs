//! What an immersed boundary needs of a shape: points on its surface and in its volume, and its moments.

pub mod patterns;
mod thinning;
mod volume;

pub use thinning::thin;

use crate::vector::along;
use crate::{Bounds, Point};
use std::array::from_fn;

/// In two dimensions, all is of the section z = 0, one cell deep, and only `inertia[2][2]` has a meaning.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Markers {
    /// About one cell apart, on the surface moved into the solid, but not past the middle of a thin part.
    pub surface: Vec<Point>,
    /// A quadrature of the volume: points two cells apart, or closer in a small body, each with its volume.
    pub interior: Vec<(Point, f64)>,
    /// In cells.
    pub volume: f64,
    /// The middle of the bounds, if there is no volume.
    pub centroid: Point,
    /// About the centroid, for density 1.
    pub inertia: [[f64; 3]; 3],
}

/// A box around a shape, turned with it. Points that are laid out in it keep the shape's symmetries.
#[derive(Clone, Copy)]
pub struct Frame {
    pub centre: Point,
    pub axes: [Point; 3],
    pub half: Point,
}

impl Frame {
    pub fn upright(bounds: Bounds) -> Self {
        let half = from_fn(|axis| 0.5 * (bounds.max[axis] - bounds.min[axis]));
        Self { centre: bounds.centre(), axes: from_fn(|row| from_fn(|axis| f64::from(axis == row))), half }
    }

    /// In two dimensions, its section z = 0. Its first two axes must then lie in that plane.
    pub fn within(mut self, dimensions: usize) -> Self {
        if dimensions == 2 {
            (self.centre[2], self.half[2]) = (0., 0.);
        }
        self
    }

    pub fn place(&self, local: Point) -> Point {
        along(self.centre, self.turn(local), 1.)
    }

    fn turn(&self, local: Point) -> Point {
        (0..3).fold([0.; 3], |sum, axis| along(sum, self.axes[axis], local[axis]))
    }
}
