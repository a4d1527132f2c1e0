//! Points, matrices and surfaces from npy, CSV and mesh files and from Rheon's outputs.
//!
//! Rows keep the order of the file. Each rank can read a share of them, and no other rows are kept in its memory.

mod axes;
mod error;
mod format;
mod grid;
mod names;
mod npy;
mod particles;
mod ply;
mod points;
mod rows;
mod share;
mod surface;
mod table;

pub use error::Error;
pub use npy::npy_header;
pub use points::{Coordinates, Matrix, Points, Request};
pub use rows::Rows;
pub use surface::{Surface, read_surface, read_triangles};

use format::Format;
use rheon_io::PointReader;
use share::Share;
use std::path::Path;

/// Reads points by the file's extension. Their coordinates are finite; their further values need not be.
///
/// An npy file may be mapped, so it must be left as it is while the points live.
pub fn read_points(path: &Path, request: &Request) -> Result<Points, Error> {
    let share = Share::new(path, request.share)?;
    if let Some(time) = request.time.filter(|time| !time.is_finite()) {
        return Err(Error::new(path, format!("no frame is nearest to the time {time}")));
    }
    match Format::of(path)? {
        Some(Format::Npy) => npy::points(path, request, share),
        Some(Format::Table) => table::points(path, request, share),
        Some(Format::Ply) => ply::points(path, request, share),
        Some(Format::Vtk) => match PointReader::open(path, request.time)? {
            Some(reader) => particles::points(path, &reader, request, share),
            None => grid::points(path, request, share),
        },
        Some(Format::Bp) => grid::points(path, request, share),
        Some(Format::Mesh) | None => Err(Error::new(path, "its extension is not that of a file of points")
            .help("the name must end in .npy, .csv, .tsv, .txt, .xyz, .dat, .ply, .pvd, .vtp or .bp")),
    }
}

/// Reads an npy array of shape (N,) or (N, k), or all the numeric columns of a CSV file. NaN is refused, but not
/// infinities. `share` is as in [`Request`].
pub fn read_matrix(path: &Path, share: Option<(usize, usize)>) -> Result<Matrix, Error> {
    let share = Share::new(path, share)?;
    match Format::of(path)? {
        Some(Format::Npy) => npy::matrix(path, share),
        Some(Format::Table) => table::matrix(path, share),
        _ => Err(Error::new(path, "its extension is not that of a table of numbers")
            .help("the name must end in .npy, .csv, .tsv, .txt, .xyz or .dat")),
    }
}
