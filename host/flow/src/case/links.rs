//! How links between cells meet the faces of the domain.

use super::{Boundary, Face, FaceKind};
use rheon_runtime::case::Grid;

/// Where a population that arrives at a cell was one step before.
pub struct Upstream<'a> {
    /// The cell next to it against the population's velocity, wrapped or held inside the domain.
    pub cell: [usize; 3],
    /// The face that it crossed along each axis, periodic ones aside.
    pub crossed: [Option<&'a Face>; 3],
}

impl Upstream<'_> {
    /// Whether it met a wall or an inlet, and so came back from the cell itself.
    pub fn bounced(&self) -> bool {
        self.crossed.iter().flatten().any(|face| face.velocity().is_some())
    }

    pub fn crosses(&self, face: &Face) -> bool {
        self.crossed[face.axis].is_some_and(|crossed| crossed.side == face.side)
    }
}

impl Boundary {
    /// The first face with a pressure that a cell of the whole grid lies on.
    pub fn outlet_at(&self, grid: &Grid, cell: [usize; 3]) -> Option<&Face> {
        self.faces().find(|face| face.pressure().is_some() && face.layer(grid).contains(cell))
    }

    /// `cell` is one of the whole grid's.
    pub fn upstream(&self, grid: &Grid, cell: [usize; 3], velocity: [isize; 3]) -> Upstream<'_> {
        let mut upstream = Upstream { cell, crossed: [None; 3] };
        for axis in 0..3 {
            let (cells, from) = (grid.cells[axis], cell[axis].wrapping_sub_signed(velocity[axis]));
            let face = &self.0[axis][usize::from(velocity[axis] < 0)];
            match face.kind {
                _ if from < cells => upstream.cell[axis] = from,
                FaceKind::Periodic => upstream.cell[axis] = cells - 1 - cell[axis],
                _ => upstream.crossed[axis] = Some(face),
            }
        }
        upstream
    }
}
