//! Triangles, and the places at which fields are sampled.

use crate::format::Format;
use crate::{Error, Request, read_points};
use rheon_geometry::{PlyVertices, Welded};
use std::path::Path;

/// Vertices, with any triangles between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Surface {
    /// As for [`Points`](crate::Points). A mesh has 3.
    pub dimensions: usize,
    /// A PLY file's own, or else those of the triangles, welded, in the order of their first use.
    pub vertices: Vec<[f64; 3]>,
    /// Indices of vertices, in the file's order and with its winding.
    pub triangles: Vec<[u32; 3]>,
}

/// The triangles of an STL, OBJ or PLY file in its order. Polygons are split, and nothing is welded or dropped.
pub fn read_triangles(path: &Path) -> Result<Vec<[[f64; 3]; 3]>, Error> {
    Format::of(path)?;
    Ok(rheon_geometry::read_triangles(path)?)
}

/// A mesh, or any file of points, which gives no triangles. Welding drops the triangles that have two equal corners.
pub fn read_surface(path: &Path) -> Result<Surface, Error> {
    let is_mesh = match Format::of(path)? {
        Some(Format::Ply) => PlyVertices::open(path)?.has_faces(),
        Some(format) => format == Format::Mesh,
        None => {
            return Err(Error::new(path, "its extension is not that of a mesh or a file of points")
                .help("the name must end in .stl, .obj, .ply, .npy, .csv, .tsv, .txt, .xyz, .dat, .pvd, .vtp or .bp"));
        }
    };
    if is_mesh {
        let Welded { vertices, faces } = Welded::read(path)?;
        return Ok(Surface { dimensions: 3, vertices, triangles: faces });
    }
    let points = read_points(path, &Request::default())?;
    Ok(Surface { dimensions: points.dimensions, vertices: points.coordinates.into_f64(), triangles: Vec::new() })
}
