//! A block's tracers: releasing them, moving them, and handing them to other ranks.

use super::super::Setup;
use super::super::memory::Kind;
use crate::Flow;
use crate::case::{Face, FaceKind, NUMBER_BITS};
use anyhow::{Result, ensure};
use rheon_kernels::flow::{Advect, Barrier, Lattice, Pass, StoreVelocity, TRACER_STEPS, Tracer, View};
use rheon_kernels::grid::{flatten, signed};
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::step::{CellArrays, Halo};
use rheon_runtime::{BadInput, Place, Points, Record, Row, Sample};
use std::array::from_fn;

/// A region counts as solid if fewer than one of this many places in it are fluid.
const TRIES_PER_TRACER: usize = 100_000;
const LARGEST_BATCH: usize = 1 << 20;

pub struct Tracers<'a, T> {
    flow: &'a Flow,
    place: Place<'a>,
    halo: Halo<'a, T>,
    velocity: CellArrays<T>,
    /// As the voxels', for releasing tracers into the fluid.
    owners: Vec<u16>,
    /// Some of the first `used` are empty.
    slots: Buffer<Tracer>,
    used: usize,
    leavers: Buffer<Tracer>,
    leaver_count: Buffer<u32>,
    /// How many of each set this rank has; now, and at each waiting sample.
    counts: Vec<i64>,
    sampled: Vec<i64>,
}

fn set_of(tracer: &Tracer) -> usize {
    (tracer.id >> NUMBER_BITS) as usize
}

impl<'a, T: Float> Tracers<'a, T> {
    /// Collective.
    pub fn new(flow: &'a Flow, place: Place<'a>, setup: &Setup) -> Result<Self> {
        let (device, velocity) = (place.device, CellArrays::zeroed(place, flow.grid.dimensions, flow.grid.dimensions)?);
        let tracers = Self {
            flow,
            place,
            // SAFETY: the two are kept together.
            halo: unsafe { Halo::around(place, &velocity)? },
            velocity,
            owners: setup.voxels.owners.clone(),
            slots: Buffer::zeroed(device, 0)?,
            used: 0,
            leavers: Buffer::zeroed(device, 0)?,
            leaver_count: Buffer::zeroed(device, 1)?,
            counts: vec![0; flow.tracers.len()],
            sampled: Vec::new(),
        };
        // A region with no fluid is refused now, and not at its first release.
        (0..flow.tracers.len()).try_for_each(|set| tracers.release(set, 0, 1).map(drop))?;
        Ok(tracers)
    }

    /// The cell of the grid that a tracer belongs to, unless it has left.
    fn cell(&self, tracer: &Tracer) -> Option<[usize; 3]> {
        Some(tracer.cell().map(|at| at as usize))
            .filter(|cell| (0..3).all(|axis| cell[axis] < self.flow.grid.cells[axis]))
    }

    /// This block's of the first `count` tracers of a release. Collective.
    fn release(&self, set: usize, release: u64, count: usize) -> Result<Vec<Tracer>, BadInput> {
        let (block, own) = (self.place.block().region, &self.flow.tracers[set]);
        let first_id = (set as u64) << NUMBER_BITS | (release * own.table.count);
        let (mut places, mut found, mut tried, mut mine) = (own.places(release), 0, 0, Vec::new());
        while found < count {
            if tried > TRIES_PER_TRACER * (found + 10) {
                return Err(BadInput(format!("the region of the tracer {} holds no fluid", own.table.name)));
            }
            let size = (count - found).max(tried / 4).min(LARGEST_BATCH);
            let batch: Vec<_> =
                places.by_ref().take(size).flatten().map(|place| Tracer { id: 0, place, ahead: place }).collect();
            let number = |tracer| {
                self.cell(tracer)
                    .filter(|&cell| block.contains(cell))
                    .map(|cell| flatten(block.relative(cell), block.size))
            };
            let owner =
                |tracer| number(tracer).and_then(|number| self.owners.get(number)).map_or(0, |&owner| owner.into());
            let mut owners: Vec<i64> = batch.iter().map(owner).collect();
            if !self.flow.bodies.solids.is_empty() {
                self.place.world.sum_integers(&mut owners);
            }
            for (tracer, _) in batch.iter().zip(owners).filter(|&(_, owner)| owner == 0).take(count - found) {
                mine.extend(number(tracer).map(|_| Tracer { id: first_id + found as u64, ..*tracer }));
                found += 1;
            }
            tried += size;
        }
        // Neighbours then read the same lines of memory.
        mine.sort_unstable_by_key(|tracer| (tracer.cell()[2], tracer.cell()[1], tracer.cell()[0]));
        Ok(mine)
    }

    fn present(&self) -> Result<Vec<Tracer>> {
        let mut tracers = self.slots.read(self.place.device, self.used)?;
        tracers.retain(|tracer| tracer.id != Tracer::GONE);
        Ok(tracers)
    }

    /// Puts tracers in the last slots.
    fn add(&mut self, tracers: &[Tracer]) -> Result<()> {
        let device = self.place.device;
        if self.used + tracers.len() > self.slots.len() {
            let present = self.present()?;
            let room = (present.len() + tracers.len()) * 3 / 2 + 1024;
            (self.slots, self.leavers, self.used) =
                (Buffer::zeroed(device, room)?, Buffer::zeroed(device, room)?, present.len());
            self.slots.write(device, &present)?;
        }
        tracers.iter().for_each(|tracer| self.counts[set_of(tracer)] += 1);
        self.used += tracers.len();
        if tracers.is_empty() { Ok(()) } else { self.slots.write_at(device, self.used - tracers.len(), tracers) }
    }

