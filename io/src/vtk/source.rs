//! Reading VTK output back.

use super::index::Listing;
use super::parse::Head;
use super::stored::Stored;
use crate::error::Cause;
use crate::reader::{Contents, Opened, Source};
use crate::{Array, Piece, Stamp};
use std::path::{Path, PathBuf};

/// Rows that follow one another in the file are fetched together, up to about this many points.
pub const LONGEST_RUN: usize = 1 << 16;

struct Frames {
    files: Vec<PathBuf>,
    /// Of the present frame.
    pieces: Vec<(Piece, PathBuf)>,
}

pub fn open(path: &Path) -> Result<Opened, Cause> {
    let Listing { attributes, entries } = Listing::read(path)?;
    let files: Vec<_> = entries.iter().map(|entry| path.with_file_name(&entry.file)).collect();
    let first = files.first().ok_or("it holds no frames")?;
    if super::is_point_frame(first) {
        return Err("it holds points, not fields on a grid; ParaView opens it".into());
    }
    let Head { extent, corner, spacing, arrays, .. } = Head::read(first).map_err(in_file(first))?;
    let contents = Contents {
        points: extent.size,
        origin: corner.map(|corner| corner + spacing / 2.0),
        spacing,
        arrays: arrays.into_iter().map(|(array, _)| array).collect(),
        attributes,
        frames: Some(files.len() as u64),
    };
    Ok((contents, Box::new(Frames { files, pieces: Vec::new() })))
}

fn in_file(path: &Path) -> impl Fn(Cause) -> Cause {
    move |cause| format!("{}: {cause}", path.display()).into()
}

impl Source for Frames {
    fn go_to(&mut self, frame: u64) -> Result<Option<Stamp>, Cause> {
        let file = &self.files[frame as usize];
        let head = Head::read(file).map_err(in_file(file))?;
        self.pieces = head.pieces;
        Ok(Some(head.stamp))
    }

    fn read(&mut self, array: &Array, wanted: &Piece, values: &mut [f64]) -> Result<(), Cause> {
        if self.pieces.iter().map(|(piece, _)| piece.overlap(wanted).len()).sum::<usize>() != wanted.len() {
            return Err("a frame's pieces do not tile the grid".into());
        }
        let mut needed = self.pieces.iter().filter(|(piece, _)| !piece.overlap(wanted).is_empty());
        needed.try_for_each(|(piece, path)| read_piece(path, piece, array, wanted, values).map_err(in_file(path)))
    }
}

fn read_piece(path: &Path, piece: &Piece, array: &Array, wanted: &Piece, values: &mut [f64]) -> Result<(), Cause> {
    let head = Head::read(path)?;
    let place = head.arrays.iter().find(|(held, _)| held == array).filter(|_| head.extent == *piece);
    let start = place.ok_or("it does not match the other frames and pieces")?.1;
    let mut stored = Stored::open(path, start, head.compressed)?;

    let Piece { start: [x, y, z], size: [width, rows, layers] } = piece.overlap(wanted);
    let rows_at_once = if width == piece.size[0] { LONGEST_RUN.div_ceil(width) } else { 1 };
    let row_bytes = width * array.element.bytes();
    for (z, first) in (z..z + layers).flat_map(|z| (y..y + rows).step_by(rows_at_once).map(move |y| (z, y))) {
        let from = (piece.index_of([x, first, z]) * array.element.bytes()) as u64;
        let length = (rows_at_once.min(y + rows - first) * row_bytes) as u64;
        let bytes = stored.read(from, length)?;
        for (y, row) in (first..).zip(bytes.chunks(row_bytes)) {
            array.element.widen(row, &mut values[wanted.index_of([x, y, z])..][..width]);
        }
    }
    Ok(())
}
