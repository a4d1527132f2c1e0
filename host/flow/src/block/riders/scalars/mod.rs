//! A block's scalars: their step, and what is reported of them.

mod boundaries;
mod currents;
mod medium;
mod streaming;
mod transport;

use super::super::Setup;
use super::super::tallies::Tally;
use crate::Flow;
use crate::case::{Condition, Scalar};
use anyhow::Result;
use boundaries::Boundaries;
use currents::Currents;
use medium::Medium;
use rheon_kernels::WARP;
use rheon_kernels::flow::*;
use rheon_kernels::grid::{Cells, signed};
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::reduction::{Reduction, merged_over_ranks};
use rheon_runtime::{Place, Row, Sample, Signal, Verdict};
use std::ops::Range;
use streaming::Streaming;
use transport::Transport;

pub struct Scalars<'a, T> {
    flow: &'a Flow,
    place: Place<'a>,
    each: Vec<OnBlock<'a, T>>,
    currents: Currents<'a, T>,
    /// How many items of a survey share a row.
    stride: usize,
    survey: Reduction<Extent>,
}

struct OnBlock<'a, T> {
    transport: Transport<'a, T>,
    /// What outputs show in each body.
    in_bodies: Buffer<f64>,
    /// Its groups are the surfaces, and then the probes.
    tally: Tally<ScalarEntry>,
    /// For each waiting sample.
    extents: Buffer<Extent>,
}

impl<'a, T: Float> OnBlock<'a, T> {
    fn new<L: Lattice>(
        flow: &'a Flow,
        place: Place<'a>,
        setup: &Setup,
        (scalar, currents): (&'a Scalar, &Currents<T>),
        probes: &[Vec<GaugeCell>],
        samples: usize,
    ) -> Result<Self> {
        let (device, streaming) = (place.device, Streaming::new(flow, place)?);
        let medium = Medium::new(flow, place, setup, scalar, &streaming.arrays)?;
        let (boundaries, mut groups) = Boundaries::new::<L>(flow, setup, scalar, &streaming, currents)?;
        groups.extend(flow.probes.iter().zip(probes).map(|(probe, in_fluid)| match probe.in_conductor(scalar) {
            Some(weights) => {
                let block = place.block().region;
                let own = weights.iter().filter(|(cell, _)| block.contains(*cell));
                own.map(|&(cell, weight)| ScalarEntry::Cell(signed(block.relative(cell)), weight)).collect()
            }
            None => in_fluid.iter().map(|own| ScalarEntry::Cell(signed(own.cell), own.weight)).collect(),
        }));
        let shown = |condition: &Condition| match condition {
            Condition::Value(value) => value.as_constant().map_or(0., |value| value - scalar.level),
            Condition::Conducts { .. } => f64::NAN,
            _ => 0.,
        };
        let in_bodies = Vec::from_iter(
            (0..flow.bodies.list.len()).map(|body| scalar.of_body(body).map_or(0., |own| shown(&own.condition))),
        );
        let (tally, extents) = (Tally::new(device, groups, samples)?, Buffer::zeroed(device, samples)?);
        Ok(Self {
            transport: Transport { flow, device, scalar, streaming, medium, boundaries },
            in_bodies: Buffer::from_slice(device, &in_bodies)?,
            tally,
            extents,
        })
    }
}

impl<'a, T: Float> Scalars<'a, T> {
    pub fn new<L: Lattice>(
        flow: &'a Flow,
        place: Place<'a>,
        setup: &Setup,
        probes: &[Vec<GaugeCell>],
        samples: usize,
    ) -> Result<Self> {
        let (currents, [length, rows, planes]) = (Currents::new::<L>(flow, place, setup)?, setup.layout.size);
        let on_block = |scalar| OnBlock::new::<L>(flow, place, setup, (scalar, &currents), probes, samples);
        let each = flow.scalars.iter().map(on_block).collect::<Result<_>>()?;
        let stride = if place.device.is_gpu() { length.min(WARP) } else { 1 };
        Ok(Self {
            flow,
            place,
            each,
            currents,
            stride,
            survey: Reduction::new(place.device, &[stride * rows * planes])?,
        })
    }

    /// The first step after this one at which they need the flow, or the flow needs them.
    pub fn next(&self, step: u64) -> u64 {
        if self.flow.is_lifted().contains(&true) { step + 1 } else { (step + 1).next_multiple_of(CURRENT_STEPS) }
    }

    pub fn all(&self, step: u64) -> impl Iterator<Item = Carried<T>> {
        self.each.iter().map(move |own| own.transport.at(step))
    }

    /// Takes some steps that do not pass `next`. Step 0 makes the first state. Collective.
    ///
    /// # Safety
    /// The view must be the block's, here and below.
    pub unsafe fn advance<L: Lattice>(&self, steps: Range<u64>, view: View<L, T>) -> Result<()> {
        let mut adds = false;
        // SAFETY: the caller's promise.
        unsafe {
            if steps.start == 0 {
                self.currents.renew(view, true)?;
            }
            for OnBlock { transport, .. } in &self.each {
                transport.advance(steps.clone(), &self.currents, &view.locals, adds)?;
                adds |= transport.scalar.is_buoyant();
            }
        }
        Ok(())
    }

