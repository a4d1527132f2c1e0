//! The XML at the head of a `.vti` or `.pvti` file.

use super::zlib;
use crate::error::Cause;
use crate::xml::BYTE_ORDER;
use crate::{Array, Element, Piece, Stamp};
use roxmltree::{Document, Node};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::str::FromStr;

const DATA_MARK: &[u8] = b"<AppendedData encoding=\"raw\">_";

pub struct Head {
    pub extent: Piece,
    /// Of the whole grid's first cell.
    pub corner: [f64; 3],
    pub spacing: f64,
    pub stamp: Stamp,
    /// Each with its place in the file, if this holds values.
    pub arrays: Vec<(Array, u64)>,
    pub compressed: bool,
    /// The files that hold the values. A `.vti` file names itself.
    pub pieces: Vec<(Piece, PathBuf)>,
}

impl Head {
    pub fn read(path: &Path) -> Result<Self, Cause> {
        let (mut file, mut bytes) = (BufReader::new(File::open(path)?), Vec::new());
        while !bytes.ends_with(DATA_MARK) && file.read_until(b'_', &mut bytes)? > 0 {}
        let data_start = bytes.len() as u64;
        if bytes.ends_with(DATA_MARK) {
            bytes.extend(b"</AppendedData></VTKFile>");
        }
        let document = str::from_utf8(&bytes).ok().and_then(|text| Document::parse(text).ok());
        let document = document.ok_or("it is cut short or damaged")?;
        Ok(Self::of(document.root_element(), path, data_start).ok_or("it is not image data as Rheon writes it")?)
    }

    fn of(root: Node, path: &Path, data_start: u64) -> Option<Self> {
        let image = root.first_element_child().filter(|_| root.attribute("byte_order") == Some(BYTE_ORDER))?;
        let tagged = |tags: &'static [&str]| image.descendants().filter(|node| tags.contains(&node.tag_name().name()));
        let fields = tagged(&["FieldData"]).next()?;
        let field = |name| fields.children().find(|node| node.attribute("Name") == Some(name))?.text();
        let placed = |node: Node| {
            let offset: u64 = node.attribute("offset").unwrap_or("0").parse().ok()?;
            Some((array(node)?, data_start.checked_add(offset)?))
        };
        let piece = |node: Node| {
            let file = node.attribute("Source").map_or(path.to_owned(), |name| path.with_file_name(name));
            Some((extent(node, "Extent")?, file))
        };
        let arrays = tagged(&["CellData", "PCellData"]).next()?.children().filter(Node::is_element);
        Some(Self {
            extent: extent(image, "WholeExtent")?,
            corner: numbers(image, "Origin")?,
            spacing: numbers::<f64, 3>(image, "Spacing")?[0],
            stamp: Stamp { step: field("step")?.parse().ok()?, time: field("time")?.parse().ok()? },
            arrays: arrays.map(placed).collect::<Option<_>>()?,
            compressed: root
                .attribute("compressor")
                .map_or(Some(false), |name| (name == zlib::NAME).then_some(true))?,
            pieces: tagged(&["Piece"]).map(piece).collect::<Option<_>>()?,
        })
    }
}

fn numbers<T: FromStr, const N: usize>(node: Node, name: &str) -> Option<[T; N]> {
    let numbers = node.attribute(name)?.split_whitespace().map(|word| word.parse().ok());
    numbers.collect::<Option<Vec<T>>>()?.try_into().ok()
}

fn extent(node: Node, name: &str) -> Option<Piece> {
    let [x, x_end, y, y_end, z, z_end] = numbers::<u32, 6>(node, name)?.map(|end| end as usize);
    Some(Piece { start: [x, y, z], size: [x_end.checked_sub(x)?, y_end.checked_sub(y)?, z_end.checked_sub(z)?] })
}

fn array(node: Node) -> Option<Array> {
    let element = match node.attribute("type")? {
        "Float32" => Element::F32,
        "Float64" => Element::F64,
        "Int32" => Element::I32,
        _ => return None,
    };
    Some(Array { name: node.attribute("Name")?.into(), unit: node.attribute("units")?.into(), element })
}
