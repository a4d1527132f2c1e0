//! Gathering: a solver that takes no steps, but tells the runtime what the farm did. So the results are written by
//! the code that writes an ordinary run's.

use super::Worker;
use super::orders::{Entry, Gathering};
use crate::Gas;
use crate::block::{GasBlock, layout};
use anyhow::{Context, Result};
use rheon_farm::bricks::{BrickFiles, Padded, Parcel};
use rheon_farm::{Attempt, Done, Outcome};
use rheon_kernels::gas::Survey;
use rheon_kernels::grid::{Region, Samples, flatten};
use rheon_kernels::reduce::Summary as _;
use rheon_runtime::case::{Cut, Moment, Pace};
use rheon_runtime::decomposition::Decomposition;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Cpu, Device};
use rheon_runtime::{
    Field, Leg, Machine, Place, Problem, Record, Sample, Solver, StateShape, Summary, Target, Verdict,
};
use serde_json::json;
use std::array::from_fn;
use std::marker::PhantomData;
use std::time::Duration;

const LOCK_PATIENCE: Duration = Duration::from_secs(10);
/// Of the fields, those that take differences between cells.
const WITH_GHOSTS: [&str; 2] = ["vorticity", "q_criterion"];

pub fn needs_ghosts<'a>(mut fields: impl Iterator<Item = &'a str>) -> bool {
    fields.any(|field| WITH_GHOSTS.contains(&field))
}

pub fn gather<T: Float>(
    worker: &Worker,
    attempt: &Attempt,
    gathering: &Gathering,
    machine: &Machine,
) -> Result<Outcome> {
    let (Worker { case, farm, files, .. }, Gathering { progress, hardware, .. }) = (worker, gathering);
    // The datasets are shared, so an attempt that wakes up must find that another has neither begun nor finished.
    let lock = farm.home.lock_results(LOCK_PATIENCE)?;
    let lock =
        lock.inspect_err(|holder| tracing::warn!("waiting for {holder}, which holds the results; if it hangs, end it"));
    let (Ok(_lock), true) = (lock, farm.holds(attempt)?) else { return Ok(Outcome::Later) };
    let (cores, seconds) = (Device::Cpu(Cpu::CALLING), farm.headway()?.busy_seconds);
    let machine = Machine { device: cores, exchange_time: Default::default(), ..*machine };
    let (alone, bricks) = (Decomposition::with_parts(&case.gas.grid, [1; 3]), &files.bricks.split);
    let amend = |summary: &mut Summary| {
        (summary.seconds.total, summary.seconds.stepping, summary.resumed_from) = (seconds, seconds, None);
        (summary.device, summary.device_name) = (if hardware.is_gpu { "gpu" } else { "cpu" }, hardware.name.clone());
        (summary.threads, summary.blocks) = (hardware.threads, bricks.parts);
        summary.findings.insert("farm".into(), json!({ "bricks": bricks.ranks(), "rollbacks": progress.rollbacks }));
    };
    let place = machine.place(&alone);
    let replay =
        || Replay::<T> { gas: case.gas, files, place, gathering, step: 0, samples: Vec::new(), precision: PhantomData };
    let leg = Leg { until: progress.steps, pieces: bricks, solver: &|| Box::new(replay()), amend: &amend };
    rheon_runtime::run_leg(case.plan, &farm.home.folder, &machine, &leg)?;
    if let Some(ledger) = &gathering.ledger {
        files.remove_rounds(|serial| serial < ledger.rounds && serial != ledger.stored.serial);
    }
    // The last leg need not follow a settling task, which would have noted it.
    let note = gathering.ledger.as_ref().map(|_| json!(progress));
    Ok(Outcome::Done(Done { output: json!(gathering.ledger), note, ..Done::default() }))
}

struct Replay<'a, T> {
    gas: &'a Gas,
    files: &'a BrickFiles,
    place: Place<'a>,
    gathering: &'a Gathering,
    step: u64,
    samples: Vec<Sample>,
    precision: PhantomData<T>,
}

impl<'a, T: Float> Replay<'a, T> {
    fn entry(&self) -> Result<&'a Entry> {
        let (journal, step) = (&self.gathering.journal, self.step);
        let entry = step.checked_sub(journal[0].stride.step).and_then(|place| journal.get(place as usize));
        entry.with_context(|| {
            format!("the results so far end at step {step}, but the farm is at step {}", self.gathering.progress.steps)
        })
    }

    /// A brick of the present state, which is not to be swept.
    fn read(&self, brick: usize, with_ghosts: bool) -> Result<(GasBlock<'a, T>, Padded)> {
        let stored = self.gathering.state.as_ref().filter(|_| self.step == self.gathering.progress.steps);
        let (stored, mut parcel) =
            (stored.with_context(|| format!("the farm did not keep step {}", self.step))?, Parcel::default());
        self.files.read(&mut parcel, (stored.serial, brick), with_ghosts, |brick| Ok(stored.attempts[brick]))?;
        let padded = self.files.bricks.padded(brick, with_ghosts);
        let values =
            Buffer::zeroed(self.place.device, layout(self.gas, padded.block.region.size, size_of::<T>()).length / 2)?;
        // SAFETY: the values hold the first copy, and the parcel was read for this padded brick.
        unsafe {
            let mut block = GasBlock::over(self.gas, self.place, padded.block, values)?;
            block.unpack(&parcel, self.entry()?.stride)?;
            Ok((block, padded))
        }
    }

    fn survey_bricks(&self) -> Result<Survey> {
        (0..self.files.bricks.count()).try_fold(Survey::default(), |all, brick| {
            let (mut block, padded) = self.read(brick, false)?;
            Ok(all.merge(block.survey_of(padded.owned)?))
        })
    }
}

