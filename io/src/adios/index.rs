//! The bookkeeping in a BP5 folder, for what ADIOS2 does not do after a kill.
//!
//! `data.N` hold the values, `md.0` each step's metadata, and `mmd.0` the layouts of that metadata. `md.idx` is a
//! header and then records, each a letter, a length and 64-bit words. A step's record is written last of all, so the
//! whole records say what the folder holds.

use crate::disk;
use crate::error::Cause;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::{FileExt, symlink};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const INDEX: &str = "md.idx";
const METADATA: &str = "md.0";
const LAYOUTS: &str = "mmd.0";
const HEADER: usize = 64;
const BIG_ENDIAN_FLAG: usize = 36;
const VERSION: usize = 37;
/// While this is set, a reader that goes step by step waits for more.
const ACTIVE_FLAG: usize = 39;
const WORD: usize = 8;
/// In a rank's metadata the size of its values comes after FFS's header and two words, in this minor version.
const DATA_SIZE_AT: usize = 40;
const KNOWN_MINOR_VERSION: u8 = 2;

pub struct Index {
    folder: PathBuf,
    bytes: Vec<u8>,
    maps: Vec<WriterMap>,
    steps: Vec<Step>,
}

/// Which data file each rank writes to, from the next step on.
struct WriterMap {
    /// Where the record keeps its count of data files.
    count_at: usize,
    files: Vec<u64>,
}

struct Step {
    record_end: usize,
    metadata: Range<u64>,
    map: usize,
    /// Where each rank's values start in its data file.
    starts: Vec<u64>,
}

