//! Timing the steps of one case.

use anyhow::{Context, Result, bail};
use rheon_runtime::decomposition::Decomposition;
use rheon_runtime::{Machine, Plan, Sample, Solver, Verdict};
use std::time::Duration;

/// The fewest steps that are timed together, which fill a time tile.
const SHORTEST_BURST: u64 = 12;

pub struct Measurement {
    pub split: Decomposition,
    /// Million updates a second, of all cells.
    pub mlups: f64,
    /// A cell's state, read once and written once.
    pub bytes_per_update: usize,
    pub fluid_fraction: f64,
    /// Of the time, in the mean over the ranks.
    pub exchange_share: f64,
    /// By the rank that sends most.
    pub bytes_sent_per_step: u64,
}

/// Over bursts of steps that last `duration` together. Collective.
pub fn measure(plan: &Plan, machine: &Machine, duration: Duration) -> Result<Measurement> {
    let (split, world, cells) = (machine.split(plan)?, machine.world, plan.problem.grid().total() as f64);
    let place = machine.place(&split);
    let mut solver = plan.problem.start(place, &[], true)?;
    // At the start each fluid cell holds 1 kg.
    let fluid_fraction = mass(plan, &healthy_sample(&mut *solver)?).context("the history has no mass")? / cells;

    let mut burst = |steps: u64| machine.time(|| solver.advance(steps));
    // The first burst loads the kernels and warms the caches.
    burst(2)?;
    place.take_exchange_time();
    let sent_before = world.bytes_sent();
    let (mut steps, mut seconds) = (SHORTEST_BURST, burst(SHORTEST_BURST)?);
    while seconds < 0.9 * duration.as_secs_f64() {
        let more = ((duration.as_secs_f64() / seconds - 1.).min(8.) * steps as f64) as u64;
        let more = more.max(1).next_multiple_of(SHORTEST_BURST);
        (steps, seconds) = (steps + more, seconds + burst(more)?);
    }
    let sent = world.all_gather(&[world.bytes_sent() - sent_before]);
    let exchanging: f64 = world.all_gather(&[place.take_exchange_time().as_secs_f64()]).iter().sum();

    healthy_sample(&mut *solver)?;
    Ok(Measurement {
        split: split.clone(),
        mlups: cells * steps as f64 / seconds / 1e6,
        bytes_per_update: 2 * solver.state().cell_bytes(),
        fluid_fraction,
        exchange_share: exchanging / world.size() as f64 / seconds,
        bytes_sent_per_step: sent.into_iter().fold(0, u64::max) / steps,
    })
}

fn healthy_sample(solver: &mut dyn Solver) -> Result<Sample> {
    solver.sample()?;
    let sample = solver.collect()?.pop().expect("one was taken");
    if let Verdict::Diverged(why) = &sample.verdict {
        bail!("the benchmark diverged: {why}");
    }
    Ok(sample)
}

fn mass(plan: &Plan, sample: &Sample) -> Option<f64> {
    let history = plan.problem.tables().into_iter().find(|table| table.name == "history")?;
    let column = history.columns.iter().position(|column| column == "mass")?;
    Some(sample.rows.iter().find(|row| row.table == history.name)?.values[column])
}
