//! Choosing the bricks. By default they depend on the grid alone, so that sums over them do not depend on the workers.

use super::DEPTH;
use super::replay::needs_ghosts;
use crate::Gas;
use crate::block::layout;
use bytesize::ByteSize;
use rheon_farm::bricks::Bricks;
use rheon_runtime::{BadInput, Plan};

/// With its ghosts, by default.
const LARGEST_BRICK: usize = 1 << 22;
/// By default a grid is cut until there are this many bricks, or they would have fewer than this many cells.
const ENOUGH_BRICKS: [usize; 2] = [16, 1 << 17];
/// For the program itself, its libraries and its database.
const PROCESS_BYTES: usize = 24 << 20;

/// What the user asks of the bricks' size.
pub enum Budget {
    /// Nothing, so the grid alone decides.
    Default,
    /// The most cells of a brick along each axis.
    Cells([usize; 3]),
    /// The bytes for the command and so many workers together; with no workers, for any one process.
    Memory(u64, usize),
}

impl Budget {
    /// The bricks along each axis.
    pub fn parts(&self, gas: &Gas, plan: &Plan) -> Result<[usize; 3], BadInput> {
        let (grid, fewest) = (&gas.grid, ENOUGH_BRICKS[0].min(gas.grid.total() / ENOUGH_BRICKS[1]));
        match *self {
            Self::Cells(size) => Bricks::parts_of_size(grid, size, DEPTH),
            Self::Default => Bricks::best_parts(grid, DEPTH, fewest, |_, padded| cells(padded) <= LARGEST_BRICK)
                .ok_or(BadInput("the grid needs too many bricks of the usual size; allow larger with --memory".into())),
            Self::Memory(bytes, workers) => {
                let (memory, least) = (Memory::new(gas, plan), std::cell::Cell::new(u64::MAX));
                let parts = Bricks::best_parts(grid, DEPTH, fewest, |own, padded| {
                    let needed = memory.needed(own, padded, workers) as u64;
                    least.set(least.get().min(needed));
                    needed <= bytes
                });
                let help = "raise --memory, or have fewer workers or analyses";
                parts
                    .ok_or_else(|| BadInput(format!("even the smallest bricks need {}; {help}", ByteSize(least.get()))))
            }
        }
    }
}

fn cells(size: [usize; 3]) -> usize {
    size.iter().product()
}

struct Memory<'a> {
    gas: &'a Gas,
    /// The most that a frame takes for a cell.
    frame_bytes: usize,
    frames_need_ghosts: bool,
    /// An analysis sees the whole grid at once.
    analysis_bytes: usize,
}

impl<'a> Memory<'a> {
    fn new(gas: &'a Gas, plan: &Plan) -> Self {
        Self {
            gas,
            frame_bytes: plan.outputs.iter().map(|output| output.bytes_per_sample()).max().unwrap_or(0),
            frames_need_ghosts: needs_ghosts(plan.fields().iter().map(|field| &*field.name)),
            analysis_bytes: plan.analysis_bytes()[1] * gas.grid.total(),
        }
    }

    fn needed(&self, own: [usize; 3], padded: [usize; 3], workers: usize) -> usize {
        let value_bytes = self.gas.table.precision.element().bytes();
        let copy = |size| layout(self.gas, size, value_bytes).length / 2 * value_bytes;
        let parcel = |size| cells(size) * self.gas.arrays() * value_bytes;
        let observed = if self.frames_need_ghosts { padded } else { own };
        let gathering = copy(observed) + parcel(observed) + self.frame_bytes * cells(own) + self.analysis_bytes;
        // A worker gives up its two copies to gather.
        let worker = PROCESS_BYTES + parcel(padded) + parcel(own) + gathering.max(2 * copy(padded));
        if workers == 0 { worker } else { PROCESS_BYTES + workers * worker }
    }
}
