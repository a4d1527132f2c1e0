//! Files mapped into memory.

use crate::error::{Cause, refuse};
use memmap2::Mmap;
use std::fs::File;
use std::path::Path;

/// Ranks on one node share the pages of a mapped file.
pub fn map(path: &Path) -> Result<Mmap, Cause> {
    let file = File::open(path)?;
    if file.metadata()?.len() == 0 {
        refuse!("the file is empty");
    }
    // SAFETY: the map is only read, and `Voxels`, `Npy` and `PlyVertices` ask that their files be left as they are.
    Ok(unsafe { Mmap::map(&file) }?)
}
