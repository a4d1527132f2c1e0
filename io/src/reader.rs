//! One reader for every format.

use crate::error::{Cause, Naming};
use crate::{Array, Error, Format, Piece, adios, vtk};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A stream's writer admits a reader only when it sends a frame, and frames may be minutes apart.
const PATIENCE: Duration = Duration::from_secs(600);

/// Reads a dataset that a [`Writer`](crate::Writer) wrote, or is writing, on one process and without MPI.
///
/// Choose a frame with [`Self::seek`] or [`Self::next_frame`], then [`Self::read`] from it.
pub struct Reader {
    path: PathBuf,
    contents: Contents,
    source: Box<dyn Source>,
    frame: Option<u64>,
    next: u64,
}

/// When a frame was taken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    /// How many the solver had taken.
    pub step: u64,
    /// Simulated, in seconds.
    pub time: f64,
}

/// What all the frames have in common.
pub(crate) struct Contents {
    pub points: [usize; 3],
    pub origin: [f64; 3],
    pub spacing: f64,
    pub arrays: Vec<Array>,
    pub attributes: Vec<(String, String)>,
    /// `None` for a stream.
    pub frames: Option<u64>,
}

/// A format's side of a [`Reader`]. It gets only what has been checked.
pub(crate) trait Source {
    /// A stream is asked for its frames in turn, and gives `None` at its end.
    fn go_to(&mut self, frame: u64) -> Result<Option<Stamp>, Cause>;
    fn read(&mut self, array: &Array, piece: &Piece, values: &mut [f64]) -> Result<(), Cause>;
}

pub(crate) type Opened = (Contents, Box<dyn Source>);

impl Reader {
    /// Opens `NAME.bp`, `NAME.pvd` or `NAME.sst`. A file shows the frames that are whole at this moment.
    /// A stream gets 30 seconds to appear, and 10 minutes to send a frame.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::open_within(path, PATIENCE)
    }

    /// As [`Self::open`], with another limit on the wait for a stream's first frame.
    pub fn open_within(path: &Path, patience: Duration) -> Result<Self, Error> {
        let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("bp") => Format::Bp5,
            Some("pvd") => Format::Vtk,
            Some("sst") => Format::Sst,
            _ => return Err("the name of an output ends in .bp, .pvd or .sst").reading(path),
        };
        format.check_built_in()?;
        let opened = match format {
            Format::Bp5 => adios::read_file(path),
            Format::Vtk => vtk::source::open(path),
            Format::Sst => adios::read_stream(path, patience),
            Format::Hdf5 => unreachable!("no ending names it"),
        };
        let (contents, source) = opened.reading(path)?;
        let Contents { points, spacing, .. } = contents;
        if points.contains(&0) || contents.arrays.is_empty() || !(spacing > 0.0 && spacing.is_finite()) {
            return Err("it describes no grid").reading(path);
        }
        Ok(Self { path: path.to_owned(), contents, source, frame: None, next: 0 })
    }

    /// How many the grid has along x, y and z.
    pub fn points(&self) -> [usize; 3] {
        self.contents.points
    }

    /// Where point (0, 0, 0) lies. Points are the centres of cells.
    pub fn origin(&self) -> [f64; 3] {
        self.contents.origin
    }

    /// Between points along every axis, in metres.
    pub fn spacing(&self) -> f64 {
        self.contents.spacing
    }

    /// In the writer's order.
    pub fn arrays(&self) -> &[Array] {
        &self.contents.arrays
    }

    /// One of the texts that were stored with the dataset.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.contents.attributes.iter().find(|(key, _)| key == name).map(|(_, text)| text.as_str())
    }

    /// How many frames a file holds, which is at least one; `None` for a stream.
    pub fn frames(&self) -> Option<u64> {
        self.contents.frames
    }

    /// Goes to a file's frame, counted from 0.
    pub fn seek(&mut self, frame: u64) -> Result<Stamp, Error> {
        let frames = self.frames_of_file()?;
        self.go_to(frame)?
            .ok_or_else(|| format!("it has {frames} frames, so none numbered {frame}"))
            .reading(&self.path)
    }

    /// The number of a file's frame nearest to a time. Times rise from frame to frame.
    pub fn nearest(&mut self, time: f64) -> Result<u64, Error> {
        let (mut before, mut after) = (0, self.frames_of_file()? - 1);
        while after - before > 1 {
            let middle = before.midpoint(after);
            *(if self.seek(middle)?.time < time { &mut before } else { &mut after }) = middle;
        }
        Ok(if time - self.seek(before)?.time <= self.seek(after)?.time - time { before } else { after })
    }

    fn frames_of_file(&self) -> Result<u64, Error> {
        self.frames().ok_or("a stream gives its frames only in turn").reading(&self.path)
    }

    /// Goes to the next frame, which after opening is the first; `None` at the end. It waits for a stream's writer.
    pub fn next_frame(&mut self) -> Result<Option<Stamp>, Error> {
        self.go_to(self.next)
    }

    fn go_to(&mut self, frame: u64) -> Result<Option<Stamp>, Error> {
        if self.frames().is_some_and(|frames| frame >= frames) {
            return Ok(None);
        }
        self.frame = None;
        let stamp = self.source.go_to(frame).reading(&self.path)?;
        (self.frame, self.next) = (stamp.map(|_| frame), frame + 1);
        Ok(stamp)
    }

    /// A box of one array in the present frame, x fastest.
    pub fn read(&mut self, array: &str, piece: Piece) -> Result<Vec<f64>, Error> {
        self.read_box(array, &piece).reading(&self.path)
    }

    fn read_box(&mut self, name: &str, piece: &Piece) -> Result<Vec<f64>, Cause> {
        let Contents { points, arrays, .. } = &self.contents;
        let array =
            arrays.iter().find(|array| array.name == name).ok_or_else(|| format!("it has no array {name:?}"))?;
        if !piece.lies_within(*points) {
            return Err(
                format!("{:?} points from {:?} do not lie within its {points:?}", piece.size, piece.start).into()
            );
        }
        self.frame.ok_or("no frame has been chosen")?;
        let mut values = vec![0.0; piece.len()];
        if !piece.is_empty() {
            self.source.read(array, piece, &mut values)?;
        }
        Ok(values)
    }
}
