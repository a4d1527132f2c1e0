//! Tables in a build without HDF5.

use crate::{Error, PointDataset, PointFrame};
use std::path::Path;

/// The version of HDF5, if it is built in.
pub fn hdf5_version() -> Option<String> {
    None
}

pub fn write(_path: &Path, _dataset: &PointDataset, _frame: &PointFrame) -> Result<(), Error> {
    Err(Error::NoHdf5)
}
