//! A block as the runtime's `Solver`.

use super::motion::{GRADIENT_FIELDS, StoredMotion, WALL_SHEAR_FIELD};
use super::outlets::OpenFaces;
use super::stencil::{State, Stepping};
use super::surveys::Surveyor;
use super::tallies::{self, Tally};
use super::walls::BodyWalls;
use super::{Setup, drives, first_state, slots};
use crate::Flow;
use crate::case::{CollisionKind, LatticeKind, Precision, Turbulence};
use crate::voxelise::Voxelised;
use anyhow::Result;
use rheon_kernels::flow::*;
use rheon_kernels::grid::{Region, Samples};
use rheon_kernels::reduce::Summary;
use rheon_runtime::device::simd::{Float, WIDEST};
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::step::{Exchange, Stepper};
use rheon_runtime::{BadInput, Field, Place, Record, Sample, Solver, StateShape, Target};
use std::marker::PhantomData;
use std::ptr::null_mut;
use tracing::debug_span;

/// The most samples that wait on the device, and the most sums in them all.
const PENDING_SAMPLES: usize = 256;
const PENDING_SUMS: usize = 1 << 18;
/// WALE's viscosity is kept for this many steps, in which the flow moves half a cell.
const STEPS_PER_EDDY_UPDATE: u64 = 8;
/// Wall cells' allowances of mass are kept for this many.
const STEPS_PER_ALLOWANCE: u64 = 64;

/// How many arrays the velocity's gradient takes, in a case with these fields.
pub fn stored_arrays(flow: &Flow, fields: &[Field]) -> usize {
    let wanted = |names: &[&str]| fields.iter().any(|field| names.contains(&field.name));
    match wanted(&[WALL_SHEAR_FIELD]) {
        true => 9,
        false => 3 * usize::from(wanted(&GRADIENT_FIELDS) || flow.fluid.turbulence == Turbulence::Wale),
    }
}

pub fn start<'a>(flow: &'a Flow, place: Place<'a>, fields: &[Field], filled: bool) -> Result<Box<dyn Solver + 'a>> {
    fn with_precision<'a, L: Lattice>(
        flow: &'a Flow,
        place: Place<'a>,
        fields: &[Field],
        filled: bool,
    ) -> Result<Box<dyn Solver + 'a>> {
        Ok(match flow.fluid.precision {
            Precision::F32 => Box::new(FlowBlock::<L, f32>::new(flow, place, fields, filled)?),
            Precision::F64 => Box::new(FlowBlock::<L, f64>::new(flow, place, fields, filled)?),
        })
    }
    match flow.fluid.lattice {
        LatticeKind::D2Q9 => with_precision::<D2Q9>(flow, place, fields, filled),
        LatticeKind::D3Q19 => with_precision::<D3Q19>(flow, place, fields, filled),
        LatticeKind::D3Q27 => with_precision::<D3Q27>(flow, place, fields, filled),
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
    stored: Option<StoredMotion<'a, T>>,
    gauges: Tally<GaugeCell>,
    loads: Tally<LoadedLink<T>>,
    surveyor: Surveyor,
    /// The steps of the samples that wait on the device.
    pending: Vec<u64>,
    surveys: Buffer<Survey>,
}

impl<'a, L: Lattice, T: Float> FlowBlock<'a, L, T> {
    fn new(flow: &'a Flow, place: Place<'a>, fields: &[Field], filled: bool) -> Result<Self> {
        let (device, block) = (place.device, place.block());
        let voxels =
            debug_span!("voxelise").in_scope(|| device.host().install(|| flow.scenery().voxelise(block.region)));
        check_resolved(flow, place, &voxels)?;

        let layout = slots::layout(&block, L::Q, size_of::<T>(), device.is_gpu());
        let setup = Setup { flow, place, start: block.region.start, layout, voxels: &voxels };
        let table = slots::table::<L>(&flow.boundary, &block, &layout);
        device.load(PTX, SLOT_TABLE, &table)?;
        let (walls, loaded) = BodyWalls::new::<L>(&setup)?;
        let rates = flow.has_own_rates().then(|| Buffer::zeroed(device, block.region.cells() + WIDEST));
        let state = State {
            rates: rates.transpose()?,
            flow,
            device,
            layout,
            values: Buffer::zeroed(device, layout.length)?,
            table: Buffer::from_slice(device, &table)?,
            terms: drives::terms::<L, T>(&setup)?,
            outlets: OpenFaces::new::<L>(&setup)?,
            walls,
            settled: 0,
            prepared: (0, Vec::new()),
            lattice: PhantomData,
        };
        let neighbours = slots::neighbours::<L>(&flow.boundary, place.decomposition, place.world.rank());
        // SAFETY: the values have this layout, and live as long as the stepper.
        let exchange = unsafe {
            if filled {
                first_state::fill::<L, T>(&setup, state.populations(0))?;
            }
            Exchange::new(place, state.values.pointer(), layout, &neighbours)?
        };
        state.greet()?;
        let (arrays, gauges) = (stored_arrays(flow, fields), tallies::gauges(&setup));
        let samples = (PENDING_SUMS / (gauges.len() + loaded.len()).max(1)).clamp(1, PENDING_SAMPLES);
        let mut block = Self {
            place,
            stepper: Stepper::new(place, exchange, L::Q * layout.row_stride * size_of::<T>()),
            state,
            step: 0,
            owners: Buffer::from_slice(device, &voxels.owners)?,
            motions: Buffer::from_slice(device, &flow.motions())?,
            stored: (arrays > 0).then(|| StoredMotion::new::<L>(&setup, place, arrays)).transpose()?,
            gauges: Tally::new(device, gauges, samples)?,
            loads: Tally::new(device, loaded, samples)?,
            surveyor: Surveyor::new(device, flow.grid.cells, layout.size)?,
            pending: Vec::new(),
            surveys: Buffer::zeroed(device, samples)?,
        };
        if flow.has_own_rates() {
            block.set_rates(0.)?;
        }
        Ok(block)
    }

