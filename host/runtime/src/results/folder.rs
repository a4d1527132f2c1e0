//! The output folder. Rheon lists what it writes there, and never replaces or removes anything else.

use crate::{BadInput, checkpoint};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

const MANIFEST: &str = ".rheon.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    entries: BTreeSet<String>,
    /// The resolved case that they come from.
    case: Value,
}

/// Held by the root rank.
pub struct Folder {
    path: PathBuf,
    manifest: Manifest,
}

impl Folder {
    /// Reads the list of what Rheon wrote there, which is empty for a new folder. Writes nothing.
    pub fn open(path: &Path) -> Result<Self> {
        let file = path.join(MANIFEST);
        let mut manifest: Manifest = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Manifest::default(),
            read => serde_json::from_slice(&read?).with_context(|| {
                format!("{} is damaged; remove the folder, or choose another --out", file.display())
            })?,
        };
        manifest.entries.retain(|entry| Path::new(entry).file_name().is_some_and(|name| name == entry.as_str()));
        Ok(Self { path: path.into(), manifest })
    }

    /// As it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn has(&self, entry: &str) -> bool {
        self.path.join(entry).symlink_metadata().is_ok()
    }

    /// The case of the results that are there, if any are.
    pub fn case(&self) -> Option<&Value> {
        self.manifest
            .entries
            .iter()
            .any(|entry| self.has(entry) && entry != checkpoint::FOLDER)
            .then_some(&self.manifest.case)
    }

    /// Lists `entries` as Rheon's, unless someone else's file has one of their names. With `clear`, what was listed before is removed.
    pub fn claim(&mut self, entries: BTreeSet<String>, case: &Value, clear: bool) -> Result<()> {
        if let Some(foreign) = entries.difference(&self.manifest.entries).find(|entry| self.has(entry)) {
            let problem = format!("{} holds {foreign}, which Rheon did not write", self.path.display());
            return Err(BadInput(format!("{problem}; move it, or choose another --out")).into());
        } else if !clear && entries.is_subset(&self.manifest.entries) && self.manifest.case == *case {
            return Ok(());
        }
        if clear {
            // Checkpoints go first: one that outlived the files it counts on could not be resumed.
            checkpoint::list(&self.path).iter().rev().try_for_each(|path| checkpoint::remove(path))?;
            let listed = std::mem::take(&mut self.manifest.entries);
            // Their folder stays, with whatever else was put in it.
            for entry in listed.iter().filter(|entry| self.has(entry) && *entry != checkpoint::FOLDER) {
                let entry = self.path.join(entry);
                let removed = if entry.is_dir() { fs::remove_dir_all(&entry) } else { fs::remove_file(&entry) };
                removed.with_context(|| format!("cannot remove {}", entry.display()))?;
            }
        }
        self.manifest.entries.extend(entries);
        (self.manifest.format_version, self.manifest.case) = (VERSION, case.clone());
        self.write_json(MANIFEST, &self.manifest)
    }

    pub(crate) fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        replace_file(&self.path.join(name), (serde_json::to_string_pretty(value)? + "\n").as_bytes())
    }
}

/// In one step, so that it is never seen half written, even if several processes write it at once.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let partial = path.with_file_name(format!(".rheon.partial-{:016x}", fastrand::u64(..)));
    let written = write_durably(&partial, bytes).and_then(|()| fs::rename(&partial, path));
    written.inspect_err(|_| drop(fs::remove_file(&partial))).with_context(|| format!("cannot write {}", path.display()))
}

/// The bytes are on the disk when this returns, though others may see them half written before.
pub fn write_durably(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = fs::File::create(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}
