//! VTK's XML image data. Values are cell data, so that neighbouring pieces need not overlap.

use super::zlib;
use crate::format::{LAYOUT_VERSION, VERSION_ATTRIBUTE};
use crate::xml::{list, prologue, prologue_with};
use crate::{Array, Dataset, Element, Frame, Piece};
use quick_xml::escape::escape;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Writes a `.vti` file: XML, then each array as its length in bytes and its raw values, or compressed.
pub fn write_piece(path: &Path, dataset: &Dataset, piece: &Piece, frame: &Frame) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    let compressed = dataset.settings.compression.is_some();
    let encode = |index: usize| match (frame.arrays[index], compressed) {
        (bytes, true) => zlib::compress(bytes).map(|(header, blocks)| (header, Cow::Owned(blocks))),
        (bytes, false) => Ok((vec![bytes.len() as u64], Cow::Borrowed(bytes))),
    };
    let arrays = (0..frame.arrays.len()).map(encode).collect::<io::Result<Vec<_>>>()?;
    let compressor = if compressed { format!(" compressor=\"{}\"", zlib::NAME) } else { String::new() };
    write!(file, "{}", prologue_with("ImageData", &compressor))?;
    writeln!(file, "  <ImageData {}>", geometry(dataset, piece))?;
    write!(file, "{}", field_data(frame))?;
    writeln!(file, "    <Piece Extent=\"{}\">\n      <CellData>", extent(piece))?;
    let mut offset = 0;
    for (array, (header, bytes)) in dataset.arrays.iter().zip(&arrays) {
        writeln!(file, r#"        <DataArray {} format="appended" offset="{offset}"/>"#, description(array))?;
        offset += size_of_val(&header[..]) + bytes.len();
    }
    write!(file, "      </CellData>\n    </Piece>\n  </ImageData>\n  <AppendedData encoding=\"raw\">_")?;
    for (header, bytes) in &arrays {
        file.write_all(bytemuck::cast_slice(header))?;
        file.write_all(bytes)?;
    }
    writeln!(file, "\n  </AppendedData>\n</VTKFile>")?;
    file.flush()
}

/// The text of a `.pvti` file, which joins the ranks' pieces.
pub fn summary(dataset: &Dataset, frame: &Frame, piece_name: impl Fn(usize) -> String) -> String {
    let whole = Piece::whole(dataset.points);
    let mut text = prologue("PImageData");
    text += &format!("  <PImageData {} GhostLevel=\"0\">\n", geometry(dataset, &whole));
    text += &field_data(frame);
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

fn description(array: &Array) -> String {
    let kind = match array.element {
        Element::F32 => "Float32",
        Element::F64 => "Float64",
        Element::I32 => "Int32",
    };
    format!(r#"type="{kind}" Name="{}" units="{}""#, escape(&array.name), escape(&array.unit))
}

fn field_data(frame: &Frame) -> String {
    let scalars = [
        ("Float64", "time", list([frame.time])),
        // Where ParaView looks for the time of a file opened without the index.
        ("Float64", "TimeValue", list([frame.time])),
        ("UInt64", "step", list([frame.step])),
        ("Int32", VERSION_ATTRIBUTE, list([LAYOUT_VERSION])),
    ];
    let lines = scalars.map(|(kind, name, value)| {
        format!(r#"      <DataArray type="{kind}" Name="{name}" NumberOfTuples="1" format="ascii">{value}</DataArray>"#)
    });
    format!("    <FieldData>\n{}\n    </FieldData>\n", lines.join("\n"))
}
