//! VTK output: `NAME.pvd` lists the frames in the folder `NAME.vtk`.
//!
//! On one rank frame 7 is `000007.vti`. On several it is `000007.pvti`, with a piece `000007_RANK.vti` from each
//! rank that holds any points.

mod image;
mod index;
mod parse;
pub mod source;
mod zlib;

use crate::agree::{agree, on_root};
use crate::error::Naming;
use crate::writer::Sink;
use crate::{Dataset, Error, Frame, disk};
use index::{Index, Listing};
use rheon_comm::World;
use std::fs;
use std::path::{Path, PathBuf};

struct Series {
    folder: PathBuf,
    frames: usize,
    /// How many of them are known to be on the disk.
    synced: usize,
    /// Kept by the root.
    index: Option<Index>,
    world: World,
}

/// Keeps the first `frames` frames, which the caller has found to exist.
pub fn open(path: &Path, dataset: &Dataset, frames: u64, world: &World) -> Result<Box<dyn Sink>, Error> {
    let (folder, frames) = (path.with_extension("vtk"), frames as usize);
    let index = on_root(world, || {
        let mut kept = if frames == 0 { Vec::new() } else { Listing::read(path).resuming(path)?.entries };
        kept.truncate(frames);
        if let Some(lost) = kept.iter().find(|entry| !path.with_file_name(&entry.file).exists()) {
            return Err(format!("its frame {} is gone", lost.file)).resuming(path);
        }
        fs::create_dir_all(&folder).writing(&folder)?;
        // The index goes first, so that it never lists a file that is gone.
        let index = Index::create(path, &folder, &dataset.attributes, &kept).writing(path)?;
        disk::remove_where(&folder, |name| frame_of(name).is_some_and(|frame| frame >= frames)).writing(&folder)?;
        Ok(index)
    })?;
    Ok(Box::new(Series { folder, frames, synced: frames, index, world: world.duplicate() }))
}

fn frame_of(file_name: &str) -> Option<usize> {
    let stem = file_name.strip_suffix(".vti").or(file_name.strip_suffix(".pvti"))?;
    stem.split('_').next()?.parse().ok()
}

impl Sink for Series {
    fn write(&mut self, dataset: &Dataset, frame: &Frame) -> Result<(), Error> {
        agree(&self.world, self.write_piece(dataset, frame))?;
        let listed = self.list_frame(dataset, frame);
        self.frames += 1;
        agree(&self.world, listed)
    }

    fn sync(&mut self, dataset: &Dataset) -> Result<(), Error> {
        agree(&self.world, self.sync_frames(dataset))?;
        self.synced = self.frames;
        agree(&self.world, self.index.as_mut().map_or(Ok(()), |index| index.sync().writing(index.path())))
    }

    fn close(self: Box<Self>) -> Result<(), Error> {
        Ok(())
    }
}

impl Series {
    fn piece_name(&self, frame: usize, rank: usize) -> String {
        match self.world.size() {
            1 => format!("{frame:06}.vti"),
            _ => format!("{frame:06}_{rank}.vti"),
        }
    }

    /// The file that joins a frame's pieces, if it is for this rank to write one.
    fn summary_name(&self, frame: usize) -> Option<String> {
        (self.world.is_root() && self.world.size() > 1).then(|| format!("{frame:06}.pvti"))
    }

    fn sync_frames(&self, dataset: &Dataset) -> Result<(), Error> {
        let rank = self.world.rank();
        let piece_name = |frame| (!dataset.pieces[rank].is_empty()).then(|| self.piece_name(frame, rank));
        let names = (self.synced..self.frames).flat_map(|frame| [piece_name(frame), self.summary_name(frame)]);
        names.flatten().map(|name| self.folder.join(name)).try_for_each(|path| disk::sync(&path).writing(&path))
    }

    fn write_piece(&self, dataset: &Dataset, frame: &Frame) -> Result<(), Error> {
        let piece = &dataset.pieces[self.world.rank()];
        if piece.is_empty() {
            return Ok(());
        }
        let path = self.folder.join(self.piece_name(self.frames, self.world.rank()));
        image::write_piece(&path, dataset, piece, frame).writing(&path)
    }

    /// Has the root add the frame to the index. Every piece must be whole by now.
    fn list_frame(&mut self, dataset: &Dataset, frame: &Frame) -> Result<(), Error> {
        let mut name = self.piece_name(self.frames, 0);
        if let Some(summary) = self.summary_name(self.frames) {
            name = summary;
            let path = self.folder.join(&name);
            fs::write(&path, image::summary(dataset, frame, |rank| self.piece_name(self.frames, rank)))
                .writing(&path)?;
        }
        let Some(index) = &mut self.index else { return Ok(()) };
        index.add(frame.time, &name).writing(index.path())
    }
}
