//! Checkpoints, which any number of ranks on either device can resume from.
//!
//! `checkpoints/step-N/` holds `header.json` and a file of chunks from each rank. It gets its name only once it is
//! whole and on the disk, and the one before it is kept.

mod chunks;
mod header;

pub use header::{Header, Progress, Series};

use crate::agreement::Agreement;
use crate::results::write_durably;
use crate::{Place, Solver};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

pub const FOLDER: &str = "checkpoints";
const PARTIAL: &str = "partial";
const PREFIX: &str = "step-";

/// The checkpoints in a run's folder, the latest first.
pub fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.join(FOLDER)).into_iter().flatten().flatten();
    let step = |entry: fs::DirEntry| {
        Some((entry.file_name().to_str()?.strip_prefix(PREFIX)?.parse::<u64>().ok()?, entry.path()))
    };
    let mut found: Vec<_> = entries.filter_map(step).collect();
    found.sort();
    found.into_iter().rev().map(|(_, path)| path).collect()
}

/// Writes the solver's state. `progress` counts only on the root. Collective, and every rank gets any error.
pub fn save(folder: &Path, solver: &mut dyn Solver, place: Place, progress: Progress) -> Result<()> {
    let (world, all) = (place.world, folder.join(FOLDER));
    let (partial, whole) = (all.join(PARTIAL), all.join(format!("{PREFIX}{:012}", progress.step)));
    let mut write = || {
        world.on_root(|| {
            remove(&partial)?;
            Ok(fs::create_dir_all(&partial)?)
        })?;
        world.agree(chunks::write(&partial, solver, place, progress.step))?;
        world.on_root(|| {
            write_durably(
                &partial.join(header::FILE),
                &Header::new(solver.state(), place.decomposition, progress.clone()).to_bytes()?,
            )?;
            // The same step may be saved twice, and the last but one is the fallback while it is replaced.
            remove(&whole)?;
            fs::rename(&partial, &whole)?;
            fs::File::open(&all)?.sync_all()?;
            list(folder).iter().skip(2).try_for_each(|old| remove(old))
        })
    };
    let written = write().with_context(|| format!("cannot write the checkpoint {}", whole.display()));
    if written.is_err() && world.is_root() {
        // It may be what filled the disk.
        let _ = remove(&partial);
    }
    written.map(drop)
}

/// Puts a checkpoint's state into the solver. Collective, and every rank gets any error.
pub fn load(path: &Path, header: &Header, solver: &mut dyn Solver, place: Place, grid: [usize; 3]) -> Result<()> {
    place.world.agree(chunks::read(path, header, solver, place, grid))
}

/// Removes a checkpoint that is damaged or left over. Its name goes first, so no part of it is ever taken for whole.
pub fn remove(path: &Path) -> Result<()> {
    let doomed = path.with_file_name("removed");
    for path in [&doomed, path].into_iter().filter(|path| path.exists()) {
        fs::rename(path, &doomed)
            .and_then(|()| fs::remove_dir_all(&doomed))
            .with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}
