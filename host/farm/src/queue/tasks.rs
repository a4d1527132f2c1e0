//! The life of a task: added, claimed, and then done, failed or given back.

use super::Farm;
use super::heartbeat::{Hand, Identity};
use super::status::{State, state};
use crate::database::{Outlives, Transaction};
use crate::{Attempt, Done, Outcome, Role, Task};
use anyhow::Result;
use rheon_runtime::BadInput;
use std::collections::{HashMap, HashSet};

/// Workers come and go for their own reasons, but a task that this many have died on is taken to be the cause.
const MOST_LOSSES: u64 = 20;
/// In milliseconds: the pause before the first retry, which then grows fourfold, and the longest.
const PAUSES: [u64; 2] = [200, 60_000];
const LONGEST_ERROR: usize = 4000;

pub(super) const READY: &str = "tasks WHERE state = 'waiting' AND unmet = 0";

pub enum Claim {
    Task(Attempt),
    NotYet,
    /// The worker was drained, or its job replaced.
    Dismissed,
    /// No task is running, and none can start.
    AtRest(State),
}

/// Why an attempt did not complete.
pub(super) enum Setback<'a> {
    Later,
    Error(&'a str),
    /// No retry would help.
    BadInput(&'a str),
    WorkerLost(&'a str),
}

pub(super) fn add(database: &mut Transaction, tasks: &[Task]) -> Result<()> {
    let (first,): (u64,) = database.row("SELECT added FROM farm", ())?;
    let (new, mut is_unmet): (HashSet<_>, HashMap<&str, bool>) =
        (tasks.iter().map(|task| &task.name).collect(), HashMap::new());
    for needed in tasks.iter().flat_map(|task| &task.needs) {
        if !is_unmet.contains_key(&**needed) {
            let unmet = new.contains(needed) || database.any("tasks WHERE name = $1 AND state <> 'done'", (needed,))?;
            is_unmet.insert(needed, unmet);
        }
    }
    let rows = tasks.iter().zip(first..).map(|(task, place)| {
        let unmet = task.needs.iter().filter(|&needed| is_unmet[&**needed]).count();
        (&task.name, &task.batch, place, u8::from(task.gathers), task.input.to_string(), unmet)
    });
    database.insert("tasks (name, batch, place, gathers, input, unmet)", rows)?;
    let needs = tasks.iter().flat_map(|task| task.needs.iter().map(|needed| (&task.name, needed)));
    database.insert("needs (task, needed)", needs)?;
    database.run("UPDATE farm SET added = added + $1", (tasks.len(),))
}

/// Takes a running task from its worker.
pub(super) fn set_back(database: &mut Transaction, name: &str, setback: Setback) -> Result<()> {
    let sql = "SELECT failures, losses, retries, error FROM tasks, farm WHERE name = $1";
    let (failures, losses, retries, earlier): (u64, u64, u64, String) = database.row(sql, (name,))?;
    let (error, failures, losses, pause) = match setback {
        Setback::Later => (&*earlier, failures, losses, PAUSES[0]),
        Setback::Error(error) | Setback::BadInput(error) => {
            (error, failures + 1, losses, PAUSES[0] << (2 * failures.min(8)))
        }
        Setback::WorkerLost(error) => (error, failures, losses + 1, 0),
    };
    let is_final = match setback {
        Setback::Later => false,
        Setback::Error(_) => failures > retries,
        Setback::BadInput(_) => true,
        Setback::WorkerLost(_) => losses >= MOST_LOSSES,
    };
    // PostgreSQL's texts cannot hold a NUL.
    let error: String = error.chars().filter(|&letter| letter != '\0').take(LONGEST_ERROR).collect();
    let (state, is_bad_input) = (if is_final { "failed" } else { "waiting" }, matches!(setback, Setback::BadInput(_)));
    database.run(
        "UPDATE tasks SET state = $2, error = $3, failures = $4, losses = $5, not_before = $6, is_bad_input = $7 WHERE name = $1",
        (name, state, error, failures, losses, database.now + pause.min(PAUSES[1]), u8::from(is_bad_input)),
    )
}

fn is_held(database: &mut Transaction, attempt: &Attempt) -> Result<bool> {
    database.any("tasks WHERE name = $1 AND attempt = $2 AND state = 'running'", (&attempt.name, attempt.number))
}

fn complete(database: &mut Transaction, name: &str, done: &Done) -> Result<()> {
    let sql = "UPDATE tasks SET state = 'done', output = $2 WHERE name = $1 RETURNING started";
    let (started,): (u64,) = database.row(sql, (name, done.output.to_string()))?;
    database
        .run("UPDATE tasks SET unmet = unmet - 1 WHERE name IN (SELECT task FROM needs WHERE needed = $1)", (name,))?;
    let (now, (last_done,)) = (database.now, database.row::<(u64,)>("SELECT last_done FROM farm", ())?);
    let busy = now.saturating_sub(started.max(last_done));
    database.run("UPDATE farm SET done = done + 1, busy = busy + $1, last_done = $2", (busy, now))?;
    if let Some(note) = &done.note {
        database.run("UPDATE farm SET note = $1", (note.to_string(),))?;
    }
    for batch in &done.forget {
        database.run("DELETE FROM needs WHERE task IN (SELECT name FROM tasks WHERE batch = $1)", (batch,))?;
        database.run("DELETE FROM tasks WHERE batch = $1", (batch,))?;
    }
    if done.add.is_empty() { Ok(()) } else { add(database, &done.add) }
}

/// The first task that a worker may start.
fn next(database: &mut Transaction, worker: &Identity, is_busy: bool) -> Result<Option<String>> {
    // A worker that only reads ahead leaves a task for each that has none.
    let idle = "SELECT count(*) FROM workers WHERE role = 0 AND leaving = 0 AND name <> $1 \
                AND name NOT IN (SELECT worker FROM tasks WHERE state = 'running')";
    let skipped = if is_busy { database.row::<(u64,)>(idle, (&worker.name,))?.0 } else { 0 };
    let works = worker.role == Role::Worker;
    let gathers = worker.role == Role::Gatherer || (works && !database.any("workers WHERE role = 1", ())?);
    for (kind, _) in [(1, gathers), (0, works)].into_iter().filter(|(_, may)| *may) {
        let sql = format!("SELECT name FROM {READY} AND gathers = $1 AND not_before <= $2 ORDER BY place LIMIT $3");
        let names: Vec<(String,)> = database.rows(&sql, (kind, database.now, skipped + 1))?;
        if names.len() as u64 > skipped {
            return Ok(names.into_iter().next().map(|(name,)| name));
        }
    }
    Ok(None)
}

impl Farm {
    pub(crate) fn claim(&self, worker: &Identity, hand: &Hand) -> Result<Claim> {
        // No heartbeat may come between the commit and the hand's knowing of it.
        let _claiming = hand.claiming();
        let claim = self.link.transact(Outlives::Workers, |database| {
            let (state, leaving) = (
                state(database)?,
                database.rows::<(u8,)>("SELECT leaving FROM workers WHERE name = $1", (&worker.name,))?.pop(),
            );
            let is_current = database.any("farm WHERE revision = $1", (self.revision,))?;
            match (state, leaving) {
                (State::Finished | State::Failed, _) if is_current => return Ok(Claim::AtRest(state)),
                _ if !is_current || leaving == Some((1,)) => return Ok(Claim::Dismissed),
                // One that was taken for dead is listed again by its next heartbeat.
                (State::Paused, _) | (_, None) => return Ok(Claim::NotYet),
                _ => {}
            }
            let Some(name) = next(database, worker, !hand.is_empty())? else { return Ok(Claim::NotYet) };
            let (number, input): (u64, String) = database.row(
                "UPDATE tasks SET state = 'running', attempt = attempt + 1, worker = $2, started = $3 WHERE name = $1 \
                 RETURNING attempt, input",
                (&name, &worker.name, database.now),
            )?;
            let sql = "SELECT name, output FROM needs JOIN tasks ON name = needed WHERE task = $1";
            let outputs: Vec<(String, String)> = database.rows(sql, (&name,))?;
            let needed = outputs.into_iter().map(|(name, output)| Ok((name, serde_json::from_str(&output)?)));
            let (input, needed) = (serde_json::from_str(&input)?, needed.collect::<Result<_>>()?);
            Ok(Claim::Task(Attempt { name, number, input, needed, lost: Default::default() }))
        })?;
        if let Claim::Task(attempt) = &claim {
            hand.take(attempt);
        }
        Ok(claim)
    }

    /// Asks the database whether an attempt still counts.
    pub fn holds(&self, attempt: &Attempt) -> Result<bool> {
        self.transact(|database| is_held(database, attempt))
    }

    /// Records how an attempt ended, if it still counts, and says whether it did.
    pub(crate) fn report(&self, attempt: &Attempt, outcome: &Result<Outcome>) -> Result<bool> {
        self.transact(|database| {
            if !is_held(database, attempt)? {
                return Ok(false);
            }
            match outcome {
                Ok(Outcome::Done(done)) => complete(database, &attempt.name, done),
                Ok(Outcome::Later) => set_back(database, &attempt.name, Setback::Later),
                Err(error) => {
                    let setback = if error.is::<BadInput>() { Setback::BadInput } else { Setback::Error };
                    set_back(database, &attempt.name, setback(&format!("{error:#}")))
                }
            }
            .map(|()| true)
        })
    }
}
