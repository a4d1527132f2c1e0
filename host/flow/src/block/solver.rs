//! A block as the runtime's `Solver`.

use super::conditions::Conditions;
use super::moments::{MomentStore, SkinPlan};
use super::motion::{GRADIENT_FIELDS, StoredMotion, WALL_SHEAR_FIELD, stored_arrays};
use super::populations::PopulationStore;
use super::riders::Riders;
use super::surveys::Surveyor;
use super::tallies::{self, Tally};
use super::viscosity::{STEPS_PER_RENEWAL, Viscosity};
use super::walls::BodyWalls;
use super::{Setup, Store, first_state, slots};
use crate::Flow;
use crate::case::{LatticeKind, Precision, Storage, Turbulence};
use crate::voxelise::Voxelised;
use anyhow::Result;
use rheon_kernels::flow::*;
use rheon_kernels::grid::{Cells, Region, Samples, signed};
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue, Replays};
use rheon_runtime::reduction::merged_over_ranks;
use rheon_runtime::step::copy_box;
use rheon_runtime::{BadInput, Field, Place, Points, Record, Sample, Solver, StateShape, Target};
use std::ops::Range;
use std::ptr::null_mut;
use tracing::debug_span;

/// The most samples that wait on the device, and the most sums in them all.
const PENDING_SAMPLES: usize = 256;
const PENDING_SUMS: usize = 1 << 18;
/// Wall cells' allowances of mass are kept for this many steps.
const STEPS_PER_ALLOWANCE: u64 = 64;
/// On a larger grid, launching takes no time next to the kernels.
const MOST_REPLAYED_CELLS: usize = 1 << 22;

