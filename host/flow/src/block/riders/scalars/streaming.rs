//! Where a scalar's populations lie, and how they cross a block's faces.
//!
//! The link below a cell along an axis has its two slots at that cell's place, in two arrays. In an even step a cell
//! uses the first array's slot below it and the second's above it; in an odd step, the other two.

use crate::Flow;
use anyhow::Result;
use rheon_kernels::flow::Carried;
use rheon_kernels::grid::{Cells, Region, signed};
use rheon_runtime::Place;
use rheon_runtime::decomposition::Side;
use rheon_runtime::device::simd::Float;
use rheon_runtime::step::{CellArrays, Exchange, Neighbour, Piece, Stepper, Way};
use std::array::from_fn;

pub struct Streaming<'a, T> {
    pub stepper: Stepper<'a, T>,
    pub arrays: CellArrays<T>,
    dimensions: usize,
    turns: Vec<Turn>,
}

/// A face at which what leaves stays in the block: it comes back if the face is closed, and else wraps.
struct Turn {
    layer: Region,
    /// After an even and an odd step, the index of the first cell's slot that leaves, and of where that goes.
    slots: [[isize; 2]; 2],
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
        // A ghost beyond the upper face sends what leaves it downwards. After an odd step the same slots go back.
        let neighbours = Neighbour::around(place.decomposition, place.world.rank(), |way, layer| {
            let axes: Vec<_> = (0..3).filter(|&axis| way[axis] != 0).collect();
            if let [axis] = axes[..] { vec![slots(layer, 0, axis, usize::from(way[axis] < 0))] } else { Vec::new() }
        });
        let turn = |(axis, side): (usize, usize)| {
            let (last, cell) = (size[axis] - 1, Piece { array: 0, start: [0; 3], size: [1; 3] });
            let (entry, shift) = match block.sides[axis][side] {
                Side::Remote => return None,
                Side::Wrapped => (1 - side, (1 - 2 * side as isize) * last as isize),
                Side::Closed => (side, 0),
            };
            let entered = Piece { start: from_fn(|a| if a == axis { shift } else { 0 }), ..cell };
            let index = |Piece { array, start, .. }| arrays.layout.origin as isize + arrays.layout.offset(array, start);
            let slots =
                [0, 1].map(|step| [slots(cell, step, axis, side), slots(entered, step + 1, axis, entry)].map(index));
            Some(Turn { layer: Region::whole(size).with_range(axis, side * last..side * last + 1), slots })
        };
        let turns = (0..2 * dimensions).map(|face| (face / 2, face % 2)).filter_map(turn).collect();
        // SAFETY: the two are kept together, and each slot lies within one cell of the block.
        let exchange = unsafe { Exchange::new(place, arrays.values.pointer(), arrays.layout, &neighbours)? };
        // A step reads the currents too.
        let stepper = Stepper::new(place, exchange, (3 * dimensions + 1) * arrays.layout.row_stride * size_of::<T>());
        Ok(Self { stepper, arrays, dimensions, turns })
    }

    /// Which way the halo goes after a step.
    pub fn way(step: u64) -> Way {
        if step.is_multiple_of(2) { Way::Fill } else { Way::Return }
    }

    /// The copies that send on what has left some cells in a step: from where, to where, and how many.
    #[inline(always)]
    pub fn turns(&self, step: u64, cells: Region) -> impl Iterator<Item = ([Cells<T>; 2], [usize; 3])> {
        self.turns.iter().filter_map(move |Turn { layer, slots }| {
            let (part, rest) = (Some(layer.intersection(cells)).filter(|part| part.cells() > 0)?, self.arrays.get(0));
            let array = |index| Cells { first: self.arrays.values.pointer().wrapping_offset(index), ..rest };
            Some((slots[step as usize % 2].map(|index| array(index).from(signed(part.start))), part.size))
        })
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
