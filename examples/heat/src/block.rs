//! One rank's cells, on its device.

use crate::problem::Heat;
use anyhow::Result;
use heat::{Diffuse, Observe, SumRows};
use rheon_kernels::Array;
use rheon_kernels::grid::{Cells, Region, Samples, signed};
use rheon_kernels::reduce::Sums;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::reduction::{Reduction, merged_over_ranks};
use rheon_runtime::step::{CellArrays, Halo, copy_box};
use rheon_runtime::{Field, Place, Record, Row, Sample, Solver, StateShape, Target, Verdict};

pub struct HeatBlock<'a> {
    heat: &'a Heat,
    place: Place<'a>,
    size: [usize; 3],
    step: u64,
    /// Of even steps and of odd ones. Each halo comes before its arrays, and so is dropped first.
    copies: [(Halo<'a, f64>, CellArrays<f64>); 2],
    reduction: Reduction<Sums>,
    /// The last sample, and its step until it is collected.
    sampled: (Buffer<Sums>, Option<u64>),
}

impl<'a> HeatBlock<'a> {
    pub fn new(heat: &'a Heat, place: Place<'a>, filled: bool) -> Result<Self> {
        let (device, region) = (place.device, place.block().region);
        device.offer(include_str!(concat!(env!("OUT_DIR"), "/heat.ptx")));
        let copy = || -> Result<_> {
            let arrays = CellArrays::zeroed(place, heat.grid.dimensions, 1)?;
            // SAFETY: the halo is kept with its arrays.
            Ok((unsafe { Halo::across_faces(place, &arrays)? }, arrays))
        };
        let reduction = Reduction::new(device, &[region.size[1] * region.size[2]])?;
        let sampled = (Buffer::zeroed(device, 1)?, None);
        let mut block =
            Self { heat, place, size: region.size, step: 0, copies: [copy()?, copy()?], reduction, sampled };
        if filled {
            let first: Vec<_> = region.iter().map(|cell| heat.table.initial.eval(heat.grid.centre(cell), 0.)).collect();
            let first = Buffer::from_slice(device, &first)?;
            // SAFETY: the buffer holds the whole block, and lives until the device has finished.
            unsafe { block.import(0, Region::whole(region.size), first.pointer().cast())? };
            device.finish()?;
        }
        Ok(block)
    }

    fn temperature(&self, step: u64) -> Cells<f64> {
        self.copies[step as usize % 2].1.get(0)
    }
}

impl Solver for HeatBlock<'_> {
    fn advance(&mut self, steps: u64) -> Result<()> {
        let (Heat { grid, clock, table }, size) = (self.heat, self.size);
        let rate = table.diffusivity * clock.dt / grid.cell_size.powi(2);
        for step in self.step..self.step + steps {
            self.copies[step as usize % 2].0.fill()?;
            let (old, new, dimensions) = (self.temperature(step), self.temperature(step + 1), grid.dimensions);
            // SAFETY: both arrays are the block's, with a layer of ghosts.
            unsafe {
                self.place.device.for_each(
                    Queue::Main,
                    Diffuse { old, new, size, dimensions, rate },
                    0..size.iter().product(),
                )?
            };
        }
        self.step += steps;
        Ok(())
    }

    fn sample(&mut self) -> Result<()> {
        let (device, size) = (self.place.device, self.size);
        let kernel = SumRows { temperature: self.temperature(self.step), size, sums: Array(self.reduction.partials()) };
        self.sampled.1 = Some(self.step);
        // SAFETY: the reduction has a sum for each row, and the buffer room for their total.
        unsafe {
            device.for_each(Queue::Main, kernel, 0..size[1] * size[2])?;
            self.reduction.merge_into(device, self.sampled.0.pointer())
        }
    }

    fn sample_capacity(&self) -> usize {
        1
    }

    fn collect(&mut self) -> Result<Vec<Sample>> {
        let Some(step) = self.sampled.1.take() else { return Ok(Vec::new()) };
        let sums = merged_over_ranks(self.place, &self.sampled.0, 1)?[0].0;
        let [mean, square, ..] = sums.map(|sum| sum / self.heat.grid.total() as f64);
        let rows =
            vec![Row { table: "history", label: None, values: vec![mean, (square - mean * mean).max(0.).sqrt()] }];
        let verdict =
            if mean.is_finite() { Verdict::Healthy } else { Verdict::Diverged("heat.initial is not finite".into()) };
        Ok(vec![Sample { step, rows, signals: Vec::new(), verdict }])
    }

    unsafe fn observe(&mut self, samples: Samples, targets: &[Target]) -> Result<()> {
        let [temperature, cell_type] = ["temperature", Field::CELL_TYPE].map(|field| Target::find(targets, field, 0));
        let (temperature, cell_type) = (Array(temperature.cast()), Array(cell_type.cast()));
        let kernel = Observe { state: self.temperature(self.step), samples, temperature, cell_type };
        // SAFETY: the caller's promise.
        unsafe { self.place.device.for_each(Queue::Main, kernel, 0..samples.total()) }
    }

    fn state(&self) -> StateShape {
        StateShape { arrays: 1, value_bytes: size_of::<f64>() }
    }

    unsafe fn export(&mut self, Region { start, size }: Region, arrays: *mut u8) -> Result<()> {
        let own = self.temperature(self.step).from(signed(start));
        // SAFETY: the caller's promise.
        unsafe { copy_box(self.place.device, own, Cells::packed(arrays.cast(), size), size) }
    }

    unsafe fn import(&mut self, step: u64, Region { start, size }: Region, arrays: *mut u8) -> Result<()> {
        let own = self.temperature(step).from(signed(start));
        // SAFETY: the caller's promise.
        unsafe { copy_box(self.place.device, Cells::packed(arrays.cast(), size), own, size) }
    }

    fn resume(&mut self, step: u64, _records: Vec<Record>) -> Result<()> {
        self.step = step;
        Ok(())
    }
}
