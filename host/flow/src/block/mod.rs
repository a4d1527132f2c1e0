//! One rank's block of a flow, on its device.

mod drives;
mod earlier_run;
mod fields;
mod first_state;
mod list;
mod memory;
mod motion;
mod outlets;
mod slots;
mod solver;
mod stencil;
mod surveys;
mod tallies;
mod walls;

pub use earlier_run::EarlierRun;
pub use slots::layout;
pub use solver::{start, stored_arrays};

use crate::Flow;
use crate::case::Face;
use crate::voxelise::Voxelised;
use rheon_kernels::grid::Layout;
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

    /// A cell's number in the whole grid.
    fn number(&self, cell: [usize; 3]) -> u64 {
        rheon_kernels::grid::flatten(self.global(cell), self.flow.grid.cells) as u64
    }

    /// The block's fluid cells that touch a face of the domain.
    fn fluid_on(&self, face: &Face) -> impl Iterator<Item = [usize; 3]> {
        let mine = face.layer(&self.flow.grid).intersection(self.place.block().region);
        let cells = mine.iter().map(|cell| std::array::from_fn(|axis| cell[axis] - self.start[axis]));
        cells.filter(|&cell| self.voxels.is_fluid(cell))
    }
}
