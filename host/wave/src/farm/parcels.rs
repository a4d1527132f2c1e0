//! The files that tasks leave each other: plain values, whose checksum the farm's database holds.

use anyhow::{Context, Result};
use bytemuck::Pod;
use rheon_farm::{Attempt, Farm};
use rheon_runtime::write_durably;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

const FOLDER: &str = "shots";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parcel {
    name: String,
    pub checksum: u64,
}

/// An attempt's view of them. The names of its own start with its round.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shelf {
    folder: PathBuf,
    prefix: String,
}

pub fn checksum<T: Pod>(values: &[T]) -> u64 {
    xxh3_64(bytemuck::cast_slice(values))
}

impl Shelf {
    pub fn of(farm: &Farm, round: u64, attempt: &Attempt) -> Result<Self> {
        let folder = farm.home.files().join(FOLDER);
        match fs::create_dir(&folder) {
            Err(error) if !folder.is_dir() => Err(error).with_context(|| format!("cannot make {}", folder.display())),
            _ => Ok(Self { folder, prefix: format!("{round}.{}.{}", attempt.name, attempt.number) }),
        }
    }

    fn name(&self, what: &str) -> String {
        format!("{}.{what}", self.prefix)
    }

    /// It is on the disk when this returns.
    pub fn store<T: Pod>(&self, what: &str, values: &[T]) -> Result<Parcel> {
        let (name, path) = (self.name(what), self.folder.join(self.name(what)));
        write_durably(&path, bytemuck::cast_slice(values))
            .with_context(|| format!("cannot write {}", path.display()))
            .map(|()| Parcel { name, checksum: checksum(values) })
    }

    /// None if it is gone or damaged.
    pub fn load<T: Pod>(&self, parcel: &Parcel) -> Result<Option<Vec<T>>> {
        let path = self.folder.join(&parcel.name);
        match fs::read(&path) {
            Ok(bytes) if xxh3_64(&bytes) == parcel.checksum => Ok(Some(bytemuck::pod_collect_to_vec(&bytes))),
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(error).with_context(|| format!("cannot read {}", path.display()))
            }
            _ => {
                tracing::warn!("{} is lost or damaged, and will be computed again", path.display());
                Ok(None)
            }
        }
    }

    /// Has a result written here, and then moves it to its place in one step.
    pub fn publish(&self, to: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let draft = self.folder.join(self.name(&to.file_name().unwrap_or_default().to_string_lossy()));
        let published =
            write(&draft).and_then(|()| Ok(File::open(&draft)?.sync_all().and_then(|()| fs::rename(&draft, to))?));
        published
            .inspect_err(|_| drop(fs::remove_file(&draft)))
            .with_context(|| format!("cannot write {}", to.display()))
    }

    /// Removes the files of the rounds before this one, but for those `kept`.
    pub fn sweep<'a>(&self, round: u64, kept: impl Iterator<Item = &'a Parcel>) -> Result<()> {
        let kept: HashSet<_> = kept.map(|parcel| &*parcel.name).collect();
        for entry in fs::read_dir(&self.folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name.split('.').next().and_then(|own| own.parse::<u64>().ok()).is_some_and(|own| own < round)
                && !kept.contains(&*name)
            {
                // Another attempt may be sweeping too.
                let _ = fs::remove_file(self.folder.join(name));
            }
        }
        Ok(())
    }
}
