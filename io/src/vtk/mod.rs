//! VTK output: `NAME.pvd` lists the frames in the folder `NAME.vtk`.
//!
//! In one piece frame 7 is `000007.vti`. In several it is `000007.pvti`, with a `000007_PIECE.vti` for each
//! that holds any points. A frame of points that lie on no grid is `000007.vtp`.

mod appended;
mod image;
mod index;
mod parse;
pub mod point_reader;
mod poly;
mod series;
pub mod source;
mod stored;
mod zlib;

use crate::agree::{agree, on_root};
use crate::error::Naming;
use crate::points::PointSink;
use crate::writer::Sink;
use crate::{Dataset, Error, Frame, PointDataset, PointFrame};
use rheon_comm::World;
use series::Series;
use std::fs;
use std::path::Path;

/// Keeps the first `frames` frames, which the caller has found to exist.
pub fn open(path: &Path, dataset: &Dataset, frames: u64, world: &World) -> Result<Box<dyn Sink>, Error> {
    Ok(Box::new(ImageSeries(Series::open(path, &dataset.attributes, frames, world)?)))
}

struct ImageSeries(Series);

impl Sink for ImageSeries {
    fn write(&mut self, dataset: &Dataset, frame: &Frame, own: usize) -> Result<(), Error> {
        let (number, pieces) = (self.0.frames, dataset.pieces.len());
        let (piece, path) = (&dataset.pieces[own], self.0.folder.join(piece_name(number, own, pieces)));
        let written = if piece.is_empty() { Ok(()) } else { image::write_piece(&path, dataset, piece, frame) };
        agree(&self.0.world, written.writing(&path))?;
        match pieces {
            _ if own + 1 < dataset.pieces_of(&self.0.world).end => Ok(()),
            1 => self.0.add(frame.time, &piece_name(number, 0, 1), |_| Ok(())),
            _ => self.0.add(frame.time, &summary_name(number), |path| {
                fs::write(path, image::summary(dataset, frame, |piece| piece_name(number, piece, pieces)))
            }),
        }
    }

    fn sync(&mut self, dataset: &Dataset) -> Result<(), Error> {
        let (own, pieces) = (dataset.pieces_of(&self.0.world), dataset.pieces.len());
        self.0.sync(|frame| {
            let written = own.clone().filter(|&piece| !dataset.pieces[piece].is_empty());
            let summary = (own.start == 0 && pieces > 1).then(|| summary_name(frame));
            written.map(move |piece| piece_name(frame, piece, pieces)).chain(summary)
        })
    }

    fn close(self: Box<Self>) -> Result<(), Error> {
        Ok(())
    }
}

fn piece_name(frame: usize, piece: usize, pieces: usize) -> String {
    match pieces {
        1 => format!("{frame:06}.vti"),
        _ => format!("{frame:06}_{piece}.vti"),
    }
}

/// The file that joins a frame's pieces.
fn summary_name(frame: usize) -> String {
    format!("{frame:06}.pvti")
}

pub struct PointSeries(Series);

impl PointSeries {
    /// Keeps the first `frames` frames. Nothing is changed unless they are there.
    pub fn open(path: &Path, attributes: &[(String, String)], frames: u64, world: &World) -> Result<Self, Error> {
        on_root(world, || match series::kept(path, frames as usize)?.last() {
            Some(last) if !appended::is_whole(&path.with_file_name(&last.file)).resuming(path)? => {
                Err(format!("its frame {} is cut short", last.file)).resuming(path)
            }
            _ => Ok(()),
        })?;
        Series::open(path, attributes, frames, world).map(Self)
    }
}

impl PointSink for PointSeries {
    fn write(&mut self, dataset: &PointDataset, frame: &PointFrame) -> Result<(), Error> {
        self.0.add(frame.time, &points_name(self.0.frames), |path| poly::write(path, dataset, frame))
    }

    fn sync(&mut self) -> Result<(), Error> {
        let is_root = self.0.world.is_root();
        self.0.sync(|frame| is_root.then(|| points_name(frame)))
    }
}

fn points_name(frame: usize) -> String {
    format!("{frame:06}.vtp")
}

fn is_point_frame(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("vtp"))
}
