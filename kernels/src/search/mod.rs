//! Search in a bounding volume hierarchy. There is one traversal; a predicate says where it goes, and a callback what
//! it does there (Lebrun-Grandié et al., ArborX).

mod aabb;
mod predicate;
mod traverse;

pub use aabb::Aabb;
pub use predicate::{Predicate, Ray};
pub use traverse::{Node, traverse};
