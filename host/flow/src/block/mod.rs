//! One rank's block of a flow, on its device.

mod conditions;
mod drives;
mod earlier_run;
mod fields;
mod first_state;
mod footprint;
mod gusts;
mod list;
mod locals;
mod memory;
mod moments;
mod motion;
mod nearest_wall;
mod occupancy;
mod outlets;
mod populations;
mod riders;
mod slots;
mod solver;
mod surveys;
mod tallies;
mod varying;
mod viscosity;
mod wall_function;
mod walls;

pub use earlier_run::EarlierRun;
pub use footprint::footprint;
pub use solver::start;

use crate::Flow;
use crate::case::Face;
use crate::voxelise::Voxelised;
use anyhow::Result;
use conditions::Conditions;
use moments::SkinPlan;
use rheon_kernels::flow::{Populations, Site, State};
use rheon_kernels::grid::{Layout, signed};
use rheon_runtime::Place;
use std::ops::Range;

/// A block's state in one of the two storages, and how it is stepped. Its work is collective.
trait Store<L, T> {
    /// In steps, from one that is taken to the arrival that its drives act on.
    fn lead(&self) -> u64;

    fn state(&self, step: u64) -> State<L, T>;

    /// The slots of what arrives at the boundaries' cells.
    fn arrivals(&self, step: u64) -> Populations<T>;

    /// Catches up with a state at `step` that was written from outside.
    fn refresh(&self, _step: u64) -> Result<()> {
        Ok(())
    }

    /// Gives the boundaries their memory of the first state, as if it had always been so.
    fn greet(&self, conditions: &Conditions<T>) -> Result<()>;

    /// Completes what arrives at `step`, if the next step would else begin with that. Not collective.
    fn settle(&self, _conditions: &mut Conditions<T>, _step: u64) -> Result<()> {
        Ok(())
    }

    /// Takes the steps that the conditions were prepared for.
    fn advance(&self, conditions: &Conditions<T>, steps: Range<u64>) -> Result<()>;
}

/// What the parts of a block are made from. Cells are counted from the block's first.
struct Setup<'a> {
    flow: &'a Flow,
    place: Place<'a>,
    /// The block's first cell in the whole grid.
    start: [usize; 3],
    /// Of the populations, whether or not they are stored.
    layout: Layout,
    voxels: &'a Voxelised,
    /// In moment storage.
    skin: Option<&'a SkinPlan>,
}

impl Setup<'_> {
    fn global(&self, cell: [usize; 3]) -> [usize; 3] {
        std::array::from_fn(|axis| self.start[axis] + cell[axis])
    }

    /// Where a cell of a boundary finds its populations.
    fn site(&self, cell: [usize; 3]) -> Site {
        self.skin.map_or_else(|| Site::new(&self.layout, cell), |skin| skin.site(signed(cell)))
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
