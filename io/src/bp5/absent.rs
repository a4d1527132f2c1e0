//! BP5 in a build without ADIOS2.

use crate::writer::Sink;
use crate::{Dataset, Error};
use rheon_comm::World;
use std::path::Path;

/// The version of ADIOS2, if it is built in.
pub fn adios2_version() -> Option<String> {
    None
}

pub fn create(_path: &Path, _dataset: &Dataset, _world: &World) -> Result<Box<dyn Sink>, Error> {
    Err(Error::NotBuiltIn)
}
