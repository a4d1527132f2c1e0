//! Points as HDF5 tables, in the layout that `rheon select` reads: frame 7 is `NAME.hdf5/000007.h5`.
//!
//! A kill during an append can spoil a whole HDF5 file, so each frame has its own, which gets its name once it is whole.

#[cfg_attr(not(feature = "hdf5"), path = "absent.rs")]
mod frame;

pub use frame::hdf5_version;

use crate::agree::on_root;
use crate::error::Naming;
use crate::points::PointSink;
use crate::{Error, PointDataset, PointFrame, disk};
use rheon_comm::World;
use std::fs;
use std::path::{Path, PathBuf};

/// The columns that every table of points has, besides the time and the step.
pub const OWN_COLUMNS: [&str; 4] = ["id", "x", "y", "z"];
const UNFINISHED: &str = ".unfinished";

pub struct PointTables {
    folder: PathBuf,
    frames: usize,
    /// How many of them are known to be on the disk.
    synced: usize,
    world: World,
}

impl PointTables {
    /// Keeps the first `frames` frames. Nothing is changed unless they are there.
    pub fn open(folder: &Path, frames: usize, world: &World) -> Result<Self, Error> {
        on_root(world, || {
            if let Some(lost) = (0..frames).map(name).find(|name| !folder.join(name).exists()) {
                return Err(format!("its frame {lost} is gone")).resuming(folder);
            }
            let is_later = |file: &str| file.strip_suffix(".h5").and_then(|number| number.parse().ok()) >= Some(frames);
            fs::create_dir_all(folder).and_then(|()| disk::remove_where(folder, is_later)).writing(folder)
        })?;
        Ok(Self { folder: folder.into(), frames, synced: frames, world: world.duplicate() })
    }
}

impl PointSink for PointTables {
    fn write(&mut self, dataset: &PointDataset, points: &PointFrame) -> Result<(), Error> {
        let (unfinished, path) = (self.folder.join(UNFINISHED), self.folder.join(name(self.frames)));
        self.frames += 1;
        let write = || {
            frame::write(&unfinished, dataset, points).writing(&path)?;
            fs::rename(&unfinished, &path).writing(&path)
        };
        on_root(&self.world, write).map(drop)
    }

    fn sync(&mut self) -> Result<(), Error> {
        let files = (self.synced..self.frames).map(|frame| self.folder.join(name(frame)));
        on_root(&self.world, || {
            files.into_iter().try_for_each(|path| disk::sync(&path).writing(&path))?;
            disk::sync_with_name(&self.folder).writing(&self.folder)
        })?;
        self.synced = self.frames;
        Ok(())
    }
}

fn name(frame: usize) -> String {
    format!("{frame:06}.h5")
}
