//! A selection from start to end.

use crate::cuts::Results;
use crate::files::fair_share;
use crate::output::{Destination, Spool};
use crate::plan::Plan;
use crate::scan::Block;
use crate::store::with_file;
use crate::tally::{Outcome, Sum, Tally};
use crate::values::{Values, positions};
use crate::{Files, Progress, Request, bad_input};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use rheon_comm::World;
use rheon_runtime::Agreement;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Runs on the calling thread's rayon pool. Collective; only the root's outcome lists the files written.
pub fn select(files: &Files, request: &Request, world: &World, progress: Progress) -> Result<Outcome> {
    let destination = request.out.as_deref().map(|path| Destination::new(path, "select", files, world)).transpose()?;
    world.on_root(|| check_summary(request))?;
    let format = destination.as_ref().map(|destination| destination.format);
    let plan = Plan::new(request, format, files, world)?;
    if world.is_root() {
        say_how_tables_match(&plan);
    }

    // Each border costs a chunk that both sides decompress. Threads with no share help with the others' chunks.
    let (own, chunk_bytes) = (files.share_of(world), plan.chunk_fraction * files.bytes_of(plan.pattern) as f64);
    let count = (((own.end - own.start) as f64 / (2. * chunk_bytes)) as usize).clamp(1, rayon::current_num_threads());
    let job = Job {
        files,
        request,
        plan: &plan,
        destination: destination.as_ref(),
        progress,
        own,
        done: 0.into(),
        has_failed: false.into(),
    };
    let shares: Vec<_> =
        (0..count).into_par_iter().map(|number| job.work(fair_share(&job.own, number, count))).collect();
    world.sleep_until_all_arrive();
    let (tallies, spools): (Vec<_>, Vec<_>) = world.agree(shares.into_iter().collect())?;

    let mut tally = Tally::new(request);
    tallies.into_iter().for_each(|mut share| tally.add(&mut share));
    tally.add_ranks(world);
    if tally.unweighted.count() > 0 && world.is_root() {
        tracing::warn!("{} weights of selected records are NaN or missing, and count as 0", tally.unweighted.count());
    }
    let mut outcome = tally.outcome(request);
    if let Some(destination) = destination {
        let mut report = serde_json::to_value(&outcome)?;
        report.as_object_mut().expect("a struct").shift_remove("histograms");
        destination.write_selection(
            &plan.schemas,
            spools.into_iter().flatten().collect(),
            &report,
            &files.paths()[plan.pattern],
            world,
        )?;
        outcome.written.push(destination.path);
    }
    let saved = world.on_root(|| {
        request.summary.as_ref().map(|folder| tally.save(request, &outcome.cut_flow, folder)).transpose()
    })?;
    outcome.written.extend(saved.flatten().unwrap_or_default());
    Ok(outcome)
}

/// Before the work, which may be long.
fn check_summary(request: &Request) -> Result<()> {
    let Some(folder) = &request.summary else { return Ok(()) };
    let there = folder.ancestors().find(|path| path.exists()).unwrap_or(".".as_ref());
    tempfile::tempfile_in(there)
        .map(drop)
        .map_err(|error| bad_input(format!("cannot write in {}: {}", folder.display(), error.kind())))
}

/// A key that a table spells in another way would else pass unseen.
fn say_how_tables_match(plan: &Plan) {
    for table in plan.scan.tables[1..].iter().filter(|table| table.keys.len() < plan.scan.tables[0].keys.len()) {
        let keys: Vec<_> = table.keys.iter().map(|&key| &*table.columns[key]).collect();
        tracing::info!("`{}` has only some of the keys, so its rows are matched by {}", table.name, keys.join(", "));
    }
}

/// A rank's work.
struct Job<'a> {
    files: &'a Files,
    request: &'a Request,
    plan: &'a Plan,
    destination: Option<&'a Destination>,
    progress: Progress<'a>,
    own: Range<u64>,
    /// Of those bytes.
    done: AtomicU64,
    has_failed: AtomicBool,
}

