//! The output folder. Rheon lists what it writes there, and never replaces or removes anything else.

use crate::BadInput;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

const MANIFEST: &str = ".rheon.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u32,
    entries: BTreeSet<String>,
}

/// Held by the root rank.
pub struct Folder {
    path: PathBuf,
}

impl Folder {
    /// Makes the folder ready for a run that may write `entries`, or with `dry_run` only checks that it can.
    pub fn claim(path: &Path, entries: BTreeSet<String>, fresh: bool, dry_run: bool) -> Result<Self> {
        let shown = path.display();
        fs::create_dir_all(path).map_err(|error| BadInput(format!("cannot make the folder {shown}: {error}")))?;
        let folder = Self { path: path.into() };
        let exists = |entry: &&String| path.join(entry).symlink_metadata().is_ok();
        let ours = folder.listed()?;
        if let Some(foreign) = entries.difference(&ours).find(exists) {
            let message =
                format!("{shown} holds {foreign}, which Rheon did not write; move it, or choose another --out");
            return Err(BadInput(message).into());
        }
        if !fresh && ours.iter().any(|entry| exists(&entry)) {
            let message =
                format!("{shown} holds earlier results; add --fresh to replace them, or choose another --out");
            return Err(BadInput(message).into());
        }
        if dry_run {
            return Ok(folder);
        }
        for entry in ours.iter().filter(exists).map(|entry| path.join(entry)) {
            let removed = if entry.is_dir() { fs::remove_dir_all(&entry) } else { fs::remove_file(&entry) };
            removed.with_context(|| format!("cannot remove {}", entry.display()))?;
        }
        folder.write_json(MANIFEST, &Manifest { format_version: VERSION, entries })?;
        Ok(folder)
    }

    fn listed(&self) -> Result<BTreeSet<String>> {
        let path = self.path.join(MANIFEST);
        let manifest: Manifest = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeSet::new()),
            read => serde_json::from_slice(&read?).with_context(|| format!("cannot read {}", path.display()))?,
        };
        let is_plain = |entry: &String| Path::new(entry).file_name().is_some_and(|name| name == entry.as_str());
        Ok(manifest.entries.into_iter().filter(is_plain).collect())
    }

    /// Replaces a file in one step, so that it is never seen half written.
    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let (path, partial) = (self.path.join(name), self.path.join(".rheon.partial"));
        let write = || -> std::io::Result<()> {
            let mut file = fs::File::create(&partial)?;
            writeln!(file, "{}", serde_json::to_string_pretty(value)?)?;
            file.sync_all()?;
            fs::rename(&partial, &path)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}