    /// The view, and if `wanted` the velocity stored from it.
    fn view_and_motion(&mut self, wanted: bool) -> Result<(View<L, T>, Motion<T>)> {
        let view = self.view()?;
        // SAFETY: the view is this block's.
        let motion = self.stored.as_ref().filter(|_| wanted).map(|stored| unsafe { stored.update(self.place, view) });
        Ok((view, motion.unwrap_or(Ok(StoredMotion::absent(view.layout)))?))
    }

    fn set_rates(&mut self, wale: f64) -> Result<()> {
        let (view, motion) = self.view_and_motion(wale > 0.)?;
        let kernel = SetRates { view, sponge: self.state.flow.sponge(), wale: T::from_f64(wale), motion };
        // SAFETY: the view is this block's, and has rates.
        unsafe { self.place.device.for_each(Queue::Main, kernel, 0..self.place.block().region.cells()) }
    }

    fn view(&mut self) -> Result<View<L, T>> {
        self.state.settle(self.step)?;
        Ok(View {
            populations: self.state.populations(self.step),
            layout: self.state.layout,
            start: self.place.block().region.start,
            owners: if self.owners.is_empty() { null_mut() } else { self.owners.pointer() },
            motions: self.motions.pointer(),
            physics: self.state.flow.physics(self.step),
            rates: self.state.rates(),
            lattice: PhantomData,
        })
    }
}

/// Refuses bodies that leave no fluid, and warns of one that the flow cannot feel. Collective.
fn check_resolved(flow: &Flow, place: Place, voxels: &Voxelised) -> Result<(), BadInput> {
    // For each solid, from 1, whether it has a cell or a link; at 0, whether the fluid has a cell.
    let mut seen = vec![0.; flow.bodies.solids.len() + 1];
    seen[0] = voxels.owners.is_empty().into();
    voxels.owners.iter().for_each(|&owner| seen[usize::from(owner)] = 1.);
    voxels.cuts.iter().for_each(|cut| seen[cut.solid() + 1] = 1.);
    place.world.sum(&mut seen);
    if seen[0] == 0. {
        return Err(flow.no_fluid());
    }
    let mut felt = vec![false; flow.bodies.list.len()];
    flow.bodies.solids.iter().zip(&seen[1..]).for_each(|(solid, &seen)| felt[solid.body] |= seen > 0.);
    if let Some(body) = felt.iter().position(|felt| !felt).filter(|_| place.world.is_root()) {
        let name = &flow.bodies.list[body].name;
        tracing::warn!(
            "the body {name} touches no fluid: it is too fine for the cells, hidden in another, or beside the domain"
        );
    }
    Ok(())
}

