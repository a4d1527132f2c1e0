//! A merging task.

use super::Shelf;
use super::ledger::{CLOSING, Ledger, Progress, Report, Tally, Trial};
use crate::case::{Kind, Seismic, Task, Wave};
use crate::inversion::Evaluation;
use crate::results::Results;
use crate::shot::stride;
use anyhow::{Context, Result};
use rheon_farm::{Attempt, Done, Farm, Headway, Outcome};
use rheon_kernels::grid::flatten;
use rheon_runtime::{Status, Summary, versions};
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// For another process that is writing results.
const PATIENCE: Duration = Duration::from_secs(5);
const FAILURES_SHOWN: usize = 10;
/// A share of the observed traces' energy that is too small to be a reflection's.
const EXPLAINED: f64 = 1e-7;

struct Merging<'a> {
    wave: &'a Wave,

    shelf: &'a Shelf,
    results: Results<'a>,
    ledger: Ledger,
}

/// What follows a round.
enum Next {
    /// A batch of shots, from this one.
    Shots(usize),
    End,
}

pub fn merge(wave: &Wave, farm: &Farm, attempt: &Attempt, ledger: Ledger) -> Result<Outcome> {
    let (start, mut ledger) = (Instant::now(), ledger.checked()?);
    let shelf = &Shelf::of(farm, ledger.round, attempt)?;
    shelf.sweep(ledger.round, ledger.parcels())?;
    if ledger.is_closing {
        return Ok(Outcome::Done(Done { output: json!(ledger), ..Done::default() }));
    }
    let reports: Vec<Report> = ledger
        .shots
        .clone()
        .map(|shot| ledger.kept.get(&shot).cloned().map_or_else(|| attempt.output_of(&ledger.task_of(shot)), Ok))
        .collect::<Result<_>>()?;
    let mut damaged = Vec::new();
    for (shot, parcel) in
        ledger.shots.clone().zip(&reports).filter_map(|(shot, report)| Some((shot, report.result.as_ref().ok()?)))
    {
        damaged.extend(shelf.load::<u8>(parcel)?.is_none().then_some(shot));
    }
    if !damaged.is_empty() {
        for &shot in &damaged {
            ledger.kept.remove(&shot);
            *ledger.repeats.entry(shot).or_default() += 1;
        }
        return Ok(Outcome::Done(Done { add: ledger.tasks_for(&damaged), ..Done::default() }));
    }
    // Only the attempt that counts may write results.
    let lock = farm.home.lock_results(PATIENCE)?;
    if lock.is_err() || !farm.holds(attempt)? {
        return Ok(Outcome::Later);
    }
    let forget = vec![ledger.batch(), CLOSING.into()];
    let mut merging = Merging { wave, shelf, results: Results { folder: &farm.home.folder, shelf }, ledger };
    let next = merging.take(&reports)?;
    let headway = farm.headway()?;
    merging.summarise(&next, headway.busy_seconds + start.elapsed().as_secs_f64())?;
    let note = Some(json!(merging.progress(&next, &headway)));
    let ledger = match next {
        Next::Shots(first) => merging.ledger.next(first..wave.batch_end(first)),
        Next::End => {
            let keeps = merging.has_failed() && !wave.iterates();
            let good = merging.ledger.shots.clone().zip(reports).filter(|(_, report)| keeps && report.result.is_ok());
            merging.ledger.kept =
                good.map(|(shot, report)| (shot, Report { effort: Default::default(), ..report })).collect();
            merging.ledger.closed()
        }
    };
    Ok(Outcome::Done(Done { output: Value::Null, forget, add: ledger.tasks(), note }))
}

impl Wave {
    /// Images are merged in batches that fit the disk. Traces take no more room than their file will.
    fn batch_end(&self, first: usize) -> usize {
        match &self.0 {
            Kind::Seismic(case) if case.task != Task::Model => {
                let mut bytes = 0;
                let is_past = |&shot: &usize| {
                    bytes += if self.fault(shot).is_none() { case.result_bytes(shot) } else { 0 };
                    shot > first && bytes > case.disk
                };
                (first..self.shots()).find(is_past).unwrap_or(self.shots())
            }
            _ => self.shots(),
        }
    }
}

