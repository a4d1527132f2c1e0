//! A rank's block of a gas, as the runtime's `Solver`.

mod brick;
mod first_state;
mod forces;
mod ghosts;
mod pace;
mod sweeps;

pub use brick::Stepped;
pub use pace::{MOST_GROWTH, Stride, longest_step};

use crate::case::Gas;
use anyhow::Result;
use forces::Forces;
use ghosts::Ghosts;
use rheon_kernels::Array;
use rheon_kernels::gas::{GHOSTS, Ideal, Inspect, Observe, PTX, State, Survey};
use rheon_kernels::grid::{Cells, Layout, Region, Samples, signed};
use rheon_runtime::case::{Moment, Pace};
use rheon_runtime::decomposition::Block;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::reduction::{Reduction, merged_over_ranks};
use rheon_runtime::step::{copy_box, deep_layout};
use rheon_runtime::{Field, Place, Record, Sample, Solver, StateShape, Target};
use std::array::from_fn;
use tracing::debug_span;

/// Enough to keep a GPU's memory busy, and a CPU's threads.
const SURVEY_SHARES: [usize; 2] = [256, 1 << 17];

/// Two copies of the state: a sweep reads one and writes the other.
pub fn layout(gas: &Gas, size: [usize; 3], value_bytes: usize) -> Layout {
    let ghosts = from_fn(|axis| if axis < gas.grid.dimensions { GHOSTS } else { 0 });
    deep_layout(size, ghosts, 2 * gas.arrays(), value_bytes)
}

pub struct GasBlock<'a, T> {
    gas: &'a Gas,
    place: Place<'a>,
    /// Dropped before the values that it points to.
    ghosts: Ghosts<'a, T>,
    values: Buffer<T>,
    layout: Layout,
    /// The copy that holds the state.
    current: usize,
    /// The cells that are swept and surveyed: all of a rank's, but fewer of a brick's as its ghosts are used up.
    window: Region,
    forces: Forces<'a, T>,
    stride: Stride,
    has_resumed: bool,
    /// What the sweeps report.
    reports: Buffer<u64>,
    /// The fastest signal since the last sample, in m/s.
    fastest: f64,
    samples: Vec<Sample>,
    /// The last survey's shares, and its memory.
    surveying: Option<(usize, Reduction<Survey>, Buffer<Survey>)>,
}

impl<'a, T: Float> GasBlock<'a, T> {
    pub fn new(gas: &'a Gas, place: Place<'a>, filled: bool) -> Result<Self> {
        let values = Buffer::zeroed(place.device, layout(gas, place.block().region.size, size_of::<T>()).length)?;
        // SAFETY: the values have the layout's length.
        let mut block = unsafe { Self::over(gas, place, place.block(), values)? };
        if filled {
            block.fill()?;
            block.fit_step_to_inlets()?;
        }
        Ok(block)
    }

    /// # Safety
    /// The values must hold both copies of the block's layout, or the first if it is never swept.
    pub unsafe fn over(gas: &'a Gas, place: Place<'a>, block: Block, values: Buffer<T>) -> Result<Self> {
        let (device, layout) = (place.device, layout(gas, block.region.size, size_of::<T>()));
        device.offer(PTX);
        Ok(Self {
            gas,
            place,
            // SAFETY: the block keeps the values for as long.
            ghosts: unsafe { Ghosts::new(gas, place, block, values.pointer(), layout)? },
            values,
            layout,
            current: 0,
            window: Region::whole(layout.size),
            forces: Forces::new(gas, device, block.region)?,
            stride: Stride::default(),
            has_resumed: false,
            reports: Buffer::zeroed(device, 2)?,
            fastest: 0.,
            samples: Vec::new(),
            surveying: None,
        })
    }

    /// Some cells of the copy that holds the state.
    fn part(&self, Region { start, size }: Region) -> State<T> {
        let (count, gas) = (self.gas.arrays(), Ideal::new(self.gas.table.gamma));
        let array = |array| match array < count {
            true => self.layout.cells(self.values.pointer(), self.current * count + array).from(signed(start)),
            false => Cells::NONE,
        };
        State { arrays: from_fn(array), size, gas }
    }

    fn whole(&self) -> State<T> {
        self.part(Region::whole(self.layout.size))
    }

    fn now(&self) -> State<T> {
        self.part(self.window)
    }

