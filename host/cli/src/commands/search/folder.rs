//! A search's folder. It lists the files that searches wrote there, and no others are replaced.

use super::arrays::Array;
use super::{Job, Search};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rheon_runtime::{Agreement, BadInput};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

const MANIFEST: &str = ".rheon-search.json";
const VERSION: u32 = 1;
/// It tells how to read the indices and distances beside it, so it goes when they are replaced.
const OFFSETS: &str = "offsets.npy";

pub struct Folder<'a> {
    path: PathBuf,
    search: &'a Search,
}

impl<'a> Folder<'a> {
    pub fn new(search: &'a Search) -> Self {
        let common = search.common();
        let beside_us = || Path::new(common.points.file_name().unwrap_or_default()).with_extension("out");
        Self { path: common.out.clone().unwrap_or_else(beside_us), search }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn files(&self) -> Vec<String> {
        self.search.outputs().iter().map(|name| format!("{name}.npy")).collect()
    }

    fn listed(&self) -> BTreeSet<String> {
        let manifest =
            fs::read(self.path.join(MANIFEST)).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        manifest.and_then(|manifest| serde_json::from_value(manifest["files"].clone()).ok()).unwrap_or_default()
    }

    /// Refuses to replace an input, or someone else's file.
    pub fn check(&self) -> Result<()> {
        let (shown, listed) = (self.path.display(), self.listed());
        ensure!(self.path.is_dir() || !self.path.exists(), BadInput(format!("--out {shown} is a file, not a folder")));
        for name in self.files().iter().filter(|name| self.path.join(name).symlink_metadata().is_ok()) {
            let there = self.path.join(name).canonicalize().ok();
            let is_input = there.is_some() && self.search.inputs().any(|input| input.canonicalize().ok() == there);
            ensure!(!is_input, BadInput(format!("{name} in {shown} is an input of this search; choose another --out")));
            let problem = format!("{shown} holds {name}, which Rheon did not write; move it, or choose another --out");
            ensure!(listed.contains(name), BadInput(problem));
        }
        Ok(())
    }

    /// Writes every rank's rows. The files get their names only once they are all whole. Collective.
    pub fn write(&self, job: Job, arrays: &[Array]) -> Result<()> {
        let (_span, world, files) = (tracing::debug_span!("write").entered(), job.world, self.files());
        let tag = world.broadcast(fastrand::u32(..));
        let partial = |name: &String| self.path.join(format!(".{name}.{tag:08x}.partial"));
        let cannot_write = |name: &String| format!("cannot write {}", self.path.join(name).display());
        let place = |array: &Array| {
            let length = array.bytes().len();
            let rows = (world.total(length) / (array.value_bytes * array.columns.unwrap_or(1))) as u64;
            let header = (array.header)(
                &[rows].into_iter().chain(array.columns.map(|columns| columns as u64)).collect::<Vec<_>>(),
            );
            ((header.len() + world.total_before(length)) as u64, header)
        };
        let places: Vec<_> = arrays.iter().map(place).collect();
        let write_rows = |((name, array), (offset, _)): ((&String, &Array), &(u64, _))| {
            let file = File::options().write(true).open(partial(name));
            file.and_then(|file| file.write_all_at(array.bytes(), *offset)).with_context(|| cannot_write(name))
        };
        let write_all = || {
            world.on_root(|| {
                let refusal = |error| BadInput(format!("cannot make the folder {}: {error}", self.path.display()));
                fs::create_dir_all(&self.path).map_err(refusal)?;
                let start = |(name, (_, header)): (_, &(_, _))| {
                    fs::write(partial(name), header).with_context(|| cannot_write(name))
                };
                files.iter().zip(&places).try_for_each(start)
            })?;
            world.agree(
                job.device.host().install(|| files.par_iter().zip(arrays).zip(&places).try_for_each(write_rows)),
            )?;
            world.on_root(|| {
                self.clear(job)?;
                files.iter().try_for_each(|name| {
                    fs::rename(partial(name), self.path.join(name)).with_context(|| cannot_write(name))
                })
            })
        };
        write_all().map(drop).inspect_err(|_| files.iter().for_each(|name| _ = fs::remove_file(partial(name))))
    }

    /// Removes what the new files replace, so that a crash cannot leave old and new side by side, and lists those.
    fn clear(&self, job: Job) -> Result<()> {
        let (mut listed, files) = (self.listed(), self.files());
        let is_stale =
            |name: &String| files.contains(name) || (name == OFFSETS && self.search.outputs().contains(&"indices"));
        let stale: Vec<_> =
            listed.extract_if(.., is_stale).map(|name| self.path.join(name)).filter(|path| path.exists()).collect();
        let remove =
            |path: &PathBuf| fs::remove_file(path).with_context(|| format!("cannot replace {}", path.display()));
        job.device.host().install(|| stale.par_iter().try_for_each(remove))?;
        listed.extend(files.iter().cloned());
        let (path, manifest) = (self.path.join(MANIFEST), json!({ "format_version": VERSION, "files": listed }));
        fs::write(&path, format!("{manifest:#}\n")).with_context(|| format!("cannot write {}", path.display()))
    }
}
