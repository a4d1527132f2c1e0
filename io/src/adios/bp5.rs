//! Writing a BP5 file.
//!
//! The file is marked as finished even while it grows. No reader can then follow it step by step, which is what a
//! stream is for; but none waits for ever on a writer that was killed.

use super::compressor::Compressor;
use super::ffi::{Failure, Mode, Output};
use super::index::{self, Index};
use super::{settings, steps};
use crate::agree::{agree, on_root};
use crate::error::Naming;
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
/// Ranks that share a data file queue for its lock, so each gets its own. Beyond this many, each node gets one.
const MOST_RANKS_WITH_OWN_FILES: usize = 256;

struct File {
    path: PathBuf,
    /// Opened for the first frame: with `AsyncWrite`, ADIOS2 crashes on closing an engine that wrote none.
    output: Option<Output>,
    /// Those of the open engine.
    compressors: Vec<Compressor>,
    frames: u64,
    /// Kept by the root.
    is_marked_inactive: bool,
    world: World,
}

pub fn open(path: &Path, frames: u64, world: &World) -> Result<Box<dyn Sink>, Error> {
    on_root(world, || match frames {
        0 => index::clear(path).writing(path),
        _ => Index::read(path).and_then(|index| index.keep(frames)).writing(path),
    })?;
    Ok(Box::new(File {
        path: path.to_owned(),
        output: None,
        compressors: Vec::new(),
        frames,
        is_marked_inactive: false,
        world: world.duplicate(),
    }))
}

impl File {
    fn start(&mut self, dataset: &Dataset) -> Result<Output, Error> {
        let index = self.read_index()?;
        agree(
            &self.world,
            index.iter().try_for_each(|index| index.outdate_map(self.world.size())).writing(&self.path),
        )?;
        let output = self.open_engine(dataset).writing(&self.path)?;
        self.is_marked_inactive = false;
        self.mark_inactive()?;
        index.iter().try_for_each(Index::restore_map).writing(&self.path)?;
        Ok(output)
    }

    fn open_engine(&self, dataset: &Dataset) -> Result<Output, Failure> {
        // Of ADIOS2's three parameters for this, `NumSubFiles` yields to the others, which a configuration may set.
        let ranks = self.world.size().to_string();
        let files = (self.world.size() <= MOST_RANKS_WITH_OWN_FILES).then_some(("NumSubFiles", ranks.as_str()));
        let defaults: Vec<_> = PARAMETERS.into_iter().chain(files).collect();
        let mut group = settings::group(dataset, &defaults, &self.world)?;
        // No configuration may drop frames that a checkpoint counts on. Of all spellings, this one wins.
        group.set_parameter("appendaftersteps", &i32::MAX.to_string())?;
        let mode = if self.frames == 0 { Mode::Create } else { Mode::Append };
        let mut output = Output::open(group, &self.path, mode, self.world.size() == 1)?;
        steps::define(&mut output, dataset, &self.compressors, self.world.is_root())?;
        if self.world.is_root() {
            steps::describe(&mut output, dataset)?;
        }
        Ok(output)
    }

    fn mark_inactive(&mut self) -> Result<(), Error> {
        if self.world.is_root() && !self.is_marked_inactive {
            self.is_marked_inactive = index::mark_inactive(&self.path).writing(&self.path)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.output.take().map_or(Ok(()), Output::close).writing(&self.path)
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
    fn write(&mut self, dataset: &Dataset, frame: &Frame, piece: usize) -> Result<(), Error> {
        if let Some(compression) = dataset.settings.compression {
            let (piece, arrays) = (&dataset.pieces[piece], dataset.arrays.iter().zip(frame.arrays));
            let chosen: Vec<_> =
                arrays.map(|(array, bytes)| Compressor::choose(compression, array.element, piece, bytes)).collect();
            // An engine keeps its compressors for life, so a change takes a new one.
            if self.world.all_gather(&[u8::from(chosen != self.compressors)]).contains(&1) {
                self.finish()?;
                self.compressors = chosen;
            }
        }
        let output = self.output.take().map_or_else(|| self.start(dataset), Ok)?;
        let output = self.output.insert(output);
        let is_last = piece + 1 == dataset.pieces_of(&self.world).end;
        steps::write_own(output, dataset, frame, piece, is_last).writing(&self.path)?;
        self.frames += u64::from(is_last);
        self.mark_inactive()
    }

    fn sync(&mut self, _dataset: &Dataset) -> Result<(), Error> {
        if self.frames == 0 {
            return Ok(());
        }
        let mut index = self.read_index()?;
        // A configuration with `AsyncWrite` holds the last step back, and only closing brings it out.
        if self.world.broadcast(index.as_ref().map_or(0, Index::frames)) < self.frames {
            self.finish()?;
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
