//! STL, binary and text.

use super::{polygon, text};
use crate::Point;
use crate::error::{Cause, refuse};
use crate::mesh::Triangle;
use rayon::prelude::*;
use std::array::from_fn;

const HEADER_BYTES: usize = 84;
const TRIANGLE_BYTES: usize = 50;

pub fn parse(bytes: &[u8]) -> Result<Vec<Triangle>, Cause> {
    // Many binary files start with "solid" too, but only they have control characters.
    let has_controls = bytes.iter().take(512).any(|&byte| byte < b'\t');
    let is_binary = has_controls && encoding_rs::Encoding::for_bom(bytes).is_none();
    if is_binary { parse_binary(bytes) } else { parse_text(&text::decode(bytes)) }
}

fn parse_binary(bytes: &[u8]) -> Result<Vec<Triangle>, Cause> {
    let Some(([.., a, b, c, d], body)) = bytes.split_first_chunk::<HEADER_BYTES>() else {
        refuse!("the file is cut short within its header");
    };
    let claimed = u32::from_le_bytes([*a, *b, *c, *d]) as usize;
    let records = body.as_chunks::<TRIANGLE_BYTES>().0;
    if records.len() != claimed {
        let fault = if records.len() < claimed { "cut short" } else { "too long" };
        refuse!("the file is {fault}: its header claims {claimed} triangles, and it holds {}", records.len());
    }

    let triangle = |record: &[u8; TRIANGLE_BYTES]| {
        let after_normal = &record.as_chunks().0[3..];
        from_fn(|corner| from_fn(|axis| f32::from_le_bytes(after_normal[3 * corner + axis]).into()))
    };
    let triangles: Vec<Triangle> = records.par_iter().map(triangle).collect();
    match triangles.iter().position(|triangle| !triangle.as_flattened().iter().all(|at| at.is_finite())) {
        Some(index) => refuse!("triangle {} has a coordinate that is not a finite number", index + 1),
        None => Ok(triangles),
    }
}

fn parse_text(text: &str) -> Result<Vec<Triangle>, Cause> {
    let mut reader = TextReader::default();
    for (number, line) in text::lines(text) {
        reader.read(line.split_ascii_whitespace()).map_err(text::on_line(number))?;
    }
    if reader.within_solid {
        refuse!("the file is cut short: it ends without \"endsolid\"");
    }
    Ok(reader.triangles)
}

#[derive(Default)]
struct TextReader {
    triangles: Vec<Triangle>,
    corners: Vec<Point>,
    within_solid: bool,
}

impl TextReader {
    fn read(&mut self, mut words: text::Words) -> Result<(), Cause> {
        while let Some(word) = words.next() {
            self.within_solid = !word.starts_with("endsolid");
            match word {
                "vertex" => self.corners.push(text::point(&mut words)?),
                "endloop" => {
                    polygon::triangulate(&self.corners, &mut self.triangles)?;
                    self.corners.clear();
                }
                "normal" => _ = words.nth(2),
                "loop" => (),
                _ if !self.corners.is_empty() => {
                    refuse!("expected \"vertex\" or \"endloop\", found {}; is the file cut short?", text::quoted(word))
                }
                "facet" | "outer" | "endfacet" => (),
                // The rest of the line is a name or a colour.
                _ if ["solid", "endsolid", "color"].iter().any(|keyword| word.starts_with(keyword)) => break,
                _ => {
                    refuse!("{} is no keyword of STL; is the file cut short, or of another format?", text::quoted(word))
                }
            }
        }
        Ok(())
    }
}
