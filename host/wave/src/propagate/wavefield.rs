//! The state of one block's waves, and its steps.

use super::Medium;
use super::stations::Sums;
use super::tiles::Tiling;
use crate::case::{Component, Station};
use anyhow::Result;
use rheon_kernels::grid::{Layout, Region};
use rheon_kernels::wave::{
    Columns, DEPTH, Mechanism, Mix, PTX, Pressure, REACH, Slots, Stage, Stresses, Velocities, Volume,
};
use rheon_kernels::{Array, Real};
use rheon_runtime::device::simd::{self, Float, Task};
use rheon_runtime::device::{Buffer, Device, Queue};
use rheon_runtime::step::{Exchange, Neighbour, Piece, Way};
use std::array::from_fn;
use std::ops::Range;

/// An acoustic step is one stage, whose two fields take turns. An elastic step is the velocities and then the stresses.
///
/// Input `n` acts on step `n`, and output `n` is read at its start. Elastic pressure acts, and velocity is read, half a
/// step later.
pub struct Wavefield<'a, T> {
    medium: &'a Medium<'a, T>,
    /// For even stages and for odd.
    exchanges: [Exchange<'a, T>; 2],
    state: Buffer<T>,
    /// For each stage of a step: its sources and its receivers.
    stations: Vec<[Sums<T>; 2]>,
    /// Step after step, a value for each source, and for each receiver.
    signals: [Buffer<T>; 2],
    counts: [usize; 2],
    tiling: Tiling,
    step: usize,
}

/// Called at the start of each step, for each part of the block while that is in cache, on any thread. It gets the step, and
/// the start of the stresses' arrays or of the acoustic field's.
pub type Watcher<'a, T> = &'a (dyn Fn(usize, *mut T, Region) -> Result<()> + Sync);

/// Rows along y and the depth, or the whole block on a GPU.
type Rows = [Range<usize>; 2];

impl<'a, T: Float> Wavefield<'a, T> {
    /// It starts at rest, with room for the receivers' values at so many `steps`.
    pub fn new(medium: &'a Medium<'a, T>, sources: &[Station], receivers: &[Station], steps: usize) -> Result<Self> {
        let (place, arrays, is_elastic) = (medium.place, medium.arrays, medium.case.is_elastic());
        place.device.offer(PTX);
        let (state, slots) = (Buffer::zeroed(place.device, arrays.state())?, Slots(medium.mesh.axes));
        let [even, odd] =
            if is_elastic { [slots.stresses()..slots.fields(false), 0..slots.stresses()] } else { [1..2, 0..1] }.map(
                |written| {
                    let pieces = |_, layer| written.clone().map(|array| Piece { array, ..layer }).collect();
                    let neighbours = Neighbour::deep(place.decomposition, place.world.rank(), REACH, pieces);
                    // SAFETY: the state starts with the fields, and is dropped after the exchanges.
                    unsafe {
                        Exchange::new(
                            place,
                            state.pointer(),
                            Layout { length: state.len(), ..arrays.layout },
                            &neighbours,
                        )
                    }
                },
            );
        // A stage drives the fields that it writes, and is listened to in the others.
        let of_stage = |stage: usize| -> Result<_> {
            let is_written = |component| !is_elastic || (component == Component::Pressure) == (stage == 1);
            Ok([
                medium.sources(sources, is_written)?,
                medium.receivers(receivers, |component| !is_elastic || !is_written(component))?,
            ])
        };
        let (counts, stages) = ([sources.len(), receivers.len()], 1 + usize::from(is_elastic));
        let [inputs, outputs] = counts.map(|count| Buffer::zeroed(place.device, count * steps));
        let (row_bytes, used) = (arrays.layout.row_stride * size_of::<T>(), arrays.fields + arrays.properties);
        let most_stages = if place.world.size() > 1 { Some(1) } else { place.tuning.tile_steps };
        Ok(Self {
            medium,
            exchanges: [even?, odd?],
            state,
            stations: (0..stages).map(of_stage).collect::<Result<_>>()?,
            signals: [inputs?, outputs?],
            counts,
            tiling: Tiling::new(medium.block.size, [row_bytes, used], place.device.host().threads(), most_stages),
            step: 0,
        })
    }

