//! VTK's XML image data. Values are cell data, so that neighbouring pieces need not overlap.

use super::appended::{Appended, description, field_data};
use crate::xml::{list, prologue};
use crate::{Dataset, Frame, Piece};
use std::io;
use std::path::Path;

/// Writes a `.vti` file.
pub fn write_piece(path: &Path, dataset: &Dataset, piece: &Piece, frame: &Frame) -> io::Result<()> {
    let mut data = Appended::new(dataset.settings.compression.is_some());
    let mut xml = format!("  <ImageData {}>\n{}", geometry(dataset, piece), field_data(frame.step, frame.time));
    xml += &format!("    <Piece Extent=\"{}\">\n      <CellData>\n", extent(piece));
    for (array, &bytes) in dataset.arrays.iter().zip(frame.arrays) {
        xml += &data.add(&description(array), bytes)?;
    }
    data.write(path, "ImageData", &(xml + "      </CellData>\n    </Piece>\n  </ImageData>\n"))
}

/// The text of a `.pvti` file, which joins the ranks' pieces.
pub fn summary(dataset: &Dataset, frame: &Frame, piece_name: impl Fn(usize) -> String) -> String {
    let whole = Piece::whole(dataset.points);
    let mut text = prologue("PImageData");
    text += &format!("  <PImageData {} GhostLevel=\"0\">\n", geometry(dataset, &whole));
    text += &field_data(frame.step, frame.time);
    text += "    <PCellData>\n";
    for array in &dataset.arrays {
        text += &format!("      <PDataArray {}/>\n", description(array));
    }
    text += "    </PCellData>\n";
    for (rank, piece) in dataset.pieces.iter().enumerate().filter(|(_, piece)| !piece.is_empty()) {
        text += &format!("    <Piece Extent=\"{}\" Source=\"{}\"/>\n", extent(piece), piece_name(rank));
    }
    text + "  </PImageData>\n</VTKFile>\n"
}

fn geometry(dataset: &Dataset, piece: &Piece) -> String {
    let corner = list(dataset.origin.map(|centre| centre - dataset.spacing / 2.0));
    format!(r#"WholeExtent="{}" Origin="{corner}" Spacing="{}""#, extent(piece), list([dataset.spacing; 3]))
}

fn extent(piece: &Piece) -> String {
    list((0..3).flat_map(|axis| [piece.start[axis], piece.start[axis] + piece.size[axis]]))
}