pub fn start<'a>(flow: &'a Flow, place: Place<'a>, fields: &[Field], filled: bool) -> Result<Box<dyn Solver + 'a>> {
    fn with_precision<'a, L: Lattice>(
        flow: &'a Flow,
        place: Place<'a>,
        fields: &[Field],
        filled: bool,
    ) -> Result<Box<dyn Solver + 'a>> {
        Ok(match flow.fluid.precision {
            Precision::F16 | Precision::F32 => Box::new(FlowBlock::<L, f32>::new(flow, place, fields, filled)?),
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
    /// By the first step's parity, the number of steps, and whether the first is settled.
    replays: Option<Replays<(u64, u64, bool)>>,
    store: Box<dyn Store<L, T> + 'a>,
    conditions: Conditions<'a, T>,
    viscosity: Viscosity<T>,
    riders: Riders<'a, T>,
    step: u64,
    /// Whether the state was imported since the last step.
    imported: bool,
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
        let setup = Setup { flow, place, start: block.region.start, layout, voxels: &voxels, skin: None };
        let skin = (flow.fluid.storage == Storage::Moments).then(|| SkinPlan::new::<L>(&setup));
        let setup = Setup { skin: skin.as_ref(), ..setup };
        let table = slots::table::<L>(&flow.boundary, &block, &layout);
        device.load(PTX, |name| may_launch::<L, T>(flow, name), SLOT_TABLE, &table)?;
        let (walls, loaded) = BodyWalls::new::<L>(&setup)?;
        let (arrays, gauges) = (stored_arrays(flow, fields), tallies::gauges(&setup));
        let samples =
            (PENDING_SUMS / ((gauges.len() + loaded.len() + 1) * (flow.scalars.len() + 1))).clamp(1, PENDING_SAMPLES);
        // Before the grid is allocated, because a porous sample's links are held twice meanwhile.
        let loads = Tally::new(device, loaded, samples)?;
        let mut conditions = Conditions::new::<L>(flow, place, &setup, walls)?;
        let viscosity = Viscosity::new::<L>(&setup, &mut conditions)?;
        let store: Box<dyn Store<L, T>> = match &skin {
            Some(skin) => Box::new(MomentStore::new(&setup, place, skin, &conditions)?),
            None => Box::new(PopulationStore::new(&setup, place, &table)?),
        };
        if filled {
            // SAFETY: the state and the dither are this block's.
            unsafe { first_state::fill(&setup, store.state(0), conditions.dither(0))? };
            store.refresh(0)?;
            store.greet(&conditions)?;
        }
        // A force is an argument of the kernels, and messages need the host.
        let repeats = place.world.size() == 1 && !flow.fluid.acceleration.iter().any(|part| part.uses_time());
        let mut block = Self {
            place,
            replays: (repeats && block.region.cells() <= MOST_REPLAYED_CELLS).then(Replays::default),
            store,
            conditions,
            viscosity,
            riders: Riders::new::<L>(flow, place, &setup, &gauges[..flow.probes.len()], samples)?,
            step: 0,
            imported: false,
            owners: Buffer::from_slice(device, &voxels.owners)?,
            motions: Buffer::from_slice(device, &flow.motions())?,
            stored: (arrays > 0).then(|| StoredMotion::new::<L>(&setup, place, arrays)).transpose()?,
            gauges: Tally::new(device, gauges, samples)?,
            loads,
            surveyor: Surveyor::new(device, flow.grid.cells, layout.size)?,
            pending: Vec::new(),
            surveys: Buffer::zeroed(device, samples)?,
        };
        if flow.has_own_rates() {
            block.set_rates(true)?;
        }
        if filled {
            block.lead_riders(0)?;
        }
        Ok(block)
    }

    /// The view, and if `wanted` the velocity stored from it.
    fn view_and_motion(&mut self, wanted: bool) -> Result<(View<L, T>, Motion<T>)> {
        let view = self.view()?;
        // SAFETY: the view is this block's.
        let motion = self.stored.as_ref().filter(|_| wanted).map(|stored| unsafe { stored.update(self.place, view) });
        Ok((view, motion.unwrap_or(Ok(StoredMotion::absent(view.state.layout)))?))
    }

    fn set_rates(&mut self, first: bool) -> Result<()> {
        let (view, motion) =
            self.view_and_motion(!first && self.conditions.flow.fluid.turbulence == Turbulence::Wale)?;
        // SAFETY: all is this block's, which has rates.
        unsafe { self.viscosity.renew(&self.conditions, view, motion, first) }
    }

    /// Takes the riders from a step to the present one.
    fn lead_riders(&mut self, from: u64) -> Result<()> {
        if !self.riders.exist() {
            return Ok(());
        }
        let view = self.view()?;
        // SAFETY: all is this block's.
        unsafe { self.riders.follow(from..=self.step, view, &self.conditions.locals) }
    }

    fn settle(&mut self) -> Result<()> {
        self.store.settle(&mut self.conditions, self.step)
    }

    fn view(&mut self) -> Result<View<L, T>> {
        self.settle()?;
        Ok(View {
            state: self.store.state(self.step),
            start: self.place.block().region.start,
            owners: if self.owners.is_empty() { null_mut() } else { self.owners.pointer() },
            motions: self.motions.pointer(),
            physics: self.conditions.flow.physics(self.step),
            locals: self.conditions.locals.arguments(),
        })
    }

    /// Takes as many of the steps as can be prepared at once.
    fn take(&mut self, steps: Range<u64>) -> Result<()> {
        let steps = self.conditions.prepare(steps, self.store.lead())?;
        let key = (steps.start % 2, steps.end - steps.start, steps.start == self.conditions.settled);
        self.step = steps.end;
        let launch = || self.store.advance(&self.conditions, steps);
        match &mut self.replays {
            Some(replays) => replays.run(self.place.device, key, launch),
            None => launch(),
        }
    }

    /// # Safety
    /// `arrays` must be device memory for the region's state.
    unsafe fn transfer(&self, step: u64, region: Region, arrays: *mut u8, import: bool) -> Result<()> {
        let (device, state, arrays) = (self.place.device, self.store.state(step), arrays.cast::<T>());
        // SAFETY: the caller's promise.
        unsafe {
            device.for_each(Queue::Main, Transfer { state, region, arrays, import }, 0..region.cells())?;
            for (own, number) in self.plain_arrays(step).into_iter().zip(state.arrays()..) {
                let own = own.from(signed(region.start));
                let packed = Cells::packed(arrays.add(number * region.cells()), region.size);
                let [from, to] = if import { [packed, own] } else { [own, packed] };
                copy_box(device, from, to, region.size)?;
            }
        }
        Ok(())
    }

    /// What follows the flow's own state in a checkpoint.
    fn plain_arrays(&self, step: u64) -> Vec<Cells<T>> {
        self.conditions.locals.all().chain(self.riders.arrays(step)).collect()
    }
}