impl<L: Lattice, T: Float> Solver for FlowBlock<'_, L, T> {
    fn advance(&mut self, steps: u64) -> Result<()> {
        let (end, wale) = (self.step + steps, self.state.flow.fluid.constant_of(Turbulence::Wale));
        while self.step < end {
            let (step, mut until) = (self.step, end);
            let mut is_due = |period: u64| {
                until = until.min((step + 1).next_multiple_of(period));
                step.is_multiple_of(period)
            };
            if wale > 0. && is_due(STEPS_PER_EDDY_UPDATE) {
                self.set_rates(wale)?;
            }
            if self.state.walls.are_interpolated() && is_due(STEPS_PER_ALLOWANCE) {
                let units = &self.state.flow.units;
                self.state.settle(step)?;
                self.state.walls.allow(self.place, STEPS_PER_ALLOWANCE, units.top_speed / units.velocity())?;
            }
            let steps = self.state.prepare(self.step..until)?;
            let (stepper, state) = (&self.stepper, &self.state);
            self.step = steps.end;
            match state.flow.fluid.collision {
                CollisionKind::Cumulant => stepper.advance(&Stepping(state, PhantomData::<Cumulant>), steps),
                // The constant spares the compiler the lattices that a case cannot pair it with.
                CollisionKind::Cumulant4 if const { L::Q == 27 } => {
                    stepper.advance(&Stepping(state, PhantomData::<FourthOrder>), steps)
                }
                CollisionKind::Cumulant4 => unreachable!("refused with the case"),
                CollisionKind::Srt => stepper.advance(&Stepping(state, PhantomData::<Srt>), steps),
                CollisionKind::Trt => stepper.advance(&Stepping(state, PhantomData::<Trt>), steps),
            }?;
        }
        Ok(())
    }

    fn sample(&mut self) -> Result<()> {
        let _span = debug_span!("sample").entered();
        let (view, number) = (self.view()?, self.pending.len());
        assert!(number < self.surveys.len());
        self.pending.push(self.step);
        let Self { place: Place { device, .. }, gauges, loads, .. } = self;
        let walls = self.state.walls.arguments(view.populations);
        // SAFETY: the view and the lists are this block's, and the results lie in their buffers.
        unsafe {
            gauges.take(device, number, |items, sums| {
                device.for_each(
                    Queue::Main,
                    Gauges { view, cells: gauges.entries.pointer(), bounds: gauges.bounds.pointer(), sums },
                    items,
                )
            })?;
            loads.take(device, number, |items, sums| {
                device.for_each(
                    Queue::Main,
                    Loads { walls, links: loads.entries.pointer(), bounds: loads.bounds.pointer(), sums },
                    items,
                )
            })?;
            self.surveyor.survey(device, view, self.surveys.pointer().add(number))
        }
    }

    fn sample_capacity(&self) -> usize {
        self.surveys.len()
    }

    fn collect(&mut self) -> Result<Vec<Sample>> {
        let (place, flow, count) = (self.place, self.state.flow, self.pending.len());
        let all = place.world.all_gather(&self.surveys.read(place.device, count)?);
        let (gauges, loads) = (self.gauges.collect(place, count)?, self.loads.collect(place, count)?);
        let survey =
            |number: usize| all.iter().skip(number).step_by(count).copied().fold(Survey::default(), Survey::merge);
        Ok(self
            .pending
            .drain(..)
            .enumerate()
            .map(|(n, step)| flow.sample(step, &survey(n), &gauges[n], &loads[n]))
            .collect())
    }

    unsafe fn observe(&mut self, samples: Samples, targets: &[Target]) -> Result<()> {
        let units = &self.state.flow.units;
        let find = |field: &str, component: usize| {
            let target = targets.iter().find(|target| (target.field, target.component) == (field, component));
            target.map_or(null_mut(), |target| target.values)
        };
        let pressure = [find("pressure", 0), null_mut()];
        let wide = usize::from(units.ambient_pressure != 0.);
        let (view, motion) =
            self.view_and_motion(targets.iter().any(|target| GRADIENT_FIELDS.contains(&target.field)))?;
        let vector = |field: &str| [0, 1, 2].map(|axis| find(field, axis).cast());
        let kernel = Observe {
            view,
            motion,
            samples,
            scales: Scales {
                velocity: T::from_f64(units.velocity()),
                frequency: T::from_f64(1. / units.dt),
                pressure: T::from_f64(units.pressure()),
                ambient_pressure: units.ambient_pressure,
                density: T::from_f64(units.density),
            },
            velocity: vector("velocity"),
            vorticity: vector("vorticity"),
            q_criterion: find("q_criterion", 0).cast(),
            strain_rate: find("strain_rate", 0).cast(),
            wall_shear_stress: vector(WALL_SHEAR_FIELD),
            pressure: pressure[wide].cast(),
            wide_pressure: pressure[1 - wide].cast(),
            density: find("density", 0).cast(),
            cell_type: find(Field::CELL_TYPE, 0).cast(),
        };
        // SAFETY: the caller's promise.
        unsafe { super::fields::observe(self.place.device, kernel) }
    }

    fn state(&self) -> StateShape {
        StateShape { arrays: L::Q + usize::from(self.state.rates.is_some()), value_bytes: size_of::<T>() }
    }

    unsafe fn export(&mut self, region: Region, arrays: *mut u8) -> Result<()> {
        self.state.settle(self.step)?;
        // SAFETY: the caller's promise.
        unsafe { self.state.transfer(self.step, region, arrays.cast(), false) }
    }

    fn records(&mut self) -> Result<Vec<Record>> {
        self.state.settle(self.step)?;
        let State { device, outlets, walls, .. } = &self.state;
        Ok([outlets.memories.records(device)?, walls.masses.records(device)?].concat())
    }

    unsafe fn import(&mut self, step: u64, region: Region, arrays: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.state.transfer(step, region, arrays.cast(), true) }
    }

    fn resume(&mut self, step: u64, mut records: Vec<Record>) -> Result<()> {
        (self.step, self.state.settled) = (step, step);
        records.sort_unstable_by_key(|record| (record.kind, record.cell));
        let State { device, outlets, walls, .. } = &self.state;
        outlets.memories.restore(device, &records)?;
        walls.masses.restore(device, &records)
    }
}
