//! One rank's block of a flow, on its device.

mod drives;
mod first_state;
mod list;
mod outlets;
mod slots;
mod solver;
mod stencil;
mod surveys;
mod walls;

pub use slots::layout;
pub use solver::start;

use crate::Flow;
use crate::case::Face;
use crate::voxelise::Voxelised;
use rheon_kernels::grid::{Layout, Region};
use rheon_runtime::Place;

/// What the parts of a block are made from. Cells are counted from the block's first.
struct Setup<'a> {
    flow: &'a Flow,
    place: Place<'a>,
    /// The block's first cell in the whole grid.
    start: [usize; 3],
    layout: Layout,
    voxels: &'a Voxelised,
}

impl Setup<'_> {
    fn global(&self, cell: [usize; 3]) -> [usize; 3] {
        std::array::from_fn(|axis| self.start[axis] + cell[axis])
    }

    /// The block's fluid cells that touch a face of the domain.
    fn fluid_on(&self, face: &Face) -> impl Iterator<Item = [usize; 3]> {
        let (axis, size) = (face.axis, self.layout.size[face.axis]);
        let layer = (face.side * (self.flow.grid.cells[axis] - 1)).wrapping_sub(self.start[axis]);
        let cells = Region::whole(self.layout.size).with_range(axis, if layer < size { layer..layer + 1 } else { 0..0 });
        cells.iter().filter(|&cell| self.voxels.is_fluid(cell))
    }
}
