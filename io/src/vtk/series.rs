//! The folder of frames and its index, whatever the frames hold. Every method that takes `&mut self` is collective.

use super::index::{Entry, Index, Listing};
use crate::agree::{agree, on_root};
use crate::error::Naming;
use crate::{Error, disk};
use rheon_comm::World;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Series {
    pub folder: PathBuf,
    pub frames: usize,
    /// How many of them are known to be on the disk.
    synced: usize,
    /// Kept by the root.
    index: Option<Index>,
    pub world: World,
}

impl Series {
    /// Keeps the first `frames` frames. Collective.
    pub fn open(path: &Path, attributes: &[(String, String)], frames: u64, world: &World) -> Result<Self, Error> {
        let (folder, frames) = (path.with_extension("vtk"), frames as usize);
        let index = on_root(world, || {
            let kept = kept(path, frames)?;
            fs::create_dir_all(&folder).writing(&folder)?;
            // The index goes first, so that it never lists a file that is gone.
            let index = Index::create(path, &folder, attributes, &kept).writing(path)?;
            disk::remove_where(&folder, |name| frame_of(name).is_some_and(|frame| frame >= frames)).writing(&folder)?;
            Ok(index)
        })?;
        Ok(Self { folder, frames, synced: frames, index, world: world.duplicate() })
    }

    /// Has the root write the frame's file `name` and list it. Whatever that file refers to must be whole by now.
    pub fn add(
        &mut self,
        time: f64,
        name: &str,
        write: impl FnOnce(&Path) -> std::io::Result<()>,
    ) -> Result<(), Error> {
        let listed = self.index.as_mut().map_or(Ok(()), |index| {
            let path = self.folder.join(name);
            write(&path).writing(&path)?;
            index.add(time, name).writing(index.path())
        });
        self.frames += 1;
        agree(&self.world, listed)
    }

    /// `names` gives the files that this rank wrote for a frame.
    pub fn sync<I: IntoIterator<Item = String>>(&mut self, names: impl Fn(usize) -> I) -> Result<(), Error> {
        let mut paths = (self.synced..self.frames).flat_map(names).map(|name| self.folder.join(name));
        agree(&self.world, paths.try_for_each(|path| disk::sync(&path).writing(&path)))?;
        self.synced = self.frames;
        agree(&self.world, self.index.as_mut().map_or(Ok(()), |index| index.sync().writing(index.path())))
    }
}

/// The first `frames` entries of an index, all of whose files must be there.
pub fn kept(path: &Path, frames: usize) -> Result<Vec<Entry>, Error> {
    let mut kept = if frames == 0 { Vec::new() } else { Listing::read(path).resuming(path)?.entries };
    kept.truncate(frames);
    match kept.iter().find(|entry| !path.with_file_name(&entry.file).exists()) {
        Some(lost) => Err(format!("its frame {} is gone", lost.file)).resuming(path),
        None if kept.len() < frames => {
            Err(format!("it holds {} frames, and should hold {frames}", kept.len())).resuming(path)
        }
        None => Ok(kept),
    }
}

fn frame_of(file_name: &str) -> Option<usize> {
    let stem = [".vti", ".pvti", ".vtp"].iter().find_map(|ending| file_name.strip_suffix(ending))?;
    stem.split('_').next()?.parse().ok()
}
