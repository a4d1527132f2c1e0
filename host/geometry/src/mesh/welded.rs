//! Triangles that share their vertices.

use super::{Face, Triangle, read};
use crate::{Error, Point};
use foldhash::{HashMap, HashMapExt};
use std::array::from_fn;
use std::path::Path;

/// Vertices are equal if they agree to one part in this of the largest coordinate. CAD programs write 1e-17 for 0.
const WELD_STEPS: f64 = 1e12;

/// Triangles in the order and with the winding that they were given.
#[derive(Clone, Debug)]
pub struct Welded {
    /// In the order of their first use, or in that of a PLY file.
    pub vertices: Vec<Point>,
    /// The indices of each triangle's vertices.
    pub faces: Vec<Face>,
}

impl Welded {
    /// Reads a file as [`Mesh::read`](super::Mesh::read) does. A PLY file keeps its own vertices, used or not.
    pub fn read(path: &Path) -> Result<Self, Error> {
        read::welded(path).map_err(|cause| Error::new(path, cause))
    }

    /// Welds equal vertices, and leaves out the triangles that have two.
    pub fn new(triangles: &[Triangle]) -> Self {
        let largest = triangles.as_flattened().as_flattened().iter().map(|at| at.abs()).fold(0., f64::max);
        let key = |vertex: Point| vertex.map(|at| (at / largest * WELD_STEPS + 0.5f64.copysign(at)) as i64);
        let mut vertices = Vec::new();
        let mut indices = HashMap::with_capacity(triangles.len() / 2);
        let mut faces: Vec<Face> = Vec::with_capacity(triangles.len());
        for triangle in triangles {
            let keys @ [a, b, c] = triangle.map(key);
            if a != b && b != c && c != a {
                faces.push(from_fn(|corner| {
                    *indices.entry(keys[corner]).or_insert_with(|| {
                        vertices.push(triangle[corner]);
                        vertices.len() as u32 - 1
                    })
                }));
            }
        }
        Self { vertices, faces }
    }
}
