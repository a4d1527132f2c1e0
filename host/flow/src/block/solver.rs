//! A block as the runtime's `Solver`.

use super::outlets::Outlets;
use super::stencil::{State, Stepping};
use super::surveys::Surveyor;
use super::walls::BodyWalls;
use super::{Setup, drives, first_state, slots};
use crate::Flow;
use crate::case::{CollisionKind, LatticeKind, Precision};
use crate::voxelise::Voxelised;
use anyhow::Result;
use rheon_kernels::flow::*;
use rheon_kernels::grid::Samples;
use rheon_kernels::reduce::Summary;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::step::{Exchange, Stepper};
use rheon_runtime::{BadInput, Field, Place, Sample, Solver, Target};
use std::marker::PhantomData;
use std::ptr::null_mut;
use tracing::debug_span;

pub fn start<'a>(flow: &'a Flow, place: Place<'a>) -> Result<Box<dyn Solver + 'a>> {
    fn with_precision<'a, L: Lattice>(flow: &'a Flow, place: Place<'a>) -> Result<Box<dyn Solver + 'a>> {
        Ok(match flow.fluid.precision {
            Precision::F32 => Box::new(FlowBlock::<L, f32>::new(flow, place)?),
            Precision::F64 => Box::new(FlowBlock::<L, f64>::new(flow, place)?),
        })
    }
    match flow.fluid.lattice {
        LatticeKind::D2Q9 => with_precision::<D2Q9>(flow, place),
        LatticeKind::D3Q19 => with_precision::<D3Q19>(flow, place),
        LatticeKind::D3Q27 => with_precision::<D3Q27>(flow, place),
    }
}

struct FlowBlock<'a, L, T> {
    place: Place<'a>,
    stepper: Stepper<'a, T>,
    state: State<'a, L, T>,
    step: u64,
    /// For each cell, if there are bodies.
    owners: Buffer<u16>,
    motions: Buffer<BodyMotion>,
    surveyor: Surveyor,
    /// The steps of the samples that wait on the device.
    pending: Vec<u64>,
    surveys: Buffer<Survey>,
}

impl<'a, L: Lattice, T: Float> FlowBlock<'a, L, T> {
    fn new(flow: &'a Flow, place: Place<'a>) -> Result<Self> {
        let (device, block) = (place.device, place.block());
        let voxels = debug_span!("voxelise").in_scope(|| device.host().install(|| Voxelised::new::<L>(flow, block.region)));
        let fluid = voxels.owners.is_empty() || voxels.owners.contains(&0);
        if !place.world.all_gather(&[u8::from(fluid)]).contains(&1) {
            return Err(BadInput("the bodies fill the whole domain; check their sizes, which are in metres".into()).into());
        }

        let layout = slots::layout(&block, L::Q, size_of::<T>(), device.is_gpu());
        let setup = Setup { flow, place, start: block.region.start, layout, voxels: &voxels };
        let table = slots::table::<L>(&flow.boundary, &block, &layout);
        device.load(PTX, SLOT_TABLE, &table)?;
        let state = State {
            flow,
            device,
            layout,
            values: Buffer::zeroed(device, layout.length)?,
            table: Buffer::from_slice(device, &table)?,
            terms: drives::terms::<L, T>(&setup)?,
            outlets: Outlets::new::<L>(&setup)?,
            walls: BodyWalls::new::<L>(&setup)?,
            settled: 0,
            prepared: (0, Vec::new()),
            lattice: PhantomData,
        };
        let neighbours = slots::neighbours::<L>(&flow.boundary, place.decomposition, place.world.rank());
        // SAFETY: the values have this layout, and live as long as the stepper.
        let exchange = unsafe {
            first_state::fill::<L, T>(&setup, state.populations(0))?;
            Exchange::new(place, state.values.pointer(), layout, &neighbours)?
        };
        let motion = |solid: &crate::case::Solid| BodyMotion { body: solid.body as i32 + 1, ..BodyMotion::default() };
        Ok(Self {
            place,
            stepper: Stepper::new(place, exchange, L::Q * layout.size[0].next_multiple_of(16) * size_of::<T>()),
            state,
            step: 0,
            owners: Buffer::from_slice(device, &voxels.owners)?,
            motions: Buffer::from_slice(device, &flow.solids.iter().map(motion).collect::<Vec<_>>())?,
            surveyor: Surveyor::new(device, flow.grid.cells, layout.size)?,
            pending: Vec::new(),
            surveys: Buffer::zeroed(device, <dyn Solver>::PENDING_SAMPLES)?,
        })
    }

