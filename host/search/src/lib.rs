//! Geometric search, clustering and interpolation on a linear bounding volume hierarchy, on a GPU or the CPU.
//!
//! | type | holds | answers |
//! |---|---|---|
//! | [`Index`] | points, boxes, spheres or triangles, on a device | many queries at once, as rows |
//! | [`Bvh`] | the same or [your own type](Shape), on the CPU | those, and single queries with callbacks |
//! | [`Cloud`] | points, perhaps in a periodic box | neighbours, DBSCAN, spanning trees, HDBSCAN*, [interpolation](Interpolator) |
//! | [`Spread`] | points on many MPI ranks | neighbours and DBSCAN |
//!
//! Shapes are known by their indices in the slice that was given. Ties go to the lower index, so results are the same
//! on every run, device and number of threads or ranks. Two-dimensional shapes lie in the plane z = 0.
//!
//! ```
//! use rheon_search::{Bvh, CPU, Cloud, NONE, Ray, Triangle};
//!
//! let points = [[0., 0.], [0., 1.], [5., 5.], [1., 0.]];
//! let cloud = Cloud::<f64>::new(&CPU, &points)?;
//! assert_eq!(cloud.nearest(2)?.indices_of(1), [1, 0]);
//! assert_eq!(*cloud.dbscan(1.5, 2)?, [0, 0, NONE, 0]);
//!
//! let wall = Bvh::new(&[Triangle([[0., 0., 2.], [1., 0., 2.], [0., 1., 2.]])]);
//! assert_eq!(wall.first(&Ray::new([0.2, 0.2, 0.], [0., 0., 1.], f64::INFINITY)), Some((0, 2.)));
//! # anyhow::Ok(())
//! ```
//!
//! For a GPU, build with the feature `cuda` and pass `&Device::open(Choice::Auto, None, &World::alone())?`.

mod bvh;
mod cloud;
mod dbscan;
mod hdbscan;
mod index;
mod interpolation;
mod layout;
mod ranks;
mod rows;
mod spanning;

pub use bvh::Bvh;
pub use cloud::{Cloud, OPEN, Sides};
pub use dbscan::check_dbscan;
pub use index::Index;
pub use interpolation::{Fit, Interpolator};
pub use ranks::{Found, NO_ID, Spread};
pub use rheon_comm::{Session, World};
pub use rheon_kernels::search::{Aabb, Kdop, MOST_SHAPES, NONE, Predicate, Ray, Shape, Sphere, Triangle, Volume};
pub use rheon_kernels::{Real, Scalar};
pub use rheon_runtime::device::simd::Float;
pub use rheon_runtime::device::{Choice, Device, HostArray};
pub use rows::Rows;
pub use spanning::SpanningTree;

/// The CPU, with the threads that rayon's parallel iterators would use.
pub static CPU: Device = Device::Cpu(rheon_runtime::device::Cpu::CALLING);

/// Returns the error that means bad input, unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        anyhow::ensure!($condition, rheon_runtime::BadInput(format!($($message)*)))
    };
}

use require;
