//! Taking many steps of a stencil that reaches one cell: in time tiles on a CPU, and with the exchange hidden
//! behind the interior on a GPU.

mod arrays;
mod exchange;
mod neighbours;
mod tiles;

pub use arrays::{CellArrays, Halo, array_layout, copy_box, deep_layout, staggered};
pub use exchange::{Exchange, Route, Way};
pub use neighbours::{Neighbour, Piece};

use crate::Place;
use crate::decomposition::Block;
use crate::device::simd::Float;
use crate::device::{Device, Queue};
use anyhow::Result;
use rayon::prelude::*;
use rheon_kernels::grid::Region;
use std::ops::Range;
use tiles::Tiling;
use tracing::debug_span;

/// The interior's rows start and end at multiples of this, so that a GPU's warps still read whole lines.
const ROW_END_DEPTH: usize = 32;

/// Settings that change speed, and never results.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// The steps in a CPU's time tile; 1 sweeps the grid once a step.
    pub tile_steps: Option<usize>,
    /// How a GPU's halos reach MPI.
    pub route: Route,
    /// If it is not given, the solver picks one.
    pub gpu_tile: Option<GpuTile>,
}

/// The part of the grid that one of a GPU's blocks marches through, in a kernel that works so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GpuTile {
    /// Those at its edges included.
    pub rows: usize,
    /// How far it marches along z.
    pub planes: usize,
    /// The planes in one launch, if not those that the grid's size gives.
    pub slab: Option<usize>,
}

impl std::str::FromStr for GpuTile {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Vec<usize> = text.split(['x', 'X']).map(|number| number.parse().unwrap_or(0)).collect();
        match numbers[..] {
            [rows @ 4..=32, planes @ 1..=65536, ref slab @ ..] if rows % 2 == 0 && matches!(slab, [] | [1..=65536]) => {
                Ok(Self { rows, planes, slab: slab.first().copied() })
            }
            _ => Err("write it as 32x16 or 32x16x48, with an even number of rows from 4 to 32"),
        }
    }
}

/// A step, in the pieces that the two schedules need.
pub trait Stencil: Sync {
    /// CPU: takes rows `ys` of plane `z` through `step`.
    ///
    /// # Safety
    /// These rows and those next to them must have taken the step before, and none of them may be taking another.
    unsafe fn step_rows(&self, step: u64, ys: Range<usize>, z: usize);

    /// GPU: queues on the main queue what has to come before any cell takes `step`.
    fn begin(&self, step: u64) -> Result<()>;

    /// GPU: queues `step` for one part of the block.
    fn step_part(&self, step: u64, part: Part, regions: &[Region]) -> Result<()>;

    /// Which way the halo goes after `step`.
    fn way(&self, step: u64) -> Way;
}

/// The two parts of a block that a GPU steps apart, so that the halo travels meanwhile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// The cells next to other ranks.
    Shell,
    /// All others.
    Interior,
}

impl Part {
    /// The cells of the `Interior`.
    pub fn interior(block: &Block) -> Region {
        let inner = block.interior([1; 3]);
        let start = inner.start[0].next_multiple_of(ROW_END_DEPTH).min(block.region.size[0]);
        let remote_end = inner.end(0) < block.region.size[0];
        inner.with_range(0, start..inner.end(0) - if remote_end { inner.end(0) % ROW_END_DEPTH } else { 0 })
    }

    /// The one that its kernels must be launched on.
    pub fn queue(self) -> Queue {
        match self {
            Self::Shell => Queue::Halo,
            Self::Interior => Queue::Main,
        }
    }
}

/// Takes a block through the steps of a [`Stencil`], on either device.
pub struct Stepper<'a, T> {
    device: &'a Device,
    block: Block,
    /// It follows each step.
    pub exchange: Exchange<'a, T>,
    tiling: Tiling,
}

impl<'a, T: Float> Stepper<'a, T> {
    /// `row_bytes` is the state of one row, which sizes the tiles.
    pub fn new(place: Place<'a>, exchange: Exchange<'a, T>, row_bytes: usize) -> Self {
        let block = place.block();
        let tiling = Tiling::new(&block, row_bytes, place.device.host().threads(), place.tuning.tile_steps);
        Self { device: place.device, block, exchange, tiling }
    }

    /// The steps' numbers go to the stencil. A GPU may only queue them. Collective.
    pub fn advance(&self, stencil: &impl Stencil, steps: Range<u64>) -> Result<()> {
        match self.device {
            Device::Cpu(cpu) => cpu.install(|| self.in_tiles(stencil, steps)),
            Device::Gpu(..) => self.overlapped(stencil, steps),
        }
    }

    /// Each batch takes the interior through all its steps, shrinking away from other ranks as it goes. The
    /// border then catches up, a step and an exchange at a time.
    fn in_tiles(&self, stencil: &dyn Stencil, mut steps: Range<u64>) -> Result<()> {
        while !steps.is_empty() {
            let left = (steps.end - steps.start) as usize;
            let depth = left.div_ceil(left.div_ceil(self.tiling.depth));
            let first = steps.start;
            // SAFETY: the tiling, and then the border, take each row through its steps after the rows next to it.
            let step_rows = |later: usize, ys, z| unsafe { stencil.step_rows(first + later as u64, ys, z) };
            debug_span!("tiles").in_scope(|| self.tiling.sweep(depth, &step_rows));
            for later in (0..depth).filter(|_| !self.exchange.is_empty()) {
                let border = self.block.shell(self.block.interior([0, later, later]));
                let rows = border.iter().flat_map(|part| part.range(2).map(|z| (part.range(1), z)));
                rows.collect::<Vec<_>>().into_par_iter().for_each(|(ys, z)| step_rows(later, ys, z));
                self.exchange.at_once(stencil.way(first + later as u64))?;
            }
            steps.start += depth as u64;
        }
        Ok(())
    }

    fn overlapped(&self, stencil: &dyn Stencil, steps: Range<u64>) -> Result<()> {
        let interior = Part::interior(&self.block);
        let shell = self.block.shell(interior);
        for step in steps {
            stencil.begin(step)?;
            if self.exchange.is_empty() {
                stencil.step_part(step, Part::Interior, &[interior])?;
                continue;
            }
            self.device.order(Queue::Main, Queue::Halo)?;
            stencil.step_part(step, Part::Shell, &shell)?;
            let packed = self.exchange.start(stencil.way(step))?;
            stencil.step_part(step, Part::Interior, &[interior])?;
            self.exchange.finish(stencil.way(step), packed)?;
            self.device.order(Queue::Halo, Queue::Main)?;
        }
        Ok(())
    }
}
