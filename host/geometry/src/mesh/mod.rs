//! Surfaces made of triangles.

mod edges;
mod read;
mod shape;
mod silhouette;
mod welded;

pub use read::{PlyVertices, read_triangles};
pub use shape::MeshShape;
pub use welded::Welded;

use crate::{Bounds, Error, Point};
use rayon::prelude::*;
use rheon_search::Aabb;
use std::path::Path;

pub type Triangle = [Point; 3];

/// A triangle as three indices of vertices.
type Face = [u32; 3];

/// Triangles that share their equal vertices. Their winding is forgotten.
#[derive(Clone, Debug)]
pub struct Mesh {
    vertices: Vec<Point>,
    /// Each once, with its vertices in rising order.
    faces: Vec<Face>,
    /// How often each face was given.
    copies: Vec<u32>,
}

impl Mesh {
    /// Reads an STL, OBJ or PLY file of at most 2 GiB, by its extension.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mesh = Self::new(&read_triangles(path)?);
        if mesh.faces.is_empty() {
            return Err(Error::new(path, "the file holds no triangles"));
        }
        Ok(mesh)
    }

    /// Welds equal vertices, and leaves out the triangles that have two.
    pub fn new(triangles: &[Triangle]) -> Self {
        let Welded { vertices, mut faces } = Welded::new(triangles);
        faces.par_iter_mut().for_each(|face| face.sort_unstable());
        faces.par_sort_unstable();
        let (faces, copies) = faces.chunk_by(Face::eq).map(|same| (same[0], same.len() as u32)).unzip();
        Self { vertices, faces, copies }
    }

    /// The number of distinct triangles.
    pub fn triangles(&self) -> usize {
        self.faces.len()
    }

    /// The number of edges that only one triangle has.
    pub fn open_edges(&self) -> usize {
        edges::Edges::of(&self.faces).iter().filter(|sides| sides.len() == 1).count()
    }

    /// Of the vertices, in their present coordinates.
    pub fn bounds(&self) -> Bounds {
        let Aabb { min, max } = Aabb::around(self.vertices.iter().copied());
        Bounds { min, max }
    }

    /// With every vertex moved by `transform`.
    pub fn transformed(mut self, transform: impl Fn(Point) -> Point + Sync) -> Self {
        self.vertices.par_iter_mut().for_each(|vertex| *vertex = transform(*vertex));
        self
    }

    /// The mesh must be in cell coordinates by now.
    pub fn into_shape(self) -> MeshShape {
        MeshShape::new(self)
    }

    fn triangle(&self, face: usize) -> Triangle {
        self.faces[face].map(|vertex| self.vertices[vertex as usize])
    }
}
