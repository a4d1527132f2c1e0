//! Where a scalar's populations lie, and how they cross a block's faces.
//!
//! The link below a cell along an axis has its two slots at that cell's place, in two arrays. In an even step a cell
//! uses the first array's slot below it and the second's above it; in an odd step, the other two.

use crate::Flow;
use anyhow::Result;
use rheon_kernels::flow::Carried;
use rheon_runtime::Place;
use rheon_runtime::decomposition::Side;
use rheon_runtime::device::simd::Float;
use rheon_runtime::step::{CellArrays, Halo, Neighbour, Piece};
use std::array::from_fn;

pub struct Streaming<'a, T> {
    /// After an even and an odd step.
    halos: [Halo<'a, T>; 2],
    pub arrays: CellArrays<T>,
    dimensions: usize,
}

/// The slots on one side of some cells.
fn slots(cells: Piece, step: u64, axis: usize, side: usize) -> Piece {
    let start = from_fn(|a| cells.start[a] + if a == axis { side as isize } else { 0 });
    Piece { array: 1 + 2 * axis + (step as usize + side) % 2, start, ..cells }
}

impl<'a, T: Float> Streaming<'a, T> {
    pub fn new(flow: &Flow, place: Place<'a>) -> Result<Self> {
        let (dimensions, block) = (flow.grid.dimensions, place.block());
        let (arrays, size) = (CellArrays::zeroed(place, dimensions, 2 * dimensions + 1)?, block.region.size);
        let halo = |step: u64| {
            // A ghost beyond the upper face sends what leaves it downwards.
            let neighbours = Neighbour::around(place.decomposition, place.world.rank(), |way, layer| {
                let axes: Vec<_> = (0..3).filter(|&axis| way[axis] != 0).collect();
                if let [axis] = axes[..] {
                    vec![slots(layer, step, axis, usize::from(way[axis] < 0))]
                } else {
                    Vec::new()
                }
            });
            let copy = |(axis, side): (usize, usize)| {
                let layer = |side: usize| Piece {
                    array: 0,
                    start: from_fn(|a| if a == axis { (side * (size[a] - 1)) as isize } else { 0 }),
                    size: from_fn(|a| if a == axis { 1 } else { size[a] }),
                };
                let from = match block.sides[axis][side] {
                    Side::Remote => return None,
                    Side::Wrapped => 1 - side,
                    Side::Closed => side,
                };
                Some([slots(layer(from), step, axis, from), slots(layer(side), step + 1, axis, side)])
            };
            let copies: Vec<_> = (0..2 * dimensions).map(|face| (face / 2, face % 2)).filter_map(copy).collect();
            // SAFETY: the two are kept together, and each slot lies within one cell of the block.
            unsafe { Halo::new(place, &arrays, &neighbours, &copies) }
        };
        Ok(Self { halos: [halo(0)?, halo(1)?], arrays, dimensions })
    }

    /// Sends on what left in a step. A face that is closed sends it back. Collective.
    pub fn cross_faces(&self, step: u64) -> Result<()> {
        self.halos[step as usize % 2].fill()
    }

    /// The index of a cell's slot.
    pub fn index(&self, cell: [usize; 3], step: u64, axis: usize, side: usize) -> usize {
        let Piece { array, start, .. } = slots(Piece { array: 0, start: [0; 3], size: [1; 3] }, step, axis, side);
        self.arrays.layout.index(cell).strict_add_signed(self.arrays.layout.offset(array, start))
    }

    pub fn at(&self, step: u64) -> Carried<T> {
        let slots = from_fn(|axis| {
            from_fn(|side| self.arrays.values.pointer().wrapping_add(self.index([0; 3], step, axis, side)))
        });
        Carried { slots, dimensions: self.dimensions, ..Carried::plain(self.arrays.get(0)) }
    }
}