    /// Takes the currents of the coming steps from the flow, if they are due. Collective.
    pub unsafe fn renew_currents<L: Lattice>(&self, step: u64, view: View<L, T>) -> Result<()> {
        if step == 0 || !step.is_multiple_of(CURRENT_STEPS) {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { self.currents.renew(view, false)? };
        self.each.iter().try_for_each(|own| own.transport.depart(step, &self.currents))
    }

    /// # Safety
    /// The owners must be those of the block's view.
    pub unsafe fn sample(&self, step: u64, number: usize, owners: *const u16) -> Result<()> {
        let (device, size, stride) = (self.place.device, self.place.block().region.size, self.stride);
        for OnBlock { transport, tally, extents, .. } in &self.each {
            let (scalar, links) = (transport.at(step), transport.boundaries.links.pointer());
            let (entries, bounds) = (tally.entries.pointer(), tally.bounds.pointer());
            // SAFETY: the caller's promise; the lists are this scalar's, and the results lie in their buffers.
            unsafe {
                tally.take(device, number, |items, sums| {
                    device.for_each(Queue::Main, TallyScalar { scalar, links, entries, bounds, sums }, items)
                })?;
                let survey = SurveyScalar { scalar, owners, size, stride, extents: self.survey.partials() };
                device.for_each(Queue::Main, survey, 0..stride * size[1] * size[2])?;
                self.survey.merge_into(device, extents.pointer().add(number))?;
            }
        }
        Ok(())
    }

    /// Collective.
    pub fn collect(&self, samples: &mut [Sample]) -> Result<()> {
        let (place, count) = (self.place, samples.len());
        for (index, OnBlock { transport: Transport { scalar, .. }, tally, extents, .. }) in self.each.iter().enumerate()
        {
            let results = merged_over_ranks(place, extents, count)?.into_iter().zip(tally.collect(place, count)?);
            for (sample, (extent, sums)) in samples.iter_mut().zip(results) {
                if index == 0 {
                    let row = |name: &String| Row { table: "fluxes", label: Some(name.clone()), values: Vec::new() };
                    sample.rows.extend(scalar.surfaces.iter().map(|surface| row(&surface.name)));
                }
                self.report(scalar, extent, &sums.iter().map(|sums| sums.0[0]).collect::<Vec<_>>(), sample);
            }
        }
        Ok(())
    }

    fn report(&self, scalar: &Scalar, extent: Extent, sums: &[f64], sample: &mut Sample) {
        let (flow, &Scalar { level, capacity, ref table, .. }) = (self.flow, scalar);
        let ((fluxes, probes), volume) =
            (sums.split_at(scalar.surfaces.len()), flow.units.dx.powi(flow.grid.dimensions as i32));
        // The flow through an opening carries the level, which the populations lack.
        let mut openings = sample.rows.iter().filter(|row| row.table == "openings").map(|row| row.values[0]);
        let flows: Vec<_> = flow
            .surfaces()
            .0
            .iter()
            .map(|face| face.is_opening().then(|| openings.next()).flatten().unwrap_or(0.))
            .collect();
        let rows = sample.rows.iter_mut().filter(|row| row.table == "fluxes");
        for ((row, flux), carried) in rows.zip(fluxes).zip(flows.into_iter().chain(std::iter::repeat(0.))) {
            row.values.push(capacity * (flux * volume / flow.units.dt + level * carried));
        }
        for ((row, value), probe) in
            sample.rows.iter_mut().filter(|row| row.table == "probes").zip(probes).zip(&flow.probes)
        {
            let is_blind = probe.weights.is_empty() && probe.in_conductor(scalar).is_none();
            row.values.push(if is_blind { f64::NAN } else { level + value });
        }
        let mean = extent.amount / extent.capacity;
        let values = vec![
            capacity * volume * extent.capacity * (level + mean),
            level + mean,
            level + extent.least,
            level + extent.most,
        ];
        sample.rows.push(Row { table: "scalars", label: Some(table.name.clone()), values });

        let (noise, strongest) = (flow.noise(), fluxes.iter().map(|flux| flux.abs()).fold(0., f64::max));
        let range = extent.most.abs().max(extent.least.abs());
        sample.signals.extend([mean, extent.least, extent.most].map(|value| Signal { value, scale: range, noise }));
        // Next to what the cells hold, a flux that dies away is no change.
        let scale = strongest.max(1e-6 * range * extent.capacity.sqrt());
        sample.signals.extend(fluxes.iter().map(|&value| Signal { value, scale, noise }));
        if !mean.is_finite() && sample.verdict == Verdict::Healthy {
            let help = "help: use smaller cells or a smaller time.dt, and fix its `value` wherever the flow comes in";
            sample.verdict = Verdict::Diverged(format!("the scalar {} is not a number\n{help}", table.name));
        }
    }

    /// The number of the scalar of this name, and the kernel that shows it.
    pub fn show(&self, step: u64, name: &str, blank: Show<T>) -> Option<(usize, Show<T>)> {
        let (number, own) = self.each.iter().enumerate().find(|(_, own)| own.transport.scalar.table.name == name)?;
        Some((
            number,
            Show {
                field: own.transport.at(step),
                in_bodies: own.in_bodies.pointer(),
                level: own.transport.scalar.level,
                ..blank
            },
        ))
    }

    /// The currents' state, and each scalar's populations as they leave: at rest, then down and up along each axis.
    pub fn arrays(&self, step: u64) -> impl Iterator<Item = Cells<T>> {
        let moving = |own: Carried<T>| (0..2 * own.dimensions).map(move |way| own.slot(way / 2, way % 2));
        self.currents.arrays().chain(self.all(step).flat_map(move |own| [own.rest].into_iter().chain(moving(own))))
    }

    /// Catches up with a checkpoint's state. Collective.
    pub fn refresh(&self, step: u64) -> Result<()> {
        self.currents.refresh()?;
        self.each.iter().try_for_each(|own| own.transport.refresh(step, &self.currents))
    }

    pub fn resume(&self, step: u64) -> Result<()> {
        self.each
            .iter()
            .try_for_each(|own| own.transport.medium.set_time(self.place.device, self.flow.clock.time(step)))
    }
}
