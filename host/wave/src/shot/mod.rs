//! One seismic shot: its traces, and what its residual says about the earth.

mod moments;
mod reversal;
mod sensitivity;
mod traces;

pub use traces::{Traces, stride};

use crate::case::{Earth, Seismic, Station, Task};
use crate::propagate::{Arrays, Medium, Mesh, Watcher, Wavefield};
use anyhow::Result;
use reversal::{Reversal, Room};
use rheon_kernels::grid::Region;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device};
use rheon_runtime::{Machine, Needs};
use serde::{Deserialize, Serialize};
use std::ops::Add;
use std::time::Instant;
use traces::Transforms;

/// Between two looks at whether to stop: about a second's worth on a slow core.
const UPDATES_AT_ONCE: usize = 1 << 29;

/// Why a shot has no result. Every rank of it agrees.
#[derive(Debug, thiserror::Error)]
pub enum Setback {
    #[error("{0}")]
    Bad(String),
    #[error("it was stopped")]
    Stopped,
}

/// The steps that were taken.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Effort {
    /// Of a cell, layers included.
    pub updates: f64,
    pub seconds: f64,
}

/// Halves of sums of squares over the samples.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Misfit {
    /// Of the residual in the band, which is what is minimised.
    pub in_band: f64,
    pub residual: f64,
    pub observed: f64,
}

impl Add for Effort {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { updates: self.updates + other.updates, seconds: self.seconds + other.seconds }
    }
}

impl Add for Misfit {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            in_band: self.in_band + other.in_band,
            residual: self.residual + other.residual,
            observed: self.observed + other.observed,
        }
    }
}

pub struct Sensitivity {
    pub misfit: Misfit,
    /// On the root, for each sample of the crop: the illumination, and then the gradient or image of vp and perhaps vs.
    pub values: Vec<f64>,
}

/// A shot under way. Every method is collective.
pub struct Shooting<'a> {
    pub case: &'a Seismic,
    pub earth: &'a Earth,
    pub shot: usize,
    pub machine: &'a Machine<'a>,
    /// The share of the free memory that it may take.
    pub share: f64,
    /// Asked on the root, with the share of the shot that is done.
    pub should_stop: &'a dyn Fn(f64) -> bool,
    pub effort: Effort,
    /// The memory for the forward field, which one shot leaves to the next because fresh pages are slow.
    pub store: &'a mut Option<Buffer<u8>>,
}

impl Seismic {
    pub(crate) fn mesh(&self, shot: usize) -> Mesh {
        Mesh::of_shot(self, &self.survey.shots[shot].layout, &self.survey.shots[shot].signal.wavelet)
    }

    /// The bytes that a block of a shot needs on its device and beside that, apart from the forward field's store;
    /// and the least and the most of that store.
    pub(crate) fn needs(&self, shot: usize, block: Region, value_bytes: usize) -> ([u64; 2], [u64; 2]) {
        let (layout, wavelet) = (&self.survey.shots[shot].layout, &self.survey.shots[shot].signal.wavelet);
        let (arrays, steps) =
            (Arrays::new(self, &self.mesh(shot), block, value_bytes), self.timing.steps(wavelet).count);
        let (array, signals, images) =
            (arrays.layout.length, layout.receivers * steps, usize::from(self.task != Task::Model));
        let on_device =
            arrays.properties * array + (1 + images) * (arrays.state() + signals) + images * arrays.sums * array;
        let beside = 4 * arrays.properties * block.cells() + 24 * signals + images * 48 * self.mesh(shot).crop.cells();
        let store = Room::of(&arrays, steps.div_ceil(stride(self, wavelet)))
            .bounds()
            .map(|values| images * values * value_bytes);
        ([on_device * value_bytes, beside].map(|bytes| bytes as u64), store.map(|bytes| bytes as u64))
    }
}

