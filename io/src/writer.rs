//! One writer for every format.

use crate::error::Writing;
use crate::{Dataset, Error, Format, Frame, bp5, vtk};
use rheon_comm::World;
use std::path::{Path, PathBuf};

/// Adds frames to a dataset. Every method is collective, and a writer stays on the thread that created it.
///
/// An error may reach only some ranks and leave the others waiting, so end the run after one. Dropping a writer
/// without closing it waits for no other rank, and the frames already written stay readable.
pub struct Writer {
    path: PathBuf,
    dataset: Dataset,
    rank: usize,
    sink: Box<dyn Sink>,
}

/// A format's side of a [`Writer`]. It gets only what has been checked.
pub(crate) trait Sink {
    fn write(&mut self, dataset: &Dataset, frame: &Frame) -> Result<(), Error>;
    fn close(self: Box<Self>) -> Result<(), Error>;
}

impl Writer {
    /// Starts a dataset in `dir`, in place of any of the same name.
    pub fn create(dir: &Path, dataset: Dataset, world: &World) -> Result<Self, Error> {
        let path = dir.join(&dataset.format.paths(&dataset.name)[0]);
        dataset.check(world.size()).writing(&path)?;
        let sink = match dataset.format {
            Format::Bp5 => bp5::create(&path, &dataset, world)?,
            Format::Vtk => vtk::create(&path, &dataset, world)?,
        };
        Ok(Self { path, dataset, rank: world.rank(), sink })
    }

    /// Writes a frame, and is done with its memory on return.
    pub fn write(&mut self, frame: &Frame) -> Result<(), Error> {
        self.dataset.check_frame(frame, self.rank).writing(&self.path)?;
        self.sink.write(&self.dataset, frame)
    }

    pub fn close(self) -> Result<(), Error> {
        self.sink.close()
    }
}
