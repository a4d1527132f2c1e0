//! The bytes of one array in a VTK file, compressed or not.

use super::zlib::Blocks;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::Path;

/// An array that is not compressed follows its length.
const LENGTH_BYTES: u64 = size_of::<u64>() as u64;

pub struct Stored {
    file: Measured,
    start: u64,
    blocks: Option<Blocks>,
}

/// A file with its length.
struct Measured(File, u64);

impl Measured {
    fn fetch(&self, from: u64, length: u64) -> io::Result<Vec<u8>> {
        if from.saturating_add(length) > self.1 {
            return Err(io::Error::new(ErrorKind::UnexpectedEof, "it is cut short"));
        }
        let mut bytes = vec![0; length as usize];
        self.0.read_exact_at(&mut bytes, from).map(|()| bytes)
    }
}

impl Stored {
    pub fn open(path: &Path, start: u64, compressed: bool) -> io::Result<Self> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        let file = Measured(file, length);
        let blocks = compressed.then(|| Blocks::at(start, |from, length| file.fetch(from, length))).transpose()?;
        Ok(Self { file, start, blocks })
    }

    /// How many bytes it claims to have.
    pub fn length(&self) -> io::Result<u64> {
        match &self.blocks {
            Some(blocks) => Ok(blocks.length),
            None => self.file.fetch(self.start, LENGTH_BYTES).map(|bytes| bytemuck::pod_read_unaligned(&bytes)),
        }
    }

    pub fn read(&mut self, from: u64, length: u64) -> io::Result<Vec<u8>> {
        match &mut self.blocks {
            Some(blocks) => blocks.read(from, length, |from, length| self.file.fetch(from, length)),
            None => self.file.fetch(self.start.saturating_add(LENGTH_BYTES).saturating_add(from), length),
        }
    }
}
