//! The right to write the results that all of a farm's tasks share, or to remove them.
//!
//! It lies in the output folder, and so outlasts a farm: a worker that freezes in one cannot wake up in the next.

use crate::process::Process;
use anyhow::{Context, Result, bail};
use rheon_runtime::BadInput;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

const FILE: &str = ".rheon.results.lock";

/// Held until it is dropped, or its process ends.
pub struct ResultsLock {
    _file: File,
}

impl ResultsLock {
    /// Waits for another holder for as long as `patience`, and then names it. A stopped one is woken if it can be, as
    /// only it can let go.
    pub fn take(folder: &Path, patience: Duration) -> Result<Result<Self, String>> {
        let (path, own, start) = (folder.join(FILE), Process::own(), Instant::now());
        let line = serde_json::to_string(&own)? + "\n";
        let take = || -> io::Result<_> {
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            loop {
                // It signs before it tries, so that it is known even if it is stopped the moment that it succeeds.
                let mut others = signed(folder);
                if others.extract_if(.., |other| *other == own).count() == 0 {
                    File::options().append(true).open(&path)?.write_all(line.as_bytes())?;
                }
                // Where there are no locks, the lease alone keeps others out.
                if !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
                    file.write_all_at(line.as_bytes(), 0)?;
                    return file.set_len(line.len() as u64).map(|()| Ok(Self { _file: file }));
                }
                others.iter().for_each(Process::wake);
                if start.elapsed() >= patience {
                    return Ok(Err(others.first().map_or("another process".into(), Process::to_string)));
                }
                std::thread::sleep(Duration::from_millis(20));
            }
        };
        take().with_context(|| format!("cannot write {}", path.display()))
    }

    /// For whoever is about to replace a farm's results.
    pub fn take_to_replace(folder: &Path) -> Result<Self> {
        let help = "wait for it or end it, or choose another --out";
        match Self::take(folder, Duration::from_secs(10))? {
            Ok(lock) => Ok(lock),
            Err(holder) => {
                bail!(BadInput(format!("{holder} is writing a farm's results in {}; {help}", folder.display())))
            }
        }
    }

    /// The process that has it now.
    pub(crate) fn present_holder(folder: &Path) -> Option<Process> {
        let is_held = matches!(File::open(folder.join(FILE)).ok()?.try_lock_shared(), Err(TryLockError::WouldBlock));
        signed(folder).into_iter().next().filter(|_| is_held)
    }
}

/// The file has a line for its latest holder, and then for each process that has tried since.
fn signed(folder: &Path) -> Vec<Process> {
    let text = fs::read_to_string(folder.join(FILE)).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}
