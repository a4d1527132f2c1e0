//! Running `rheon select` and its tools, and their reports.

use super::arguments::{Running, Select, Tool};
use crate::commands::print;
use crate::progress::Progress;
use anyhow::Result;
use rheon_case::shortened_to;
use rheon_comm::World;
use rheon_runtime::case::rounded;
use rheon_runtime::device::{Choice, Device};
use rheon_select::{Files, Outcome, Request, TableDescription};
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

/// How many characters of a cut the cut flow shows.
const CUT_WIDTH: usize = 70;

pub fn select(arguments: Select, world: &World) -> Result<()> {
    let start = Instant::now();
    let Select { tool, files, flags, running } = arguments;
    match tool {
        None => {
            let (request, files) = (Request::read(&flags)?, Files::find(&files, world)?);
            let outcome = run(&running, world, |progress| rheon_select::select(&files, &request, world, progress))?;
            if !world.is_root() {
                return Ok(());
            }
            if !running.report.json {
                print_cut_flow(&outcome)?;
            }
            let mut report = json!(outcome);
            report["files"] = files.paths().len().into();
            let found = format!("selected {} of {} records", outcome.selected, outcome.records);
            finish(&found, report, &outcome.written, &running, start, world)
        }
        Some(Tool::Concat { files, keys, out, tables, running }) => {
            let files = Files::find(&files, world)?;
            let joined =
                run(&running, world, |progress| rheon_select::concat(&files, &keys, &tables, &out, world, progress))?;
            let found = format!(
                "joined {} files, with {} events numbered in `{}`",
                joined.files, joined.events, joined.sequence
            );
            if world.is_root() { finish(&found, json!(joined), &[out], &running, start, world) } else { Ok(()) }
        }
        Some(Tool::Describe { .. }) if !world.is_root() => Ok(()),
        Some(Tool::Describe { files, tables, report }) => {
            let tables = rheon_select::describe(&Files::find(&files, &World::alone())?, &tables)?;
            if report.json {
                print(format_args!("{:#}", json!({ "tables": tables })))
            } else {
                tables.iter().try_for_each(print_table)
            }
        }
    }
}

/// On the rank's threads, with the root's progress shown.
fn run<R: Send>(
    running: &Running,
    world: &World,
    work: impl FnOnce(rheon_select::Progress) -> Result<R> + Send,
) -> Result<R> {
    let device = Device::open(Choice::Cpu, running.threads.map(usize::from), world)?;
    let shown = world.is_root().then(|| Mutex::new(Progress::new()));
    let progress = |done| {
        if let Some(Ok(mut shown)) = shown.as_ref().map(Mutex::lock) {
            shown.count("part", done, 1000, |left| format!("{left} left"));
        }
    };
    device.host().install(|| work(&progress))
}

fn finish(
    found: &str,
    mut report: Value,
    written: &[PathBuf],
    running: &Running,
    start: Instant,
    world: &World,
) -> Result<()> {
    let (seconds, written) = (start.elapsed().as_secs_f64(), written.iter().map(|path| path.display().to_string()));
    let written: Vec<_> = written.collect();
    let wrote = if written.is_empty() { String::new() } else { format!("; wrote {}", written.join(", ")) };
    tracing::info!("{found}, in {} s{wrote}", rounded(seconds, 3));
    report["written"] = written.into();
    report["ranks"] = world.size().into();
    report["seconds"] = json!({ "total": seconds });
    if running.report.json { print(format_args!("{report:#}")) } else { Ok(()) }
}

fn print_cut_flow(Outcome { cut_flow, weight, exposure, .. }: &Outcome) -> Result<()> {
    let weighed = |text: &str| weight.map_or(String::new(), |_| format!("{text:>14}"));
    print(format_args!("{:>14}{:>9}{}  cut", "passed", "kept", weighed("weight")))?;
    for (row, before) in cut_flow.iter().zip(cut_flow.iter().take(1).chain(cut_flow)) {
        let kept = if before.passed == 0 {
            "-".into()
        } else {
            format!("{:.2}%", 100. * row.passed as f64 / before.passed as f64)
        };
        let weight = weighed(&rounded(row.weight.unwrap_or(0.), 7));
        print(format_args!("{:>14}{kept:>9}{weight}  {}", row.passed, shortened_to(&row.cut, CUT_WIDTH)))?;
    }
    exposure.map_or(Ok(()), |exposure| print(format_args!("exposure {}", rounded(exposure, 12))))
}

fn print_table(TableDescription { name, rows, columns }: &TableDescription) -> Result<()> {
    let length = rows.map_or("no table, as its datasets have no one length".into(), |rows| format!("{rows} rows"));
    print(format_args!("{}: {length}", shortened_to(name, usize::MAX)))?;
    let width = columns.iter().map(|column| column.name.chars().count()).max().unwrap_or(0).min(CUT_WIDTH);
    for column in columns {
        let kind = match (&column.element, column.width) {
            (Some(element), Some(1)) => element.clone(),
            (Some(element), Some(width)) => format!("{element}[{width}]"),
            _ => "not a column of numbers or text".into(),
        };
        let own_rows =
            if rows.is_none() && column.element.is_some() { format!(", {} rows", column.rows) } else { String::new() };
        print(format_args!("  {:width$}  {kind}{own_rows}", shortened_to(&column.name, usize::MAX)))?;
    }
    Ok(())
}
