//! Rheon's output: fields as ADIOS2 files and streams or as VTK image data, and [`picture`]s of them.
//!
//! A [`Dataset`] describes a series of fields on one grid, and a [`Writer`] adds a [`Frame`] at a time to it.
//! A [`Reader`] gives them back, and [`view`] draws them. A [`PointWriter`] writes points that lie on no grid,
//! and a [`PointReader`] reads them.
//! BP5 and SST need the feature `adios2`, and on several ranks the feature `mpi` too. Points as HDF5
//! tables need the feature `hdf5`.

#[cfg_attr(feature = "adios2", path = "adios/mod.rs")]
#[cfg_attr(not(feature = "adios2"), path = "adios/absent.rs")]
mod adios;
mod agree;
mod dataset;
mod disk;
mod error;
mod format;
pub mod picture;
mod points;
mod reader;
mod settings;
mod tables;
mod vector;
pub mod view;
mod vtk;
mod writer;
mod xml;

pub use adios::adios2_version;
pub use dataset::{Array, Dataset, Element, Frame, Piece};
pub use error::Error;
pub use format::Format;
pub use points::{PointDataset, PointFrame, PointWriter};
pub use reader::{Reader, Stamp};
pub use settings::{Compression, Settings, check_output};
pub use tables::hdf5_version;
pub use vtk::point_reader::PointReader;
pub use writer::Writer;
