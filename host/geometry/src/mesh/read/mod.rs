//! Mesh files. Text is parsed here, so that every format takes the same spellings and an error names its line.

mod obj;
mod ply;
mod polygon;
mod stl;
mod text;

pub use ply::PlyVertices;

use super::{Triangle, Welded};
use crate::Error;
use crate::error::{Cause, refuse};
use std::fs;
use std::path::Path;

const MOST_GIB: u64 = 2;

/// What a format gives.
enum Parsed {
    Loose(Vec<Triangle>),
    Indexed(Welded),
}

/// The triangles of an STL, OBJ or PLY file of at most 2 GiB, in its order. Polygons are split.
pub fn read_triangles(path: &Path) -> Result<Vec<Triangle>, Error> {
    Ok(match parse(path).map_err(|cause| Error::new(path, cause))? {
        Parsed::Loose(triangles) => triangles,
        Parsed::Indexed(Welded { vertices, faces }) => {
            faces.iter().map(|face| face.map(|vertex| vertices[vertex as usize])).collect()
        }
    })
}

pub fn welded(path: &Path) -> Result<Welded, Cause> {
    Ok(match parse(path)? {
        Parsed::Loose(triangles) if triangles.is_empty() => refuse!("the file holds no triangles"),
        Parsed::Loose(triangles) => Welded::new(&triangles),
        Parsed::Indexed(welded) => welded,
    })
}

fn parse(path: &Path) -> Result<Parsed, Cause> {
    let size = fs::metadata(path)?.len();
    let parse: fn(&[u8]) -> _ = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("stl") => |bytes| stl::parse(bytes).map(Parsed::Loose),
        Some("obj") => |bytes| obj::parse(bytes).map(Parsed::Loose),
        Some("ply") => |bytes| ply::parse(bytes).map(Parsed::Indexed),
        _ => refuse!("a mesh file's name must end in .stl, .obj or .ply"),
    };
    if size == 0 {
        refuse!("the file is empty");
    }
    if size > MOST_GIB << 30 {
        refuse!("the file is larger than {MOST_GIB} GiB, the limit for a mesh; export it with fewer triangles");
    }
    parse(&fs::read(path)?)
}
