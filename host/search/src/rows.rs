//! The answers to many queries.

use crate::{Device, Float, HostArray, require};
use anyhow::Result;
use bytesize::ByteSize;
use rheon_kernels::Array;
use rheon_kernels::search::query::Answers;
use rheon_runtime::Needs;
use rheon_runtime::device::Buffer;
use std::ops::Range;

/// Asking the system for its free memory takes longer than a search this small.
const BYTES_WORTH_CHECKING: u128 = 1 << 28;

/// A row for each query, in the order of distances and then of indices. A row of the `k` nearest ends with
/// [`NONE`](crate::NONE) at an infinite distance if fewer were found.
pub struct Rows<T> {
    /// Row after row, the shapes that were found.
    pub indices: HostArray<u32>,
    /// Their distances; for a ray, its `t`.
    pub distances: HostArray<T>,
    /// Where each row starts, and then where the last ends. Rows of the `k` nearest need none.
    pub offsets: Option<HostArray<u64>>,
    width: usize,
}

impl<T: Float> Rows<T> {
    /// Where a query's row lies in `indices` and `distances`.
    pub fn range(&self, query: usize) -> Range<usize> {
        match &self.offsets {
            Some(offsets) => offsets[query] as usize..offsets[query + 1] as usize,
            None => query * self.width..(query + 1) * self.width,
        }
    }

    /// The shapes that a query found.
    pub fn indices_of(&self, query: usize) -> &[u32] {
        &self.indices[self.range(query)]
    }

    /// Their distances.
    pub fn distances_of(&self, query: usize) -> &[T] {
        &self.distances[self.range(query)]
    }
}

/// Rows on the device, yet to be filled.
pub(crate) struct Room<T> {
    pub indices: Buffer<u32>,
    distances: Buffer<T>,
    offsets: Option<Buffer<u64>>,
    width: usize,
}

impl<T: Float> Room<T> {
    pub fn even(device: &Device, rows: usize, width: usize) -> Result<Self> {
        Self::new(device, rows as u128 * width as u128, None, width)
    }

    pub fn counted(device: &Device, counts: &[u32]) -> Result<Self> {
        let mut offsets = vec![0; counts.len() + 1];
        counts.iter().enumerate().for_each(|(row, &count)| offsets[row + 1] = offsets[row] + u64::from(count));
        Self::new(device, offsets[counts.len()].into(), Some(Buffer::from_slice(device, &offsets)?), 0)
    }

    fn new(device: &Device, entries: u128, offsets: Option<Buffer<u64>>, width: usize) -> Result<Self> {
        check_room(device, entries, size_of::<u32>() + size_of::<T>())?;
        let (indices, distances) =
            (Buffer::zeroed(device, entries as usize)?, Buffer::zeroed(device, entries as usize)?);
        Ok(Self { indices, distances, offsets, width })
    }

    pub fn answers(&self, as_measured: bool) -> Answers<T> {
        let offsets = self.offsets.as_ref().map_or(Array::ABSENT, Buffer::array);
        Answers {
            indices: self.indices.array(),
            distances: self.distances.array(),
            offsets,
            width: self.width,
            as_measured,
        }
    }

    pub fn into_rows(self, device: &Device) -> Result<Rows<T>> {
        let offsets = self.offsets.map(|offsets| offsets.into_host(device)).transpose()?;
        let (indices, distances) = (self.indices.into_host(device)?, self.distances.into_host(device)?);
        Ok(Rows { indices, distances, offsets, width: self.width })
    }
}

/// Refuses an answer that is too large for the host or the device.
pub(crate) fn check_room(device: &Device, entries: u128, bytes_each: usize) -> Result<()> {
    let bytes = entries.saturating_mul(bytes_each as u128);
    if bytes >= BYTES_WORTH_CHECKING {
        let on_gpu = if let Device::Gpu(gpu, _) = device { gpu.free_memory()? } else { u64::MAX };
        let free = Needs::host_available().min(on_gpu);
        require!(
            bytes <= free.into(),
            "the answer has {entries} entries, which need {} where {} is free; ask for fewer neighbours or a smaller radius",
            ByteSize(bytes.try_into().unwrap_or(u64::MAX)),
            ByteSize(free)
        );
    }
    Ok(())
}
