//! `sweep.csv`, with a row for each run, and the runs' final folders.

use super::Sweep;
use super::run::attempt_folder;
use super::values::BATCH;
use crate::{Farm, State};
use anyhow::{Context, Result, anyhow};
use rheon_runtime::{Summary, as_text, replace_file};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

/// For another process that is writing the table.
const PATIENCE: Duration = Duration::from_secs(60);
const RUNS: &str = "runs";
const TABLE: &str = "sweep.csv";
/// What a sweep writes in its output folder.
pub const ENTRIES: [&str; 3] = [RUNS, TABLE, Summary::FILE];
/// Of a run's summary.
const LEFT_OUT: [&str; 7] = ["format_version", "case", "versions", "grid", "blocks", "imbalance", "resumed_from"];

/// What a run's task reports. The table needs nothing else, so the run's folder may be removed.
#[derive(Serialize, Deserialize)]
pub(super) struct Ran {
    attempt: u64,
    results: Map<String, Value>,
}

impl Ran {
    /// From the run's summary, and the last row of its history.
    pub(super) fn read(attempt: u64, folder: &Path) -> Result<Self> {
        let summary: Map<String, Value> = serde_json::from_slice(&fs::read(folder.join(Summary::FILE))?)?;
        let mut results = Map::new();
        let kept = summary.into_iter().filter(|(key, _)| !LEFT_OUT.contains(&&**key));
        kept.for_each(|(key, value)| flatten(&mut results, key, value));
        // A survey of waves has none.
        let Some(history) = Some(folder.join("history.csv")).filter(|path| path.exists()) else {
            return Ok(Self { attempt, results });
        };
        let mut history = csv::Reader::from_path(history)?;
        let (columns, last) = (history.headers()?.clone(), history.records().last().transpose()?.unwrap_or_default());
        let last = columns.iter().zip(&last).skip(2);
        results.extend(last.map(|(column, value)| (format!("history.{column}"), value.into())));
        Ok(Self { attempt, results })
    }
}

/// Gathers the results of a farm at rest unless that has been done, and returns its summary. None if it is not at rest.
pub fn conclude(farm: &Farm, sweep: &Sweep) -> Result<Option<Value>> {
    let _lock = farm.home.lock_results(PATIENCE)?.map_err(|holder| anyhow!("{holder} hangs in writing {TABLE}"))?;
    let (status, folder) = (farm.status()?, &farm.home.folder);
    if !matches!(status.headway.state, State::Finished | State::Failed) {
        return Ok(None);
    }
    // Whatever could change the table changes this.
    let stamp = json!([status.headway.tasks_done, status.failures.iter().map(|failure| failure.attempts).sum::<u64>()]);
    if let Some(summary) =
        farm.home.summary().filter(|summary| summary["table_revision"] == stamp && summary["status"] != "running")
        && folder.join(TABLE).exists()
    {
        return Ok(Some(summary));
    }
    let (mut done, runs) = (farm.outputs(BATCH)?, folder.join(RUNS));
    let errors: HashMap<_, _> = status.failures.iter().map(|failure| (&failure.task, &failure.error)).collect();
    fs::create_dir_all(&runs).with_context(|| format!("cannot make {}", runs.display()))?;
    let row = |run: usize| -> Result<Map<String, Value>> {
        let name = sweep.name(run);
        let mut row = Map::from_iter([("run".into(), json!(name))]);
        row.extend(sweep.values(run).map(|(key, value)| (key.into(), value.into())));
        row.extend([("status".into(), "failed".into()), ("reason".into(), json!(errors.get(&name)))]);
        if let Some(output) = done.remove(&name) {
            let (Ran { attempt, results }, to) = (serde_json::from_value(output)?, runs.join(&name));
            row.extend(results);
            let from = attempt_folder(farm, &name, attempt);
            if from.exists() {
                fs::rename(from, &to).with_context(|| format!("cannot make {}", to.display()))?;
            }
        }
        Ok(row)
    };
    let rows = (0..sweep.runs()).map(row).collect::<Result<Vec<_>>>()?;
    replace_file(&farm.home.folder.join(TABLE), &to_csv(&rows)?)?;

    let unfinished = rows.iter().filter(|row| row["status"] != "finished");
    let unfinished: Vec<_> =
        unfinished.map(|row| json!({ "run": row["run"], "status": row["status"], "reason": row["reason"] })).collect();
    let summary = json!({
        "format_version": 1, "status": if unfinished.is_empty() { "finished" } else { "failed" }, "runs": rows.len(),
        "sweep": sweep, "unfinished": unfinished, "table": TABLE, "table_revision": stamp,
        "seconds": { "total": status.headway.busy_seconds },
        "versions": rheon_runtime::versions(),
    });
    replace_file(&farm.home.folder.join(Summary::FILE), format!("{summary:#}\n").as_bytes())?;
    Ok(Some(summary))
}

fn flatten(row: &mut Map<String, Value>, key: String, value: Value) {
    match value {
        Value::Object(table) => {
            table.into_iter().for_each(|(name, value)| flatten(row, format!("{key}.{name}"), value))
        }
        Value::Array(items) => {
            (0..).zip(items).for_each(|(number, item)| flatten(row, format!("{key}[{number}]"), item))
        }
        value => drop(row.insert(key, value)),
    }
}

fn to_csv(rows: &[Map<String, Value>]) -> Result<Vec<u8>> {
    let mut seen = std::collections::HashSet::new();
    let columns: Vec<_> = rows.iter().flat_map(Map::keys).filter(|column| seen.insert(*column)).collect();
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(columns.iter().map(|column| as_text(column).into_owned()))?;
    for row in rows {
        table.write_record(columns.iter().map(|&column| match row.get(column) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => as_text(text).into_owned(),
            Some(other) => other.to_string(),
        }))?;
    }
    Ok(table.into_inner()?)
}
