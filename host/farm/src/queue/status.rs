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

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// There are tasks to do, though perhaps no workers.
    Running,
    Paused,
    Finished,
    /// All that is left has failed for good, or needs what has.
    Failed,
}

/// What can be read often, however large the farm.
#[derive(Serialize)]
pub struct Headway {
    pub state: State,
    /// Forgotten ones too.
    pub tasks_done: u64,
    /// The wall time in which those ran.
    pub busy_seconds: f64,
    /// The job's latest note.
    pub progress: Value,
}

#[derive(Serialize)]
pub struct Status {
    pub format_version: u64,
    #[serde(flatten)]
    pub headway: Headway,
    pub folder: PathBuf,
    pub database: String,
    pub retries: u64,
    pub time_limit_seconds: f64,
    pub lease_seconds: f64,
    /// How many are in each state.
    pub tasks: BTreeMap<String, u64>,
    pub workers: Vec<WorkerStatus>,
    pub failures: Vec<Failure>,
    /// The process that is writing the results, which nothing else can meanwhile.
    pub results_held_by: Option<String>,
}

#[derive(Serialize)]
pub struct WorkerStatus {
    pub name: String,
    pub host: String,
    pub pid: u32,
    /// "worker", "gatherer" or "watcher".
    pub role: &'static str,
    pub leaving: bool,
    pub silent_seconds: f64,
    pub tasks: Vec<String>,
}

/// A task that has failed for good.
#[derive(Serialize)]
pub struct Failure {
    pub task: String,
    pub attempts: u64,
    /// The last.
    pub error: String,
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
    pub fn headway(&self) -> Result<Headway> {
        self.transact(headway)
    }

    pub fn status(&self) -> Result<Status> {
        self.transact(|database| {
            let (retries, limit, lease) = database.row("SELECT retries, time_limit, lease FROM farm", ())?;
            let mut tasks = BTreeMap::from(["waiting", "running", "done", "failed"].map(|state| (state.into(), 0)));
            tasks.extend(database.rows::<(String, u64)>("SELECT state, count(*) FROM tasks GROUP BY state", ())?);
            let sql = "SELECT name, attempt, error, is_bad_input FROM tasks WHERE state = 'failed' ORDER BY place";
            let failure =
                |(task, attempts, error, bad): (_, _, _, u8)| Failure { task, attempts, error, is_bad_input: bad == 1 };
            Ok(Status {
                format_version: 1,
                headway: headway(database)?,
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
