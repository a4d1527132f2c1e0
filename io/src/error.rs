//! What can go wrong with output.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why output could not be written. The message includes the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "this build has no ADIOS2, which the format \"bp5\" needs; \
         build with `./x build` or with `--features adios2`, or use the format \"vtk\""
    )]
    NotBuiltIn,
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: String },
    #[error("{message} (on rank {rank})")]
    OnAnotherRank { rank: usize, message: String },
}

/// Turns any failure into an [`Error`] that names the file.
pub(crate) trait Writing<T> {
    fn writing(self, path: &Path) -> Result<T, Error>;
}

impl<T, E: Display> Writing<T> for Result<T, E> {
    fn writing(self, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::Write { path: path.to_owned(), cause: cause.to_string() })
    }
}
