//! The XML at the head of a `.vti`, `.pvti` or `.vtp` file.

use super::zlib;
use crate::error::Cause;
use crate::format::VERSION_ATTRIBUTE;
use crate::vector::components;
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

/// The head of a frame of points.
pub struct PointHead {
    pub count: usize,
    /// Where the positions start in the file.
    pub positions: u64,
    /// With `id`, and with a vector's components apart.
    pub columns: Vec<PointColumn>,
    pub compressed: bool,
}

/// One of the numbers that an array holds for each point.
pub struct PointColumn {
    pub name: String,
    /// `None` for ids, which take 8 bytes.
    pub element: Option<Element>,
    /// Of the array in the file.
    pub start: u64,
    pub component: usize,
    pub components: usize,
}

/// `parse` gets the root element, and the place in the file where the values start.
fn read_xml<T>(path: &Path, kind: &str, parse: impl Fn(Node, u64) -> Option<T>) -> Result<T, Cause> {
    let (mut file, mut bytes) = (BufReader::new(File::open(path)?), Vec::new());
    while !bytes.ends_with(DATA_MARK) && file.read_until(b'_', &mut bytes)? > 0 {}
    let data_start = bytes.len() as u64;
    if bytes.ends_with(DATA_MARK) {
        bytes.extend(b"</AppendedData></VTKFile>");
    }
    let document = str::from_utf8(&bytes).ok().and_then(|text| Document::parse(text).ok());
    let document = document.ok_or("it is cut short or damaged")?;
    let root = Some(document.root_element()).filter(|root| root.attribute("byte_order") == Some(BYTE_ORDER));
    Ok(root.and_then(|root| parse(root, data_start)).ok_or_else(|| format!("it is not {kind} as Rheon writes it"))?)
}

impl PointHead {
    pub fn read(path: &Path) -> Result<Self, Cause> {
        read_xml(path, "point data", Self::of)
    }

    fn of(root: Node, data_start: u64) -> Option<Self> {
        let tagged = |tag| root.descendants().find(|node| node.has_tag_name(tag));
        root.descendants().find(|node| node.attribute("Name") == Some(VERSION_ATTRIBUTE))?;
        let positions = tagged("Points")?.first_element_child()?;
        array(positions).filter(|array| array.element == Element::F64)?;
        let mut columns = Vec::new();
        for node in tagged("PointData")?.children().filter(Node::is_element) {
            let (name, start) = (node.attribute("Name")?, place(node, data_start)?);
            let element = if node.attribute("type")? == "UInt64" { None } else { Some(array(node)?.element) };
            let names = match node.attribute("NumberOfComponents") {
                None | Some("1") => vec![name.to_owned()],
                Some("3") => components(name).into(),
                Some(_) => return None,
            };
            let components = names.len();
            let column = |(component, name)| PointColumn { name, element, start, component, components };
            columns.extend(names.into_iter().enumerate().map(column));
        }
        Some(Self {
            count: tagged("Piece")?.attribute("NumberOfPoints")?.parse().ok()?,
            positions: place(positions, data_start)?,
            columns,
            compressed: is_compressed(root)?,
        })
    }
}

impl Head {
    pub fn read(path: &Path) -> Result<Self, Cause> {
        read_xml(path, "image data", |root, data_start| Self::of(root, path, data_start))
    }

    fn of(root: Node, path: &Path, data_start: u64) -> Option<Self> {
        let image = root.first_element_child()?;
        let tagged = |tags: &'static [&str]| image.descendants().filter(|node| tags.contains(&node.tag_name().name()));
        let fields = tagged(&["FieldData"]).next()?;
        let field = |name| fields.children().find(|node| node.attribute("Name") == Some(name))?.text();
        let placed = |node: Node| Some((array(node)?, place(node, data_start)?));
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
            compressed: is_compressed(root)?,
            pieces: tagged(&["Piece"]).map(piece).collect::<Option<_>>()?,
        })
    }
}

fn is_compressed(root: Node) -> Option<bool> {
    root.attribute("compressor").map_or(Some(false), |name| (name == zlib::NAME).then_some(true))
}

fn place(array: Node, data_start: u64) -> Option<u64> {
    data_start.checked_add(array.attribute("offset").unwrap_or("0").parse().ok()?)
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
