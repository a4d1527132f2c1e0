//! The input files, and fair shares of them.

use crate::bad_input;
use anyhow::{Context, Result, bail, ensure};
use rheon_comm::World;
use rheon_runtime::Agreement;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The endings of HDF5 files' names.
pub const ENDINGS: [&str; 3] = ["h5", "hdf5", "hdf"];

/// Files in their order. For sharing out they lie end to end, each as long as its bytes, so none need be opened.
#[derive(Serialize, Deserialize)]
pub struct Files {
    paths: Vec<PathBuf>,
    /// Where each starts, and then where the last ends.
    borders: Vec<u64>,
    /// Their devices and inodes, and those of the folders that stand for some.
    identities: Vec<(u64, u64)>,
}

fn identity(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

pub fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The `number`-th of so many equal parts.
pub fn fair_share(whole: &Range<u64>, number: usize, parts: usize) -> Range<u64> {
    let border =
        |number: usize| whole.start + (u128::from(whole.end - whole.start) * number as u128 / parts as u128) as u64;
    border(number)..border(number + 1)
}

impl Files {
    /// A folder stands for its HDF5 files, by name. Collective.
    pub fn find(given: &[PathBuf], world: &World) -> Result<Self> {
        world.share(world.on_root(|| Self::look_at(given).map_err(bad_input))?)
    }

    fn look_at(given: &[PathBuf]) -> Result<Self> {
        let paths = given.iter().map(|path| if path.is_dir() { in_folder(path) } else { Ok(vec![path.clone()]) });
        let paths = paths.collect::<Result<Vec<_>>>()?.concat();
        ensure!(!paths.is_empty(), "no file is named");
        let (mut borders, mut identities, mut seen) = (vec![0], Vec::new(), HashMap::new());
        for path in &paths {
            let (shown, metadata) = (path.display(), fs::metadata(path));
            let metadata = metadata.with_context(|| format!("cannot read {shown}"))?;
            ensure!(path.to_str().is_some(), "the name of {shown} is not UTF-8");
            ensure!(metadata.is_file() && metadata.len() > 0, "{shown} is empty, or not a file");
            if let Some(earlier) = seen.insert(identity(&metadata), path) {
                bail!("{shown} would count twice, as it is the same file as {}", earlier.display());
            }
            borders.push(borders[identities.len()] + metadata.len());
            identities.push(identity(&metadata));
        }
        identities.extend(given.iter().flat_map(fs::metadata).filter(Metadata::is_dir).map(|folder| identity(&folder)));
        Ok(Self { paths, borders, identities })
    }

    /// There is at least one.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub(crate) fn include(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|metadata| self.identities.contains(&identity(&metadata)))
    }

    pub(crate) fn bytes_of(&self, file: usize) -> u64 {
        self.borders[file + 1] - self.borders[file]
    }

    pub(crate) fn share_of(&self, world: &World) -> Range<u64> {
        fair_share(&(0..self.borders[self.paths.len()]), world.rank(), world.size())
    }

    /// The files that a share reaches into, with its part of each in fractions.
    pub(crate) fn parts(&self, Range { start, end }: Range<u64>) -> impl Iterator<Item = (usize, Range<f64>)> {
        let first = self.borders[1..].partition_point(|&border| border <= start);
        (first..self.paths.len()).take_while(move |&file| self.borders[file].max(start) < end).map(move |file| {
            let fraction =
                |at: u64| (at.saturating_sub(self.borders[file]) as f64 / self.bytes_of(file) as f64).min(1.);
            (file, fraction(start)..fraction(end))
        })
    }
}

fn in_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let visible = entries.with_context(|| format!("cannot read {}", folder.display()))?.into_iter();
    let visible =
        visible.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')).map(|entry| entry.path());
    let mut paths: Vec<_> = visible.filter(|path| ENDINGS.contains(&&*ending(path)) && !path.is_dir()).collect();
    ensure!(
        !paths.is_empty(),
        "the folder {} holds no .h5 file; a run's tables are in its folders NAME.hdf5",
        folder.display()
    );
    paths.sort();
    Ok(paths)
}
