//! Mesh files. Text is parsed here, so that every format takes the same spellings and an error names its line.

mod obj;
mod ply;
mod polygon;
mod stl;
mod text;

use super::Triangle;
use crate::error::{Cause, refuse};
use std::fs;
use std::path::Path;

const MOST_GIB: u64 = 2;

pub fn triangles(path: &Path) -> Result<Vec<Triangle>, Cause> {
    let size = fs::metadata(path)?.len();
    let parse = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("stl") => stl::parse,
        Some("obj") => obj::parse,
        Some("ply") => ply::parse,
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