impl Index {
    /// Reads the records that are whole.
    pub fn read(folder: &Path) -> Result<Self, Cause> {
        fs::metadata(folder)?;
        let bytes = fs::read(folder.join(INDEX)).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => format!("it is not BP5: it has no {INDEX}").into(),
            _ => Cause::from(error),
        })?;
        let is_known = |header: &[u8]| {
            header.starts_with(b"ADIOS-BP")
                && header[VERSION] == 5
                && header[BIG_ENDIAN_FLAG] == u8::from(cfg!(target_endian = "big"))
        };
        if !bytes.get(..HEADER).is_none_or(is_known) {
            return Err("it is not BP5 in this machine's byte order".into());
        }
        let mut index = Self { folder: folder.to_owned(), bytes, maps: Vec::new(), steps: Vec::new() };
        let mut at = HEADER;
        while let Some(end) = index.take_record(at) {
            at = end;
        }
        Ok(index)
    }

    /// Returns the record's end, if it is whole.
    fn take_record(&mut self, at: usize) -> Option<usize> {
        let start = at + 1 + WORD;
        let end = start.checked_add(word(&self.bytes, at + 1)?)?;
        let words: Vec<u64> = bytemuck::pod_collect_to_vec(self.bytes.get(start..end)?);
        match (self.bytes[at], &words[..]) {
            (b'w', [_ranks, _aggregators, _count, files @ ..]) => {
                self.maps.push(WriterMap { count_at: start + 2 * WORD, files: files.to_vec() });
            }
            (b's', &[position, size, flushes, ref places @ ..]) => self.steps.push(Step {
                record_end: end,
                metadata: position..position.checked_add(size)?,
                map: self.maps.len().checked_sub(1)?,
                starts: places.iter().copied().step_by((flushes as usize).checked_mul(2)? + 1).collect(),
            }),
            _ => return None,
        }
        Some(end)
    }

    pub fn frames(&self) -> u64 {
        self.steps.len() as u64
    }

    /// How many frames come before the first that is cut short. ADIOS2 would wait for the missing bytes.
    pub fn whole_frames(&self) -> io::Result<u64> {
        let (metadata, mut lengths) = (fs::read(self.folder.join(METADATA))?, BTreeMap::new());
        let mut length_of = |file| {
            *lengths
                .entry(file)
                .or_insert_with(|| fs::metadata(data_file(&self.folder, file)).map_or(0, |file| file.len()))
        };
        let mut is_whole = |step: &Step| {
            let metadata = metadata.get(step.metadata.start as usize..step.metadata.end as usize)?;
            if self.bytes[VERSION + 1] != KNOWN_MINOR_VERSION {
                return Some(());
            }
            // A total and two lists of lengths come before the ranks' metadata.
            let mut at = (1 + 2 * step.starts.len()) * WORD;
            for (rank, (&file, start)) in self.maps[step.map].files.iter().zip(&step.starts).enumerate() {
                let size = word(metadata, at.checked_add(DATA_SIZE_AT)?)? as u64;
                (size == 0 || start.checked_add(size)? <= length_of(file)).then_some(())?;
                at = at.checked_add(word(metadata, (1 + rank) * WORD)?)?;
            }
            Some(())
        };
        Ok(self.steps.iter().map_while(&mut is_whole).count() as u64)
    }

    /// The number of the data file to which each rank last wrote.
    pub fn data_files(&self) -> &[u64] {
        self.maps.last().map_or(&[], |map| &map.files)
    }

    /// Cuts the folder down to its first frames, which are whole and at least one. A kill at any point leaves them so.
    ///
    /// ADIOS2's `AppendAfterSteps` cuts the index last, and trusts records that a kill has torn.
    pub fn keep(mut self, frames: u64) -> Result<(), Cause> {
        let dropped = self.steps.split_off(frames as usize);
        let last = &self.steps[self.steps.len() - 1];
        shorten(&self.folder.join(INDEX), last.record_end as u64)?;
        shorten(&self.folder.join(METADATA), last.metadata.end)?;
        shorten(&self.folder.join(LAYOUTS), self.layouts()?.0.len() as u64)?;
        let mut ends = BTreeMap::new();
        for (file, &start) in dropped.iter().flat_map(|step| self.maps[step.map].files.iter().zip(&step.starts)) {
            ends.entry(file).and_modify(|end: &mut u64| *end = start.min(*end)).or_insert(start);
        }
        ends.into_iter().try_for_each(|(&file, end)| shorten(&data_file(&self.folder, file), end))?;
        Ok(())
    }

    /// Has the last writer map claim more data files than `ranks` can have, until [`Self::restore_map`].
    ///
    /// On appending, ADIOS2 sizes a table by this count and then indexes it by the new ranks' files. It also keeps the
    /// old map whenever the counts agree, even if the ranks now lie otherwise on the nodes.
    pub fn outdate_map(&self, ranks: usize) -> io::Result<()> {
        self.maps.last().map_or(Ok(()), |map| patch(&self.folder, map.count_at, &(ranks as u64 + 1).to_ne_bytes()))
    }

    pub fn restore_map(&self) -> io::Result<()> {
        self.maps.last().map_or(Ok(()), |map| patch(&self.folder, map.count_at, &self.bytes[map.count_at..][..WORD]))
    }

    /// The whole records of the layouts, and whether a torn one follows.
    fn layouts(&self) -> io::Result<(Vec<u8>, bool)> {
        let mut bytes = fs::read(self.folder.join(LAYOUTS))?;
        let after = |&at: &usize| {
            let end = (at + 2 * WORD).checked_add(word(&bytes, at)?)?.checked_add(word(&bytes, at + WORD)?)?;
            (end <= bytes.len()).then_some(end)
        };
        let whole = std::iter::successors(Some(0), after).last().unwrap_or(0);
        let is_torn = whole < bytes.len();
        bytes.truncate(whole);
        Ok((bytes, is_torn))
    }

    /// If the bookkeeping goes on past the whole frames, a temporary folder with a finished copy and links to the rest.
    pub fn tidy_copy(&self, whole: u64) -> Result<Option<TempDir>, Cause> {
        let end = self.steps[..whole as usize].last().ok_or("it holds no whole frame")?.record_end;
        let (layouts, is_torn) = self.layouts().map_err(|error| format!("{LAYOUTS}: {error}"))?;
        if layouts.is_empty() {
            return Err(format!("its {LAYOUTS} is cut short").into());
        }
        if !is_torn && end == self.bytes.len() && self.bytes[ACTIVE_FLAG] == 0 {
            return Ok(None);
        }
        let copy = TempDir::with_suffix(".bp")?;
        fs::write(copy.path().join(INDEX), &self.bytes[..end])?;
        fs::write(copy.path().join(LAYOUTS), layouts)?;
        mark_inactive(copy.path())?;
        for entry in fs::read_dir(self.folder.canonicalize()?)? {
            let entry = entry?;
            if entry.file_name() != INDEX && entry.file_name() != LAYOUTS {
                symlink(entry.path(), copy.path().join(entry.file_name()))?;
            }
        }
        Ok(Some(copy))
    }
}

pub fn data_file(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("data.{number}"))
}

/// Tells readers not to wait for more steps. Returns false if there is no header yet, as before the first step.
pub fn mark_inactive(folder: &Path) -> io::Result<bool> {
    if !fs::metadata(folder.join(INDEX)).is_ok_and(|index| index.len() >= HEADER as u64) {
        return Ok(false);
    }
    patch(folder, ACTIVE_FLAG, &[0]).map(|()| true)
}

/// Empties the folder, the index first, of what an earlier run wrote. The folder stays, with any striping set on it.
pub fn clear(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    File::create(folder.join(INDEX))?;
    disk::remove_where(folder, |name| name.starts_with("data.") || [METADATA, LAYOUTS].contains(&name))?;
    File::create(folder.join(METADATA)).map(drop)
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    u64::from_ne_bytes(*bytes.get(at..)?.first_chunk()?).try_into().ok()
}

fn patch(folder: &Path, at: usize, bytes: &[u8]) -> io::Result<()> {
    File::options().write(true).open(folder.join(INDEX))?.write_all_at(bytes, at as u64)
}

fn shorten(path: &Path, length: u64) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    if file.metadata()?.len() > length {
        file.set_len(length)?;
        file.sync_all()?;
    }
    Ok(())
}
