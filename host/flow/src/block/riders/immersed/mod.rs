//! The immersed bodies. Every rank moves them all alike, and corrects the velocity of its own cells.

mod contacts;
mod rigid;

use super::super::memory::Kind;
use crate::Flow;
use anyhow::{Result, ensure};
use nalgebra::Vector3;
use rheon_kernels::flow::*;
use rheon_kernels::grid::Cells;
use rheon_kernels::reduce::Sums;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::{Place, Points, Record, Row, Sample, Verdict};
use rigid::{Rigid, Screw, acting};
use std::array::from_fn;

/// In the top speed. A cell's sum then has room for 128 times that.
const QUANTA: f64 = (1 << 24) as f64;

pub struct Immersion<'a, T> {
    flow: &'a Flow,
    place: Place<'a>,
    bodies: Vec<Rigid<'a>>,
    markers: Vec<Marker>,
    on_device: OnDevice<T>,
    /// In a unit of velocity.
    quanta: f64,
    /// Each marker's, in the last step.
    arms: Vec<Vector3<f64>>,
    sensed: Vec<Sensed>,
    /// Of those on surfaces. A checkpoint lacks them, so after a restart the forces are not numbers for a step.
    forces: Vec<Vector3<f64>>,
    felt: Vec<[i64; 3]>,
    /// For each waiting sample, each body's load and its row of `motion.csv`.
    sampled: Vec<Vec<(Screw, Vec<f64>)>>,
}

/// The arrays of `Markers`.
struct OnDevice<T> {
    markers: Buffer<Marker>,
    poses: Buffer<Pose>,
    reaches: Buffer<Reach<T>>,
    sensed: Buffer<Sensed>,
    corrections: Buffer<[f64; 3]>,
    felt: Buffer<[i64; 3]>,
    spread: Buffer<[i32; 4]>,
}

impl<'a, T: Float> Immersion<'a, T> {
    pub fn new(flow: &'a Flow, place: Place<'a>) -> Result<Self> {
        let (device, mut bodies, mut markers, mut inside) = (place.device, Vec::new(), Vec::new(), Vec::new());
        let on_surfaces: usize = flow.bodies.immersed().map(|(.., immersed)| immersed.markers.surface.len()).sum();
        for (_, body, immersed) in flow.bodies.immersed() {
            let marker = |point: [f64; 3]| Marker {
                offset: from_fn(|axis| point[axis] - body.centre[axis]),
                body: bodies.len(),
            };
            let first = [markers.len(), on_surfaces + inside.len()];
            markers.extend(immersed.markers.surface.iter().map(|&point| marker(point)));
            inside.extend(immersed.markers.interior.iter().map(|&(point, _)| marker(point)));
            bodies.push(Rigid::new(
                flow,
                body,
                immersed,
                [first[0]..markers.len(), first[1]..on_surfaces + inside.len()],
            ));
        }
        markers.extend(inside);
        let on_device = OnDevice {
            markers: Buffer::from_slice(device, &markers)?,
            poses: Buffer::zeroed(device, bodies.len())?,
            reaches: Buffer::zeroed(device, markers.len())?,
            sensed: Buffer::zeroed(device, markers.len())?,
            corrections: Buffer::zeroed(device, on_surfaces)?,
            felt: Buffer::zeroed(device, on_surfaces)?,
            spread: Buffer::zeroed(device, place.block().region.cells())?,
        };
        Ok(Self {
            flow,
            place,
            bodies,
            on_device,
            quanta: QUANTA * flow.units.velocity() / flow.units.top_speed,
            arms: vec![Vector3::zeros(); markers.len()],
            sensed: vec![Sensed::default(); markers.len()],
            forces: vec![Vector3::repeat(f64::NAN); on_surfaces],
            felt: vec![[0; 3]; on_surfaces],
            markers,
            sampled: Vec::new(),
        })
    }

