//! What rides on the flow, and acts between its steps: scalars, immersed bodies, statistics and tracers.
//!
//! After a step they act in that order, so that the last two see the velocity with the forces of the first two.

mod immersed;
mod scalars;
mod statistics;
mod tracers;

use super::Setup;
use super::locals::LocalArrays;
use crate::Flow;
use crate::fields::MARKERS;
use anyhow::Result;
use immersed::Immersion;
use rheon_kernels::flow::{Carried, GaugeCell, Lattice, Show, TRACER_STEPS, View};
use rheon_kernels::grid::{Cells, Samples};
use rheon_kernels::reduce::Sums;
use rheon_runtime::device::Queue;
use rheon_runtime::device::simd::Float;
use rheon_runtime::{Place, Points, Record, Sample, Target};
use scalars::Scalars;
use statistics::RunningMeans;
use std::ops::RangeInclusive;
use tracers::Tracers;
use tracing::debug_span;

pub struct Riders<'a, T> {
    flow: &'a Flow,
    place: Place<'a>,
    scalars: Option<Scalars<'a, T>>,
    immersion: Option<Immersion<'a, T>>,
    means: Option<RunningMeans<'a, T>>,
    tracers: Option<Tracers<'a, T>>,
}

impl<'a, T: Float> Riders<'a, T> {
    /// `probes` are each probe's cells. At most so many `samples` wait on the device.
    pub fn new<L: Lattice>(
        flow: &'a Flow,
        place: Place<'a>,
        setup: &Setup,
        probes: &[Vec<GaugeCell>],
        samples: usize,
    ) -> Result<Self> {
        Ok(Self {
            flow,
            place,
            scalars: (!flow.scalars.is_empty())
                .then(|| Scalars::new::<L>(flow, place, setup, probes, samples))
                .transpose()?,
            immersion: flow.immersion.map(|_| Immersion::new(flow, place)).transpose()?,
            means: flow.statistics.as_ref().map(|schedule| RunningMeans::new(flow, place, schedule)).transpose()?,
            tracers: (!flow.tracers.is_empty()).then(|| Tracers::new(flow, place, setup)).transpose()?,
        })
    }

    pub fn exist(&self) -> bool {
        self.scalars.is_some() || self.immersion.is_some() || self.means.is_some() || self.tracers.is_some()
    }

    /// The first step after this one at which the flow must wait for them.
    pub fn next(&self, step: u64) -> u64 {
        let steps = [
            self.scalars.as_ref().map(|scalars| scalars.next(step)),
            self.immersion.as_ref().map(|_| step + 1),
            self.flow.statistics.as_ref().map(|schedule| schedule.after(step)),
            self.tracers.as_ref().map(|_| (step + 1).next_multiple_of(TRACER_STEPS)),
        ];
        steps.into_iter().flatten().min().unwrap_or(u64::MAX)
    }

    /// Catches up with the flow, which has reached these steps since the last call and has not passed `next`.
    /// Collective.
    ///
    /// # Safety
    /// The view and the locals must be the block's, here and below.
    pub unsafe fn follow<L: Lattice>(
        &mut self,
        steps: RangeInclusive<u64>,
        view: View<L, T>,
        locals: &LocalArrays<T>,
    ) -> Result<()> {
        let (_span, step) = (debug_span!("riders").entered(), *steps.end());
        // SAFETY: the caller's promise.
        unsafe {
            self.scalars.iter().try_for_each(|scalars| scalars.advance(*steps.start()..step + 1, view))?;
            self.immersion.iter_mut().try_for_each(|immersion| immersion.step(step, view))?;
            locals.forces.fill_ghosts()?;
            self.scalars.iter().try_for_each(|scalars| scalars.renew_currents(step, view))?;
            let scalars = || self.scalars.iter().flat_map(|scalars| scalars.all(step));
            self.means.iter().try_for_each(|means| means.take_in(step, view, scalars()))?;
            self.tracers.iter_mut().try_for_each(|tracers| tracers.step(step, view))
        }
    }

    /// What a checkpoint's state needs before the next step. Collective.
    pub fn refresh(&self, step: u64) -> Result<()> {
        self.scalars.iter().try_for_each(|scalars| scalars.refresh(step))
    }

    /// Takes the sample of this number, among those that wait.
    pub unsafe fn sample<L: Lattice>(&mut self, step: u64, number: usize, view: View<L, T>) -> Result<()> {
        self.immersion.iter_mut().for_each(Immersion::sample);
        self.tracers.iter_mut().for_each(Tracers::sample);
        // SAFETY: the caller's promise.
        self.scalars.iter().try_for_each(|scalars| unsafe { scalars.sample(step, number, view.owners) })
    }

    /// Puts in each waiting sample's loads on the immersed bodies.
    pub fn fill_loads(&self, loads: &mut [Vec<Sums>]) {
        self.immersion.iter().for_each(|immersion| immersion.fill_loads(loads));
    }

    /// Completes the samples that waited. Collective.
    pub fn collect(&mut self, samples: &mut [Sample]) -> Result<()> {
        self.immersion.iter_mut().for_each(|immersion| immersion.collect(samples));
        self.tracers.iter_mut().for_each(|tracers| tracers.collect(samples));
        self.scalars.iter().try_for_each(|scalars| scalars.collect(samples))
    }

    /// Fills the targets that are not the flow's own.
    ///
    /// # Safety
    /// As for `Solver::observe` too.
    pub unsafe fn observe<L: Lattice>(
        &self,
        step: u64,
        view: View<L, T>,
        samples: Samples,
        targets: &[Target],
    ) -> Result<()> {
        for target in targets {
            let blank = Show {
                field: Carried::plain(Cells::NONE),
                block: self.place.block().region,
                owners: view.owners,
                motions: view.motions,
                in_bodies: std::ptr::null(),
                direction: [0.; 3],
                samples,
                scale: 1.,
                level: 0.,
                array: target.values,
                wide: false,
            };
            let of_scalar = |name: &str| self.scalars.as_ref()?.show(step, name, blank);
            let of_means = || self.means.as_ref()?.show(target, of_scalar, blank);
            if let Some(show) = of_scalar(target.field).map(|(_, show)| show).or_else(of_means) {
                // SAFETY: the caller's promise.
                unsafe { self.place.device.for_each(Queue::Main, show, 0..samples.total())? };
            }
        }
        Ok(())
    }

    pub fn points(&self, step: u64, set: &str) -> Result<Points> {
        match (&self.immersion, &self.tracers) {
            (Some(immersion), _) if set == MARKERS => Ok(immersion.points()),
            (_, tracers) => tracers.as_ref().expect("a set that the flow offers").points(step),
        }
    }

    /// The arrays that a checkpoint holds, in its order.
    pub fn arrays(&self, step: u64) -> impl Iterator<Item = Cells<T>> {
        self.scalars
            .iter()
            .flat_map(move |scalars| scalars.arrays(step))
            .chain(self.means.iter().flat_map(|means| means.arrays.all()))
    }

    pub fn records(&self) -> Result<Vec<Record>> {
        let tracers = self.tracers.as_ref().map_or(Ok(Vec::new()), Tracers::records)?;
        Ok(self.immersion.iter().flat_map(Immersion::records).chain(tracers).collect())
    }

    /// `records` are sorted by kind and cell.
    pub fn resume(&mut self, step: u64, records: &[Record]) -> Result<()> {
        self.scalars.iter().try_for_each(|scalars| scalars.resume(step))?;
        self.immersion.iter_mut().try_for_each(|immersion| immersion.resume(records))?;
        self.tracers.iter_mut().try_for_each(|tracers| tracers.resume(records))
    }
}
