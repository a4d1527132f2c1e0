//! `sweep.csv`, with a row for each run, and the runs' final folders.

use super::Sweep;
use super::run::attempt_folder;
use super::values::BATCH;
use crate::{Farm, State};
use anyhow::{Context, Result};
use rheon_runtime::{Summary, replace_file};
use serde_json::{Map, Value, json};
use std::collections::HashMap;
use std::fs;
use std::path::Path;

const RUNS: &str = "runs";
const TABLE: &str = "sweep.csv";
/// What a sweep writes in its output folder.
pub const ENTRIES: [&str; 3] = [RUNS, TABLE, Summary::FILE];
/// Of a run's summary.
const LEFT_OUT: [&str; 7] = ["format_version", "case", "versions", "grid", "blocks", "imbalance", "resumed_from"];

/// Gathers the results of a farm at rest, and returns its summary. Any number of processes may do so at once, as all
/// write the same. None if the farm is no longer at rest.
pub fn conclude(farm: &Farm, sweep: &Sweep) -> Result<Option<Value>> {
    let (status, done, runs) = (farm.status()?, farm.outputs(BATCH)?, farm.home.folder.join(RUNS));
    if !matches!(status.headway.state, State::Finished | State::Failed) {
        return Ok(None);
    }
    let errors: HashMap<_, _> = status.failures.iter().map(|failure| (&failure.task, &failure.error)).collect();
    fs::create_dir_all(&runs).with_context(|| format!("cannot make {}", runs.display()))?;
    let row = |run: usize| -> Result<Map<String, Value>> {
        let name = sweep.name(run);
        let mut row = Map::from_iter([("run".into(), json!(name))]);
        row.extend(sweep.values(run).map(|(key, value)| (key.into(), value.into())));
        row.extend([("status".into(), "failed".into()), ("reason".into(), json!(errors.get(&name)))]);
        if let Some(attempt) = done.get(&name).and_then(Value::as_u64) {
            let folder = runs.join(&name);
            // It fails if that has been done, and otherwise so does the reading.
            let _ = fs::rename(attempt_folder(farm, &name, attempt), &folder);
            if let Err(error) = add_results(&mut row, &folder) {
                row["reason"] = format!("cannot read the results in {}: {error}", folder.display()).into();
                row["status"] = "failed".into();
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
        "sweep": sweep, "unfinished": unfinished, "table": TABLE, "seconds": { "total": status.headway.busy_seconds },
        "versions": rheon_runtime::versions(),
    });
    replace_file(&farm.home.folder.join(Summary::FILE), format!("{summary:#}\n").as_bytes())?;
    Ok(Some(summary))
}

/// The run's summary, and the last row of its history.
fn add_results(row: &mut Map<String, Value>, folder: &Path) -> Result<()> {
    let summary: Map<String, Value> = serde_json::from_slice(&fs::read(folder.join(Summary::FILE))?)?;
    summary
        .into_iter()
        .filter(|(key, _)| !LEFT_OUT.contains(&&**key))
        .for_each(|(key, value)| flatten(row, key, value));
    let mut history = csv::Reader::from_path(folder.join("history.csv"))?;
    let (columns, last) = (history.headers()?.clone(), history.records().last().transpose()?.unwrap_or_default());
    row.extend(columns.iter().zip(&last).skip(2).map(|(column, value)| (format!("history.{column}"), value.into())));
    Ok(())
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
    table.write_record(columns.iter().map(|column| inert(column)))?;
    for row in rows {
        table.write_record(columns.iter().map(|&column| match row.get(column) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => inert(text),
            Some(other) => other.to_string(),
        }))?;
    }
    Ok(table.into_inner()?)
}

/// Text that a spreadsheet would take for a formula gets an apostrophe.
fn inert(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text.into() }
}
