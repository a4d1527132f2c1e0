//! A picture or a film of one plane of a dataset.

use crate::Error;
use std::path::PathBuf;

/// What to draw.
#[derive(Clone, Debug)]
pub struct Request {
    /// `NAME.bp`, `NAME.pvd` or `NAME.sst`.
    pub input: PathBuf,
    /// A `.png` for one frame, or a `.gif` for many.
    pub output: PathBuf,
    /// An array, or a vector for its magnitude. By default the first field, and of vorticity its part normal to the
    /// plane.
    pub field: Option<String>,
    /// An axis, and a place along it in metres. By default the middle, across the thinnest axis.
    pub plane: Option<(usize, f64)>,
    /// A picture shows the nearest frame: by default the last, or a stream's next. A film starts there.
    pub time: Option<f64>,
    /// The values at the ends of the colour bar.
    pub range: Option<[f64; 2]>,
    /// The most frames of a film. Those of a file are spread evenly, and those of a stream are the next to come.
    pub frames: Option<u64>,
    /// A film's frames a second.
    pub fps: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Drawn {
    pub frames: u64,
}

pub fn draw(_request: &Request) -> Result<Drawn, Error> {
    Err(Error::Refused("drawing is not built yet".into()))
}