    fn view(&mut self) -> Result<View<L, T>> {
        self.state.settle(self.step)?;
        Ok(View {
            populations: self.state.populations(self.step),
            layout: self.state.layout,
            start: self.place.block().region.start,
            owners: if self.owners.is_empty() { null_mut() } else { self.owners.pointer() },
            acceleration: self.state.flow.physics(self.step).acceleration,
            lattice: PhantomData,
        })
    }
}

impl<L: Lattice, T: Float> Solver for FlowBlock<'_, L, T> {
    fn advance(&mut self, steps: u64) -> Result<()> {
        let end = self.step + steps;
        while self.step < end {
            let steps = self.state.prepare(self.step..end)?;
            let (stepper, state) = (&self.stepper, &self.state);
            self.step = steps.end;
            match state.flow.fluid.collision {
                CollisionKind::Cumulant => stepper.advance(&Stepping(state, PhantomData::<Cumulant>), steps),
                CollisionKind::Srt | CollisionKind::Trt => stepper.advance(&Stepping(state, PhantomData::<TwoRates>), steps),
            }?;
        }
        Ok(())
    }

    fn sample(&mut self) -> Result<()> {
        let _span = debug_span!("sample").entered();
        let (view, number) = (self.view()?, self.pending.len());
        assert!(number < self.surveys.len());
        self.pending.push(self.step);
        // SAFETY: the view is this block's, and the result lies in the buffer.
        unsafe { self.surveyor.survey(self.place.device, view, self.surveys.pointer().add(number)) }
    }

    fn collect(&mut self) -> Result<Vec<Sample>> {
        let count = self.pending.len();
        let all = self.place.world.all_gather(&self.surveys.read(self.place.device, count)?);
        let merged = |number: usize| all.iter().skip(number).step_by(count).copied().fold(Survey::default(), Survey::merge);
        Ok(self.pending.drain(..).enumerate().map(|(number, step)| self.state.flow.sample(step, &merged(number))).collect())
    }

    unsafe fn observe(&mut self, samples: Samples, targets: &[Target]) -> Result<()> {
        let units = &self.state.flow.units;
        let find = |field: &str, component: usize| {
            let target = targets.iter().find(|target| (target.field, target.component) == (field, component));
            target.map_or(null_mut(), |target| target.values)
        };
        let pressure = [find("pressure", 0), null_mut()];
        let wide = usize::from(units.ambient_pressure != 0.);
        let kernel = Observe {
            view: self.view()?,
            motions: self.motions.pointer(),
            samples,
            scales: Scales {
                velocity: T::from_f64(units.velocity()),
                pressure: T::from_f64(units.pressure()),
                ambient_pressure: units.ambient_pressure,
                density: T::from_f64(units.density),
            },
            velocity: [0, 1, 2].map(|axis| find("velocity", axis).cast()),
            pressure: pressure[wide].cast(),
            wide_pressure: pressure[1 - wide].cast(),
            density: find("density", 0).cast(),
            cell_type: find(Field::CELL_TYPE, 0).cast(),
        };
        // SAFETY: the caller's promise.
        unsafe { self.place.device.for_each(Queue::Main, kernel, 0..samples.total()) }
    }
}
