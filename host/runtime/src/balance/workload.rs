//! Where in the grid the work lies: a coarse histogram, from one row of cells through each row of bins.

use crate::CellCosts;
use crate::device::Cpu;
use rayon::prelude::*;
use rheon_comm::World;
use rheon_kernels::grid::{Region, flatten};
use std::array::from_fn;
use std::iter::successors;
use xxhash_rust::xxh3::xxh3_64_with_seed;

const MOST_BINS: usize = 1 << 20;
/// The most cells that are looked at, by all ranks together.
const MOST_CELLS: usize = 1 << 24;

/// Work is taken to be spread evenly within a bin.
pub struct Workload {
    cells: [usize; 3],
    /// Of a bin, in cells along every axis. The grid's end cuts the last one short.
    width: usize,
    /// For each corner of the bins, the work that lies before it along all three axes.
    sums: Vec<f64>,
    /// A cell's work in the heaviest bin.
    dearest: f64,
}

impl Workload {
    /// Has the same bits on any number of ranks. None if a single row is too long to look at. Collective.
    pub fn measure(cells: [usize; 3], costs: &CellCosts, cpu: &Cpu, world: &World) -> Option<Self> {
        let bins = |width: usize| cells.map(|cells| cells.div_ceil(width));
        let is_coarse = |[x, y, z]: [usize; 3]| x * y * z <= MOST_BINS && cells[0] * y * z <= MOST_CELLS;
        let mut widths = successors(Some(1_usize), |width| width.checked_add(width.div_ceil(8)));
        let width = widths.find(|&width| is_coarse(bins(width)))?;
        let bins = bins(width);
        let extent = |axis: usize, bin: usize| width.min(cells[axis] - bin * width);
        // Rows at regular intervals could all miss a regular array of bodies.
        let pick = |axis: usize, bin: usize, seed: usize| {
            bin * width + xxh3_64_with_seed(&bin.to_le_bytes(), seed as u64) as usize % extent(axis, bin)
        };

        let [first, end] = [0, 1].map(|next| (world.rank() + next) * bins[1] * bins[2] / world.size());
        let fill = |(z, layer): (usize, &mut [f64])| {
            let mine = first.saturating_sub(z * bins[1])..end.saturating_sub(z * bins[1]).min(bins[1]);
            if mine.is_empty() {
                return;
            }
            let ys: Vec<_> = mine.clone().map(|y| pick(1, y, z + 1)).collect();
            for (y, row) in mine.zip(costs(&ys, pick(2, z, 0)).chunks(cells[0])) {
                for (bin, run) in layer[y * bins[0]..].iter_mut().zip(row.chunks(width)) {
                    let cost: usize = run.iter().map(|&cost| usize::from(cost)).sum();
                    *bin = (cost * extent(1, y) * extent(2, z)) as f64;
                }
            }
        };
        let mut work = vec![0.; bins.iter().product()];
        cpu.install(|| work.par_chunks_mut(bins[0] * bins[1]).enumerate().for_each(fill));
        // Only one rank fills each bin, so the sum is exact.
        world.sum(&mut work);
        Some(Self::from_bins(cells, width, &work))
    }

    pub fn from_bins(cells: [usize; 3], width: usize, work: &[f64]) -> Self {
        let bins = cells.map(|cells| cells.div_ceil(width));
        let corners = bins.map(|bins| bins + 1);
        let mut sums = vec![0.; corners.iter().product()];
        for (bin, &work) in Region::whole(bins).iter().zip(work) {
            sums[flatten(bin.map(|at| at + 1), corners)] = work;
        }
        for stride in [1, corners[0], corners[0] * corners[1]] {
            for corner in (Region { start: [1; 3], size: bins }).iter().map(|corner| flatten(corner, corners)) {
                sums[corner] += sums[corner - stride];
            }
        }
        let bin_cells: usize = cells.map(|cells| cells.min(width)).iter().product();
        Self { cells, width, sums, dearest: work.iter().copied().fold(0., f64::max) / bin_cells as f64 }
    }

    pub fn cells(&self) -> [usize; 3] {
        self.cells
    }

    pub fn dearest(&self) -> f64 {
        self.dearest
    }

    pub fn total(&self) -> f64 {
        self.sums[self.sums.len() - 1]
    }

    pub fn within(&self, region: Region) -> f64 {
        let term = |upper: [usize; 3]| {
            let before = self.before(from_fn(|axis| region.start[axis] + upper[axis] * region.size[axis]));
            if upper.iter().sum::<usize>() % 2 == 1 { before } else { -before }
        };
        Region::whole([2; 3]).iter().map(term).sum()
    }

    /// The work of each of `columns` before any place along `axis`, as a function that is quick to call.
    pub fn profiles(&self, axis: usize, columns: &[Region]) -> impl Fn(usize, usize) -> f64 {
        let edges = (0..=self.cells[axis].div_ceil(self.width)).map(|bin| self.cells[axis].min(bin * self.width));
        let at_edge = |edge: usize| columns.iter().map(move |column| self.within(column.with_range(axis, 0..edge)));
        let table: Vec<f64> = edges.flat_map(at_edge).collect();
        move |column, at| {
            let (bin, [lower, upper]) = self.locate(axis, at);
            lower * table[bin * columns.len() + column] + upper * table[(bin + 1) * columns.len() + column]
        }
    }

    fn before(&self, place: [usize; 3]) -> f64 {
        let located: [_; 3] = from_fn(|axis| self.locate(axis, place[axis]));
        let corners = self.cells.map(|cells| cells.div_ceil(self.width) + 1);
        let term = |upper: [usize; 3]| {
            let weight: f64 = (0..3).map(|axis| located[axis].1[upper[axis]]).product();
            weight * self.sums[flatten(from_fn(|axis| located[axis].0 + upper[axis]), corners)]
        };
        Region::whole([2; 3]).iter().map(term).sum()
    }

    /// The bin that a cut lies in, and the weights of its two edges.
    fn locate(&self, axis: usize, at: usize) -> (usize, [f64; 2]) {
        let bin = at.min(self.cells[axis] - 1) / self.width;
        let start = bin * self.width;
        let share = (at - start) as f64 / self.width.min(self.cells[axis] - start) as f64;
        (bin, [1. - share, share])
    }
}