impl Job<'_> {
    fn work(&self, share: Range<u64>) -> Result<(Tally, Option<Spool>)> {
        let (_span, plan) = (tracing::debug_span!("select").entered(), self.plan);
        let (mut tally, mut spool) =
            (Tally::new(self.request), self.destination.map(|destination| destination.spool(&plan.schemas)));
        for (number, part) in self.files.parts(share).take_while(|_| !self.has_failed.load(Relaxed)) {
            let (bytes, mut reached) = (self.files.bytes_of(number) as f64, part.start);
            let scanned = with_file(&self.files.paths()[number], |file| {
                plan.scan.run(file, part.clone(), |block, done| {
                    self.advance(bytes * (done - std::mem::replace(&mut reached, done)));
                    self.visit(number, block, &mut tally, spool.as_mut())
                })?;
                let Some((scan, step)) = &plan.exposure else { return Ok(()) };
                scan.run(file, part, |block, _| {
                    tally.exposure.add(Sum::of(exposure(&scan.program.run(block)?, *step)?));
                    Ok(())
                })
            });
            scanned.inspect_err(|_| self.has_failed.store(true, Relaxed))?;
        }
        Ok((tally, spool))
    }

    fn advance(&self, bytes: f64) {
        let thousandths = |done: u64| (1000. * done as f64 / (self.own.end - self.own.start) as f64) as u64;
        let before = self.done.fetch_add(bytes as u64, Relaxed);
        if thousandths(before + bytes as u64) > thousandths(before) {
            (self.progress)(thousandths(before + bytes as u64));
        }
    }

    fn visit(&self, file: usize, block: &mut Block, tally: &mut Tally, spool: Option<&mut Spool>) -> Result<()> {
        let (plan, results) = (self.plan, self.plan.scan.program.run(block)?);
        let weights = plan.weight.map(|step| floats(&results, step)).transpose()?;
        let mut passes = vec![true; block.records()];
        tally.flow[0].add(sum(&passes, weights.as_deref()));
        for (&cut, after) in plan.cuts.iter().zip(&mut tally.flow[1..]) {
            results.with(cut, |cut| {
                cut.truths().map(|holds| passes.iter_mut().zip(&*holds).for_each(|(passes, holds)| *passes &= holds))
            })?;
            after.add(sum(&passes, weights.as_deref()));
        }
        if weights.is_none() && plan.histograms.is_empty() && spool.is_none() {
            return Ok(());
        }

        let selected = positions(&passes);
        let unweighted = |weights: &[f64]| {
            Sum::of_ones(selected.iter().filter(|&&record| weights[record as usize].is_nan()).count())
        };
        weights.iter().for_each(|weights| tally.unweighted.add(unweighted(weights)));
        for ((histogram, &(value, weight)), slots) in
            self.request.histograms.iter().zip(&plan.histograms).zip(&mut tally.histograms)
        {
            let (values, own) = (floats(&results, value)?, weight.map(|step| floats(&results, step)).transpose()?);
            own.iter().for_each(|own| tally.unweighted.add(unweighted(own)));
            let weights = own.as_ref().or(weights.as_ref());
            let is_single = results.with(value, |vector| Ok(matches!(vector.values, Values::F32(_))))?;
            for record in selected.iter().map(|&record| record as usize) {
                slots[histogram.slot(values[record], is_single)]
                    .add(Sum::of(weights.map_or(1., |weights| or_zero(weights[record]))));
            }
        }
        let Some(spool) = spool.filter(|_| !selected.is_empty()) else { return Ok(()) };
        let computed = plan.tables[0].computed(&plan.schemas[0], &results, &selected)?;
        let mut computed = computed.into_iter();
        for (number, (output, schema)) in plan.tables.iter().zip(&plan.schemas).enumerate() {
            spool.add(number, schema, &output.rows(schema, block, (file, &selected), &mut computed)?)?;
        }
        Ok(())
    }
}

fn floats(results: &Results, step: usize) -> Result<Vec<f64>> {
    results.with(step, |vector| Ok(vector.floats(false)?.into_owned()))
}

fn exposure(results: &Results, step: usize) -> Result<f64> {
    results.with(step, |vector| {
        let sum: f64 = vector.floats(false)?.iter().sum();
        ensure!(
            sum.is_finite(),
            "the exposure of some row is NaN, missing or infinite; `coalesce(VALUE, 0)` leaves out the first two"
        );
        Ok(sum)
    })
}

fn or_zero(weight: f64) -> f64 {
    if weight.is_nan() { 0. } else { weight }
}

fn sum(passes: &[bool], weights: Option<&[f64]>) -> Sum {
    let Some(weights) = weights else {
        return Sum::of_ones(passes.iter().map(|&passes| u32::from(passes)).sum::<u32>() as usize);
    };
    let mut sum = Sum::default();
    positions(passes).into_iter().for_each(|record| sum.add(Sum::of(or_zero(weights[record as usize]))));
    sum
}
