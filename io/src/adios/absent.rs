//! BP5 and SST in a build without ADIOS2.

use crate::error::Cause;
use crate::reader::Opened;
use crate::writer::Sink;
use crate::{Dataset, Error, Format, Reader, Settings};
use rheon_comm::World;
use std::path::Path;
use std::time::Duration;

/// The version of ADIOS2, if it is built in.
pub fn adios2_version() -> Option<String> {
    None
}

pub fn check(_name: &str, _format: Format, _settings: &Settings) -> Result<(), Error> {
    Err(Error::NotBuiltIn)
}

pub fn check_compression(_kept: &Reader, _settings: &Settings) -> Result<(), Cause> {
    Err(Error::NotBuiltIn.into())
}

pub fn open(_path: &Path, _dataset: &Dataset, _frames: u64, _world: &World) -> Result<Box<dyn Sink>, Error> {
    Err(Error::NotBuiltIn)
}

pub fn read_file(_path: &Path) -> Result<Opened, Cause> {
    Err(Error::NotBuiltIn.into())
}

pub fn read_stream(_path: &Path, _patience: Duration) -> Result<Opened, Cause> {
    Err(Error::NotBuiltIn.into())
}
