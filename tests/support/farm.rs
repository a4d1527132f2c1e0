//! Starting, watching and disturbing farms.

use super::{Call, Said, Scratch, wait_until};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Child;

impl Scratch {
    /// A farmed run that goes on from what the folder holds.
    pub fn farm(&self, workers: usize) -> Call {
        self.resume().args(["--threads", "1", "--workers", &workers.to_string(), "--farm"])
    }

    /// `rheon farm COMMAND case.out`.
    pub fn steer(&self, command: &str) -> Call {
        self.rheon(["farm", command, "case.out"])
    }

    pub fn worker(&self) -> Call {
        self.steer("worker").args(["--device", "cpu", "--threads", "1"])
    }

    /// Waits for the farm's status to meet a condition, and returns it.
    #[track_caller]
    pub fn await_status(&self, is_met: impl Fn(&Value) -> bool) -> Value {
        let mut status = Value::Null;
        wait_until(|| {
            let said =
                self.steer("status").args(["--json"]).env("PGPASSWORD", super::PASSWORD).command(&[]).output().unwrap();
            status = serde_json::from_slice(&said.stdout).unwrap_or_default();
            !status.is_null() && is_met(&status)
        });
        status
    }

    /// Every file below a folder of this one.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let (mut files, mut folders) = (Vec::new(), vec![self.path(folder)]);
        while let Some(folder) = folders.pop() {
            for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() { folders.push(path) } else { files.push(path) }
            }
        }
        files
    }
}

/// A process that does not outlive its test.
pub struct Running(Option<Child>);

impl Running {
    pub fn start(call: Call) -> Self {
        Self(Some(call.spawn()))
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.0.as_ref().unwrap()), signal).unwrap();
    }

    #[track_caller]
    pub fn exit(mut self, status: i32) -> Said {
        wait_until(|| self.0.as_mut().unwrap().try_wait().unwrap().is_some());
        Said::of(self.0.take().unwrap().wait_with_output().unwrap(), status)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|child| drop(child.kill().and_then(|()| child.wait())));
    }
}
