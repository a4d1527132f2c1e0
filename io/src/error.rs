//! What can go wrong with output, and with reading it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why output could not be written or read. The message includes the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// BP5 or SST was asked of a build without ADIOS2.
    #[error(
        "this build has no ADIOS2, which the formats \"bp5\" and \"sst\" need; \
         build with `./x build` or with `--features adios2`, or use the format \"vtk\""
    )]
    NotBuiltIn,
    /// HDF5 was asked of a build without it.
    #[error("this build has no HDF5; build with `./x build` or with `--features hdf5`")]
    NoHdf5,
    /// Settings or a request that cannot be met.
    #[error("{0}")]
    Refused(String),
    /// A file is missing, damaged, or not what was asked for.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file or dataset at fault.
        path: PathBuf,
        /// What went wrong, without the path.
        cause: String,
    },
    /// The dataset is not what a checkpoint counted on. It was left as it was.
    #[error("cannot resume {}: {cause}", path.display())]
    Resume {
        /// The file or dataset at fault.
        path: PathBuf,
        /// What went wrong, without the path.
        cause: String,
    },
    /// The disk or a library failed, or what was given does not fit the dataset.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file or dataset at fault.
        path: PathBuf,
        /// What went wrong, without the path.
        cause: String,
    },
    /// A collective call failed elsewhere, though not here.
    #[error("{message} (on rank {rank})")]
    OnAnotherRank {
        /// The lowest that failed.
        rank: usize,
        /// That rank's error.
        message: String,
    },
}

impl Error {
    /// Whether the fault lies in what was asked for or given to read.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::NotBuiltIn | Self::NoHdf5 | Self::Refused(_) | Self::Read { .. })
    }
}

/// A failure that does not yet name its dataset.
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Turns any failure into an [`Error`] that names the file.
pub(crate) trait Naming<T> {
    fn reading(self, path: &Path) -> Result<T, Error>;
    fn resuming(self, path: &Path) -> Result<T, Error>;
    fn writing(self, path: &Path) -> Result<T, Error>;
}

impl<T, E: Display> Naming<T> for Result<T, E> {
    fn reading(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::Read { path: path.to_owned(), cause: cause.to_string() })
    }

    fn resuming(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::Resume { path: path.to_owned(), cause: cause.to_string() })
    }

    fn writing(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::Write { path: path.to_owned(), cause: cause.to_string() })
    }
}
