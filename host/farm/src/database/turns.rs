//! Whose turn it is at an SQLite file. Unlike SQLite's own lock, this one names its holder and the holder's machine.

use super::Outage;
use crate::process::{Process, wake};
use anyhow::{Context, Result, ensure};
use rheon_runtime::BadInput;
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{FlockType, fcntl_getlk};
use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

/// A turn that lasts this long may be that of a stopped process.
const PATIENCE: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_micros(200);

pub struct Turns {
    turn: File,
    /// Shared by all the processes that have the database open.
    _in_use: File,
}

impl Turns {
    /// Refuses a database that another machine is using, as a write-ahead log needs shared memory.
    pub fn open(folder: &Path) -> Result<Self> {
        let open = |name| {
            let file = File::options().read(true).write(true).create(true).truncate(false).open(folder.join(name));
            file.with_context(|| format!("cannot write in {}", folder.display()))
        };
        let (turn, in_use, record, host) =
            (open("turn.lock")?, open("use.lock")?, folder.join("host"), Process::own().host);
        let other = fs::read_to_string(&record).unwrap_or_default();
        if other != host {
            let is_busy = !other.is_empty() && matches!(in_use.try_lock(), Err(TryLockError::WouldBlock));
            let help = "give this command on that machine; a farm on several needs PostgreSQL, with --farm URL";
            ensure!(!is_busy, BadInput(format!("this farm's SQLite file is in use on {other}\nhelp: {help}")));
            fs::write(&record, host).with_context(|| format!("cannot write {}", record.display()))?;
        }
        let help = "an SQLite farm needs file locks; choose another --out, or PostgreSQL with --farm URL";
        in_use.lock_shared().with_context(|| format!("cannot lock a file in {}: {help}", folder.display()))?;
        Ok(Self { turn, _in_use: in_use })
    }

    pub fn take(&self) -> Result<()> {
        ensure!(self.turn.metadata()?.nlink() > 0, "the farm has been removed");
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            match fcntl_lock(&self.turn, FlockOperation::NonBlockingLockExclusive) {
                Err(Errno::AGAIN | Errno::ACCESS) => std::thread::sleep(PAUSE),
                outcome => return outcome.context("cannot lock the farm's database"),
            }
        }
        // No server can end a stopped process's transaction, so it is woken to end it.
        let holder = fcntl_getlk(&self.turn, &FlockType::WriteLock.into())?.and_then(|lock| lock.pid);
        wake(holder);
        let holder = holder.map_or("another process".into(), |holder| format!("process {}", holder.as_raw_nonzero()));
        Err(Outage(format!("{holder} has locked it")).into())
    }

    pub fn pass(&self) {
        // The lock ends with the process in any case.
        let _ = fcntl_lock(&self.turn, FlockOperation::NonBlockingUnlock);
    }
}
