//! The workers that a command starts on its own machine. They go on if it is killed.

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// A place whose workers fail this often, with no task done in between, will fare no better.
const MOST_FAILURES: u32 = 3;
/// The same for those that are killed, which a task's own limit ends first if it is the cause.
const MOST_KILLS: u32 = 100;
const STOPPED: i32 = 75;

/// Worker processes that are replaced when they fail.
pub struct Crew(Vec<Place>);

struct Place {
    command: Command,
    worker: Option<Child>,
    /// The tasks that the farm had done at the last loss here, and the losses since it did more.
    losses: (u64, u32),
}

impl Place {
    fn fill(&mut self) -> Result<()> {
        self.command.spawn().context("cannot start a worker").map(|worker| self.worker = Some(worker))
    }
}

impl Crew {
    /// One worker for each command. If any cannot start, none is left running.
    pub fn start(commands: impl Iterator<Item = Command>) -> Result<Self> {
        let mut crew = Self(commands.map(|command| Place { command, worker: None, losses: (0, 0) }).collect());
        let started = crew.0.iter_mut().try_for_each(Place::fill);
        started.inspect_err(|_| crew.dismiss(Duration::ZERO)).map(|()| crew)
    }

    /// Replaces the workers that have failed or were killed, given how many tasks the farm has done.
    pub fn tend(&mut self, tasks_done: u64) -> Result<()> {
        for place in &mut self.0 {
            let Some(status) = place.worker.as_mut().map(Child::try_wait).transpose()?.flatten() else { continue };
            place.worker = None;
            if status.success() || status.code() == Some(STOPPED) {
                continue;
            }
            place.losses = (tasks_done, if place.losses.0 == tasks_done { place.losses.1 + 1 } else { 1 });
            if place.losses.1 >= if status.signal().is_some() { MOST_KILLS } else { MOST_FAILURES } {
                bail!("the workers keep failing, the last with {status}");
            }
            tracing::warn!("a worker ended with {status}; starting another");
            place.fill()?;
        }
        Ok(())
    }

    /// Waits until all have left, or `is_over`.
    pub fn wait(&mut self, is_over: impl Fn() -> bool) {
        while self.workers().any(|worker| matches!(worker.try_wait(), Ok(None))) && !is_over() {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Asks them to stop, and kills those that have not within `grace`.
    pub fn dismiss(&mut self, grace: Duration) {
        // The id of one that has been waited for may be another process's by now.
        for worker in self.workers() {
            if matches!(worker.try_wait(), Ok(None)) {
                let _ = kill_process(Pid::from_child(worker), Signal::TERM);
            }
        }
        let start = Instant::now();
        self.wait(|| start.elapsed() >= grace);
        self.workers().for_each(|worker| drop(worker.kill().and_then(|()| worker.wait())));
    }

    fn workers(&mut self) -> impl Iterator<Item = &mut Child> {
        self.0.iter_mut().filter_map(|place| place.worker.as_mut())
    }
}
