//! Rheon's output: fields as ADIOS2 BP5 or VTK image data, and [`picture`]s as PNG.
//!
//! A [`Dataset`] describes a series of fields on one grid, and a [`Writer`] adds a [`Frame`] at a time to it.
//! BP5 needs the feature `adios2`, and on several ranks the feature `mpi` too.

#[cfg_attr(feature = "adios2", path = "bp5/mod.rs")]
#[cfg_attr(not(feature = "adios2"), path = "bp5/absent.rs")]
mod bp5;
mod dataset;
mod error;
mod format;
pub mod picture;
mod vtk;
mod writer;
mod xml;

pub use bp5::adios2_version;
pub use dataset::{Array, Dataset, Element, Frame, Piece};
pub use error::Error;
pub use format::Format;
pub use writer::Writer;
