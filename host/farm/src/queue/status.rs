//! How a farm is doing.

use super::Farm;
use super::tasks::READY;
use crate::database::Transaction;
use crate::{ResultsLock, Role};
use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

/// Where a farm's tasks stand, as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// There are tasks to do, though perhaps no workers.
    Running,
    /// There are tasks to do, and none may start.
    Paused,
    /// Every task is done.
    Finished,
    /// All that is left has failed for good, or needs what has.
    Failed,
}

/// What can be read often, however large the farm.
#[derive(Serialize)]
pub struct Headway {
    /// Whether there is more to do.
    pub state: State,
    /// Forgotten ones too.
    pub tasks_done: u64,
    /// The wall time in which those ran.
    pub busy_seconds: f64,
    /// The job's latest note.
    pub progress: Value,
}

/// What `rheon farm status` reports, all from one transaction.
#[derive(Serialize)]
pub struct Status {
    /// Of this report as JSON.
    pub format_version: u64,
    /// Its fields lie at the top of the JSON.
    #[serde(flatten)]
    pub headway: Headway,
    /// The output folder.
    pub folder: PathBuf,
    /// "SQLite", or a URL without its password.
    pub database: String,
    /// As [`Setting::Retries`](crate::Setting::Retries).
    pub retries: u64,
    /// As [`Setting::TimeLimit`](crate::Setting::TimeLimit).
    pub time_limit_seconds: f64,
    /// As [`Setting::Lease`](crate::Setting::Lease).
    pub lease_seconds: f64,
    /// How many are in each state.
    pub tasks: BTreeMap<String, u64>,
    /// Those that have not left or been given up, by name.
    pub workers: Vec<WorkerStatus>,
    /// In the order in which the tasks were added.
    pub failures: Vec<Failure>,
    /// The process that is writing the results, which nothing else can meanwhile.
    pub results_held_by: Option<String>,
}

/// A worker, as its last heartbeat left it.
#[derive(Serialize)]
pub struct WorkerStatus {
    /// What [`Farm::drain`] knows it by.
    pub name: String,
    /// Its machine's name.
    pub host: String,
    /// On that machine.
    pub pid: u32,
    /// "worker", "gatherer" or "watcher".
    pub role: &'static str,
    /// Whether it has been told to drain.
    pub leaving: bool,
    /// Since its last heartbeat.
    pub silent_seconds: f64,
    /// The names of those that it holds.
    pub tasks: Vec<String>,
}

/// A task that has failed for good.
#[derive(Serialize)]
pub struct Failure {
    /// Its name.
    pub task: String,
    /// How many were started, lost ones too.
    pub attempts: u64,
    /// The last.
    pub error: String,
    /// Whether the fault is the user's, so that it was not tried again.
    pub is_bad_input: bool,
}

fn seconds(milliseconds: u64) -> f64 {
    milliseconds as f64 / 1e3
}

pub(super) fn state(database: &mut Transaction) -> Result<State> {
    Ok(if database.any(READY, ())? || database.any("tasks WHERE state = 'running'", ())? {
        if database.any("farm WHERE paused = 1", ())? { State::Paused } else { State::Running }
    } else if database.any("tasks WHERE state IN ('failed', 'waiting')", ())? {
        State::Failed
    } else {
        State::Finished
    })
}

fn headway(database: &mut Transaction) -> Result<Headway> {
    let (tasks_done, busy, note): (u64, u64, String) = database.row("SELECT done, busy, note FROM farm", ())?;
    Ok(Headway {
        state: state(database)?,
        tasks_done,
        busy_seconds: seconds(busy),
        progress: serde_json::from_str(&note)?,
    })
}

fn workers(database: &mut Transaction) -> Result<Vec<WorkerStatus>> {
    let mut held: HashMap<String, Vec<String>> = HashMap::new();
    for (worker, task) in database.rows("SELECT worker, name FROM tasks WHERE state = 'running' ORDER BY place", ())? {
        held.entry(worker).or_default().push(task);
    }
    let rows = database.rows("SELECT name, host, pid, role, leaving, seen FROM workers ORDER BY name", ())?;
    let worker = |(name, host, pid, role, leaving, seen): (String, _, _, usize, u8, u64)| WorkerStatus {
        tasks: held.remove(&name).unwrap_or_default(),
        name,
        host,
        pid,
        role: ["worker", "gatherer", "watcher"][role.min(Role::Watcher as usize)],
        leaving: leaving == 1,
        silent_seconds: seconds(database.now.saturating_sub(seen)),
    };
    Ok(rows.into_iter().map(worker).collect())
}

impl Farm {
    /// Reads no list of tasks or workers.
    pub fn headway(&self) -> Result<Headway> {
        self.transact(headway)
    }

    /// Counts all tasks, so it takes longer on a large farm than [`Self::headway`].
    pub fn status(&self) -> Result<Status> {
        self.transact(|database| {
            let (retries, limit, lease) = database.row("SELECT retries, time_limit, lease FROM farm", ())?;
            let mut tasks = BTreeMap::from(["waiting", "running", "done", "failed"].map(|state| (state.into(), 0)));
            tasks.extend(database.rows::<(String, u64)>("SELECT state, count(*) FROM tasks GROUP BY state", ())?);
            // The database forgets finished tasks.
            let headway = headway(database)?;
            tasks.insert("done".into(), headway.tasks_done);
            let sql = "SELECT name, attempt, error, is_bad_input FROM tasks WHERE state = 'failed' ORDER BY place";
            let failure =
                |(task, attempts, error, bad): (_, _, _, u8)| Failure { task, attempts, error, is_bad_input: bad == 1 };
            Ok(Status {
                format_version: 1,
                headway,
                folder: self.home.folder.clone(),
                database: self.link.name.clone(),
                retries,
                time_limit_seconds: seconds(limit),
                lease_seconds: seconds(lease),
                tasks,
                workers: workers(database)?,
                failures: database.rows(sql, ())?.into_iter().map(failure).collect(),
                results_held_by: ResultsLock::present_holder(&self.home.folder).map(|holder| holder.to_string()),
            })
        })
    }

    /// Those of the tasks of a batch that are done, by their names.
    pub fn outputs(&self, batch: &str) -> Result<HashMap<String, Value>> {
        let sql = "SELECT name, output FROM tasks WHERE batch = $1 AND state = 'done'";
        let rows = self.transact(|database| database.rows::<(String, String)>(sql, (batch,)))?;
        rows.into_iter().map(|(name, output)| Ok((name, serde_json::from_str(&output)?))).collect()
    }
}