    /// Moves the tracers up to a step, if they are due. Collective.
    ///
    /// # Safety
    /// The view must be the block's.
    pub unsafe fn step<L: Lattice>(&mut self, step: u64, view: View<L, T>) -> Result<()> {
        let (flow, Place { device, world, decomposition, .. }) = (self.flow, self.place);
        if !step.is_multiple_of(TRACER_STEPS) || flow.tracers.iter().all(|set| set.step_of(0) > step) {
            return Ok(());
        }
        let mut released = Vec::new();
        for (number, set) in flow.tracers.iter().enumerate() {
            for release in step.checked_sub(1).map_or(0, |before| set.released_by(before))..set.released_by(step) {
                released.extend(self.release(number, release, set.table.count as usize)?);
            }
        }
        self.add(&released)?;

        let barrier = |face: &Face| match &face.kind {
            FaceKind::Periodic => Barrier::Periodic,
            FaceKind::Inlet { .. } | FaceKind::Outlet { .. } => Barrier::Open,
            FaceKind::Wall { .. } if flow.rests(face) => Barrier::Resting,
            FaceKind::Wall { .. } | FaceKind::Slip => Barrier::Sliding,
        };
        let advect = Advect {
            tracers: self.slots.pointer(),
            released: self.used - released.len(),
            leavers: self.leavers.pointer(),
            leaver_count: self.leaver_count.pointer(),
            velocity: self.velocity.vector(),
            block: self.place.block().region,
            grid: signed(flow.grid.cells),
            barriers: flow.boundary.0.each_ref().map(|faces| faces.each_ref().map(barrier)),
        };
        // SAFETY: the caller's promise; `add` made room for every tracer to leave.
        unsafe {
            device.for_each_cell(Pass { view, work: StoreVelocity(advect.velocity) })?;
            self.halo.fill()?;
            device.for_each(Queue::Main, advect, 0..self.used)?;
        }
        if world.size() == 1 && !flow.boundary.faces().any(Face::is_opening) {
            return Ok(());
        }

        let mut parcels = vec![Vec::new(); world.size()];
        if let count @ 1.. = self.leaver_count.read(device, 1)?[0] {
            for tracer in self.leavers.read(device, count as usize)? {
                self.counts[set_of(&tracer)] -= 1;
                self.cell(&tracer).into_iter().for_each(|cell| parcels[decomposition.owner(cell)].push(tracer));
            }
            self.leaver_count.write(device, &[0])?;
        }
        self.add(&world.deliver(&parcels))
    }

    pub fn sample(&mut self) {
        self.sampled.extend(&self.counts);
    }

    /// Collective.
    pub fn collect(&mut self, samples: &mut [Sample]) {
        self.place.world.sum_integers(&mut self.sampled);
        for (sample, counts) in samples.iter_mut().zip(std::mem::take(&mut self.sampled).chunks(self.counts.len())) {
            for (set, &present) in self.flow.tracers.iter().zip(counts) {
                let values = vec![present as f64, (set.released_by(sample.step) * set.table.count) as f64];
                sample.rows.push(Row { table: "tracer_counts", label: Some(set.table.name.clone()), values });
            }
        }
    }

    pub fn points(&self, step: u64) -> Result<Points> {
        let (Flow { grid, units, clock, tracers: sets, .. }, mut points) = (self.flow, Points::default());
        for tracer @ Tracer { id, place, ahead } in self.present()? {
            let (velocity, set) =
                (from_fn::<_, 3, _>(|axis| (ahead[axis] - place[axis]) / TRACER_STEPS as f64), &sets[set_of(&tracer)]);
            points.ids.push(id);
            points
                .positions
                .push(grid.wrapped_point(from_fn(|axis| place[axis] + (step % TRACER_STEPS) as f64 * velocity[axis])));
            points.values.extend(velocity.map(|part| part * units.velocity()));
            points.values.extend([
                clock.time(step - set.step_of(id % (1 << NUMBER_BITS) / set.table.count)),
                set_of(&tracer) as f64,
            ]);
        }
        Ok(points)
    }

    /// A tracer has two: its place, and the one ahead.
    pub fn records(&self) -> Result<Vec<Record>> {
        let records = |tracer: Tracer| {
            let cell = flatten(self.cell(&tracer).expect("in the block"), self.flow.grid.cells) as u64;
            [(0, tracer.place), (1, tracer.ahead)].map(|(part, values)| Record {
                cell,
                kind: Kind::Tracer.numbered(2 * tracer.id + part),
                values,
            })
        };
        Ok(self.present()?.into_iter().flat_map(records).collect())
    }

    pub fn resume(&mut self, records: &[Record]) -> Result<()> {
        let numbered: Vec<_> =
            records.iter().filter_map(|record| Some((Kind::Tracer.number_of(record)?, record.values))).collect();
        let mut tracers: Vec<_> = numbered
            .as_chunks()
            .0
            .iter()
            .map(|&[(number, place), (_, ahead)]| Tracer { id: number / 2, place, ahead })
            .collect();
        ensure!(tracers.iter().all(|tracer| set_of(tracer) < self.counts.len()), "it has a tracer of no set");
        tracers.retain(|tracer| self.cell(tracer).is_some_and(|cell| self.place.block().region.contains(cell)));
        (self.used, self.counts) = (0, vec![0; self.counts.len()]);
        self.add(&tracers)
    }
}
