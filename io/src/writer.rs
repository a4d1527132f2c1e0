//! One writer for every format.

use crate::agree::on_root;
use crate::error::Naming;
use crate::{Dataset, Error, Format, Frame, Piece, Reader, adios, check_output, vtk};
use rheon_comm::World;
use std::iter::Cycle;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Adds frames to a dataset. Every method is collective, and a writer stays on the thread that created it.
///
/// An error may reach only some ranks and leave the others waiting, so end the run after one. Dropping a writer
/// without closing it waits for no other rank, and the frames already written stay readable.
pub struct Writer {
    path: PathBuf,
    dataset: Dataset,
    /// This rank's pieces, frame after frame.
    turns: Cycle<Range<usize>>,
    sink: Box<dyn Sink>,
}

/// A format's side of a [`Writer`]. It gets only what has been checked.
pub(crate) trait Sink {
    fn write(&mut self, dataset: &Dataset, frame: &Frame, piece: usize) -> Result<(), Error>;
    fn sync(&mut self, dataset: &Dataset) -> Result<(), Error>;
    fn close(self: Box<Self>) -> Result<(), Error>;
}

impl Writer {
    /// Starts a dataset in `dir`, in place of any of the same name.
    pub fn create(dir: &Path, dataset: Dataset, world: &World) -> Result<Self, Error> {
        Self::resume(dir, dataset, 0, world)
    }

    /// Goes on after the first `frames` frames of a dataset, and drops any later ones. The ranks may differ from
    /// those that wrote it, and they may have been killed. With no frames, or for a stream, this is [`Self::create`].
    pub fn resume(dir: &Path, dataset: Dataset, frames: u64, world: &World) -> Result<Self, Error> {
        let path = dir.join(&dataset.format.paths(&dataset.name)[0]);
        dataset.check(world.size()).writing(&path)?;
        dataset.format.check_built_in()?;
        on_root(world, || {
            check_output(&dataset.name, dataset.format, &dataset.settings)?;
            if frames == 0 || dataset.format == Format::Sst {
                return Ok(());
            }
            check_kept(&path, &dataset, frames).or_else(|error| match error {
                Error::Read { cause, .. } => Err(cause).resuming(&path),
                error => Err(error),
            })
        })?;
        let sink = match dataset.format {
            Format::Vtk => vtk::open(&path, &dataset, frames, world)?,
            Format::Bp5 | Format::Sst => adios::open(&path, &dataset, frames, world)?,
            Format::Hdf5 => unreachable!("`check_output` refuses it"),
        };
        Ok(Self { path, turns: dataset.pieces_of(world).cycle(), dataset, sink })
    }

    /// Writes this rank's next piece, and is done with its memory on return. The last piece completes a frame.
    pub fn write(&mut self, frame: &Frame) -> Result<(), Error> {
        let piece = self.turns.next().expect("a rank has a piece");
        self.dataset.check_frame(frame, piece).writing(&self.path)?;
        self.sink.write(&self.dataset, frame, piece)
    }

    /// Returns when every rank's part of every frame so far is on the disk. It does nothing for a stream.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.sink.sync(&self.dataset)
    }

    /// Finishes the file, or tells a stream's readers that it has ended.
    pub fn close(self) -> Result<(), Error> {
        self.sink.close()
    }
}

/// Makes sure, before anything is changed, that the frames to keep are there and that the new ones will fit them.
fn check_kept(path: &Path, dataset: &Dataset, frames: u64) -> Result<(), Error> {
    if !path.exists() {
        return Err(format!("it is gone, and should hold {frames} frames")).resuming(path);
    }
    let mut reader = Reader::open(path)?;
    if let Some(held) = reader.frames().filter(|&held| held < frames) {
        return Err(format!("it holds {held} frames, and should hold {frames}")).resuming(path);
    }
    if reader.points() != dataset.points || reader.arrays() != dataset.arrays {
        return Err("it holds another grid or other arrays").resuming(path);
    }
    if dataset.format == Format::Bp5 {
        adios::check_compression(&reader, &dataset.settings).resuming(path)?;
    }
    // These are the last values to be written, so a file that was cut short lacks them.
    let corner = Piece { start: dataset.points.map(|points| points - 1), size: [1; 3] };
    reader.seek(frames - 1)?;
    dataset.arrays.iter().try_for_each(|array| reader.read(&array.name, corner).map(drop))
}
