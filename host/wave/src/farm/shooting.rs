//! A shot task, on every rank of a worker.

use super::ledger::{Report, ShotOrder, Trial};
use super::{Parcel, Shelf};
use crate::case::{Earth, Electromagnetic, Kind, Precision, Property, Seismic, Task, Wave};
use crate::shot::{Effort, Misfit, Setback, Shooting};
use anyhow::Result;
use rheon_farm::{Done, Outcome};
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;
use rheon_runtime::{Agreement, Machine};
use serde_json::json;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// A shot that lasts longer tells how far it has got, and then further and further apart.
const SILENCE: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(300)];

pub struct Shooter<'a> {
    wave: &'a Wave,
    machine: &'a Machine<'a>,
    /// Of the machine's memory.
    share: f64,
    /// The last trial's, which the next shot most likely has too.
    earth: Option<(Parcel, Earth)>,
    store: Option<Buffer<u8>>,
    effort: Effort,
    misfit: Misfit,
}

impl<'a> Shooter<'a> {
    pub fn new(wave: &'a Wave, machine: &'a Machine<'a>, share: f64) -> Self {
        Self { wave, machine, share, earth: None, store: None, effort: Effort::default(), misfit: Misfit::default() }
    }

    /// Only the root's outcome counts. Collective.
    pub fn shoot(&mut self, order: &ShotOrder, shelf: &Shelf, should_stop: &dyn Fn() -> bool) -> Result<Outcome> {
        let (start, next_line, number) = (Instant::now(), Cell::new(SILENCE[0]), self.wave.number(order.shot));
        let tell_and_ask = &|done: f64| {
            if start.elapsed() >= next_line.get() {
                next_line.set(start.elapsed() + start.elapsed().min(SILENCE[1]));
                tracing::info!("shot {number} is {:.0}% done", 100. * done);
            }
            should_stop()
        };
        (self.effort, self.misfit) = Default::default();
        let bytes = match (&self.wave.0, self.wave.fault(order.shot)) {
            (_, Some(fault)) => Err(Setback::Bad(fault).into()),
            (Kind::Seismic(case), _) if case.precision == Precision::F64 => {
                self.seismic::<f64>(case, order, shelf, tell_and_ask)
            }
            (Kind::Seismic(case), _) => self.seismic::<f32>(case, order, shelf, tell_and_ask),
            (Kind::Electromagnetic(case), _) => self.electromagnetic(case, order.shot, should_stop),
        };
        let Machine { world, device, .. } = self.machine;
        let result = match bytes.map_err(anyhow::Error::downcast) {
            Err(Err(error)) => return Err(error),
            Err(Ok(Setback::Bad(why))) => Err(why),
            Ok(bytes) if world.is_root() => Ok(shelf.store("result", &bytes)?),
            Ok(_) | Err(Ok(Setback::Stopped)) => return Ok(Outcome::Later),
        };
        let (kind, name) = if matches!(self.wave.0, Kind::Seismic(_)) {
            (device.kind(), device.name())
        } else {
            ("cpu", device.host().name())
        };
        let hardware =
            json!({ "ranks": world.size(), "threads": device.host().threads(), "device": kind, "device_name": name });
        let report = Report { result, misfit: self.misfit, effort: self.effort, hardware };
        Ok(Outcome::Done(Done { output: json!(report), ..Done::default() }))
    }

    fn earth_of(&mut self, case: &Seismic, trial: Option<&Trial>, shelf: &Shelf) -> Result<Earth> {
        let Some(Trial { speeds: parcel, .. }) = trial else { return Ok(case.earth.clone()) };
        if let Some((_, earth)) = self.earth.as_ref().filter(|(known, _)| known == parcel) {
            return Ok(earth.clone());
        }
        let speeds = self.machine.world.agree(shelf.load::<f32>(parcel))?;
        let is_whole = self.machine.world.total(usize::from(speeds.is_none())) == 0;
        let speeds = speeds
            .filter(|_| is_whole)
            .ok_or(Setback::Bad("the file of its model was damaged; run it again".into()))?;
        let mut each = speeds.chunks(case.grid.whole().cells()).map(|values| Property::Values(values.into()));
        let [vp, vs] = [&case.earth.vp, &case.earth.vs].map(|given| each.next().unwrap_or(given.clone()));
        Ok(self.earth.insert((parcel.clone(), Earth { vp, vs, ..case.earth.clone() })).1.clone())
    }

    /// Traces in `f32`, or a sensitivity in `f64`.
    fn seismic<T: Float>(
        &mut self,
        case: &Seismic,
        order: &ShotOrder,
        shelf: &Shelf,
        should_stop: &dyn Fn(f64) -> bool,
    ) -> Result<Vec<u8>> {
        let earth = &self.earth_of(case, order.trial.as_ref(), shelf)?;
        let mut shooting = Shooting {
            case,
            earth,
            shot: order.shot,
            machine: self.machine,
            share: self.share,
            should_stop,
            effort: Effort::default(),
            store: &mut self.store,
        };
        let bytes = if case.task == Task::Model {
            shooting.model::<T>()?.0.iter().flatten().flat_map(|&value| (value as f32).to_ne_bytes()).collect()
        } else {
            let sensitivity = shooting.sense::<T>(order.trial.as_ref().map(|trial| trial.band))?;
            self.misfit = sensitivity.misfit;
            bytemuck::cast_slice(&sensitivity.values).into()
        };
        self.effort = shooting.effort;
        Ok(bytes)
    }

    /// For each receiver, the real and imaginary parts of six components.
    fn electromagnetic(
        &mut self,
        case: &Electromagnetic,
        shot: usize,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Vec<u8>> {
        let ((dipole, frequency), start, world) = (case.shot(shot), Instant::now(), self.machine.world);
        let solution = match case.with_earth(|earth| {
            rheon_em::solve(earth, dipole, frequency, &case.receivers, &case.settings, world, should_stop)
        }) {
            Err(rheon_em::Error::Stopped) => Err(Setback::Stopped),
            solved => solved.map_err(|error| Setback::Bad(format!("at {frequency} Hz, {error}"))),
        }?;
        tracing::debug!("{} iterations, to a residual of {:.1e}", solution.iterations, solution.residual);
        let cells: usize = solution.cells.iter().product();
        self.effort = Effort { updates: (cells * solution.iterations) as f64, seconds: start.elapsed().as_secs_f64() };
        let values = Vec::from_iter(solution.fields.as_flattened().iter().flat_map(|value| [value.re, value.im]));
        anyhow::ensure!(
            values.iter().all(|value| value.is_finite()),
            Setback::Bad(format!("at {frequency} Hz, its field is not finite at every receiver"))
        );
        Ok(bytemuck::cast_slice(&values).into())
    }
}
