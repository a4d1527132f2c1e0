//! Chunks are compressed and decompressed here, because HDF5 would do it under its one lock.

use super::{Kind, ffi};
use hdf5::Dataset;
use hdf5::filters::Filter;
use libdeflater::{CompressionLvl, Compressor, Decompressor};
use std::cell::RefCell;
use std::ops::Range;
use std::sync::OnceLock;

/// What the chunks that Rheon writes say of themselves. Once shuffled, numbers gain little from a higher level.
pub const DEFLATE_LEVEL: u8 = 1;

#[derive(Default)]
struct Scratch {
    decompressor: Decompressor,
    stored: Vec<u8>,
    inflated: Vec<u8>,
    unshuffled: Vec<u8>,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// The chunks of a dataset of one or two dimensions, in native numbers, under gzip.
pub struct Deflated {
    rows: usize,
    width: usize,
    is_shuffled: bool,
    /// Whether the index lists fewer chunks than the dataset spans. Counting them takes a walk over it.
    is_sparse: OnceLock<bool>,
}

impl Deflated {
    pub fn of(chunk: &[usize], filters: &[Filter]) -> Option<Self> {
        // zlib's own checksum covers what a Fletcher checksum after it does.
        let filters = filters.strip_suffix(&[Filter::Fletcher32]).unwrap_or(filters);
        let (&([Filter::Deflate(_)] | [Filter::Shuffle, Filter::Deflate(_)]), &([rows] | [rows, _])) = (filters, chunk)
        else {
            return None;
        };
        Some(Self {
            rows,
            width: chunk.get(1).copied().unwrap_or(1),
            is_shuffled: filters.len() == 2,
            is_sparse: OnceLock::new(),
        })
    }

    fn chunk_bytes(&self, kind: &Kind) -> usize {
        self.rows * self.width * kind.element.bytes()
    }

    /// The first row and column of each chunk of some rows.
    fn corners(&self, kind: &Kind, rows: Range<usize>) -> impl Iterator<Item = (usize, usize)> + Clone + use<> {
        let (width, step) = (kind.width(), self.width);
        rows.step_by(self.rows).flat_map(move |row| (0..width).step_by(step).map(move |column| (row, column)))
    }

    fn fetch(&self, dataset: &Dataset, kind: &Kind, (row, column): (usize, usize), into: &mut Vec<u8>) -> Option<u32> {
        ffi::read_chunk(dataset, row, column, 2 * self.chunk_bytes(kind) + 1024, into)
    }

    /// Most files have no checksum on the index of chunks. HDF5 would take a chunk that it cannot find there for one
    /// that was never written, and believe any claim that one was stored as it is.
    pub fn is_index_sound(&self, dataset: &Dataset, kind: &Kind, rows: Range<usize>) -> bool {
        let spanned = || dataset.shape()[0].div_ceil(self.rows).saturating_mul(kind.width().div_ceil(self.width));
        let (deflate, as_it_is) = (1 << u32::from(self.is_shuffled), self.chunk_bytes(kind));
        self.corners(kind, rows).all(|corner| {
            let mut stored = Vec::new();
            match self.fetch(dataset, kind, corner, &mut stored) {
                None => *self.is_sparse.get_or_init(|| dataset.num_chunks().is_some_and(|listed| listed < spanned())),
                Some(0) => true,
                Some(skipped) => {
                    skipped & deflate != 0 && [as_it_is, as_it_is + size_of::<u32>()].contains(&stored.len())
                }
            }
        })
    }

    /// Reads rows, of which the first starts a chunk. False if any chunk is out of the ordinary, or damaged.
    pub fn read(&self, dataset: &Dataset, kind: &Kind, rows: Range<usize>, into: &mut [u8]) -> bool {
        let (size, width) = (kind.element.bytes(), kind.width());
        let (chunk_bytes, corners) = (self.chunk_bytes(kind), self.corners(kind, rows.clone()));
        SCRATCH.with_borrow_mut(|Scratch { decompressor, stored, inflated, unshuffled }| {
            stored.clear();
            let fetch = |corner| {
                let start = stored.len();
                (self.fetch(dataset, kind, corner, stored)? == 0).then_some(start..stored.len())
            };
            // One turn at the lock for all, as chunks may be tiny.
            let Some(parts) = hdf5::sync::sync(|| corners.clone().map(fetch).collect::<Option<Vec<_>>>()) else {
                return false;
            };
            corners.zip(parts).all(|((row, column), part)| {
                let into = &mut into[((row - rows.start) * width + column) * size..];
                let mut inflate =
                    |into: &mut [u8]| decompressor.zlib_decompress(&stored[part.clone()], into) == Ok(chunk_bytes);
                let mut decode = |into: &mut [u8]| {
                    if !self.is_shuffled {
                        return inflate(into);
                    }
                    inflated.resize(chunk_bytes, 0);
                    inflate(inflated) && {
                        unshuffle(inflated, size, into);
                        true
                    }
                };
                if self.width == width && into.len() >= chunk_bytes {
                    return decode(&mut into[..chunk_bytes]);
                }
                unshuffled.resize(chunk_bytes, 0);
                let (is_whole, used) = (decode(unshuffled), self.width.min(width - column) * size);
                if self.width == width {
                    into.copy_from_slice(&unshuffled[..into.len()]);
                } else {
                    let lines = into.chunks_mut(width * size).zip(unshuffled.chunks(self.width * size));
                    lines.for_each(|(line, part)| line[..used].copy_from_slice(&part[..used]));
                }
                is_whole
            })
        })
    }
}

/// A shuffled chunk has the first byte of every value, then the second of every value, and so on.
fn unshuffle(planes: &[u8], size: usize, into: &mut [u8]) {
    fn of_size<const N: usize>(planes: &[u8], into: &mut [u8]) {
        let (values, _) = into.as_chunks_mut::<N>();
        let count = values.len();
        let planes: [&[u8]; N] = std::array::from_fn(|byte| &planes[byte * count..][..count]);
        (0..count).for_each(|at| values[at] = std::array::from_fn(|byte| planes[byte][at]));
    }
    match size {
        2 => of_size::<2>(planes, into),
        4 => of_size::<4>(planes, into),
        8 => of_size::<8>(planes, into),
        _ => into.copy_from_slice(planes),
    }
}

/// Shuffles and compresses values of `size` bytes, with zeros after them to fill the chunk.
pub fn deflate(values: &[u8], size: usize, chunk_bytes: usize) -> Vec<u8> {
    let mut planes = vec![0; chunk_bytes];
    for (byte, plane) in planes.chunks_mut(chunk_bytes / size).enumerate() {
        plane.iter_mut().zip(values.chunks_exact(size)).for_each(|(to, value)| *to = value[byte]);
    }
    let mut compressor = Compressor::new(CompressionLvl::new(DEFLATE_LEVEL.into()).expect("a level"));
    let mut stored = vec![0; compressor.zlib_compress_bound(chunk_bytes)];
    let length = compressor.zlib_compress(&planes, &mut stored).expect("the bound holds");
    stored.truncate(length);
    stored
}
