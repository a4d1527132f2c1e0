//! Why a file gives no geometry.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A file that cannot be read as a shape.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file or folder at fault.
    pub path: PathBuf,
    /// What is wrong, without the path.
    pub cause: String,
}

impl Error {
    pub(crate) fn new(path: &Path, cause: impl Display) -> Self {
        Self { path: path.into(), cause: cause.to_string() }
    }
}

/// A cause that does not name its file yet.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Returns a formatted `Cause`.
macro_rules! refuse {
    ($($message:tt)*) => { return Err(format!($($message)*).into()) };
}

pub(crate) use refuse;
