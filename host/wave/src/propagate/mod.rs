//! Waves from given sources, on one rank's block.

mod layers;
mod medium;
mod mesh;
mod stations;
mod tiles;
mod wavefield;

pub use medium::{Arrays, Medium};
pub use mesh::Mesh;
pub use wavefield::{Watcher, Wavefield};
