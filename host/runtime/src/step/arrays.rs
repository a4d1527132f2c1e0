//! Plain arrays of a block's cells, with one layer of ghosts.

use super::{Exchange, Neighbour, Piece, Way};
use crate::Place;
use crate::decomposition::Side;
use crate::device::simd::{Float, WIDEST};
use crate::device::{Buffer, Device, Queue, Shared};
use anyhow::Result;
use rheon_kernels::arrays::CopyBox;
use rheon_kernels::grid::{Cells, Layout};
use std::array::from_fn;

const PAGE_BYTES: usize = 4096;
/// Arrays start this far apart within a page, so that a cell's values fall in different cache sets.
const STAGGER_BYTES: usize = 384;

/// The room for an array of so many values, and for a vector to run past its end.
pub fn staggered(values: usize, value_bytes: usize) -> usize {
    ((values * value_bytes).next_multiple_of(PAGE_BYTES) + STAGGER_BYTES) / value_bytes
}

/// Rows start at a vector's boundary, and have a spare one between them.
pub fn array_layout(size: [usize; 3], dimensions: usize, arrays: usize, value_bytes: usize) -> Layout {
    deep_layout(size, [1, 1, usize::from(dimensions == 3)], arrays, value_bytes)
}

/// The same with any number of ghosts along each axis.
pub fn deep_layout(size: [usize; 3], ghosts: [usize; 3], arrays: usize, value_bytes: usize) -> Layout {
    let lanes = WIDEST / value_bytes;
    let gap = (2 * ghosts[0]).next_multiple_of(lanes);
    let row_stride = size[0].next_multiple_of(lanes) + gap;
    let plane_stride = row_stride * (size[1] + 2 * ghosts[1]);
    let array_stride = staggered(gap + plane_stride * (size[2] + 2 * ghosts[2]), value_bytes);
    let origin = gap + ghosts[1] * row_stride + ghosts[2] * plane_stride;
    Layout { size, origin, row_stride, plane_stride, array_stride, length: arrays * array_stride }
}

/// Arrays in one buffer, each with a value for every cell of a block and for a layer of ghosts.
pub struct CellArrays<T> {
    /// All of them, padding included.
    pub values: Buffer<T>,
    /// Where each cell lies in `values`.
    pub layout: Layout,
    /// How many arrays there are.
    pub count: usize,
    dimensions: usize,
}

impl<T: Float> CellArrays<T> {
    /// For this rank's block. In two dimensions they have no ghosts along z.
    pub fn zeroed(place: Place, dimensions: usize, count: usize) -> Result<Self> {
        let layout = array_layout(place.block().region.size, dimensions, count, size_of::<T>());
        Ok(Self { values: Buffer::zeroed(place.device, layout.length)?, layout, count, dimensions })
    }

    /// One of the arrays; or none, past the last.
    #[inline(always)]
    pub fn get(&self, array: usize) -> Cells<T> {
        if array < self.count { self.layout.cells(self.values.pointer(), array) } else { Cells::NONE }
    }

    /// The first three, or those of them that there are.
    pub fn vector(&self) -> [Cells<T>; 3] {
        from_fn(|axis| self.get(axis))
    }

    /// Each array in turn.
    pub fn all(&self) -> impl Iterator<Item = Cells<T>> {
        (0..self.count).map(|array| self.get(array))
    }
}

/// From where, to where, and how many.
type Move<T> = ([Cells<T>; 2], [usize; 3]);

/// Fills the ghosts of [`CellArrays`], from other ranks and across periodic faces.
pub struct Halo<'a, T> {
    device: &'a Device,
    exchange: Exchange<'a, T>,
    copies: Shared<Vec<Move<T>>>,
}

impl<'a, T: Float> Halo<'a, T> {
    /// Every ghost cell that stands for a cell of the grid.
    ///
    /// # Safety
    /// The arrays must outlive the halo.
    pub unsafe fn around(place: Place<'a>, arrays: &CellArrays<T>) -> Result<Self> {
        let each = |_, layer| (0..arrays.count).map(|array| Piece { array, ..layer }).collect();
        // SAFETY: the caller's promise.
        unsafe { Self::wrapping(place, arrays, &Neighbour::around(place.decomposition, place.world.rank(), each)) }
    }

    /// The same without edges and corners.
    ///
    /// # Safety
    /// As for [`Self::around`].
    pub unsafe fn across_faces(place: Place<'a>, arrays: &CellArrays<T>) -> Result<Self> {
        let neighbours = Neighbour::across_faces(place.decomposition, place.world.rank(), arrays.count);
        // SAFETY: the caller's promise.
        unsafe { Self::wrapping(place, arrays, &neighbours) }
    }

    unsafe fn wrapping(place: Place<'a>, arrays: &CellArrays<T>, neighbours: &[Neighbour]) -> Result<Self> {
        let (block, each) =
            (place.block(), |piece: Piece| (0..arrays.count).map(move |array| Piece { array, ..piece }));
        let mut copies = Vec::new();
        for axis in (0..arrays.dimensions).filter(|&axis| block.sides[axis][0] == Side::Wrapped) {
            // A layer takes the ghosts along the other axes with it, which fills the corners.
            let margin = |other: usize| usize::from(other < arrays.dimensions);
            let layer = |at: isize| Piece {
                array: 0,
                start: from_fn(|other| if other == axis { at } else { -(margin(other) as isize) }),
                size: from_fn(|other| if other == axis { 1 } else { block.region.size[other] + 2 * margin(other) }),
            };
            let end = block.region.size[axis] as isize;
            for [from, to] in [[0, end], [end - 1, -1]] {
                copies.extend(each(layer(from)).zip(each(layer(to))).map(<[_; 2]>::from));
            }
        }
        let cells = |piece: Piece| arrays.get(piece.array).from(piece.start.map(|at| at as i32));
        let copies = copies.into_iter().map(|pieces| (pieces.map(cells), pieces[0].size)).collect();
        // SAFETY: the callers' promise. The copies are only addresses, until `fill` follows them.
        unsafe {
            let exchange = Exchange::new(place, arrays.values.pointer(), arrays.layout, neighbours)?;
            Ok(Self { device: place.device, exchange, copies: Shared::new(copies) })
        }
    }

    /// In order with the work on the main queue. Collective.
    pub fn fill(&self) -> Result<()> {
        self.exchange.at_once(Way::Fill)?;
        // SAFETY: the arrays outlive the halo.
        self.copies.iter().try_for_each(|&([from, to], size)| unsafe { copy_box(self.device, from, to, size) })
    }
}

/// Copies on the main queue.
///
/// # Safety
/// Both must be device memory for a box of `size`, and not overlap.
pub unsafe fn copy_box<T: Float>(device: &Device, from: Cells<T>, to: Cells<T>, size: [usize; 3]) -> Result<()> {
    let (size, width) = if device.is_gpu() { (size, 1) } else { ([1, size[1], size[2]], size[0]) };
    // SAFETY: the caller's promise.
    unsafe { device.for_each(Queue::Main, CopyBox { from, to, size, width }, 0..size.iter().product()) }
}
