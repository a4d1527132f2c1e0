//! The discrete Fourier transform of a field that is spread over the ranks. For each axis in turn the ranks trade
//! cells until each has whole lines along it. A line's transform is the same on any rank.

use rayon::prelude::*;
use rheon_kernels::grid::{Region, flatten};
use rheon_runtime::Place;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;

const LINES_PER_JOB: usize = 64;

/// A rank's part of the field, or of its transform.
pub struct Lines {
    pub region: Region,
    /// The axis that runs fastest.
    axis: usize,
    values: Vec<Complex64>,
}

impl Lines {
    fn index(&self, cell: [usize; 3]) -> usize {
        let turned = |triple: [usize; 3]| std::array::from_fn(|turn| triple[(self.axis + turn) % 3]);
        flatten(turned(self.region.relative(cell)), turned(self.region.size))
    }

    pub fn at(&self, cell: [usize; 3]) -> Complex64 {
        self.values[self.index(cell)]
    }

    /// From the regions that the ranks have to those that they want. Collective.
    fn trade(self, place: Place, [held, wanted]: [&[Region]; 2], axis: usize) -> Self {
        let pack = |theirs: &Region| {
            let cells = self.region.intersection(*theirs).iter();
            cells.map(|cell| self.at(cell)).map(|value| [value.re, value.im]).collect()
        };
        let parcels: Vec<Vec<_>> = wanted.iter().map(pack).collect();
        drop(self);
        let (arrived, region) = (place.world.deliver(&parcels), wanted[place.world.rank()]);
        drop(parcels);
        let mut lines = Self { region, axis, values: vec![Complex64::ZERO; region.cells()] };
        for (cell, [re, im]) in held.iter().flat_map(|theirs| region.intersection(*theirs).iter()).zip(arrived) {
            let index = lines.index(cell);
            lines.values[index] = Complex64 { re, im };
        }
        lines
    }
}

/// Of this rank's block's values, along x first. It is not divided by the number of cells. Collective.
pub fn transform(place: Place, grid: [usize; 3], values: impl Iterator<Item = f64>) -> Lines {
    let (ranks, mut held) =
        (place.world.size(), Vec::from_iter(place.decomposition.blocks().map(|block| block.region)));
    let mut lines = Lines { region: place.block().region, axis: 0, values: values.map(Complex64::from).collect() };
    for axis in (0..3).filter(|&axis| grid[axis] > 1) {
        let across = (0..3).filter(|&other| other != axis).max_by_key(|&other| grid[other]).expect("two others");
        let cut = |rank: usize| rank * grid[across] / ranks;
        let wanted =
            Vec::from_iter((0..ranks).map(|rank| Region::whole(grid).with_range(across, cut(rank)..cut(rank + 1))));
        (lines, held) = (lines.trade(place, [&held, &wanted], axis), wanted);
        let fft = FftPlanner::new().plan_fft_forward(grid[axis]);
        place
            .device
            .host()
            .install(|| lines.values.par_chunks_mut(LINES_PER_JOB * grid[axis]).for_each(|job| fft.process(job)));
    }
    lines
}