    /// Of the whole grid. Collective.
    fn survey(&mut self) -> Result<Survey> {
        let (device, state, [length, rows, planes]) = (self.place.device, self.now(), self.window.size);
        let stretch = if device.is_gpu() { 1 } else { length };
        let shares = SURVEY_SHARES[usize::from(device.is_gpu())].min(length * rows * planes / stretch);
        let (_, reduction, result) = match self.surveying.take().filter(|(kept, ..)| *kept == shares) {
            Some(kept) => self.surveying.insert(kept),
            None => self.surveying.insert((shares, Reduction::new(device, &[shares])?, Buffer::zeroed(device, 1)?)),
        };
        // SAFETY: the state is this block's, and there is room for each share's survey and for their merger.
        unsafe {
            device.for_each(
                Queue::Main,
                Inspect { state, shares, stretch, surveys: Array(reduction.partials()) },
                0..shares,
            )?;
            reduction.merge_into(device, result.pointer())?;
        }
        Ok(merged_over_ranks(self.place, result, 1)?[0])
    }

    /// # Safety
    /// `arrays` must be device memory for the region's state.
    unsafe fn transfer(&self, region: Region, arrays: *mut T, import: bool) -> Result<()> {
        for (number, own) in self.whole().arrays[..self.gas.arrays()].iter().enumerate() {
            let (own, packed) = (
                own.from(signed(region.start)),
                Cells::packed(arrays.wrapping_add(number * region.cells()), region.size),
            );
            let [from, to] = if import { [packed, own] } else { [own, packed] };
            // SAFETY: the caller's promise.
            unsafe { copy_box(self.place.device, from, to, region.size)? };
        }
        Ok(())
    }
}

impl<T: Float> Solver for GasBlock<'_, T> {
    fn advance(&mut self, steps: u64) -> Result<()> {
        (0..steps).try_for_each(|_| self.step())
    }

    fn moment(&self) -> Option<Moment> {
        (self.gas.clock.pace != Pace::Fixed).then(|| self.stride.moment(&self.gas.clock))
    }

    fn sample(&mut self) -> Result<()> {
        let (_span, now) = (debug_span!("sample").entered(), self.stride.moment(&self.gas.clock));
        let sample = self.gas.sample(now, &self.survey()?, std::mem::take(&mut self.fastest), self.stride.repairs);
        self.samples.push(sample);
        Ok(())
    }

    fn sample_capacity(&self) -> usize {
        1
    }

    fn collect(&mut self) -> Result<Vec<Sample>> {
        Ok(std::mem::take(&mut self.samples))
    }

    unsafe fn observe(&mut self, samples: Samples, targets: &[Target]) -> Result<()> {
        let find = |field, component| Array(Target::find(targets, field, component).cast());
        let (vector, units) = (|field| from_fn(|axis| find(field, axis)), self.gas.units);
        let kernel = Observe {
            state: self.now(),
            samples,
            dimensions: self.gas.grid.dimensions,
            units: [units.density, units.speed, 0.5 * units.speed / self.gas.grid.cell_size],
            density: find("density", 0),
            velocity: vector("velocity"),
            pressure: find("pressure", 0),
            material: find("material", 0),
            mach: find("mach", 0),
            cell_type: Array(Target::find(targets, Field::CELL_TYPE, 0).cast()),
            vorticity: vector("vorticity"),
            q_criterion: find("q_criterion", 0),
        };
        if kernel.needs_ghosts() {
            self.ghosts.prepare(self.stride.moment(&self.gas.clock).time)?;
            for axis in 0..kernel.dimensions {
                // SAFETY: the state is this block's.
                unsafe { self.ghosts.fill(&kernel.state, self.current, axis)? };
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.place.device.for_each(Queue::Main, kernel, 0..samples.total()) }
    }

    fn state(&self) -> StateShape {
        StateShape { arrays: self.gas.arrays(), value_bytes: size_of::<T>() }
    }

    unsafe fn export(&mut self, region: Region, arrays: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(region, arrays.cast(), false) }
    }

    fn records(&mut self) -> Result<Vec<Record>> {
        Ok(self.stride.records().into())
    }

    unsafe fn import(&mut self, _: u64, region: Region, arrays: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(region, arrays.cast(), true) }
    }

    fn resume(&mut self, step: u64, records: Vec<Record>) -> Result<()> {
        Stride::restore(step, &records).map(|stride| (self.stride, self.has_resumed) = (stride, true))
    }
}
