//! PLY, text and binary.

mod body;
mod vertices;

pub use vertices::PlyVertices;

use super::{polygon, text};
use crate::Point;
use crate::error::{Cause, refuse};
use crate::mesh::Welded;
use body::{Body, Row};
use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{ElementDef, Header};

const MOST_HEADER_BYTES: usize = 1 << 20;
const END_OF_HEADER: &str = "end_header";
const AXES: [&str; 3] = ["x", "y", "z"];
const VERTEX: &str = "vertex";

pub fn parse(bytes: &[u8]) -> Result<Welded, Cause> {
    let header = header(bytes)?;
    let text = body::text_of(&header, bytes);
    let mut body = Body::new(&header, bytes, &text)?;
    // The faces may come before the vertices.
    let (mut vertices, mut corners, mut counts) = (Vec::new(), Vec::new(), Vec::new());
    for element in header.elements.values() {
        let axes = AXES.map(|axis| element.properties.get_index_of(axis));
        let wanted: Vec<_> = axes.into_iter().flatten().collect();
        for index in 0..element.count {
            let row = body.row(element, &wanted)?;
            if element.name == VERTEX {
                vertices.push(position(index, row, &axes)?);
            } else if element.name == "face" {
                corners.extend(&row.corners);
                counts.push(row.corners.len());
            }
        }
    }
    body.finish()?;

    let corner = |&index: &i64| match usize::try_from(index).ok().and_then(|index| vertices.get(index)) {
        Some(&position) => Ok(position),
        None => Err(format!("a face uses vertex {index}, but there are {}, counted from 0", vertices.len())),
    };
    let (mut faces, mut rest) = (Vec::new(), &corners[..]);
    for count in counts {
        let face = rest.split_off(..count).expect("each face added its corners");
        let positions = face.iter().map(corner).collect::<Result<Vec<_>, _>>()?;
        polygon::split(&positions, |triangle| faces.push(triangle.map(|corner| face[corner] as u32)))?;
    }
    Ok(Welded { vertices, faces })
}

/// `axes` are the properties that hold its first coordinates. The others are 0.
fn position(index: usize, row: &Row, axes: &[Option<usize>]) -> Result<Point, Cause> {
    let mut position = [0.; 3];
    for (at, axis) in position.iter_mut().zip(axes) {
        *at = axis.map_or(f64::NAN, |axis| row.numbers[axis]);
    }
    if !position.iter().all(|at| at.is_finite()) {
        let cause =
            format!("vertex {index}, counted from 0, lacks a finite x, y or z: one is missing or not a finite number");
        return Err(row.line.into_iter().fold(cause.into(), |cause, line| text::on_line(line)(cause)));
    }
    Ok(position)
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
