//! `rheon run`.

use super::farm::Replaced;
use super::{describe, open_machine, plan, print};
use crate::arguments::{Case, Run};
use crate::progress::Progress;
use anyhow::{Result, bail, ensure};
use rheon_case::Source;
use rheon_comm::World;
use rheon_farm::Address;
use rheon_runtime::case::{Pace, rounded};
use rheon_runtime::{Agreement, BadInput, Deadline, Options, Status, Summary};
use serde_json::Value;
use std::path::Path;
use tracing::info;

pub fn run(arguments: &Run, deadline: Deadline, world: &World) -> Result<Status> {
    let case = &arguments.case;
    let mut folders = arguments.out.iter().chain(&arguments.farming.mirror);
    let has_url = (Address::resembles(&case.path.to_string_lossy()) && !case.path.exists())
        || folders.any(|folder| folder.to_string_lossy().contains("://"));
    ensure!(!has_url, BadInput("a database's URL belongs after --farm, and the case file comes first".into()));
    let beside_us = || Path::new(case.path.file_name().unwrap_or_default()).with_extension("out");
    let options = Options { folder: arguments.out.clone().unwrap_or_else(beside_us), fresh: arguments.fresh, deadline };
    let (source, farming) = (Source::read(&case.path, &case.overrides)?, &arguments.farming);
    if source.has("wave") && farming.sweep.is_empty() && (!farming.is_wanted() || world.size() > 1) {
        return super::farm::run_survey(arguments, &source, &options.folder, &options.deadline, world);
    } else if farming.is_wanted() {
        return super::farm::launch(arguments, &options.folder, &options.deadline, world);
    }
    let stored = if options.fresh { Value::Null } else { rheon_runtime::stored_case(&options.folder, world)? };
    let plan = plan(&as_it_began(case, &stored)?)?;
    let machine = open_machine(&arguments.hardware, world)?;

    let (grid, clock) = (plan.problem.grid(), plan.problem.clock());
    let farm = || if options.fresh { Replaced::in_folder(&options.folder) } else { Ok(None) };
    let (mut replaced, mut progress) = (world.on_root(farm)?.flatten(), None);
    let summary = rheon_runtime::run(&plan, &options, &machine, &mut |summary| {
        replaced.take().into_iter().for_each(|farm| farm.discard(None, &options.deadline));
        if world.is_root() {
            let begin = || {
                let steps = match clock.pace {
                    Pace::Chosen { end: Some(end) } => format!("to t = {end} s"),
                    Pace::Chosen { end: None } => format!("{} steps", clock.steps),
                    Pace::Fixed => format!("{} steps of {} s", clock.steps, rounded(clock.dt, 4)),
                };
                info!("{} cells, {steps}, on {}", grid.describe(), describe(&machine));
                if let Some(step) = summary.resumed_from {
                    info!("resuming from the checkpoint at step {step}");
                }
                Progress::new()
            };
            progress.get_or_insert_with(begin).report(summary.into(), clock);
        }
    });
    drop(progress);
    let (summary, folder) = (summary?, options.folder.display());

    if world.is_root() && arguments.report.json {
        print(serde_json::to_string_pretty(&summary)?)?;
    }
    if summary.status == Status::Diverged {
        bail!("{}\nThe fields at step {} are in {folder}.", summary.reason.unwrap_or_default(), summary.steps);
    }
    if world.is_root() && summary.status == Status::Stopped {
        let (step, reason) = (summary.steps, summary.reason.unwrap_or_default());
        info!(
            "stopped for {reason} at step {step}, with a checkpoint in {folder}; the same command goes on from there"
        );
    } else if world.is_root() {
        match summary.steady {
            Some(true) => info!("the flow is steady at t = {} s", rounded(summary.time, 4)),
            Some(false) => tracing::warn!("the run ended before the flow was steady; raise time.end"),
            None => {}
        }
        say_findings(&summary);
        let (seconds, mlups) = (rounded(summary.seconds.total, 3), rounded(summary.mlups, 3));
        info!("finished {} steps in {seconds} s, at {mlups} MLUPS; the results are in {folder}", summary.steps);
    }
    Ok(summary.status)
}

/// The figures that a run is most often made for. The summary has them all.
fn say_findings(Summary { findings, steady, grid, .. }: &Summary) {
    const BODIES_SHOWN: usize = 4;
    let bodies = findings.get("bodies").and_then(Value::as_object).filter(|bodies| bodies.len() <= BODIES_SHOWN);
    let permeability = findings.get("permeability").and_then(Value::as_f64);
    for (name, loads) in bodies.into_iter().flatten().filter(|_| permeability.is_none()) {
        let means = ["cx", "cy", "cz"].map(|column| (column, &loads[column]["mean"]));
        let figures = means.into_iter().take(grid.len()).chain([("Strouhal number", &loads["strouhal"])]);
        let figures = figures.filter_map(|(what, value)| Some(format!("{what} {}", rounded(value.as_f64()?, 4))));
        let from = rounded(loads["averaged_from"].as_f64().unwrap_or(0.), 4);
        info!("{name}, from t = {from} s: {}", figures.collect::<Vec<_>>().join(", "));
    }
    if let Some(permeability) = permeability {
        info!("permeability {} m^2", rounded(permeability, 4));
        if steady.is_none() {
            tracing::warn!("it holds only if the flow is steady, which time.steady would make sure of");
        }
    }
}

/// The case, with the time step of the `stored` run whatever its end, and with its storage unless it names one.
fn as_it_began(case: &Case, stored: &Value) -> Result<Source> {
    let horizon = stored["time"]["planned_for"].as_f64().map(|horizon| format!("time.planned_for={horizon:?}"));
    let mut overrides: Vec<_> = case.overrides.iter().cloned().chain(horizon).collect();
    let source = Source::read(&case.path, &overrides)?;
    if stored["flow"]["storage"] != "populations" || source.has("flow.storage") {
        return Ok(source);
    }
    overrides.push("flow.storage=populations".into());
    Ok(Source::read(&case.path, &overrides)?)
}
