//! Telling how a farm is doing, and how it ended.

use super::job::{Job, Kind};
use crate::arguments::Report;
use crate::commands::print;
use anyhow::{Result, anyhow, bail};
use rheon_farm::{Ending, Failure, Farm, State, WorkerStatus};
use rheon_runtime::case::rounded;
use rheon_runtime::{BadInput, Status, Summary, replace_file};
use serde_json::{Value, json};
use std::path::Path;
use std::time::Duration;
use tracing::info;

/// `--json` has all.
const FAILURES_SHOWN: usize = 10;

pub fn settings(status: &rheon_farm::Status) -> String {
    let [limit, lease] = [status.time_limit_seconds, status.lease_seconds]
        .map(|seconds| humantime::format_duration(Duration::from_millis((1e3 * seconds).round() as u64)));
    format!("retries={}, time_limit={limit}, lease={lease}", status.retries)
}

pub fn describe(farm: &Farm) -> Result<String> {
    let status = &farm.status()?;
    let (headway, tasks) = (&status.headway, &status.tasks);
    let mut lines = vec![
        ("state", json!(headway.state).as_str().unwrap_or_default().to_owned()),
        ("folder", status.folder.display().to_string()),
        ("database", status.database.clone()),
        ("settings", settings(status)),
        (
            "tasks",
            format!(
                "{} done, {} running, {} waiting, {} failed",
                headway.tasks_done, tasks["running"], tasks["waiting"], tasks["failed"]
            ),
        ),
    ];
    if let Ok(rheon_gas::farm::Progress { steps, time, rollbacks, .. }) =
        serde_json::from_value(headway.progress.clone())
    {
        lines.push(("progress", format!("step {steps}, t = {} s, {rollbacks} rollbacks", rounded(time, 4))));
    }
    if let Ok(note) = serde_json::from_value::<rheon_wave::Progress>(headway.progress.clone()) {
        let (thing, done, misfit) = note.standing(headway.tasks_done);
        lines.push(("progress", format!("{misfit}{thing} {done} of {}", note.all)));
    }
    if headway.state == State::Finished {
        lines.extend(read_summary(farm)["status"].as_str().map(|status| ("result", status.into())));
    }
    lines.extend(status.results_held_by.iter().map(|holder| ("results", format!("held by {holder}"))));
    lines.extend(status.workers.iter().map(|WorkerStatus { name, role, leaving, silent_seconds, tasks, .. }| {
        let (held, leaving) =
            (if tasks.is_empty() { "idle".into() } else { tasks.join(", ") }, if *leaving { ", leaving" } else { "" });
        (*role, format!("{name}, heard {silent_seconds:.1} s ago{leaving}: {held}"))
    }));
    if status.workers.is_empty() && matches!(headway.state, State::Running | State::Paused) {
        lines.push(("workers", "none; `rheon farm worker` adds one".into()));
    }
    lines.extend(failures(&status.failures).map(|failure| ("failed", failure)));
    Ok(Vec::from_iter(lines.iter().map(|(heading, text)| format!("{heading:<18}{text}"))).join("\n"))
}

fn failures(all: &[Failure]) -> impl Iterator<Item = String> {
    let line = |Failure { task, attempts, error, .. }: &Failure| format!("{task}, at attempt {attempts}: {error}");
    let rest = all.len().checked_sub(FAILURES_SHOWN + 1).map(|rest| format!("and {} more", rest + 1));
    all.iter().take(FAILURES_SHOWN).map(line).chain(rest)
}

/// The error of a farm whose tasks have failed for good.
pub fn failure(farm: &Farm) -> Result<anyhow::Error> {
    let all = farm.status()?.failures;
    let help = "help: once the cause is mended, the same `rheon run` goes on; so do workers after `rheon farm retry`";
    let message = format!("tasks have failed for good:\n  {}\n{help}", Vec::from_iter(failures(&all)).join("\n  "));
    Ok(if all.iter().all(|failure| failure.is_bad_input) { BadInput(message).into() } else { anyhow!(message) })
}

