//! A text file in parts that end where lines do, so that each can be read alone.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

/// The largest file of a [`LongTable`](super::LongTable).
pub const MAX_LONG_TABLE_BYTES: u64 = 1 << 40;
/// The largest in UTF-16, which is decoded whole.
pub const MAX_UTF16_BYTES: u64 = 2 << 30;
/// The longest line that is sure to be read.
pub const MAX_LINE_BYTES: u64 = 1 << 20;

/// How far the end of a line is sought at a time.
const WINDOW_BYTES: u64 = 4 << 10;

pub(super) struct Lines {
    /// In bytes of UTF-8.
    pub length: u64,
    source: Source,
}

enum Source {
    /// Read and not mapped, so that a process holds only the parts that it is working on.
    File(File),
    Decoded(String),
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (mut file, mut bytes) = (File::open(path)?, vec![0; 2]);
        let length = file.metadata()?.len();
        file.read_at(&mut bytes, 0)?;
        let is_utf16 = Encoding::for_bom(&bytes).is_some();
        let (limit, kind) = if is_utf16 { (MAX_UTF16_BYTES, " in UTF-16") } else { (MAX_LONG_TABLE_BYTES, "") };
        if length > limit {
            return Err(io::Error::other(format!("it is larger than {} GiB, the limit for text{kind}", limit >> 30)));
        }
        if !is_utf16 {
            return Ok(Self { length, source: Source::File(file) });
        }
        bytes.clear();
        file.read_to_end(&mut bytes)?;
        let text = UTF_8.decode(&bytes).0.into_owned();
        Ok(Self { length: text.len() as u64, source: Source::Decoded(text) })
    }

    /// The lines that start within a range of bytes, and where the first does.
    pub fn starting_in(&self, range: Range<u64>) -> io::Result<(u64, Vec<u8>)> {
        let start = self.next_start(range.start)?;
        Ok((start, self.bytes(start..self.next_start(range.end)?)?))
    }

    /// How many lines end before `start`, where one starts.
    pub fn count_before(&self, start: u64) -> io::Result<usize> {
        let count = |from| Ok(ends(&self.starting_in(from..start.min(from + MAX_LINE_BYTES))?.1).count());
        (0..start).step_by(MAX_LINE_BYTES as usize).map(count).sum()
    }

    /// The first start of a line at or after a byte, or else the end of the file.
    fn next_start(&self, at: u64) -> io::Result<u64> {
        let Some(before) = at.checked_sub(1) else { return Ok(0) };
        for from in (before..=before + MAX_LINE_BYTES).step_by(WINDOW_BYTES as usize) {
            // One more byte shows whether a line feed follows a carriage return.
            let window = self.bytes(from..from + WINDOW_BYTES + 1)?;
            match ends(&window).next().map(|end| end as u64) {
                Some(end) if end <= WINDOW_BYTES => return Ok(from + end),
                _ if from + WINDOW_BYTES >= self.length => return Ok(self.length),
                _ => {}
            }
        }
        Err(io::Error::other(format!("it has a line longer than {} MiB; is it text?", MAX_LINE_BYTES >> 20)))
    }

    fn bytes(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let [start, end] = [range.start, range.end].map(|at| at.min(self.length) as usize);
        match &self.source {
            Source::Decoded(text) => Ok(text.as_bytes()[start..end].into()),
            Source::File(file) => {
                let mut bytes = vec![0; end.saturating_sub(start)];
                file.read_exact_at(&mut bytes, start as u64).map(|()| bytes)
            }
        }
    }
}

/// The place after each line's ending.
pub(super) fn ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).map(|at| at + 1)
}
