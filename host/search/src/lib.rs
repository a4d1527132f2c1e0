//! Geometric search on a linear bounding volume hierarchy.
//!
//! ```
//! use rheon_search::{Aabb, Bvh};
//!
//! let tree = Bvh::new(&[Aabb { min: [0.; 3], max: [1.; 3] }, Aabb { min: [5.; 3], max: [6.; 3] }]);
//! let mut found = Vec::new();
//! tree.for_each(&Aabb::around([[4., 4., 4.], [5., 5., 7.]]), |index| found.push(index));
//! assert_eq!(found, [1]);
//! ```

mod bvh;
mod morton;

pub use bvh::Bvh;
pub use rheon_kernels::search::{Aabb, Predicate, Ray};
