//! A brick's values in the host's memory, on their way from or to the disk.

use rheon_kernels::grid::Region;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Condvar, Mutex};

/// Memory for the chunks of one brick, which is kept for the next.
#[derive(Default)]
pub struct Parcel {
    /// In words, so that any value is aligned.
    words: Vec<u64>,
    /// Boxes of a padded block, each with its bytes: one array after another, along x first.
    pub parts: Vec<(Region, Range<usize>)>,
}

impl Parcel {
    pub(super) fn arrange(&mut self, regions: impl Iterator<Item = Region>, cell_bytes: usize) {
        let mut end = 0;
        self.parts = Vec::from_iter(regions.map(|region| {
            let start = end;
            end += region.cells() * cell_bytes;
            (region, start..end)
        }));
        if self.words.len() * size_of::<u64>() < end {
            // The old memory goes before the new comes.
            self.words = Vec::new();
            self.words = vec![0; end.div_ceil(size_of::<u64>())];
        }
    }

    fn length(&self) -> usize {
        self.parts.last().map_or(0, |(_, bytes)| bytes.end)
    }

    /// Those of all its parts, end to end.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length()]
    }

    /// The same, to be filled.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let length = self.length();
        &mut bytemuck::cast_slice_mut(&mut self.words)[..length]
    }
}

/// One parcel that threads take turns with, which bounds a worker's memory and spares it new pages.
pub struct Shelf {
    parcel: Mutex<Option<Parcel>>,
    returned: Condvar,
}

/// Goes back to its shelf when it is dropped.
pub struct Borrowed<'a>(Parcel, &'a Shelf);

impl Default for Shelf {
    fn default() -> Self {
        Self { parcel: Mutex::new(Some(Parcel::default())), returned: Condvar::new() }
    }
}

impl Shelf {
    /// Waits until the parcel is there.
    pub fn borrow(&self) -> Borrowed<'_> {
        let waited = self.returned.wait_while(self.parcel.lock().expect("no holder panics"), |parcel| parcel.is_none());
        Borrowed(waited.expect("no holder panics").take().expect("it is there"), self)
    }
}

impl Deref for Borrowed<'_> {
    type Target = Parcel;

    fn deref(&self) -> &Parcel {
        &self.0
    }
}

impl DerefMut for Borrowed<'_> {
    fn deref_mut(&mut self) -> &mut Parcel {
        &mut self.0
    }
}

impl Drop for Borrowed<'_> {
    fn drop(&mut self) {
        *self.1.parcel.lock().expect("no holder panics") = Some(std::mem::take(&mut self.0));
        self.1.returned.notify_one();
    }
}
