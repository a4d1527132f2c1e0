//! A farm's place in an output folder. `farm/farm.json` says where its database is, and `farm/ID/` holds its files.
//!
//! Every farm has a new id, so the workers of one that was replaced cannot touch the next.

use crate::Address;
use anyhow::{Context, Result, ensure};
use rheon_runtime::{BadInput, replace_file};
use serde::{Deserialize, Serialize};
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const RECORD: &str = "farm.json";
/// Of the record and the database together.
pub(crate) const VERSION: u64 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Home {
    format_version: u64,
    /// Hexadecimal digits, which rise with the time.
    pub(crate) id: String,
    /// PostgreSQL's URL without a password, or none for SQLite.
    pub(crate) database: Option<String>,
    /// A second folder for the files, as an absolute path.
    pub mirror: Option<PathBuf>,
    /// Whether the database has been filled.
    pub is_ready: bool,
    /// The output folder.
    #[serde(skip)]
    pub folder: PathBuf,
}

impl Home {
    /// The entry that a farm takes in an output folder.
    pub const ENTRY: &str = "farm";

    /// Makes the folders of a new farm.
    pub fn create(folder: &Path, database: Option<&Address>, mirror: Option<&Path>) -> Result<Self> {
        let made = |path: &Path| {
            let made = fs::create_dir_all(path).and_then(|()| path.canonicalize());
            made.map_err(|error| BadInput(format!("cannot make the folder {}: {error}", path.display())))
        };
        let home = Self {
            format_version: VERSION,
            id: format!("{:012x}{:08x}", SystemTime::UNIX_EPOCH.elapsed()?.as_millis(), fastrand::u32(..)),
            database: database.map(Address::to_string),
            mirror: mirror.map(made).transpose()?,
            is_ready: false,
            folder: made(folder)?,
        };
        for path in home.copies() {
            made(&path)?;
        }
        home.save().map(|()| home)
    }

    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(Self::ENTRY).join(RECORD);
        let damaged = || format!("{} is damaged; --fresh starts again", path.display());
        let record: serde_json::Value = match fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            read => serde_json::from_slice(&read.with_context(|| format!("cannot read {}", path.display()))?)
                .with_context(damaged)?,
        };
        check_version(record["format_version"].as_u64().with_context(damaged)?)?;
        let home = Self::deserialize(record).ok().filter(|home| is_id(&home.id)).with_context(damaged)?;
        Ok(Some(Self { folder: folder.canonicalize()?, ..home }))
    }

    pub(crate) fn elsewhere(id: &str, folder: PathBuf, address: &Address) -> Self {
        let (id, database) = (id.into(), Some(address.to_string()));
        Self { format_version: VERSION, id, database, mirror: None, is_ready: true, folder }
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
        [self.files()].into_iter().chain(self.mirror.iter().map(|mirror| mirror.join(self.schema()))).collect()
    }

    pub(crate) fn schema(&self) -> String {
        format!("rheon_{}", self.id)
    }

    /// The right to write the results that all tasks share, unless another process has it.
    pub fn lock_results(&self) -> Result<Option<File>> {
        let path = self.files().join("results.lock");
        let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        // Where there are no locks, the lease alone keeps others out.
        Ok((!matches!(file.try_lock(), Err(TryLockError::WouldBlock))).then_some(file))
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