fn read_summary(farm: &Farm) -> Value {
    farm.home.summary().unwrap_or(json!({ "format_version": 1 }))
}

/// Changes the status in `summary.json` of a farm that has not finished, and returns the summary.
pub fn set_status(farm: &Farm, status: Status, reason: Option<String>) -> Result<Value> {
    let (lock, mut summary) = (farm.home.lock_results(Duration::ZERO)?, read_summary(farm));
    summary["status"] = json!(status);
    let table = summary.as_object_mut().expect("it is one");
    match reason {
        Some(reason) => table.insert("reason".into(), reason.into()),
        None => table.shift_remove("reason"),
    };
    // Other workers may be gathering, or have finished meanwhile.
    if lock.is_ok() && farm.headway()?.state != State::Finished {
        replace_file(&farm.home.folder.join(Summary::FILE), format!("{summary:#}\n").as_bytes())?;
    }
    Ok(summary)
}

/// Ends `rheon run --farm` as an ordinary run ends.
pub fn finish(farm: &Farm, job: &Job, ending: Ending, report: &Report, folder: &Path) -> Result<Status> {
    let (state, folder) = (farm.headway()?.state, folder.display());
    let error = (state == State::Failed).then(|| failure(farm)).transpose()?;
    let why = if let Ending::Stopped(reason) = ending { reason } else { "a drain" };
    let summary = match (job.conclude(farm)?, &error) {
        (Some(summary), _) => summary,
        (None, Some(error)) => set_status(farm, Status::Failed, Some(error.to_string()))?,
        (None, None) if state == State::Finished => read_summary(farm),
        (None, None) => set_status(farm, Status::Stopped, Some(why.into()))?,
    };
    if report.json {
        print(format_args!("{summary:#}"))?;
    }
    let number = |value: &Value| rounded(value.as_f64().unwrap_or_default(), 3);
    let (seconds, steps) = (number(&summary["seconds"]["total"]), &summary["steps"]);
    match (error, &job.kind, summary["status"].as_str().unwrap_or_default()) {
        (Some(error), ..) => return Err(error),
        (.., "stopped") => {
            info!("stopped for {why}, with the farm in {folder}; the same command goes on from there");
            return Ok(Status::Stopped);
        }
        (_, Kind::Sweep(sweep), "finished") => {
            info!("finished {} runs in {seconds} s; sweep.csv and the runs are in {folder}", sweep.runs())
        }
        (_, Kind::Sweep(sweep), _) => {
            let count = summary["unfinished"].as_array().map_or(0, Vec::len);
            bail!("{count} of {} runs did not finish; sweep.csv in {folder} has the reasons", sweep.runs())
        }
        (_, Kind::Survey(_), "finished") => {
            let failed = summary["failed_shots"].as_array().map_or(0, Vec::len);
            let skipped = if failed > 0 { format!(", without {failed} bad shots,") } else { String::new() };
            let misfits = summary.get("iterations").map(|count| {
                format!(
                    "{count} iterations took the misfit from {} to {}; ",
                    number(&summary["first_misfit"]),
                    number(&summary["misfit"])
                )
            });
            info!("finished{skipped} in {seconds} s; {}the results are in {folder}", misfits.unwrap_or_default())
        }
        (_, Kind::Survey(_), "failed") => {
            bail!(
                "{}\nThe summary and any results are in {folder}; the same command tries those shots again.",
                summary["reason"].as_str().unwrap_or_default()
            )
        }
        (.., "finished") => info!(
            "finished {steps} steps in {seconds} s, at {} MLUPS; the results are in {folder}",
            number(&summary["mlups"])
        ),
        (.., "diverged") => {
            bail!("{}\nThe fields at step {steps} are in {folder}.", summary["reason"].as_str().unwrap_or_default())
        }
        _ => bail!("the farm in {folder} has finished, but its summary is gone; --fresh runs it again"),
    }
    Ok(Status::Finished)
}