impl<T: Float> Solver for Replay<'_, T> {
    fn advance(&mut self, steps: u64) -> Result<()> {
        self.step += steps;
        self.entry().map(drop)
    }

    fn moment(&self) -> Option<Moment> {
        self.entry()
            .ok()
            .filter(|_| self.gas.clock.pace != Pace::Fixed)
            .map(|entry| entry.stride.moment(&self.gas.clock))
    }

    /// The farm surveyed every state that can be due, and judged its health itself.
    fn sample(&mut self) -> Result<()> {
        let (Entry { stride, survey }, is_last) = (self.entry()?, self.step == self.gathering.progress.steps);
        let diverged = self.gathering.ledger.as_ref().filter(|ledger| is_last && ledger.has_diverged);
        let survey = match (survey, diverged) {
            (Some(survey), _) => bytemuck::cast(*survey),
            (None, Some(_)) => self.survey_bricks()?,
            (None, None) => return Ok(()),
        };
        let fastest = diverged.map_or(0., |ledger| f64::from_bits(ledger.signal));
        let sample = self.gas.sample(stride.moment(&self.gas.clock), &survey, fastest, stride.repairs);
        self.samples.push(if diverged.is_some() { sample } else { Sample { verdict: Verdict::Healthy, ..sample } });
        Ok(())
    }

    fn sample_capacity(&self) -> usize {
        1
    }

    fn collect(&mut self) -> Result<Vec<Sample>> {
        Ok(std::mem::take(&mut self.samples))
    }

    unsafe fn observe(&mut self, samples: Samples, targets: &[Target]) -> Result<()> {
        let (fields, with_ghosts) = (self.gas.fields(), needs_ghosts(targets.iter().map(|target| target.field)));
        let bytes_of = |target: &Target| {
            fields.iter().find(|field| field.name == target.field).map_or(0, |field: &Field| field.element.bytes())
        };
        for (brick, region) in self.files.bricks.split.blocks().map(|block| block.region).enumerate() {
            let (piece, own) = (Cut(samples).piece(&region), Cut(samples).within(&region));
            if piece.is_empty() {
                continue;
            }
            let (mut block, Padded { owned, .. }) = self.read(brick, with_ghosts)?;
            let own = Samples { first: from_fn(|axis| owned.start[axis] + own.first[axis]), ..own };
            if piece.size == samples.count {
                // SAFETY: the caller's promise.
                return unsafe { block.observe(own, targets) };
            }
            let mut arrays: Vec<_> = targets.iter().map(|_| vec![0u64; own.total()]).collect();
            let parts = targets
                .iter()
                .zip(&mut arrays)
                .map(|(target, array)| Target { values: array.as_mut_ptr().cast(), ..*target });
            let parts: Vec<_> = parts.collect();
            // SAFETY: each array has room for the brick's samples, and each target for all. The device is the host.
            unsafe {
                block.observe(own, &parts)?;
                for (target, part) in targets.iter().zip(&parts) {
                    let (bytes, rows) =
                        (bytes_of(target), Region { start: piece.start, size: [1, piece.size[1], piece.size[2]] });
                    for (row, first) in rows.iter().enumerate() {
                        let (from, to) = (row * piece.size[0], flatten(first, samples.count));
                        target.values.add(to * bytes).copy_from(part.values.add(from * bytes), piece.size[0] * bytes);
                    }
                }
            }
        }
        Ok(())
    }

    /// The bricks are the state, so a checkpoint says only how far the results have got.
    fn state(&self) -> StateShape {
        StateShape { arrays: 0, value_bytes: size_of::<T>() }
    }

    unsafe fn export(&mut self, _: Region, _: *mut u8) -> Result<()> {
        Ok(())
    }

    fn records(&mut self) -> Result<Vec<Record>> {
        Ok(Vec::new())
    }

    unsafe fn import(&mut self, _: u64, _: Region, _: *mut u8) -> Result<()> {
        Ok(())
    }

    fn resume(&mut self, step: u64, _: Vec<Record>) -> Result<()> {
        self.step = step;
        self.entry().map(drop)
    }
}
