//! Search in a bounding volume hierarchy, and what is built on it (Lebrun-Grandié et al., ArborX).
//!
//! There is one walk over the tree, [`Tree::walk`]. A [`Visitor`] says where it goes and what it does there, so each
//! algorithm is a short client of it. Shapes in two dimensions lie in the plane z = 0.

mod aabb;
pub mod boruvka;
pub mod build;
pub mod dbscan;
pub mod edges;
mod kdop;
pub mod labels;
pub mod mls;
pub mod nearest;
pub mod order;
mod packet;
mod predicate;
pub mod query;
mod ray;
mod sets;
mod shape;
mod sphere;
mod tree;
mod triangle;
pub mod vector;

pub use aabb::Aabb;
pub use kdop::Kdop;
pub use packet::{Cloud, MOST_SHAPES, Period};
pub use predicate::Predicate;
pub use ray::Ray;
pub use shape::{Shape, Volume};
pub use sphere::Sphere;
pub use tree::{Links, NONE, Node, Tree, Visitor};
pub use triangle::Triangle;
pub use vector::in_space;

/// The compiled kernels; empty without the `ptx` feature.
pub const PTX: &str = cfg_select! {
    feature = "ptx" => { include_str!(concat!(env!("OUT_DIR"), "/search.ptx")) }
    _ => { "" }
};
