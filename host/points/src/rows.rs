//! Rows that are owned, or lie in a mapped file.

use bytemuck::Pod;
use rheon_geometry::Npy;
use std::fmt;
use std::ops::{Deref, Range};

/// A slice of rows, which may never have been copied out of its file.
pub struct Rows<T>(Storage<T>);

enum Storage<T> {
    Owned(Vec<T>),
    Mapped(Npy, Range<usize>),
}

impl<T: Pod> Rows<T> {
    /// The array's values must be those of `T`. It is given back if they are not aligned.
    pub(crate) fn mapped(array: Npy, rows: Range<usize>) -> Result<Self, Npy> {
        match bytemuck::try_cast_slice::<_, T>(array.body()) {
            Ok(_) => Ok(Self(Storage::Mapped(array, rows))),
            Err(_) => Err(array),
        }
    }

    /// Copies them only if they are mapped.
    pub fn into_vec(self) -> Vec<T> {
        match self.0 {
            Storage::Owned(rows) => rows,
            Storage::Mapped(..) => self.to_vec(),
        }
    }
}

impl<T> From<Vec<T>> for Rows<T> {
    fn from(rows: Vec<T>) -> Self {
        Self(Storage::Owned(rows))
    }
}

impl<T: Pod> Deref for Rows<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::Owned(rows) => rows,
            Storage::Mapped(array, rows) => &bytemuck::cast_slice(array.body())[rows.clone()],
        }
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for Rows<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self[..].fmt(f)
    }
}
