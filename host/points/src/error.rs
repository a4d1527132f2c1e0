//! Why a file cannot be used.

use std::fmt::Display;
use std::path::Path;

/// Bad input. The message names the file and the cause, and may end with a line of help.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(path: &Path, cause: impl Display) -> Self {
        Self(format!("{}: {cause}", path.display()))
    }

    /// `row` counts the rows of the whole file.
    pub(crate) fn in_row(path: &Path, row: usize, problem: impl Display) -> Self {
        Self::new(path, format!("row {row}, counted from 0, {problem}"))
    }

    pub(crate) fn help(self, text: impl Display) -> Self {
        Self(format!("{self}\nhelp: {text}"))
    }
}

/// These name their file already.
macro_rules! from_readers {
    ($($source:ty),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self(error.to_string())
            }
        }
    )*};
}

from_readers!(rheon_case::TableError, rheon_geometry::Error, rheon_io::Error);
