//! The discrete Fourier transform of a field that is spread over the ranks. For each axis in turn the ranks trade
//! cells until each has whole lines along it. A line's transform is the same on any rank.

use num_complex::Complex64;
use rayon::prelude::*;
use rheon_kernels::grid::{Region, flatten};
use rheon_runtime::Place;
use rustfft::FftPlanner;

const LINES_PER_JOB: usize = 64;

/// How the cells of a region lie in memory.
#[derive(Clone, Copy)]
struct Order {
    region: Region,
    /// The axis that runs fastest. The others follow it in turn.
    axis: usize,
}

impl Order {
    fn turned(self, triple: [usize; 3]) -> [usize; 3] {
        std::array::from_fn(|turn| triple[(self.axis + turn) % 3])
    }

    fn index(self, cell: [usize; 3]) -> usize {
        flatten(self.turned(self.region.relative(cell)), self.turned(self.region.size))
    }

    /// The first cell of a line.
    fn start_of(self, line: usize) -> [usize; 3] {
        let (mut cell, [_, across, _]) = (self.region.start, self.turned(self.region.size));
        cell[(self.axis + 1) % 3] += line % across;
        cell[(self.axis + 2) % 3] += line / across;
        cell
    }
}

/// A rank's part of the field, or of its transform.
pub struct Lines {
    order: Order,
    values: Vec<Complex64>,
}

impl Lines {
    fn zeroed(order: Order) -> Self {
        Self { order, values: bytemuck::zeroed_vec(order.region.cells()) }
    }

    pub fn at(&self, cell: [usize; 3]) -> Complex64 {
        self.values[self.order.index(cell)]
    }

    /// The cells of each line.
    pub fn cells(&self) -> impl ParallelIterator<Item = impl Iterator<Item = [usize; 3]>> {
        let (order @ Order { region, axis }, length) = (self.order, self.line_length());
        let along = move |start: [usize; 3]| {
            region.range(axis).map(move |at| std::array::from_fn(|other| if other == axis { at } else { start[other] }))
        };
        (0..self.values.len() / length).into_par_iter().map(move |line| along(order.start_of(line)))
    }

    fn line_length(&self) -> usize {
        self.order.region.size[self.order.axis].max(1)
    }

    /// Copies the cells that it shares with other `values`.
    fn fill(&mut self, theirs: Order, values: &[Complex64]) {
        let (own @ Order { region, axis }, length) = (self.order, self.line_length());
        let shared = region.intersection(theirs.region);
        let stride: usize = theirs.turned(theirs.region.size)[..(axis + 3 - theirs.axis) % 3].iter().product();
        self.values.par_chunks_mut(length).enumerate().with_min_len(LINES_PER_JOB).for_each(|(number, line)| {
            let mut first = own.start_of(number);
            first[axis] = shared.start[axis];
            if shared.contains(first) {
                let line = &mut line[first[axis] - region.start[axis]..][..shared.size[axis]];
                line.iter_mut()
                    .zip(values[theirs.index(first)..].iter().step_by(stride))
                    .for_each(|(to, from)| *to = *from);
            }
        });
    }

    /// From the regions that the ranks have to those that they want. Collective.
    fn trade(self, place: Place, [held, wanted]: [&[Region]; 2], axis: usize) -> Self {
        let order = Order { region: wanted[place.world.rank()], axis };
        let pack = |theirs: &Region| {
            let mut parcel = Self::zeroed(Order { region: self.order.region.intersection(*theirs), axis });
            parcel.fill(self.order, &self.values);
            parcel.values
        };
        let mut parcels: Vec<_> = wanted.iter().map(pack).collect();
        drop(self);
        if place.world.size() == 1 {
            return Self { order, values: parcels.remove(0) };
        }
        let arrived = place.world.deliver(&parcels);
        drop(parcels);
        let (mut lines, mut rest) = (Self::zeroed(order), &arrived[..]);
        for region in held.iter().map(|theirs| order.region.intersection(*theirs)).filter(|region| region.cells() > 0) {
            lines.fill(Order { region, axis }, rest.split_off(..region.cells()).expect("a parcel from each"));
        }
        lines
    }
}

/// Of this rank's block, whose cells `value` takes by their numbers. It is not divided by the number of cells. Collective.
pub fn transform(place: Place, grid: [usize; 3], value: impl Fn(usize) -> f64 + Sync) -> Lines {
    let (ranks, region) = (place.world.size(), place.block().region);
    let mut held = Vec::from_iter(place.decomposition.blocks().map(|block| block.region));
    let values = (0..region.cells()).into_par_iter().map(|cell| value(cell).into()).collect();
    let mut lines = Lines { order: Order { region, axis: 0 }, values };
    for axis in (0..3).filter(|&axis| grid[axis] > 1) {
        let across = (0..3).filter(|&other| other != axis).max_by_key(|&other| grid[other]).expect("two others");
        let cut = |rank: usize| rank * grid[across] / ranks;
        let wanted =
            Vec::from_iter((0..ranks).map(|rank| Region::whole(grid).with_range(across, cut(rank)..cut(rank + 1))));
        if wanted != held || axis != lines.order.axis {
            (lines, held) = (lines.trade(place, [&held, &wanted], axis), wanted);
        }
        let fft = FftPlanner::new().plan_fft_forward(grid[axis]);
        lines.values.par_chunks_mut(LINES_PER_JOB * grid[axis]).for_each(|job| fft.process(job));
    }
    lines
}