/// Whether a case may need the kernel of this name.
fn may_launch<L: Lattice, T: Float>(flow: &Flow, name: &str) -> bool {
    let (fluid, words) = (&flow.fluid, name.split('_').collect::<Vec<_>>());
    let fits = |choices: &[&str], own: &str| words.contains(&own) || !choices.iter().any(|word| words.contains(word));
    let precision = if fluid.precision == Precision::F16 && words[0] == "march" { "f16" } else { T::NAME };
    fits(&[D2Q9::NAME, D3Q19::NAME, D3Q27::NAME], L::NAME)
        && fits(&["f16", "f32", "f64"], precision)
        && fits(&["march", "collide"], if fluid.storage == Storage::Moments { "march" } else { "collide" })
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
    let mut felt: Vec<_> = flow.bodies.list.iter().map(|body| body.immersed.is_some()).collect();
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
        if std::mem::take(&mut self.imported) {
            self.store.refresh(self.step)?;
            self.conditions.locals.rates.fill_ghosts()?;
            self.conditions.locals.forces.fill_ghosts()?;
            self.riders.refresh(self.step)?;
        }
        let end = self.step + steps;
        while self.step < end {
            let (step, mut until) = (self.step, end.min(self.riders.next(self.step)));
            let mut is_due = |period: u64| {
                until = until.min((step + 1).next_multiple_of(period));
                step.is_multiple_of(period)
            };
            if self.conditions.flow.rates_follow_the_flow() && is_due(STEPS_PER_RENEWAL) {
                self.set_rates(false)?;
            }
            if self.conditions.walls.are_interpolated() && is_due(STEPS_PER_ALLOWANCE) {
                self.settle()?;
                let units = &self.conditions.flow.units;
                self.conditions.walls.allow(self.place, STEPS_PER_ALLOWANCE, units.top_speed / units.velocity())?;
            }
            self.take(step..until)?;
            self.lead_riders(step + 1)?;
        }
        Ok(())
    }

    fn sample(&mut self) -> Result<()> {
        let _span = debug_span!("sample").entered();
        let (view, number) = (self.view()?, self.pending.len());
        assert!(number < self.surveys.len());
        self.pending.push(self.step);
        let Self { place: Place { device, .. }, gauges, loads, .. } = self;
        let walls = self.conditions.walls.arguments(self.store.arrivals(self.step));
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
            self.riders.sample(self.step, number, view)?;
            self.surveyor.survey(device, view, self.surveys.pointer().add(number))
        }
    }

    fn sample_capacity(&self) -> usize {
        self.surveys.len()
    }

    fn collect(&mut self) -> Result<Vec<Sample>> {
        let (place, flow, count) = (self.place, self.conditions.flow, self.pending.len());
        let surveys = merged_over_ranks(place, &self.surveys, count)?;
        let (gauges, mut loads) = (self.gauges.collect(place, count)?, self.loads.collect(place, count)?);
        self.riders.fill_loads(&mut loads);
        let sample = |(n, step): (usize, u64)| flow.sample(step, &surveys[n], &gauges[n], &loads[n]);
        let mut samples: Vec<_> = self.pending.drain(..).enumerate().map(sample).collect();
        self.riders.collect(&mut samples).map(|()| samples)
    }

    fn points(&mut self, set: &str) -> Result<Points> {
        self.riders.points(self.step, set)
    }

    unsafe fn observe(&mut self, samples: Samples, targets: &[Target]) -> Result<()> {
        let units = &self.conditions.flow.units;
        let find = |field: &str, component: usize| Target::find(targets, field, component);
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
                viscosity: T::from_f64(units.pressure() * units.dt),
            },
            velocity: vector("velocity"),
            vorticity: vector("vorticity"),
            q_criterion: find("q_criterion", 0).cast(),
            strain_rate: find("strain_rate", 0).cast(),
            viscosity: find("viscosity", 0).cast(),
            wall_shear_stress: vector(WALL_SHEAR_FIELD),
            pressure: pressure[wide].cast(),
            wide_pressure: pressure[1 - wide].cast(),
            density: find("density", 0).cast(),
            cell_type: find(Field::CELL_TYPE, 0).cast(),
        };
        // SAFETY: the caller's promise.
        unsafe {
            self.riders.observe(self.step, view, samples, targets)?;
            super::fields::observe(self.place.device, kernel)
        }
    }

    fn state(&self) -> StateShape {
        let arrays = self.store.state(0).arrays() + self.plain_arrays(0).len();
        StateShape { arrays, value_bytes: size_of::<T>() }
    }

    unsafe fn export(&mut self, region: Region, arrays: *mut u8) -> Result<()> {
        self.settle()?;
        // SAFETY: the caller's promise.
        unsafe { self.transfer(self.step, region, arrays, false) }
    }

    fn records(&mut self) -> Result<Vec<Record>> {
        self.settle()?;
        let Conditions { device, outlets, walls, .. } = &self.conditions;
        let slides = self.viscosity.walls.as_ref().map_or(Ok(Vec::new()), |walls| walls.slides.records(device))?;
        Ok([outlets.memories.records(device)?, walls.masses.records(device)?, slides, self.riders.records()?].concat())
    }

    unsafe fn import(&mut self, step: u64, region: Region, arrays: *mut u8) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(step, region, arrays, true) }
    }

    fn resume(&mut self, step: u64, mut records: Vec<Record>) -> Result<()> {
        (self.step, self.conditions.settled, self.imported) = (step, step, true);
        records.sort_unstable_by_key(|record| (record.kind, record.cell));
        let Conditions { device, outlets, walls, .. } = &self.conditions;
        outlets.memories.restore(device, &records)?;
        walls.masses.restore(device, &records)?;
        if let Some(walls) = &self.viscosity.walls {
            walls.slides.restore(device, &records)?;
            walls.slide(device)?;
        }
        self.riders.resume(step, &records)
    }
}
