//! What the solvers need to know of any shape.

use crate::Markers;
use rheon_kernels::grid::Region;
use std::array::from_fn;

/// x, y and z.
pub type Point = [f64; 3];

/// A closed box, which may be endless.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: Point,
    /// The highest corner.
    pub max: Point,
}

impl Bounds {
    /// Endless along every axis.
    pub const EVERYWHERE: Self = Self { min: [f64::NEG_INFINITY; 3], max: [f64::INFINITY; 3] };

    /// The cells of `region` that are at most one cell from the box along every axis.
    pub fn cells_around(&self, region: Region) -> Region {
        (0..3).fold(region, |region, axis| {
            let first = ((self.min[axis] - 1.).ceil() as usize).max(region.start[axis]);
            region.with_range(axis, first..((self.max[axis] + 2.) as usize).min(region.end(axis)))
        })
    }

    /// Not finite if the box is endless.
    pub fn centre(&self) -> Point {
        from_fn(|axis| 0.5 * (self.min[axis] + self.max[axis]))
    }
}

/// How a cell lies to a shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    /// Its centre is inside.
    pub inside: bool,
    /// The surface may come within one cell of its centre along every axis. A needless `true` only costs time.
    pub near: bool,
}

/// Every answer depends on the cell or segment alone, never on the region that was asked for: all ranks must agree.
pub trait Shape: Send + Sync {
    /// Holds all that is inside.
    fn bounds(&self) -> Bounds;

    /// The mark of each cell of `region`, along x first. May use rayon's threads.
    fn classify(&self, region: Region) -> Vec<Mark>;

    /// Where the segment first meets the surface, from 0 at `from` to 1 at `to`. The segment is at most one
    /// cell long along each axis.
    fn first_hit(&self, from: Point, to: Point) -> Option<f64>;

    /// For an immersed boundary in 2 or 3 `dimensions`, with the surface moved `depth` cells into the solid. None for a
    /// shape that has no surface or no bounds. May use rayon's threads; the result does not depend on their number.
    fn markers(&self, _dimensions: usize, _depth: f64) -> Option<Markers> {
        None
    }
}

/// All that lies outside a shape: the container of an internal flow.
pub struct Inverted(pub Box<dyn Shape>);

impl Shape for Inverted {
    fn bounds(&self) -> Bounds {
        Bounds::EVERYWHERE
    }

    fn classify(&self, region: Region) -> Vec<Mark> {
        self.0.classify(region).into_iter().map(|mark| Mark { inside: !mark.inside, ..mark }).collect()
    }

    fn first_hit(&self, from: Point, to: Point) -> Option<f64> {
        self.0.first_hit(from, to)
    }
}
