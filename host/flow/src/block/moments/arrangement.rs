//! Where a block's moments lie in memory, and which of them other ranks need.
//!
//! A CPU steps them in place. A GPU's blocks run in any order, so it takes a *slab* of planes at a time and writes
//! it just clear of what is still to be read. The state thus moves down in even steps, and back up in odd ones.

use crate::Flow;
use crate::case::{FaceKind, Precision};
use rheon_kernels::flow::{Beyond, MomentGrid, MomentRow, group, stored_words, widest_group};
use rheon_kernels::grid::Layout;
use rheon_runtime::decomposition::{Block, Side};
use rheon_runtime::device::simd::WIDEST;
use rheon_runtime::step::{Piece, staggered};
use std::array::from_fn;
use std::ops::Range;

/// A GPU needs the memory of one more. Each slab reads two planes besides its own.
const SLABS: usize = 5;
const THINNEST_SLAB: usize = 16;
/// A lone block of up to this many cells is one slab, which saves launches.
const SMALL_BLOCK: usize = 1 << 21;
/// The narrowest group's rows then start at a sector, and leave room for the widest group's ghosts.
const GPU_PITCH: usize = 8;

#[derive(Clone, Copy)]
pub struct Arrangement {
    /// Of the state at an even step. An array is a word, if groups are one word wide.
    pub layout: Layout,
    pub beyond: [[Beyond; 2]; 3],
    /// The planes in a slab.
    slab: usize,
    /// How far down the state lies at an odd step.
    shift: usize,
    /// From where a row's memory starts to its first cell.
    pub lead: usize,
    /// From where a plane's memory starts to its first cell, if a GPU's ghost planes stand for a wrap.
    pub wrapping_lead: Option<usize>,
    half: bool,
    pub words: usize,
    widest: usize,
}

impl Arrangement {
    pub fn new(flow: &Flow, block: &Block, on_gpu: bool, slab: Option<usize>) -> Self {
        let (size, bytes, half) =
            (block.region.size, flow.fluid.precision.element().bytes(), flow.fluid.precision == Precision::F16);
        let is_small = block.region.cells() == flow.grid.total() && block.region.cells() <= SMALL_BLOCK;
        let usual = if is_small || !on_gpu { size[2] } else { size[2].div_ceil(SLABS).max(THINNEST_SLAB) };
        let slab = slab.filter(|_| on_gpu).unwrap_or(usual).min(size[2]);
        // By the last slab, the first has been overwritten.
        let copies_wrap = slab < size[2] && block.sides[2][0] == Side::Wrapped;
        let beyond = from_fn(|axis| {
            from_fn(|side| match (block.sides[axis][side], &flow.boundary.0[axis][side].kind) {
                (Side::Wrapped, _) if axis < 2 || !copies_wrap => Beyond::Wrap,
                (Side::Wrapped | Side::Remote, _) => Beyond::Ghosts,
                (Side::Closed, FaceKind::Slip) => Beyond::Mirror,
                (Side::Closed, _) => Beyond::Nothing,
            })
        });
        let ghosts = beyond.map(|sides: [Beyond; 2]| usize::from(sides.contains(&Beyond::Ghosts)));

        let (words, lanes) = (stored_words(flow.grid.dimensions, half), WIDEST / bytes);
        let unit = if on_gpu { GPU_PITCH } else { lanes };
        let lead = ghosts[0] * unit;
        let pitch = lead + (size[0] + ghosts[0]).next_multiple_of(unit);
        // A GPU has a row's words together, so that a plane is one piece. A CPU fetches separate arrays faster.
        let row_stride = if on_gpu { words * pitch } else { pitch };
        let plane_stride = row_stride * (size[1] + 2 * ghosts[1]);
        let shift = if on_gpu { (slab + usize::from(slab < size[2]).max(ghosts[2])) * plane_stride } else { 0 };
        let in_plane = lead + ghosts[1] * row_stride;
        let (planes, origin) =
            (shift + (size[2] + 2 * ghosts[2]) * plane_stride, shift + ghosts[2] * plane_stride + in_plane);
        let (array_stride, length) =
            if on_gpu { (pitch, planes) } else { (staggered(planes, bytes), words * staggered(planes, bytes)) };
        let layout = Layout { size, origin, row_stride, plane_stride, array_stride, length };
        let (wrapping_lead, widest) = (copies_wrap.then_some(in_plane), widest_group(bytes, on_gpu));
        Self { layout, beyond, slab, shift, lead, wrapping_lead, half, words, widest }
    }

    pub fn layout_at(&self, step: u64) -> Layout {
        Layout { origin: self.layout.origin - (step % 2) as usize * self.shift, ..self.layout }
    }

    pub fn grid<T>(&self, values: *mut T, step: u64) -> MomentGrid<T> {
        let Layout { origin, row_stride, plane_stride, array_stride, .. } = self.layout_at(step);
        let first = MomentRow { start: values.wrapping_add(origin), pitch: array_stride as isize, half: self.half };
        MomentGrid { first, strides: [row_stride as isize, plane_stride as isize] }
    }

    /// In the order that a step takes them. None is thicker than the lowest.
    pub fn slabs(&self, step: u64) -> Vec<Range<usize>> {
        let (planes, count) = (self.layout.size[2], self.layout.size[2].div_ceil(self.slab));
        let mut slabs: Vec<_> =
            (0..count).map(|n| (n * planes).div_ceil(count)..((n + 1) * planes).div_ceil(count)).collect();
        if step % 2 == 1 {
            slabs.reverse();
        }
        slabs
    }

    /// The values of a box of cells.
    pub fn pieces(&self, Piece { start: [x, y, z], size: [length, rows, planes], .. }: Piece) -> Vec<Piece> {
        let mut groups: Vec<_> = (0..self.words).map(|word| group(word, self.words, self.widest)).collect();
        groups.dedup();
        let piece = |(array, width): (usize, usize)| Piece {
            array,
            start: [x * width as isize, y, z],
            size: [length * width, rows, planes],
        };
        groups.into_iter().filter(|_| planes > 0).map(piece).collect()
    }
}
