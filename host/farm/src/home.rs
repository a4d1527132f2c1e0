//! A farm's place in an output folder. `farm/farm.json` says where its database is, and `farm/ID/` holds its files.
//!
//! Every farm has a new id, so the workers of one that was replaced cannot touch the next.

use crate::{Address, ResultsLock};
use anyhow::{Context, Result, ensure};
use rheon_runtime::{BadInput, Summary, replace_file};
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const RECORD: &str = "farm.json";
/// Of the record and the database together.
pub(crate) const VERSION: u64 = 1;

/// The record in `farm.json`, and the folder that holds it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Home {
    format_version: u64,
    /// Hexadecimal digits, which rise with the time.
    pub(crate) id: String,
    /// PostgreSQL's URL without a password, or none for SQLite.
    pub(crate) database: Option<String>,
    /// Where its files have a second copy.
    pub mirror: Option<Mirror>,
    /// Whether the database has been filled.
    pub is_ready: bool,
    /// The output folder in which the farm was last launched.
    pub(crate) settled_in: PathBuf,
    /// The output folder in which this was found.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// A second folder for a farm's files: one of its own, inside the one that the user named.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mirror {
    /// Absolute.
    pub parent: PathBuf,
    id: String,
}

impl Mirror {
    /// Makes a folder with a new name inside `parent`.
    pub fn create(parent: &Path) -> Result<Self> {
        let mirror = Self { parent: made(parent)?, id: new_id()? };
        mirror.make().map(|()| mirror)
    }

    /// The farm's own folder there.
    pub fn path(&self) -> PathBuf {
        self.parent.join(format!("rheon_{}", self.id))
    }

    pub(crate) fn make(&self) -> Result<()> {
        Ok(made(&self.path()).map(drop)?)
    }
}

fn made(path: &Path) -> Result<PathBuf, BadInput> {
    let made = fs::create_dir_all(path).and_then(|()| path.canonicalize());
    made.map_err(|error| BadInput(format!("cannot make the folder {}: {error}", path.display())))
}

fn new_id() -> Result<String> {
    Ok(format!("{:012x}{:08x}", SystemTime::UNIX_EPOCH.elapsed()?.as_millis(), fastrand::u32(..)))
}

impl Home {
    /// The entry that a farm takes in an output folder.
    pub const ENTRY: &str = "farm";

    /// Makes the folders of a new farm.
    pub fn create(folder: &Path, database: Option<&Address>, mirror: Option<Mirror>) -> Result<Self> {
        let (id, database, folder) = (new_id()?, database.map(Address::to_string), made(folder)?);
        let home =
            Self { format_version: VERSION, id, database, mirror, is_ready: false, settled_in: folder.clone(), folder };
        made(&home.files())?;
        home.save().map(|()| home)
    }

    /// None if the output folder has no farm.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(Self::ENTRY).join(RECORD);
        let damaged = || format!("{} is damaged; --fresh starts again", path.display());
        let record: serde_json::Value = match fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            read => serde_json::from_slice(&read.with_context(|| format!("cannot read {}", path.display()))?)
                .with_context(damaged)?,
        };
        check_version(record["format_version"].as_u64().with_context(damaged)?)?;
        let is_sound = |home: &Self| is_id(&home.id) && home.mirror.iter().all(|mirror| is_id(&mirror.id));
        let home = Self::deserialize(record).ok().filter(is_sound).with_context(damaged)?;
        Ok(Some(Self { folder: folder.canonicalize()?, ..home }))
    }

    pub(crate) fn elsewhere(id: &str, folder: PathBuf, address: &Address) -> Self {
        let (id, database) = (id.into(), Some(address.to_string()));
        Self { format_version: VERSION, id, database, mirror: None, is_ready: true, settled_in: folder.clone(), folder }
    }

    pub(crate) fn save(&self) -> Result<()> {
        replace_file(&self.folder.join(Self::ENTRY).join(RECORD), &serde_json::to_vec_pretty(self)?)
    }

    /// Where tasks keep their files.
    pub fn files(&self) -> PathBuf {
        self.folder.join(Self::ENTRY).join(&self.id)
    }

    /// The same, and its mirror if there is one.
    pub fn copies(&self) -> Vec<PathBuf> {
        [self.files()].into_iter().chain(self.mirror.iter().map(Mirror::path)).collect()
    }

    pub(crate) fn schema(&self) -> String {
        format!("rheon_{}", self.id)
    }

    /// `summary.json`, if it can be read.
    pub fn summary(&self) -> Option<serde_json::Value> {
        let bytes = fs::read(self.folder.join(Summary::FILE)).ok()?;
        serde_json::from_slice(&bytes).ok().filter(serde_json::Value::is_object)
    }

    pub(crate) fn has_moved(&self) -> bool {
        !self.settled_in.canonicalize().is_ok_and(|folder| folder == self.folder)
    }

    /// Whether another folder has this farm too.
    pub(crate) fn is_also_in(&self, folder: &Path) -> bool {
        Self::read(folder).ok().flatten().is_some_and(|home| home.id == self.id && home.folder != self.folder)
    }

    /// Whether the farm is still where this folder came from.
    pub(crate) fn is_copy(&self) -> bool {
        self.is_also_in(&self.settled_in)
    }

    /// Refuses a folder in which a worker might disturb another that shares its server or its mirror.
    pub fn check_settled(&self) -> Result<(), BadInput> {
        if !self.has_moved() || (self.database.is_none() && self.mirror.is_none()) {
            return Ok(());
        }
        let problem = format!("{} was moved or copied from {}", self.folder.display(), self.settled_in.display());
        Err(BadInput(format!("{problem}\nhelp: workers can join once `rheon run --farm` has gone on in it")))
    }

    /// As [`ResultsLock::take`], unless the farm has been replaced.
    pub fn lock_results(&self, patience: Duration) -> Result<Result<ResultsLock, String>> {
        let lock = ResultsLock::take(&self.folder, patience)?;
        ensure!(self.files().is_dir(), "the farm has been removed");
        Ok(lock)
    }
}

pub(crate) fn is_id(text: &str) -> bool {
    text.len() == 20 && text.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

pub(crate) fn check_version(version: u64) -> Result<()> {
    ensure!(
        version == VERSION,
        BadInput(format!("this farm has format version {version}; use the Rheon that made it"))
    );
    Ok(())
}
