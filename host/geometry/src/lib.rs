//! Shapes on a grid: which cells they fill, and where they cut the links between cells.
//!
//! Coordinates are in cells, from the centre of the grid's first cell, so cell centres are whole numbers.

mod error;
mod mapped;
mod markers;
mod mesh;
mod npy;
mod primitives;
mod shape;
mod vector;
mod voxels;

pub use error::Error;
pub use markers::Markers;
pub use mesh::{Mesh, MeshShape, PlyVertices, Welded, read_triangles};
pub use npy::{Npy, Number};
pub use primitives::{Cuboid, Cylinder, Sphere};
pub use shape::{Bounds, Inverted, Mark, Point, Shape};
pub use voxels::{Solid, VoxelOptions, VoxelShape, Voxels};