impl Merging<'_> {
    fn take(&mut self, reports: &[Report]) -> Result<Next> {
        let (ledger, mut good) = (&mut self.ledger, Vec::new());
        for (shot, Report { result, misfit, effort, hardware }) in ledger.shots.clone().zip(reports) {
            match result {
                Ok(parcel) => good.push((shot, parcel)),
                Err(why) => ledger.tally.failures.push((shot, why.clone())),
            }
            (ledger.tally.misfit, ledger.effort, ledger.hardware) =
                (ledger.tally.misfit + *misfit, ledger.effort + *effort, hardware.clone());
        }
        let (shelf, end) = (self.shelf, ledger.shots.end);
        let load = |parcel| shelf.load::<u8>(parcel)?.context("a shot's result was damaged while it was merged");
        let results = good.iter().map(|&(shot, parcel)| anyhow::Ok((shot, load(parcel)?)));
        match &self.wave.0 {
            Kind::Seismic(case) if case.task != Task::Model => self.stack(case, results),
            _ if end == 0 => Ok(Next::Shots(0)),
            _ if good.is_empty() => Ok(Next::End),
            Kind::Seismic(case) => self.results.gathers(case, results, good[good.len() / 2].0).map(|()| Next::End),
            Kind::Electromagnetic(case) => self.results.fields(case, results).map(|()| Next::End),
        }
    }

    /// Adds the shots' sensitivities to the sum, and acts on a sum that is whole.
    fn stack(&mut self, case: &Seismic, results: impl Iterator<Item = Result<(usize, Vec<u8>)>>) -> Result<Next> {
        let (grid, end) = (&case.grid, self.ledger.shots.end);
        if end == 0 {
            return if case.task == Task::Invert { self.invert(case) } else { Ok(Next::Shots(0)) };
        }
        let mut sum = match self.ledger.tally.sum.take().map(|parcel| self.shelf.load::<f64>(&parcel)).transpose()? {
            None => vec![0.; (1 + case.speeds()) * grid.whole().cells()],
            Some(Some(sum)) => sum,
            Some(None) => {
                self.ledger.tally = Tally::default();
                return Ok(Next::Shots(0));
            }
        };
        for result in results {
            let (shot, bytes) = result?;
            let (crop, values) = (case.mesh(shot).crop, bytemuck::pod_collect_to_vec::<_, f64>(&bytes));
            for (sum, values) in sum.chunks_mut(grid.whole().cells()).zip(values.chunks(crop.cells())) {
                for (row, values) in values.chunks(crop.size[0]).enumerate() {
                    let first = flatten(crop.cell(row * crop.size[0]), grid.size);
                    sum[first..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                }
            }
        }
        if end < self.wave.shots() {
            self.ledger.tally.sum = Some(self.shelf.store("sum", &sum)?);
            return Ok(Next::Shots(end));
        }
        match self.ledger.trial.take() {
            None if self.ledger.tally.failures.len() == end => Ok(Next::End),
            None => {
                if self.ledger.tally.misfit.residual <= EXPLAINED * self.ledger.tally.misfit.observed {
                    tracing::warn!(
                        "the model explains the traces already, so the image is only noise; migrate in a smooth one"
                    );
                }
                self.results.images(case, &sum).map(|()| Next::End)
            }
            Some(_) if self.has_failed() => Ok(Next::End),
            Some(Trial { speeds, band }) => {
                let (values, misfit) = (self.shelf.store("sum", &sum)?, self.ledger.tally.misfit);
                self.ledger.history.add(Evaluation { speeds: speeds.checksum, band, values, misfit });
                self.invert(case)
            }
        }
    }

    fn invert(&mut self, case: &Seismic) -> Result<Next> {
        let standing = self.ledger.history.advance(case, self.shelf)?;
        if !standing.rows.is_empty() {
            self.results.inversion(case, &standing.speeds, &standing.rows)?;
        }
        let Some((speeds, band)) = standing.wanted else { return Ok(Next::End) };
        (self.ledger.trial, self.ledger.tally) =
            (Some(Trial { speeds: self.shelf.store("speeds", &speeds)?, band }), Tally::default());
        Ok(Next::Shots(0))
    }

    fn has_failed(&self) -> bool {
        let failures = self.ledger.tally.failures.len();
        failures > 0 && (!self.wave.skips_bad_shots() || failures == self.wave.shots())
    }

    fn progress(&self, next: &Next, headway: &Headway) -> Progress {
        let (shots, last) = (self.wave.shots(), self.ledger.history.latest);
        let (done, all) = match (&self.wave.0, next) {
            (Kind::Seismic(case), _) if let Some(inversion) = &case.inversion => {
                (last.map_or(0, |row| row.iteration), inversion.iterations * inversion.frequencies.len())
            }
            (_, Next::Shots(first)) => (*first, shots),
            (_, Next::End) => (shots, shots),
        };
        Progress {
            done: done as u64,
            all: all as u64,
            tasks: headway.tasks_done + 1,
            iterates: self.wave.iterates(),
            misfit: last.map(|row| row.misfit),
        }
    }

    fn summarise(&self, next: &Next, seconds: f64) -> Result<()> {
        let (wave, Ledger { tally, effort, hardware, history, .. }) = (self.wave, &self.ledger);
        let status = match next {
            Next::Shots(_) => Status::Running,
            Next::End if self.has_failed() => Status::Failed,
            Next::End => Status::Finished,
        };
        let mut summary = json!({ "format_version": 1, "status": status });
        if status == Status::Failed {
            let lines = tally
                .failures
                .iter()
                .take(FAILURES_SHOWN)
                .map(|(shot, why)| format!("\n  shot {}: {why}", wave.number(*shot)));
            summary["reason"] =
                format!("{} of {} shots failed:{}", tally.failures.len(), wave.shots(), String::from_iter(lines))
                    .into();
        }
        let mut add = |more: Value| {
            summary.as_object_mut().into_iter().zip(more.as_object()).for_each(|(all, more)| all.extend(more.clone()))
        };
        let failures = Vec::from_iter(
            tally.failures.iter().map(|(shot, why)| json!({ "shot": wave.number(*shot), "reason": why })),
        );
        add(
            json!({ "shots": wave.shots(), "failed_shots": failures, "cells": wave.grid().whole().cells(), "grid": wave.grid().own(wave.grid().size) }),
        );
        if let Kind::Seismic(case) = &wave.0 {
            add(
                json!({ "steps": case.timing.steps(case.sharpest()).count, "time": case.timing.end(), "dt": case.timing.dt }),
            );
            if case.task != Task::Model {
                add(json!({ "stride": stride(case, case.sharpest()) }));
            }
        }
        if let Some((first, last)) = history.first.zip(history.latest) {
            add(
                json!({ "iterations": last.iteration, "gradients": history.evaluations.len(), "first_misfit": first.misfit, "misfit": last.misfit }),
            );
        }
        add(hardware.clone());

        add(json!({
            "updates": effort.updates, "mlups": effort.updates / 1e6 / effort.seconds.max(f64::MIN_POSITIVE),
            "seconds": { "total": seconds, "stepping": effort.seconds }, "versions": versions(), "case": wave.resolved(),
        }));
        self.results.text(Summary::FILE, &format!("{summary:#}\n"))
    }
}
