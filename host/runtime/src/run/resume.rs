//! Deciding whether a run goes on from what its folder holds.

use crate::agreement::Agreement;
use crate::case::{Clock, Moment, Pace};
use crate::checkpoint::{self, Header, Progress};
use crate::{BadInput, Place, Plan, Solver};
use anyhow::{Result, bail};
use rheon_comm::World;
use serde_json::Value;
use std::path::Path;

/// Keys that a run may change when it goes on. They leave the fields as they are.
const FREE: [&str; 7] =
    ["time.end", "time.steps", "time.sample_every", "time.steady", "time.average_from", "output", "checkpoint"];

const CHANGES_SHOWN: usize = 12;

/// The resolved case of the latest checkpoint in `folder`, or null. Collective.
pub fn stored_case(folder: &Path, world: &World) -> Result<Value> {
    world.share(world.is_root().then(|| latest(folder).map_or(Value::Null, |progress| progress.case)))
}

fn latest(folder: &Path) -> Option<Progress> {
    checkpoint::list(folder).iter().find_map(|path| Header::read(path).ok()).map(|header| header.progress)
}

/// Refuses a case whose fields would differ from those of the case that the folder holds.
pub fn check_same_case(folder: &Path, stored: &Value, case: &Value) -> Result<(), BadInput> {
    let changes = differences("", stored, case);
    if changes.is_empty() {
        return Ok(());
    }
    let undo = match (&stored["farm"], &case["farm"]) {
        (Value::Bool(true), Value::Null) => "add --farm",
        (Value::Null, Value::Bool(true)) => "leave out --farm",
        _ => "undo the change",
    };
    Err(BadInput(format!(
        "{} holds a run of another case:\n  {}\n\
         help: {undo} to go on, add --fresh to replace the results, or choose another --out",
        folder.display(),
        changes[..changes.len().min(CHANGES_SHOWN)].join("\n  "),
    )))
}

fn differences(key: &str, old: &Value, new: &Value) -> Vec<String> {
    let show = |value: &Value| if value.is_null() { "not set".into() } else { value.to_string() };
    match (old, new) {
        _ if FREE.contains(&key) || old == new => Vec::new(),
        (Value::Object(before), Value::Object(after)) => {
            let inner = |name: &String| if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
            let names = after.keys().chain(before.keys().filter(|&name| !after.contains_key(name)));
            names.flat_map(|name| differences(&inner(name), &old[name], &new[name])).collect()
        }
        (Value::Array(before), Value::Array(after)) if before.iter().chain(after).any(Value::is_object) => {
            (0..before.len().max(after.len()))
                .flat_map(|n| differences(&format!("{key}[{n}]"), &old[n], &new[n]))
                .collect()
        }
        _ => vec![format!("{key} was {} and is now {}", show(old), show(new))],
    }
}

/// The solver at the latest checkpoint that is whole, or None if there is no checkpoint. Collective.
pub fn restore<'a>(
    plan: &'a Plan,
    folder: &Path,
    place: Place<'a>,
    start: impl Fn() -> Result<Box<dyn Solver + 'a>>,
) -> Result<Option<(Box<dyn Solver + 'a>, Progress)>> {
    let (world, problem) = (place.world, &*plan.problem);
    let paths = world.share(world.is_root().then(|| checkpoint::list(folder)))?;
    let mut solver = None;
    for (number, path) in paths.iter().enumerate() {
        let loaded = world.on_root(|| Header::read(path)).and_then(|header| world.share(header));
        let loaded = match loaded {
            Ok(header) => {
                check_goes_on(plan, folder, &header.progress)?;
                let solver = match &mut solver {
                    Some(solver) => solver,
                    none => none.insert(start()?),
                };
                checkpoint::load(path, &header, &mut **solver, place, problem.grid().cells).map(|()| header.progress)
            }
            Err(error) if error.is::<BadInput>() => return Err(error),
            Err(error) => Err(error),
        };
        match loaded {
            Ok(progress) => {
                let (clock, moment) = (problem.clock(), solver.as_ref().and_then(|solver| solver.moment()));
                check_not_past(folder, clock, moment.unwrap_or_else(|| clock.moment(progress.step)))?;
                world.on_root(|| paths[..number].iter().try_for_each(|damaged| checkpoint::remove(damaged)))?;
                return Ok(solver.map(|solver| (solver, progress)));
            }
            Err(error) if number + 1 == paths.len() => {
                bail!(
                    "the checkpoint {} is damaged ({error:#}), and there is none before it\nhelp: --fresh starts again",
                    path.display()
                )
            }
            Err(error) if world.is_root() => {
                tracing::warn!(
                    "the checkpoint {} is damaged ({error:#}); falling back to the one before",
                    path.display()
                );
            }
            Err(_) => {}
        }
    }
    Ok(None)
}

/// Refuses a case that ends before the run in the folder has.
pub fn check_not_past(folder: &Path, clock: &Clock, moment: Moment) -> Result<(), BadInput> {
    if clock.compare_with_end(moment).is_le() {
        return Ok(());
    }
    let (now, end) = match clock.pace {
        Pace::Chosen { end: Some(end) } => (format!("t = {} s", moment.time), format!("{end} s")),
        _ => (format!("step {}", moment.step), format!("step {}", clock.steps)),
    };
    Err(BadInput(format!(
        "the run in {} is at {now}, past this case's end at {end}\nhelp: raise time.end, or add --fresh to replace the results",
        folder.display()
    )))
}

/// Refuses a plan that could not go on from the latest checkpoint in the folder.
pub fn check_may_go_on(plan: &Plan, folder: &Path) -> Result<(), BadInput> {
    latest(folder).map_or(Ok(()), |progress| check_goes_on(plan, folder, &progress))
}

fn check_goes_on(plan: &Plan, folder: &Path, progress: &Progress) -> Result<(), BadInput> {
    check_same_case(folder, &progress.case, &plan.resolved())?;
    let shown = folder.display();
    let of_fields = plan.outputs.iter().map(|output| (&output.name, output.contents(), output.format));
    let of_points = plan.point_outputs.iter().map(|output| (&output.name, output.contents(), Some(output.format)));
    let changed = of_fields.chain(of_points).find(|(name, contents, format)| {
        progress
            .outputs
            .get(*name)
            .is_some_and(|series| series.contents != *contents || format.is_some_and(|format| format != series.format))
    });
    match changed {
        None => Ok(()),
        Some((name, ..)) => Err(BadInput(format!(
            "the output `{name}` in {shown} has other fields, cells or settings, or another format\n\
             help: give the changed output a new name, or add --fresh to replace the results"
        ))),
    }
}
