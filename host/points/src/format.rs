//! The kind of a file, by its extension.

use crate::Error;
use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Npy,
    Table,
    Ply,
    /// STL or OBJ.
    Mesh,
    Vtk,
    Bp,
}

impl Format {
    /// `None` if the extension is unknown. What is missing, or no plain file, is refused.
    pub fn of(path: &Path) -> Result<Option<Self>, Error> {
        let metadata = path.metadata().map_err(|cause| Error::new(path, cause))?;
        let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npy") => Self::Npy,
            Some("csv" | "tsv" | "txt" | "xyz" | "dat") => Self::Table,
            Some("ply") => Self::Ply,
            Some("stl" | "obj") => Self::Mesh,
            Some("pvd" | "vtp") => Self::Vtk,
            Some("bp") => Self::Bp,
            _ => return Ok(None),
        };
        // A pipe has no length, and would pass for an empty file.
        if format != Self::Bp && !metadata.is_file() {
            return Err(Error::new(path, "it is a folder, a pipe or a device, and not a file"));
        }
        Ok(Some(format))
    }
}
