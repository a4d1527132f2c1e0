//! VTK output: `NAME.pvd` lists the frames in the folder `NAME.vtk`.
//!
//! On one rank frame 7 is `000007.vti`. On several it is `000007.pvti`, with a piece `000007_RANK.vti` from each
//! rank that holds any points.

mod image;
mod index;

use crate::error::Writing;
use crate::writer::Sink;
use crate::{Dataset, Error, Frame};
use index::Index;
use rheon_comm::World;
use std::fs;
use std::path::{Path, PathBuf};

struct Series {
    folder: PathBuf,
    frames: usize,
    /// Kept by the root.
    index: Option<Index>,
    world: World,
}

pub fn create(path: &Path, dataset: &Dataset, world: &World) -> Result<Box<dyn Sink>, Error> {
    let folder = path.with_extension("vtk");
    let world = world.duplicate();
    let index = world.is_root().then(|| {
        fs::create_dir_all(&folder).writing(&folder)?;
        Index::create(path, &folder, &dataset.attributes).writing(path)
    });
    let index = agree(&world, index.transpose())?;
    Ok(Box::new(Series { folder, frames: 0, index, world }))
}

impl Sink for Series {
    fn write(&mut self, dataset: &Dataset, frame: &Frame) -> Result<(), Error> {
        agree(&self.world, self.write_piece(dataset, frame))?;
        let listed = self.list_frame(dataset, frame);
        self.frames += 1;
        agree(&self.world, listed)
    }

    fn close(self: Box<Self>) -> Result<(), Error> {
        Ok(())
    }
}

impl Series {
    fn piece_name(&self, rank: usize) -> String {
        match self.world.size() {
            1 => format!("{:06}.vti", self.frames),
            _ => format!("{:06}_{rank}.vti", self.frames),
        }
    }

    fn write_piece(&self, dataset: &Dataset, frame: &Frame) -> Result<(), Error> {
        let piece = &dataset.pieces[self.world.rank()];
        if piece.is_empty() {
            return Ok(());
        }
        let path = self.folder.join(self.piece_name(self.world.rank()));
        image::write_piece(&path, dataset, piece, frame).writing(&path)
    }

    /// Has the root add the frame to the index. Every piece must be whole by now.
    fn list_frame(&mut self, dataset: &Dataset, frame: &Frame) -> Result<(), Error> {
        let mut name = self.piece_name(0);
        if self.world.is_root() && self.world.size() > 1 {
            name = format!("{:06}.pvti", self.frames);
            let path = self.folder.join(&name);
            fs::write(&path, image::summary(dataset, frame, |rank| self.piece_name(rank))).writing(&path)?;
        }
        let Some(index) = &mut self.index else { return Ok(()) };
        index.add(frame.time, &name).writing(index.path())
    }
}

/// Waits for every rank's outcome. If any failed, all fail, and each can tell the cause.
fn agree<T>(world: &World, outcome: Result<T, Error>) -> Result<T, Error> {
    let mut message = outcome.as_ref().err().map_or_else(Vec::new, |error| error.to_string().into_bytes());
    let lengths = world.all_gather(&[message.len()]);
    let Some(rank) = lengths.iter().position(|&length| length > 0) else { return outcome };
    message.resize(lengths[rank], 0);
    let messages = world.all_gather(&message);
    let message = String::from_utf8_lossy(&messages[rank * lengths[rank]..][..lengths[rank]]).into_owned();
    outcome.and(Err(Error::OnAnotherRank { rank, message }))
}
