//! A block's scalars: their step, and what is reported of them.

mod boundaries;
mod medium;
mod streaming;

use super::super::Setup;
use super::super::passes::pass;
use super::super::tallies::Tally;
use crate::Flow;
use crate::case::{Condition, Scalar, Turbulence};
use anyhow::Result;
use boundaries::Boundaries;
use medium::Medium;
use rheon_kernels::WARP;
use rheon_kernels::flow::*;
use rheon_kernels::grid::{Cells, signed};
use rheon_kernels::reduce::Summary;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::reduction::Reduction;
use rheon_runtime::step::CellArrays;
use rheon_runtime::{Place, Row, Sample, Signal, Verdict};
use streaming::Streaming;

pub struct Scalars<'a, T> {
    flow: &'a Flow,
    place: Place<'a>,
    each: Vec<OnBlock<'a, T>>,
    /// The buoyancy of all but the last buoyant scalar, if there are several.
    lightness: CellArrays<T>,
    /// How many items of a survey share a row.
    stride: usize,
    survey: Reduction<Extent>,
}

struct OnBlock<'a, T> {
    scalar: &'a Scalar,
    streaming: Streaming<'a, T>,
    medium: Medium<'a, T>,
    boundaries: Boundaries<'a, T>,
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
        scalar: &'a Scalar,
        probes: &[Vec<GaugeCell>],
        samples: usize,
    ) -> Result<Self> {
        let (device, streaming) = (place.device, Streaming::new(flow, place)?);
        let medium = Medium::new(flow, place, setup, scalar, &streaming.arrays)?;
        let (boundaries, mut groups) = Boundaries::new::<L>(flow, setup, scalar, &streaming)?;
        groups.extend(
            probes
                .iter()
                .map(|cells| cells.iter().map(|own| ScalarEntry::Cell(signed(own.cell), own.weight)).collect()),
        );
        let shown = |condition: &Condition| match condition {
            Condition::Value(value) => value.as_constant().map_or(0., |value| value - scalar.level),
            Condition::Conducts { .. } => f64::NAN,
            _ => 0.,
        };
        let in_bodies: Vec<_> = scalar
            .of_bodies(flow)
            .into_iter()
            .map(|own| own.map_or(0., |own| shown(&scalar.surfaces[own].condition)))
            .collect();
        let (tally, extents) = (Tally::new(device, groups, samples)?, Buffer::zeroed(device, samples)?);
        Ok(Self {
            scalar,
            streaming,
            medium,
            boundaries,
            in_bodies: Buffer::from_slice(device, &in_bodies)?,
            tally,
            extents,
        })
    }

    fn at(&self, step: u64) -> Carried<T> {
        self.medium.filled_with(self.streaming.at(step))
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
        let each = flow.scalars.iter().map(|scalar| OnBlock::new::<L>(flow, place, setup, scalar, probes, samples));
        let ([length, rows, planes], buoyant) =
            (setup.layout.size, flow.scalars.iter().filter(|scalar| scalar.is_buoyant()));
        let stride = if place.device.is_gpu() { length.min(WARP) } else { 1 };
        Ok(Self {
            flow,
            place,
            each: each.collect::<Result<_>>()?,
            lightness: CellArrays::zeroed(place, L::DIMENSIONS, usize::from(buoyant.count() > 1))?,
            stride,
            survey: Reduction::new(place.device, &[stride * rows * planes * flow.scalars.len().min(1)])?,
        })
    }

    pub fn all(&self, step: u64) -> impl Iterator<Item = Carried<T>> {
        self.each.iter().map(move |own| own.at(step))
    }

    /// Takes the scalars to a step, or makes their first state. Collective.
    ///
    /// # Safety
    /// The view must be the block's.
    pub unsafe fn step<L: Lattice>(&self, step: u64, view: View<L, T>) -> Result<()> {
        let (Flow { fluid, units, clock, .. }, device) = (self.flow, self.place.device);
        let eddies =
            [fluid.turbulence == Turbulence::Wale || fluid.wall_function, fluid.turbulence == Turbulence::Smagorinsky];
        // All must see the same velocity, so the one that changes the force comes last.
        let (buoyant, passive): (Vec<_>, Vec<_>) = self.each.iter().partition(|own| own.scalar.is_buoyant());
        let places = buoyant.iter().enumerate().map(|(number, own)| (own, number > 0, number + 1 == buoyant.len()));
        for (own, follows, is_last) in passive.iter().map(|own| (own, false, false)).chain(places) {
            let OnBlock { scalar, streaming, medium, boundaries, .. } = own;
            if step > 0 {
                boundaries.depart(device, streaming, step - 1)?;
                streaming.cross_faces(step - 1)?;
                boundaries.arrive(device, streaming, step, clock.time(step) - 0.5 * clock.dt)?;
            }
            medium.set_time(device, clock.time(step))?;

            let slope = -scalar.table.expansion.unwrap_or(0.) * units.dt / units.velocity();
            let (lifted, sum) = (self.flow.is_lifted(), self.lightness.get(0));
            let (arrays, gains) = match is_last {
                true => (
                    [0, 1, 2].map(|a| if lifted[a] { view.locals.forces[a] } else { Cells::NONE }),
                    fluid.gravity.unwrap_or_default(),
                ),
                false => ([sum, Cells::NONE, Cells::NONE], [1.; 3]),
            };
            let lift = Lift {
                slope: T::from_f64(slope),
                offset: T::from_f64(slope * (scalar.level - scalar.reference)),
                others: if follows { sum } else { Cells::NONE },
                arrays,
                gains: gains.map(T::from_f64),
            };
            let (weight, mixing) =
                (T::from_f64(scalar.weight), T::from_f64(1. / (6. * scalar.weight * scalar.turbulent_schmidt)));
            let (taus, tau) = medium.taus();
            // SAFETY: the caller's promise.
            unsafe {
                pass(
                    device,
                    view,
                    Diffuse { scalar: own.at(step), weight, taus, tau, mixing, eddies, lift, first: step == 0 },
                )?
            };
        }
        Ok(())
    }

    /// # Safety
    /// The owners must be those of the block's view.
    pub unsafe fn sample(&self, step: u64, number: usize, owners: *const u16) -> Result<()> {
        let (device, size, stride) = (self.place.device, self.place.block().region.size, self.stride);
        for own @ OnBlock { tally, boundaries, extents, .. } in &self.each {
            let (scalar, links) = (own.at(step), boundaries.links.pointer());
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
        for (index, OnBlock { scalar, tally, extents, .. }) in self.each.iter().enumerate() {
            let all = place.world.all_gather(&extents.read(place.device, count)?);
            for (number, (sample, sums)) in samples.iter_mut().zip(tally.collect(place, count)?).enumerate() {
                let extent = all.iter().skip(number).step_by(count).copied().fold(Extent::default(), Extent::merge);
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
            row.values.push(if probe.weights.is_empty() { f64::NAN } else { level + value });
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
        let (number, own) = self.each.iter().enumerate().find(|(_, own)| own.scalar.table.name == name)?;
        Some((
            number,
            Show { field: own.at(step), in_bodies: own.in_bodies.pointer(), level: own.scalar.level, ..blank },
        ))
    }

    /// Each scalar's populations as they leave: at rest, and then down and up along each axis.
    pub fn arrays(&self, step: u64) -> impl Iterator<Item = Cells<T>> {
        self.all(step)
            .flat_map(|own| [own.rest].into_iter().chain((0..2 * own.dimensions).map(move |n| own.slot(n / 2, n % 2))))
    }

    pub fn resume(&self, step: u64) -> Result<()> {
        self.each.iter().try_for_each(|own| own.medium.set_time(self.place.device, self.flow.clock.time(step)))
    }
}
