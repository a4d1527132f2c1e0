//! Writing a BP5 file.
//!
//! The file is marked as finished even while it grows. No reader can then follow it step by step, which is what a
//! stream is for; but none waits for ever on a writer that was killed.

use super::ffi::{Mode, Output};
use super::index::{self, Index};
use super::{settings, steps};
use crate::agree::{agree, on_root};
use crate::error::{Cause, Naming};
use crate::writer::Sink;
use crate::{Dataset, Error, Frame, disk};
use rheon_comm::World;
use std::fs;
use std::path::{Path, PathBuf};

const PARAMETERS: [(&str, &str); 4] = [
    // Minima and maxima cost twice as much as the write itself.
    ("StatsLevel", "0"),
    // These two keep ADIOS2 from copying arrays: into its own buffer, and to an aggregating rank.
    ("MinDeferredSize", "65536"),
    ("AggregationType", "EveryoneWrites"),
    // So that a file that cannot be made is reported at once.
    ("AsyncOpen", "false"),
];
const CLOSED: &str = "an earlier write failed";

struct File {
    path: PathBuf,
    output: Option<Output>,
    frames: u64,
    /// Kept by the root.
    is_marked_inactive: bool,
    world: World,
}

pub fn open(path: &Path, dataset: &Dataset, frames: u64, world: &World) -> Result<Box<dyn Sink>, Error> {
    let mut file =
        File { path: path.to_owned(), output: None, frames, is_marked_inactive: false, world: world.duplicate() };
    if frames == 0 {
        on_root(world, || index::clear(path).writing(path))?;
        file.start(dataset, Mode::Create).writing(path)?;
    } else {
        file.append(dataset)?;
    }
    Ok(Box::new(file))
}

impl File {
    fn start(&mut self, dataset: &Dataset, mode: Mode) -> Result<(), Cause> {
        let mut group = settings::group(dataset, &PARAMETERS, &self.world)?;
        // No configuration may drop frames that a checkpoint counts on. Of all spellings, this one wins.
        group.set_parameter("appendaftersteps", &i32::MAX.to_string())?;
        let output = self.output.insert(Output::open(group, &self.path, mode, self.world.size() == 1)?);
        Ok(steps::define(output, dataset, self.world.is_root())?)
    }

    fn append(&mut self, dataset: &Dataset) -> Result<(), Error> {
        let cut = || {
            let mut index = Index::read(&self.path)?;
            index.keep(self.frames)?;
            index.outdate_map(self.world.size())?;
            Ok::<_, Cause>(index)
        };
        let index = on_root(&self.world, || cut().writing(&self.path))?;
        self.start(dataset, Mode::Append).writing(&self.path)?;
        self.is_marked_inactive = false;
        self.mark_inactive()?;
        index.as_ref().map_or(Ok(()), Index::restore_map).writing(&self.path)
    }

    fn mark_inactive(&mut self) -> Result<(), Error> {
        if self.world.is_root() && !self.is_marked_inactive {
            self.is_marked_inactive = index::mark_inactive(&self.path).writing(&self.path)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.output.take().ok_or(CLOSED).writing(&self.path)?.close().writing(&self.path)
    }

    fn read_index(&self) -> Result<Option<Index>, Error> {
        on_root(&self.world, || Index::read(&self.path).writing(&self.path))
    }

    fn sync_folder(&self) -> std::io::Result<()> {
        fs::read_dir(&self.path)?.try_for_each(|entry| disk::sync(&entry?.path()))?;
        disk::sync_with_name(&self.path)
    }
}

impl Sink for File {
    fn write(&mut self, dataset: &Dataset, frame: &Frame) -> Result<(), Error> {
        let output = self.output.as_mut().ok_or(CLOSED).writing(&self.path)?;
        steps::write_own(output, dataset, frame, self.world.rank()).writing(&self.path)?;
        self.frames += 1;
        self.mark_inactive()
    }

    fn sync(&mut self, dataset: &Dataset) -> Result<(), Error> {
        if self.frames == 0 {
            return Ok(());
        }
        let mut index = self.read_index()?;
        // A configuration with `AsyncWrite` holds the last step back, and only closing brings it out.
        if self.world.broadcast(index.as_ref().map_or(0, Index::frames)) < self.frames {
            self.finish()?;
            self.append(dataset)?;
            index = self.read_index()?;
        }
        // Only the machine that wrote some bytes can flush them, so each rank learns its file from the root.
        let mut files = vec![0.0; self.world.size()];
        files.iter_mut().zip(index.iter().flat_map(Index::data_files)).for_each(|(sum, &file)| *sum = file as f64);
        self.world.sum(&mut files);
        let own = index::data_file(&self.path, files[self.world.rank()] as u64);
        agree(&self.world, disk::sync(&own).writing(&own))?;
        on_root(&self.world, || self.sync_folder().writing(&self.path)).map(drop)
    }

    fn close(mut self: Box<Self>) -> Result<(), Error> {
        self.finish()
    }
}