    fn device(&self) -> &'a Device {
        self.medium.place.device
    }

    pub fn step(&self) -> usize {
        self.step
    }

    /// Step after step, a value for each source.
    pub fn set_inputs(&self, values: &[T]) -> Result<()> {
        assert_eq!(values.len(), self.signals[0].len());
        self.signals[0].write(self.device(), values)
    }

    /// Step after step, a value for each receiver, on every rank. Collective.
    pub fn outputs(&self) -> Result<Vec<T>> {
        const VALUES_AT_ONCE: usize = 1 << 20;
        let (mut values, world) =
            (self.signals[1].read(self.device(), self.signals[1].len())?, self.medium.place.world);
        for part in values.chunks_mut(VALUES_AT_ONCE).filter(|_| world.size() > 1) {
            // All but one rank have zero.
            let mut sums = Vec::from_iter(part.iter().map(|value| value.to_f64()));
            world.sum(&mut sums);
            part.iter_mut().zip(sums).for_each(|(value, sum)| *value = T::from_f64(sum));
        }
        Ok(values)
    }

    /// Where the fields that a stage reads are counted from.
    fn fields(&self, stage: usize) -> *mut T {
        self.state.array().at(if self.medium.case.is_elastic() {
            0
        } else {
            stage % 2 * self.medium.arrays.layout.length
        })
    }

    /// # Safety
    /// `to` must be device memory for a state, live until the main queue has done the work.
    pub unsafe fn save(&self, to: *mut T) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.device().copy(Queue::Main, self.state.pointer(), to, self.state.len()) }
    }

    /// # Safety
    /// As for [`Self::save`].
    pub unsafe fn restore(&mut self, from: *const T, step: usize) -> Result<()> {
        self.step = step;
        // SAFETY: the caller's promise.
        unsafe { self.device().copy(Queue::Main, from, self.state.pointer(), self.state.len()) }
    }

    /// Collective.
    pub fn advance_to(&mut self, step: usize, watcher: Watcher<T>) -> Result<()> {
        assert!(step * self.counts[0] <= self.signals[0].len() && step * self.counts[1] <= self.signals[1].len());
        let (stages, size) = (self.step * self.stations.len()..step * self.stations.len(), self.medium.block.size);
        let sweep = |stages: Range<usize>| match self.device() {
            Device::Cpu(cpu) => {
                self.tiling.sweep(cpu, stages, &|stage, rows| {
                    self.update(stage, rows, watcher).expect("a CPU's work cannot fail")
                });
                Ok(())
            }
            Device::Gpu(..) => {
                stages.into_iter().try_for_each(|stage| self.update(stage, [0..size[1], 0..size[DEPTH]], watcher))
            }
        };
        if self.medium.place.world.size() > 1 {
            stages.into_iter().try_for_each(|stage| {
                sweep(stage..stage + 1).and_then(|()| self.exchanges[stage % 2].at_once(Way::Fill))
            })?;
        } else if !stages.is_empty() {
            sweep(stages)?;
        }
        self.step = step;
        Ok(())
    }

    fn update(&self, stage: usize, rows: Rows, watcher: Watcher<T>) -> Result<()> {
        let (medium, step) = (self.medium, stage / self.stations.len());
        if stage.is_multiple_of(self.stations.len()) {
            let [ys, zs] = rows.clone();
            watcher(
                step,
                self.fields(stage),
                Region::whole(medium.block.size).with_range(1, ys).with_range(DEPTH, zs),
            )?;
        }
        let [sources, receivers] = &self.stations[stage % self.stations.len()];
        let [inputs, outputs] = from_fn(|way| self.signals[way].array().at(step * self.counts[way]));
        self.mix(sources, sources.mix(inputs, self.fields(stage + 1), true), &rows)?;
        self.mix(receivers, receivers.mix(self.fields(stage), outputs, false), &rows)?;
        if medium.mesh.axes == 3 { self.stencil::<3>(stage, rows) } else { self.stencil::<2>(stage, rows) }
    }

    fn mix(&self, sums: &Sums<T>, mix: Mix<T>, [ys, zs]: &Rows) -> Result<()> {
        let width = self.medium.block.size[1];
        let planes = if ys.len() == width { zs.len() } else { 1 };
        for z in zs.clone().step_by(planes) {
            let items = sums.of_rows(z * width + ys.start..(z + planes - 1) * width + ys.end);
            if !items.is_empty() {
                // SAFETY: a sum touches only its own row's turn of the fields, and its own place in the signals.
                unsafe { self.device().for_each_in_turn(mix, items)? };
            }
        }
        Ok(())
    }

    fn stencil<const AXES: usize>(&self, stage: usize, rows: Rows) -> Result<()> {
        let (case, arrays, volume) = (self.medium.case, &self.medium.arrays, self.volume());
        let (present, has_potential) = (stage % 2, arrays.properties > 1);
        if !case.is_elastic() {
            self.run(Pressure::<T, AXES> { volume, present, has_potential }, rows)
        } else if present == 0 {
            self.run(Velocities::<T, AXES>(volume), rows)
        } else {
            let mechanisms = case
                .attenuation
                .map_or([Mechanism { share: [T::of(0.); 2], quickness: T::of(0.) }; _], |attenuation| {
                    attenuation.mechanisms(case.timing.dt)
                });
            self.run(Stresses::<T, AXES> { volume, mechanisms, relaxes: case.attenuation.is_some() }, rows)
        }
    }

    fn volume(&self) -> Volume<T> {
        let Medium { arrays, profiles, properties, .. } = self.medium;
        let memory = |axis: usize| {
            arrays.zones[..axis].iter().fold(arrays.fields * arrays.layout.length, |at, zone| at + zone.layout.length)
        };
        Volume {
            strides: arrays.strides(),
            fields: Array(self.state.array().at(arrays.layout.origin)),
            medium: Array(properties.array().at(arrays.layout.origin)),
            sponge: profiles.sponge(),
            layers: from_fn(|axis| profiles.layer(axis, &arrays.zones[axis], self.state.array().at(memory(axis)))),
            has_surface: self.medium.is_on_surface([0; 3]),
        }
    }

    fn run<S: Stage<Scalar = T>>(&self, stage: S, rows: Rows) -> Result<()> {
        match (self.device().is_gpu(), self.medium.arrays.zones.iter().any(|zone| zone.layout.length > 0)) {
            (true, true) => self.launch::<S, true>(stage),
            (true, false) => self.launch::<S, false>(stage),
            (false, _) => {
                simd::run(Tile { stage, width: self.medium.block.size[0], rows });
                Ok(())
            }
        }
    }

    fn launch<S: Stage<Scalar = T>, const LAYERS: bool>(&self, stage: S) -> Result<()> {
        let columns = Columns::<S, LAYERS>::new(stage, self.medium.block.size);
        // SAFETY: the arrays are the block's, and outlive the work because freeing them waits for it.
        unsafe { self.device().for_each(Queue::Main, columns, 0..columns.items()) }
    }
}

/// Rows whose turn it is.
struct Tile<S> {
    stage: S,
    width: usize,
    rows: Rows,
}

impl<S: Stage> Task<S::Scalar> for Tile<S> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = S::Scalar>>(self) {
        let Self { stage, width, rows: [ys, zs] } = self;
        // SAFETY: the tiling gives these rows to this thread alone.
        unsafe { stage.tile::<R>(width, ys, zs) }
    }
}
