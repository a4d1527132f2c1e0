//! What the files of a frame have in common: their stamp, and arrays that follow the XML.

use super::zlib;
use crate::format::{LAYOUT_VERSION, VERSION_ATTRIBUTE};
use crate::xml::{list, prologue_with};
use crate::{Array, Element};
use quick_xml::escape::escape;
use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

const ENDING: &str = "\n  </AppendedData>\n</VTKFile>\n";

/// Each array as its length in bytes and its raw values, or compressed.
pub struct Appended<'a> {
    compressed: bool,
    arrays: Vec<(Vec<u64>, Cow<'a, [u8]>)>,
}

impl<'a> Appended<'a> {
    pub fn new(compressed: bool) -> Self {
        Self { compressed, arrays: Vec::new() }
    }

    /// Takes an array, and returns the line of XML that points to it.
    pub fn add(&mut self, description: &str, bytes: impl Into<Cow<'a, [u8]>>) -> io::Result<String> {
        let offset: usize = self.arrays.iter().map(|(header, bytes)| size_of_val(&header[..]) + bytes.len()).sum();
        let bytes = bytes.into();
        self.arrays.push(match self.compressed {
            true => zlib::compress(&bytes).map(|(header, blocks)| (header, blocks.into()))?,
            false => (vec![bytes.len() as u64], bytes),
        });
        Ok(format!("        <DataArray {description} format=\"appended\" offset=\"{offset}\"/>\n"))
    }

    /// Writes a file of some `kind`, whose element of that name is `xml`.
    pub fn write(&self, path: &Path, kind: &str, xml: &str) -> io::Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        let compressor = if self.compressed { format!(" compressor=\"{}\"", zlib::NAME) } else { String::new() };
        write!(file, "{}{xml}  <AppendedData encoding=\"raw\">_", prologue_with(kind, &compressor))?;
        for (header, bytes) in &self.arrays {
            file.write_all(bytemuck::cast_slice(header))?;
            file.write_all(bytes)?;
        }
        file.write_all(ENDING.as_bytes())?;
        file.flush()
    }
}

/// Whether a file was written to its end.
pub fn is_whole(path: &Path) -> io::Result<bool> {
    let (file, mut last) = (File::open(path)?, [0; ENDING.len()]);
    file.read_at(&mut last, file.metadata()?.len().saturating_sub(ENDING.len() as u64))?;
    Ok(last == ENDING.as_bytes())
}

pub fn description(array: &Array) -> String {
    let kind = match array.element {
        Element::F32 => "Float32",
        Element::F64 => "Float64",
        Element::I32 => "Int32",
    };
    format!(r#"type="{kind}" Name="{}" units="{}""#, escape(&array.name), escape(&array.unit))
}

pub fn field_data(step: u64, time: f64) -> String {
    let scalars = [
        ("Float64", "time", list([time])),
        // Where ParaView looks for the time of a file opened without the index.
        ("Float64", "TimeValue", list([time])),
        ("UInt64", "step", list([step])),
        ("Int32", VERSION_ATTRIBUTE, list([LAYOUT_VERSION])),
    ];
    let lines = scalars.map(|(kind, name, value)| {
        format!(r#"      <DataArray type="{kind}" Name="{name}" NumberOfTuples="1" format="ascii">{value}</DataArray>"#)
    });
    format!("    <FieldData>\n{}\n    </FieldData>\n", lines.join("\n"))
}
