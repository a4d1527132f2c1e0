//! How links between cells meet the faces of the domain.

use crate::Flow;
use crate::case::{Face, FaceKind};

/// Where a population that arrives at a cell was one step before.
pub struct Upstream {
    /// The cell next to it against the population's velocity, wrapped or held inside the domain.
    pub cell: [usize; 3],
    /// For each axis, the side of the domain whose face it crossed.
    pub crossed: [Option<usize>; 3],
    /// Whether one of those faces is a wall or an inlet. It then came back from the cell itself.
    pub bounced: bool,
}

impl Flow {
    /// `cell` is one of the whole grid's.
    pub(crate) fn upstream(&self, cell: [usize; 3], velocity: [isize; 3]) -> Upstream {
        let mut upstream = Upstream { cell, crossed: [None; 3], bounced: false };
        for axis in 0..3 {
            let (cells, from) = (self.grid.cells[axis], cell[axis].wrapping_sub_signed(velocity[axis]));
            if from < cells {
                upstream.cell[axis] = from;
                continue;
            }
            let face = &self.boundary.0[axis][usize::from(velocity[axis] < 0)];
            upstream.crossed[axis] = Some(face.side);
            upstream.bounced |= face.velocity().is_some();
            if face.kind == FaceKind::Periodic {
                upstream.cell[axis] = cells - 1 - cell[axis];
            }
        }
        upstream
    }

    /// The face that a link crosses along each axis, periodic ones aside.
    pub(crate) fn faces_crossed(&self, upstream: &Upstream) -> [Option<&Face>; 3] {
        let face = |axis: usize| Some(&self.boundary.0[axis][upstream.crossed[axis]?]);
        std::array::from_fn(|axis| face(axis).filter(|face| face.kind != FaceKind::Periodic))
    }
}