    fn arguments(&self, owners: *const u16) -> Markers<T> {
        let (own, grid) = (&self.on_device, &self.flow.grid);
        let (delta, block) = (self.flow.immersion.expect("a method").delta(), self.place.block().region);
        let periods = from_fn(|axis| if grid.periodic[axis] { grid.cells[axis] as i32 } else { 0 });
        Markers {
            markers: own.markers.pointer(),
            on_surfaces: self.forces.len(),
            poses: own.poses.pointer(),
            around: Surroundings { delta, dimensions: grid.dimensions, block, periods },
            reaches: own.reaches.pointer(),
            sensed: own.sensed.pointer(),
            corrections: own.corrections.pointer(),
            felt: own.felt.pointer(),
            spread: own.spread.pointer(),
            owners,
            quanta: self.quanta,
        }
    }

    fn share_poses(&mut self) -> Result<()> {
        let poses: Vec<_> = self.bodies.iter().map(Rigid::pose).collect();
        self.arms
            .iter_mut()
            .zip(&self.markers)
            .for_each(|(arm, marker)| *arm = poses[marker.body].arm(marker.offset).into());
        self.on_device.poses.write(self.place.device, &poses)
    }

    /// Makes each value its sum over the ranks, and returns those.
    fn summed<V: bytemuck::Pod>(&self, values: &Buffer<V>) -> Result<Vec<V>> {
        let (Place { device, world, .. }, mut sums) = (self.place, values.read(self.place.device, values.len())?);
        if world.size() > 1 {
            world.sum_integers(bytemuck::cast_slice_mut(&mut sums));
            values.write(device, &sums)?;
        }
        Ok(sums)
    }

    /// Moves the bodies to a step, and sets the forces that hold the fluid to them. Collective.
    ///
    /// # Safety
    /// The view must be the block's.
    pub unsafe fn step<L: Lattice>(&mut self, step: u64, view: View<L, T>) -> Result<()> {
        let (flow, device, all, quanta) = (self.flow, self.place.device, self.arguments(view.owners), self.quanta);
        let (surfaces, every) = (|| 0..all.on_surfaces, 0..self.markers.len());
        // Buoyancy has already replaced the last forces along its axes.
        let stale = from_fn(|axis| if flow.is_lifted()[axis] { Cells::NONE } else { view.locals.forces[axis] });
        self.bodies.iter_mut().for_each(|body| body.advance(flow, step));
        self.share_poses()?;
        // SAFETY: the caller's promise.
        unsafe {
            device.for_each_in_turn(Release(all, stale), surfaces())?;
            device.for_each_in_turn(Locate(all, true), every.clone())?;
            device.for_each(Queue::Main, Sense(all, view), every)?;
        }
        self.sensed = self.summed(&self.on_device.sensed)?;

        let (arms, sensed) = (&self.arms, &self.sensed);
        self.bodies.iter_mut().for_each(|body| body.sense_interior(flow, step, arms, sensed, quanta));
        if self.bodies.iter().any(|body| body.mass() > 0.) {
            let pushes = contacts::pushes(flow, &self.bodies, arms, sensed);
            self.bodies
                .iter_mut()
                .zip(pushes)
                .for_each(|(body, push)| body.respond(flow, step, push, arms, sensed, quanta));
            self.share_poses()?;
        }

        let iterations = flow.immersion.map_or(0, |method| method.iterations);
        for iteration in 0..iterations {
            // SAFETY: as above.
            unsafe {
                device.for_each_in_turn(Correct(all, iteration == 0), surfaces())?;
                device.for_each(Queue::Main, Feel(all), surfaces())?;
            }
            if self.place.world.size() > 1 || iteration + 1 == iterations {
                self.felt = self.summed(&self.on_device.felt)?;
            }
        }
        // SAFETY: as above.
        unsafe { device.for_each_in_turn(Exert(all, view), surfaces())? };

        let corrections = self.on_device.corrections.read(device, all.on_surfaces)?;
        for ((force, correction), sensed) in self.forces.iter_mut().zip(corrections).zip(&self.sensed) {
            *force = Vector3::from(correction) * (-2. * sensed.weight as f64 / (WHOLE_WEIGHT * quanta));
        }
        for body in &mut self.bodies {
            body.bear(
                body.surface.clone().map(|marker| acting(self.forces[marker], self.arms[marker])).sum(),
                &self.sensed,
            );
        }
        Ok(())
    }

