//! Removing files, and making them durable.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

pub fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Removes a folder's files by name.
pub fn remove_where(folder: &Path, is_unwanted: impl Fn(&str) -> bool) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(&is_unwanted) {
            remove_if_present(&entry.path())?;
        }
    }
    Ok(())
}

/// Waits until a file or a folder is on the disk.
pub fn sync(path: &Path) -> io::Result<()> {
    match File::open(path)?.sync_all() {
        // Some file systems cannot do this for a folder.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        outcome => outcome,
    }
}

/// The same, and for its entry in its folder too.
pub fn sync_with_name(path: &Path) -> io::Result<()> {
    sync(path)?;
    sync(&path.with_file_name("."))
}
