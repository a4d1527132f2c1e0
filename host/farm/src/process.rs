//! Naming a process so that others, on any machine, can tell whether they can reach it.

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde::{Deserialize, Serialize};
use std::{fmt, fs};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub host: String,
    /// The same for processes that can see each other's ids; empty if that is not known.
    pub kernel: String,
    pub pid: i32,
}

impl Process {
    pub fn own() -> Self {
        let (boot, space) = (fs::read_to_string("/proc/sys/kernel/random/boot_id"), fs::read_link("/proc/self/ns/pid"));
        let kernel =
            boot.ok().zip(space.ok()).map_or_default(|(boot, space)| format!("{} {}", boot.trim(), space.display()));
        let host = rustix::system::uname().nodename().to_string_lossy().into();
        Self { host, kernel, pid: rustix::process::getpid().as_raw_pid() }
    }

    fn id_for(&self, observer: &Self) -> Option<Pid> {
        Pid::from_raw(self.pid.max(0)).filter(|_| !self.kernel.is_empty() && self.kernel == observer.kernel)
    }

    pub fn is_known_dead(&self, observer: &Self) -> bool {
        self.id_for(observer).is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
    }

    /// Does nothing unless it is on this machine.
    pub fn wake(&self) {
        wake(self.id_for(&Self::own()));
    }
}

/// Lets a lock's holder go on if it is stopped, as only it can let go. A running one notices nothing.
pub fn wake(holder: Option<Pid>) {
    let _ = holder.map(|pid| kill_process(pid, Signal::CONT));
}

impl fmt::Display for Process {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "process {} on {}", self.pid, self.host)
    }
}
