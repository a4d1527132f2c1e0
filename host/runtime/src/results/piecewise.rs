//! Frames of a grid that is too large for memory: one process derives and writes them a piece at a time.

use super::Observed;
use crate::Solver;
use crate::case::Output;
use crate::device::Device;
use anyhow::Result;
use rheon_comm::World;
use rheon_io::{Dataset, Frame, Piece, Writer};
use rheon_kernels::grid::Samples;
use std::array::from_fn;
use std::path::{Path, PathBuf};

pub struct Piecewise {
    folder: PathBuf,
    streams: Vec<Stream>,
}

struct Stream {
    output: Output,
    dataset: Dataset,
    earlier_frames: u64,
    /// Opened for its first frame, as most legs of a run write none.
    writer: Option<Writer>,
}

impl Piecewise {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), streams: Vec::new() }
    }

    /// Returns the dataset's number.
    pub fn open(&mut self, output: &Output, mut dataset: Dataset, earlier_frames: u64) -> usize {
        dataset.pieces.retain(|piece| !piece.is_empty());
        self.streams.push(Stream { output: output.clone(), dataset, earlier_frames, writer: None });
        self.streams.len() - 1
    }

    pub fn write(
        &mut self,
        number: usize,
        solver: &mut dyn Solver,
        device: &Device,
        step: u64,
        time: f64,
    ) -> Result<()> {
        let Stream { output, dataset, earlier_frames, writer } = &mut self.streams[number];
        let writer = match writer {
            Some(writer) => writer,
            none => none.insert(Writer::resume(&self.folder, dataset.clone(), *earlier_frames, &World::alone())?),
        };
        let Samples { first, stride, .. } = output.cut.0;
        for &Piece { start, size } in &dataset.pieces {
            let samples = Samples { first: from_fn(|axis| first[axis] + stride * start[axis]), count: size, stride };
            writer.write(&Frame {
                step,
                time,
                arrays: &Observed::new(solver, device, &output.fields, samples)?.bytes(),
            })?;
        }
        Ok(())
    }

    pub fn sync(&mut self) -> Result<()> {
        Ok(self.streams.iter_mut().filter_map(|stream| stream.writer.as_mut()).try_for_each(Writer::sync)?)
    }

    pub fn finish(&mut self) -> Result<()> {
        Ok(self.streams.drain(..).filter_map(|stream| stream.writer).try_for_each(Writer::close)?)
    }
}
