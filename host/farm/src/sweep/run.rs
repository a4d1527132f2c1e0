//! One run of a sweep. It is a process of its own, so that a crash or a time limit does not cost the worker.

use super::Sweep;
use super::table::Ran;
use crate::{Attempt, Done, Farm, Loaded, Outcome, Work};
use anyhow::{Context, Result, bail};
use rheon_runtime::{BadInput, Lock, Status, Summary};
use rustix::process::{Pid, Signal, kill_process};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const LOG: &str = "log.txt";

/// A sweep's [`Work`], which has nothing to load or store.
pub struct Runs<'a> {
    /// Its files hold each attempt's folder.
    pub farm: &'a Farm,
    /// What gives each run its values.
    pub sweep: &'a Sweep,
}

/// Where an attempt keeps its results until the sweep is over.
pub(super) fn attempt_folder(farm: &Farm, task: &str, attempt: u64) -> PathBuf {
    farm.home.files().join(format!("{task}.{attempt}"))
}

impl Work for Runs<'_> {
    type Input = ();
    type Output = Outcome;
    const READS_AHEAD: bool = false;

    fn load(&self, _: &Attempt) -> Result<Loaded<()>> {
        Ok(Loaded::Input(()))
    }

    fn store(&self, _: &Attempt, outcome: Outcome) -> Result<Outcome> {
        Ok(outcome)
    }
}

impl Runs<'_> {
    /// `command` runs the case, and gets the run's values and folder.
    pub fn run(&self, attempt: &Attempt, mut command: Command) -> Result<Outcome> {
        let folder = attempt_folder(self.farm, &attempt.name, attempt.number);
        // It goes on from an earlier attempt's checkpoint, unless a frozen process may yet write there.
        let earlier = (1..attempt.number).rev().map(|number| attempt_folder(self.farm, &attempt.name, number));
        if !earlier.filter(|earlier| Lock::is_free(earlier)).any(|earlier| fs::rename(earlier, &folder).is_ok()) {
            fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        }
        let is_over = || matches!(Summary::status_in(&folder), Some(Status::Finished | Status::Diverged));
        if !is_over() {
            let log =
                File::create(folder.join(LOG)).with_context(|| format!("cannot write in {}", folder.display()))?;
            command.args(self.sweep.overrides(attempt.input()?).map(|value| format!("--set={value}")));
            command.arg("--out").arg(&folder).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
            end_with_this_thread(&mut command);
            let status = self.watch(attempt, command.spawn().context("cannot start the run")?)?;
            match status.code() {
                _ if is_over() => {}
                Some(2) => bail!(BadInput(last_error(&folder, status))),
                Some(75) => return Ok(Outcome::Later),
                _ if self.farm.reason_to_stop().is_some() => return Ok(Outcome::Later),
                _ => bail!(last_error(&folder, status)),
            }
        }
        let ran = Ran::read(attempt.number, &folder).with_context(|| format!("cannot read {}", folder.display()))?;
        Ok(Outcome::Done(Done { output: serde_json::to_value(ran)?, ..Done::default() }))
    }

    fn watch(&self, attempt: &Attempt, mut run: Child) -> Result<ExitStatus> {
        let (start, mut is_stopping) = (Instant::now(), false);
        loop {
            if let Some(status) = run.try_wait()? {
                return Ok(status);
            } else if attempt.is_lost() {
                run.kill()?;
            } else if self.farm.reason_to_stop().is_some() && !std::mem::replace(&mut is_stopping, true) {
                kill_process(Pid::from_child(&run), Signal::TERM)?;
            }
            std::thread::sleep((start.elapsed() / 16).clamp(Duration::from_millis(1), Duration::from_millis(100)));
        }
    }
}

fn last_error(folder: &Path, status: ExitStatus) -> String {
    let log = fs::read_to_string(folder.join(LOG)).unwrap_or_default();
    let error = log.rsplit_once("\nerror: ").map(|(_, error)| error).or(log.strip_prefix("error: "));
    error.map_or(format!("the run ended with {status}"), |error| error.trim_end().into())
}

/// A killed worker leaves no run behind.
fn end_with_this_thread(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, and neither allocates nor takes a lock.
    unsafe {
        use std::os::unix::process::CommandExt;
        command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?));
    }
}
