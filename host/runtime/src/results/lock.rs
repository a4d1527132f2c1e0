//! Keeping two runs out of one folder. The system drops a lock with its process, so a killed run blocks nobody.

use crate::BadInput;
use crate::agreement::Agreement;
use anyhow::{Context, Result};
use rheon_comm::World;
use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

/// The ranks of a killed job may take a moment to follow their launcher.
const PATIENCE: Duration = Duration::from_secs(5);

/// The root alone holds one file, and every rank shares another. So the next run waits for the last rank too.
pub struct Lock {
    _files: (Option<File>, File),
}

impl Lock {
    /// Whether a run has been in the folder, and is sure to have left it.
    pub fn is_free(folder: &Path) -> bool {
        File::options().write(true).open(folder.join(".rheon.ranks.lock")).is_ok_and(|file| file.try_lock().is_ok())
    }

    /// Makes the folder if need be. Collective.
    pub fn take(folder: &Path, world: &World) -> Result<Self> {
        let shown = folder.display();
        let open = |name: &str| {
            let file = File::options().read(true).write(true).create(true).truncate(false).open(folder.join(name));
            file.with_context(|| format!("rank {} cannot write in {shown}", world.rank()))
        };
        let root = world.on_root(|| {
            fs::create_dir_all(folder).map_err(|error| BadInput(format!("cannot make the folder {shown}: {error}")))?;
            let (own, shared) = (open(".rheon.lock")?, open(".rheon.ranks.lock")?);
            let start = Instant::now();
            loop {
                match own.try_lock().and_then(|()| shared.try_lock()) {
                    Ok(()) => return Ok(own),
                    Err(TryLockError::WouldBlock) if start.elapsed() < PATIENCE => std::thread::sleep(PATIENCE / 100),
                    Err(TryLockError::WouldBlock) => {
                        return Err(BadInput(format!(
                            "another run is using {shown}; wait for it, or choose another --out"
                        ))
                        .into());
                    }
                    Err(TryLockError::Error(error)) => {
                        tracing::warn!(
                            "the file system of {shown} has no locks ({error}), so nothing keeps a second run out"
                        );
                        return Ok(own);
                    }
                }
            }
        })?;
        let shared = world.agree(open(".rheon.ranks.lock"))?;
        // The root has said so if there are no locks.
        let _ = shared.try_lock_shared();
        Ok(Self { _files: (root, shared) })
    }
}
