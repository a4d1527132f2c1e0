//! BP5 files and SST streams, through ADIOS2. Each step holds global arrays `[nz, ny, nx]` and the scalars `time`
//! and `step`.

mod bp5;
mod compressor;
mod ffi;
mod index;
mod relay;
mod schema;
mod settings;
mod source;
mod sst;
mod steps;

use crate::writer::Sink;
use crate::{Dataset, Error, Format};
pub use ffi::adios2_version;
use rheon_comm::World;
pub use settings::{check, check_compression};
pub use source::{read_file, read_stream};
use std::path::Path;

/// Starts a stream, or goes on after the first `frames` frames of a file, which the caller has found to exist.
pub fn open(path: &Path, dataset: &Dataset, frames: u64, world: &World) -> Result<Box<dyn Sink>, Error> {
    match dataset.format {
        Format::Sst => sst::open(path, dataset, world),
        _ => bp5::open(path, frames, world),
    }
}