    /// The fluid's velocity at a marker, less the marker's; in m/s.
    fn slip(&self, pose: &Pose, marker: usize) -> Vector3<f64> {
        if self.forces[marker].x.is_nan() {
            return self.forces[marker];
        }
        let lack = self.sensed[marker].lack(pose.velocity_at(self.arms[marker].into()), self.quanta);
        Vector3::from_fn(|axis, _| {
            (self.felt[marker][axis] as f64 - lack[axis]) * self.flow.units.velocity() / self.quanta
        })
    }

    pub fn sample(&mut self) {
        let (grid, units) = (&self.flow.grid, &self.flow.units);
        let sample = |body: &Rigid| {
            let pose = body.pose();
            let slip = body.surface.clone().map(|marker| self.slip(&pose, marker).norm()).fold(0., f64::max);
            let parts = [
                from_fn(|axis| grid.coordinate(axis, pose.centre[axis])),
                body.orientation.scaled_axis().into(),
                pose.velocity.map(|part| part * units.velocity()),
                pose.spin.map(|part| part / units.dt),
            ];
            (body.load, [parts.as_flattened(), &[slip]].concat())
        };
        self.sampled.push(self.bodies.iter().map(sample).collect());
    }

    pub fn fill_loads(&self, loads: &mut [Vec<Sums>]) {
        for (loads, sampled) in loads.iter_mut().zip(&self.sampled) {
            self.flow
                .bodies
                .immersed()
                .zip(sampled)
                .for_each(|((number, ..), (load, _))| loads[number] = Sums((*load).into()));
        }
    }

    pub fn collect(&mut self, samples: &mut [Sample]) {
        for (sample, sampled) in samples.iter_mut().zip(self.sampled.drain(..)) {
            for (Rigid { body, .. }, (_, values)) in self.bodies.iter().zip(sampled) {
                if values.iter().any(|value| !value.is_finite()) && sample.verdict == Verdict::Healthy {
                    sample.verdict = Verdict::Diverged(format!("the motion of the body {} is not a number", body.name));
                }
                sample.rows.push(Row { table: "motion", label: Some(body.name.clone()), values });
            }
        }
    }

    /// The root gives them all.
    pub fn points(&self) -> Points {
        let (Flow { grid, units, .. }, mut points) = (self.flow, Points::default());
        let newtons = units.density * units.dx.powi(grid.dimensions as i32) * units.velocity() / units.dt;
        for (body, (number, ..)) in
            self.bodies.iter().zip(self.flow.bodies.immersed()).filter(|_| self.place.world.is_root())
        {
            let pose = body.pose();
            for marker in body.surface.clone() {
                let velocity = Vector3::from(pose.velocity_at(self.arms[marker].into())) * units.velocity();
                points.ids.push(marker as u64);
                points.positions.push(grid.wrapped_point((body.centre + self.arms[marker]).into()));
                points
                    .values
                    .extend([velocity, self.forces[marker] * newtons, self.slip(&pose, marker)].iter().flatten());
                points.values.push(number as f64 + 1.);
            }
        }
        points
    }

    pub fn records(&self) -> Vec<Record> {
        let state: Vec<_> = self.bodies.iter().flat_map(Rigid::state).collect();
        let record = |(&values, number)| Record { cell: Record::EVERYWHERE, kind: Kind::Body.numbered(number), values };
        state.as_chunks().0.iter().zip(0..).map(record).collect()
    }

    pub fn resume(&mut self, records: &[Record]) -> Result<()> {
        let mut own: Vec<_> = records.iter().filter(|record| Kind::Body.number_of(record).is_some()).collect();
        own.dedup_by_key(|record| record.kind);
        ensure!(own.len() == Rigid::TRIPLES * self.bodies.len(), "it lacks the state of a body");
        for (body, records) in self.bodies.iter_mut().zip(own.chunks(Rigid::TRIPLES)) {
            body.restore(&records.iter().flat_map(|record| record.values).collect::<Vec<_>>());
        }
        self.share_poses()?;
        // The next step takes the last forces off the cells that the markers reached.
        // SAFETY: without spreading, it reads no cell.
        unsafe {
            self.place.device.for_each_in_turn(Locate(self.arguments(std::ptr::null()), false), 0..self.markers.len())
        }
    }
}
