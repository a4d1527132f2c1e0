//! PLY, text and binary.

use super::{polygon, text};
use crate::Point;
use crate::error::{Cause, refuse};
use crate::mesh::Triangle;
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Encoding, Header, Property, PropertyAccess, PropertyAccessResult, PropertyType};

const MOST_HEADER_BYTES: usize = 1 << 20;
const END_OF_HEADER: &str = "end_header";
const AXES: [&str; 3] = ["x", "y", "z"];
const CORNER_LISTS: [&str; 2] = ["vertex_indices", "vertex_index"];

/// What matters of a vertex or a face.
struct Row {
    position: Point,
    corners: Vec<i64>,
}

/// The rows of each element of the header.
type Tables = Vec<Vec<Row>>;

pub fn parse(bytes: &[u8]) -> Result<Vec<Triangle>, Cause> {
    let header = header(bytes)?;
    let tables = match header.encoding {
        Encoding::Ascii => text_tables(&header, &text::decode(bytes))?,
        _ => binary_tables(&header, bytes)?,
    };
    let table = |name| header.elements.get_index_of(name).map_or(&[][..], |index| &tables[index]);

    let vertices = table("vertex");
    if let Some(index) = vertices.iter().position(|row| !row.position.iter().all(|at| at.is_finite())) {
        refuse!("vertex {index} lacks a finite x, y or z");
    }
    let corner = |&index: &i64| match usize::try_from(index).ok().and_then(|index| vertices.get(index)) {
        Some(row) => Ok(row.position),
        None => Err(format!("a face uses vertex {index}, but there are {}, counted from 0", vertices.len())),
    };
    let mut triangles = Vec::new();
    for face in table("face") {
        polygon::triangulate(&face.corners.iter().map(corner).collect::<Result<Vec<_>, _>>()?, &mut triangles)?;
    }
    Ok(triangles)
}

fn header(bytes: &[u8]) -> Result<Header, Cause> {
    let start = text::decode(&bytes[..bytes.len().min(MOST_HEADER_BYTES)]);
    let lines: Vec<_> = text::lines(&start).map(|(_, line)| line).collect();
    if lines.first() != Some(&"ply") {
        refuse!("the file does not start with \"ply\"");
    }
    let Some(last) = lines.iter().position(|&line| line == END_OF_HEADER) else {
        refuse!("the file is cut short: its header has no \"{END_OF_HEADER}\"");
    };
    let header = Parser::<Row>::new().read_ply_header(&mut lines[..=last].join("\n").as_bytes());
    // The parser's message goes on to list its own state.
    let header = header.map_err(|error| error.to_string().lines().take(2).collect::<String>().replace('\t', " "))?;
    for ElementDef { name, count, properties } in header.elements.values() {
        if count.saturating_mul(properties.len().max(1)) > bytes.len() {
            refuse!("the file is cut short: it is too small for the {count} of \"{name}\" that its header claims");
        }
    }
    Ok(header)
}

fn text_tables(header: &Header, text: &str) -> Result<Tables, Cause> {
    let mut lines = text::lines(text).skip_while(|&(_, line)| line != END_OF_HEADER).skip(1);
    let mut next_row = |element: &ElementDef| match lines.next() {
        Some((number, line)) => text_row(element, line.split_ascii_whitespace()).map_err(text::on_line(number)),
        None => {
            refuse!("the file is cut short of the {} of \"{}\" that its header claims", element.count, element.name)
        }
    };
    let tables = header.elements.values().map(|element| (0..element.count).map(|_| next_row(element)).collect());
    let tables = tables.collect::<Result<_, _>>()?;
    match lines.next() {
        Some((number, _)) => refuse!("line {number}: the file holds more rows than its header claims"),
        None => Ok(tables),
    }
}

fn text_row(element: &ElementDef, mut words: text::Words) -> Result<Row, Cause> {
    let mut row = Row::new();
    for (name, property) in &element.properties {
        let word = text::next(&mut words)?;
        if let PropertyType::List(..) = property.data_type {
            for _ in 0..text::integer(word)? {
                let item = text::next(&mut words)?;
                if CORNER_LISTS.contains(&name.as_str()) {
                    row.corners.push(text::integer(item)?);
                }
            }
        } else if let Some(axis) = AXES.iter().position(|axis| axis == name) {
            row.position[axis] = text::coordinate(word)?;
        }
    }
    Ok(row)
}

fn binary_tables(header: &Header, bytes: &[u8]) -> Result<Tables, Cause> {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let last = lines.find(|line| line.trim_ascii().eq_ignore_ascii_case(END_OF_HEADER.as_bytes()));
    let body = last.and_then(|line| bytes.element_offset(line.last()?)).ok_or("the header's last line has no end")? + 1;
    let mut reader = Reader::new(&bytes[body..]);
    let table = |element: &ElementDef| {
        Parser::new().read_payload_for_element(&mut reader, element, header).map_err(|_| {
            let ElementDef { name, count, .. } = element;
            format!("the file is cut short or damaged within the {count} of \"{name}\" that its header claims").into()
        })
    };
    header.elements.values().map(table).collect()
}

impl PropertyAccess for Row {
    fn new() -> Self {
        Self { position: [f64::NAN; 3], corners: Vec::new() }
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        if let Some(axis) = AXES.iter().position(|&axis| axis == name) {
            self.position[axis] = match property {
                Property::Double(value) => value,
                narrower => narrower.to_f32_lossy().map_or(f64::NAN, f64::from),
            };
        } else if CORNER_LISTS.contains(&name) {
            self.corners = match property {
                Property::ListInt(signed) => signed.into_iter().map(i64::from).collect(),
                other => other.to_u32_list().into_iter().flatten().map(i64::from).collect(),
            };
        }
        PropertyAccessResult::Set
    }
}
