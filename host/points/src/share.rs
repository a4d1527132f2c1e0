//! One reader's part of a file.

use crate::Error;
use std::ops::Range;
use std::path::Path;

/// The most rows, vertices or cells that a file may claim to have.
const MAX_ROWS: usize = 1 << 40;

#[derive(Clone, Copy)]
pub struct Share<'a> {
    path: &'a Path,
    part: usize,
    parts: usize,
}

impl<'a> Share<'a> {
    pub fn new(path: &'a Path, share: Option<(usize, usize)>) -> Result<Self, Error> {
        match share.unwrap_or((0, 1)) {
            (part, parts) if part < parts => Ok(Self { path, part, parts }),
            (part, parts) => Err(Error::new(path, format!("there is no share {part} of {parts}, counted from 0"))),
        }
    }

    pub fn is_all(self) -> bool {
        self.parts == 1
    }

    pub fn of_bytes(self, count: u64) -> Range<u64> {
        let boundary = |part: usize| (u128::from(count) * part as u128 / self.parts as u128) as u64;
        boundary(self.part)..boundary(self.part + 1)
    }

    pub fn of_rows(self, count: usize) -> Result<Range<usize>, Error> {
        if count > MAX_ROWS {
            return Err(Error::new(self.path, format!("it claims more than {MAX_ROWS} rows, which is the limit")));
        }
        let Range { start, end } = self.of_bytes(count as u64);
        Ok(start as usize..end as usize)
    }
}