impl Shooting<'_> {
    /// The traces, on every rank.
    pub fn model<T: Float>(&mut self) -> Result<Traces> {
        self.with_field::<T, _>(|this, _, mut field, transforms, receivers| {
            this.advance(&mut field, transforms.steps, [0., 1.], &|_, _, _| Ok(()))?;
            transforms.traces(&field.outputs()?, receivers)
        })
    }

    /// `band` is the highest frequency that counts.
    pub fn sense<T: Float>(&mut self, band: Option<f64>) -> Result<Sensitivity> {
        let (case, shot) = (self.case, self.shot);
        let observed = Traces::observed(case, shot).map_err(|error| Setback::Bad(format!("{error:#}")))?;
        let (_, [_, most]) = case.needs(shot, Region::whole(case.mesh(shot).size), size_of::<T>());
        let (share, Machine { device, world, .. }) = (self.share, self.machine);
        let free = if let Device::Gpu(gpu, _) = device { gpu.free_memory()? } else { Needs::host_available() };
        let held = self.store.as_ref().map_or(0, Buffer::len) as f64;
        let usual = ((free as f64 * share / world.node().size() as f64 + held) / 2.).max(held) as u64;
        self.with_field::<T, _>(|this, medium, field, transforms, receivers| {
            let mut found = None;
            let residual = |outputs: Vec<T>| {
                let (misfit, pull) = transforms.traces(&outputs, receivers)?.compare(&observed, receivers, case, band);
                let (inputs, scale) = transforms.adjoint_inputs(&pull, receivers);
                found = Some((misfit, scale * transforms.scale));
                Ok(inputs)
            };
            let budget = case.memory.unwrap_or(usual).min(most) as usize / size_of::<T>();
            let sums = Reversal::new(medium, field, receivers, transforms, budget)?.run(this, residual)?;
            let (misfit, scale) = found.expect("a reversal asks for its sources");
            let values = sensitivity::assemble(
                medium,
                this.earth,
                &sums,
                [scale, transforms.scale.powi(2)].map(|it| it * transforms.stride as f64),
            )?;
            let is_finite = world.broadcast(u8::from(values.iter().all(|value| value.is_finite()))) == 1;
            anyhow::ensure!(is_finite, Setback::Bad("its image is not a finite number everywhere".into()));
            Ok(Sensitivity { misfit, values })
        })
    }

    fn with_field<T: Float, R>(
        &mut self,
        work: impl for<'m> FnOnce(&mut Self, &'m Medium<'m, T>, Wavefield<'m, T>, &Transforms, &[Station]) -> Result<R>,
    ) -> Result<R> {
        let (case, shot, machine, mesh) =
            (self.case, &self.case.survey.shots[self.shot], self.machine, self.case.mesh(self.shot));
        let split = mesh.split(machine.world.size()).map_err(|error| Setback::Bad(error.0))?;
        let medium = Medium::<T>::new(case, self.earth, mesh, machine.place(&split), shot.signal.wavelet.peak)?;
        let (receivers, (transforms, sources, inputs)) =
            (case.survey.receivers(self.shot)?, Transforms::new::<T>(case, shot));
        let field = Wavefield::new(&medium, &sources, &receivers, transforms.steps)?;
        field.set_inputs(&inputs)?;
        work(self, &medium, field, &transforms, &receivers)
    }

    fn store(&mut self, bytes: usize) -> Result<*mut u8> {
        let kept = self.store.take().filter(|store| store.len() >= bytes);
        Ok(self.store.insert(kept.map_or_else(|| Buffer::zeroed(&self.machine.device, bytes), Ok)?).pointer())
    }

    /// `progress` is the share of the shot that is done before and after.
    fn advance<T: Float>(
        &mut self,
        field: &mut Wavefield<T>,
        to: usize,
        progress: [f64; 2],
        watcher: Watcher<T>,
    ) -> Result<()> {
        let (cells, first, start) = (self.case.mesh(self.shot).cells(), field.step(), Instant::now());
        let at_once = (UPDATES_AT_ONCE / cells).max(32) * if self.machine.device.is_gpu() { 16 } else { 1 };
        while field.step() < to {
            let done = progress[0] + (progress[1] - progress[0]) * (field.step() - first) as f64 / (to - first) as f64;
            let stops = self.machine.world.is_root() && (self.should_stop)(done);
            anyhow::ensure!(self.machine.world.broadcast(u8::from(stops)) == 0, Setback::Stopped);
            field.advance_to(to.min(field.step() + at_once), watcher)?;
            self.machine.device.finish()?;
        }
        self.effort.updates += (cells * (to - first)) as f64;
        self.effort.seconds += start.elapsed().as_secs_f64();
        Ok(())
    }
}

#[cfg(test)]
mod tests;
