//! `round-R/brick-B.ATTEMPT`, in the farm's folder and in its mirror.
//!
//! A file is a signature, a version, the XXH3 checksums of its 27 chunks, and the chunks, all little-endian. A
//! checksum is seeded with the round, the brick and the chunk, so that a chunk from elsewhere fails too.

use super::layout::Source;
use super::{Bricks, Padded, Parcel};
use crate::Home;
use anyhow::{Context, Result, bail, ensure};
use rheon_kernels::grid::Region;
use std::array::from_fn;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const SIGNATURE: u64 = u64::from_le_bytes(*b"RHEONBRK");
const FORMAT_VERSION: u64 = 1;
const ROUND: &str = "round-";

type Header = [u64; 2 + 27];

/// What one attempt wrote of a brick.
#[derive(Clone, Copy)]
pub struct Version {
    /// The round's serial number.
    pub round: u64,
    /// Its number, counting along x first.
    pub brick: usize,
    /// The attempt's number, which keeps rivals' files apart.
    pub attempt: u64,
}

/// Reads and writes the bricks of a grid, in every copy of a farm's files.
pub struct BrickFiles {
    /// How the grid is cut.
    pub bricks: Bricks,
    cell_bytes: usize,
    copies: Vec<PathBuf>,
}

fn round_folder(copy: &Path, round: u64) -> PathBuf {
    copy.join(format!("{ROUND}{round:08}"))
}

impl Version {
    fn path(self, copy: &Path) -> PathBuf {
        round_folder(copy, self.round).join(format!("brick-{:05}.{}", self.brick, self.attempt))
    }

    fn checksum(self, chunk: usize, bytes: &[u8]) -> u64 {
        xxh3_64_with_seed(bytes, self.round << 24 ^ (self.brick as u64) << 5 ^ chunk as u64)
    }
}

impl BrickFiles {
    /// `cell_bytes` is the size of all of one cell's values.
    pub fn new(home: &Home, bricks: Bricks, cell_bytes: usize) -> Self {
        Self { bricks, cell_bytes, copies: home.copies() }
    }

    /// Makes room in a parcel for the cells that a padded brick owns.
    pub fn prepare(&self, parcel: &mut Parcel, brick: usize, Padded { owned, .. }: Padded) {
        let moved = |chunk: Region| Region { start: from_fn(|axis| owned.start[axis] + chunk.start[axis]), ..chunk };
        parcel.arrange(self.bricks.chunks(brick).map(moved), self.cell_bytes);
    }

    /// Writes a prepared parcel, and returns once every copy is on its disk.
    pub fn write(&self, version: Version, parcel: &Parcel) -> Result<()> {
        let checksums = parcel
            .parts
            .iter()
            .enumerate()
            .map(|(chunk, (_, bytes))| version.checksum(chunk, &parcel.bytes()[bytes.clone()]));
        let header: Vec<_> = [SIGNATURE, FORMAT_VERSION].into_iter().chain(checksums).collect();
        let write = |copy: &Path| -> io::Result<()> {
            // Only this one level is made, so that a removed farm stays removed.
            let folder = round_folder(copy, version.round);
            unless(ErrorKind::AlreadyExists, fs::create_dir(&folder))?;
            let mut file = File::create(version.path(copy))?;
            file.write_all(bytemuck::cast_slice(&header))?;
            file.write_all(parcel.bytes())?;
            file.sync_all()?;
            // Some file systems cannot do this for a folder.
            [&folder, copy]
                .into_iter()
                .try_for_each(|folder| unless(ErrorKind::InvalidInput, File::open(folder)?.sync_all()))
        };
        let written =
            |copy: &PathBuf| write(copy).with_context(|| format!("cannot write {}", version.path(copy).display()));
        self.copies.iter().try_for_each(written)
    }

    /// Fills a parcel with a brick's padded block, given the attempt that counts for each brick of the round.
    pub fn read(
        &self,
        parcel: &mut Parcel,
        (round, brick): (u64, usize),
        with_ghosts: bool,
        attempt_at: impl Fn(usize) -> Result<u64>,
    ) -> Result<()> {
        let sources = self.bricks.sources(brick, with_ghosts);
        parcel.arrange(sources.iter().map(|source| source.region), self.cell_bytes);
        let parts: Vec<_> = sources.into_iter().zip(parcel.parts.iter().map(|(_, bytes)| bytes.clone())).collect();
        for parts in parts.chunk_by(|(one, _), (other, _)| one.brick == other.brick) {
            let (brick, mut faults) = (parts[0].0.brick, Vec::new());
            let version = Version { round, brick, attempt: attempt_at(brick)? };
            let is_read = self.copies.iter().map(|copy| version.path(copy)).any(|path| {
                let read = self.read_chunks(&path, version, parts, parcel.bytes_mut());
                read.map_err(|error| faults.push(format!("{}: {error}", path.display()))).is_ok()
            });
            match (is_read, faults.join("; ")) {
                (false, faults) => bail!("a brick is damaged: {faults}"),
                (true, fault) if !fault.is_empty() => {
                    tracing::warn!("a brick is damaged, so its mirror was read: {fault}")
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_chunks(
        &self,
        path: &Path,
        version: Version,
        parts: &[(Source, Range<usize>)],
        into: &mut [u8],
    ) -> Result<()> {
        let (file, mut header) = (File::open(path)?, Header::default());
        let read = |bytes: &mut [u8], offset: usize| match file.read_exact_at(bytes, offset as u64) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => bail!("it is cut short"),
            outcome => Ok(outcome?),
        };
        read(bytemuck::cast_slice_mut(&mut header), 0)?;
        ensure!(header[..2] == [SIGNATURE, FORMAT_VERSION], "it is no brick of format version {FORMAT_VERSION}");
        for (Source { chunk, .. }, bytes) in parts {
            let before: usize = self.bricks.chunks(version.brick).take(*chunk).map(|chunk| chunk.cells()).sum();
            let bytes = &mut into[bytes.clone()];
            read(bytes, size_of::<Header>() + before * self.cell_bytes)?;
            ensure!(version.checksum(*chunk, bytes) == header[2 + chunk], "it fails its checksum");
        }
        Ok(())
    }

    /// What cannot be removed now, as while a lost attempt still writes there, goes the next time.
    pub fn remove_rounds(&self, is_unwanted: impl Fn(u64) -> bool) {
        for entry in self.copies.iter().flat_map(fs::read_dir).flatten().flatten() {
            let round = entry.file_name().to_str().and_then(|name| name.strip_prefix(ROUND)?.parse().ok());
            if round.is_some_and(&is_unwanted) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

fn unless(harmless: ErrorKind, result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == harmless { Ok(()) } else { Err(error) })
}
