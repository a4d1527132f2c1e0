//! A block's memory, the table of where its cells find their populations, and which of those are another rank's.

use crate::case::Boundary;
use rheon_kernels::WARP;
use rheon_kernels::flow::{CLASSES, Lattice, Offsets, Site, direction, opposite};
use rheon_kernels::grid::{Layout, Region};
use rheon_runtime::decomposition::{Block, Decomposition, Side};
use rheon_runtime::device::simd::WIDEST;
use rheon_runtime::step::{Neighbour, Piece, staggered};
use std::array::from_fn;
use std::collections::BTreeSet;

/// One array for each direction. Only axes that are split have ghost layers, but a CPU's rows always have a spare
/// vector between them, which lets a vector run past their ends.
pub fn layout(block: &Block, directions: usize, value_bytes: usize, on_gpu: bool) -> Layout {
    let size = block.region.size;
    let ghosts: [usize; 3] = from_fn(|axis| block.is_split_along(axis).into());
    let lanes = WIDEST / value_bytes;
    let row_stride = match on_gpu {
        true if size[0] < WARP => size[0] + 2 * ghosts[0],
        true => (size[0] + 2 * ghosts[0]).next_multiple_of(WARP),
        false => size[0].next_multiple_of(lanes) + lanes,
    };
    let plane_stride = row_stride * (size[1] + 2 * ghosts[1]);
    let array_stride = staggered(plane_stride * (size[2] + 2 * ghosts[2]), value_bytes);
    let origin = WARP + ghosts[1] * row_stride + ghosts[2] * plane_stride;
    Layout { size, origin, row_stride, plane_stride, array_stride, length: WARP + directions * array_stride }
}

/// The slot of an arriving population in an odd step. In an even step it is the cell's own.
pub struct Source {
    pub array: usize,
    /// From the cell.
    pub shift: [isize; 3],
    /// To the block that owns it.
    towards: [isize; 3],
}

impl Source {
    /// `at_face` says along which axes the cell lies on the face of the block that `arriving` comes through.
    pub fn new<L: Lattice>(boundary: &Boundary, block: &Block, arriving: usize, at_face: [bool; 3]) -> Self {
        let mut velocity = L::C[arriving];
        let (mut shift, mut towards) = (velocity.map(|part| -part), [0; 3]);
        for axis in (0..3).filter(|&axis| at_face[axis] && L::C[arriving][axis] != 0) {
            let side = usize::from(velocity[axis] < 0);
            match block.sides[axis][side] {
                Side::Remote => towards[axis] = shift[axis],
                Side::Wrapped => shift[axis] = velocity[axis] * (block.region.size[axis] as isize - 1),
                Side::Closed if boundary.0[axis][side].velocity().is_some() => {
                    return Self { array: arriving, shift: [0; 3], towards: [0; 3] };
                }
                Side::Closed => (shift[axis], velocity[axis]) = (0, -velocity[axis]),
            }
        }
        Self { array: opposite(direction::<L>(velocity).expect("lattices are symmetric")), shift, towards }
    }
}

/// The offsets in an even step, and then those of each class of cell in an odd one.
pub fn table<L: Lattice>(boundary: &Boundary, block: &Block, layout: &Layout) -> Vec<Offsets> {
    let even: Offsets = from_fn(|arriving| layout.offset(arriving % L::Q, [0; 3]));
    let odd = |class: usize| -> Offsets {
        from_fn(|arriving| {
            let arriving = arriving % L::Q;
            let at_face = from_fn(|axis| Site::touches(class, axis)[usize::from(L::C[arriving][axis] < 0)]);
            let source = Source::new::<L>(boundary, block, arriving, at_face);
            layout.offset(source.array, source.shift)
        })
    };
    std::iter::once(even).chain((0..CLASSES).map(odd)).collect()
}

/// The slots that a rank shares with others: exactly those of the populations that cross between them.
pub fn neighbours<L: Lattice>(boundary: &Boundary, split: &Decomposition, rank: usize) -> Vec<Neighbour> {
    let ghosts_of = |holder: usize| {
        let pieces = ghost_pieces::<L>(boundary, &split.block(holder)).into_iter();
        pieces.map(move |(towards, piece)| (split.neighbour(holder, towards).expect("a remote side"), towards, piece))
    };
    let size = split.block(rank).region.size;
    let as_owned = |(_, towards, piece): (usize, [isize; 3], Piece)| {
        let start = from_fn(|axis| [size[axis] as isize - 1, piece.start[axis], 0][(towards[axis] + 1) as usize]);
        Piece { start, ..piece }
    };
    let neighbour = |other: usize| Neighbour {
        rank: other,
        ghosts: ghosts_of(rank).filter(|&(owner, ..)| owner == other).map(|(.., piece)| piece).collect(),
        owned: ghosts_of(other).filter(|&(owner, ..)| owner == rank).map(as_owned).collect(),
    };
    ghosts_of(rank).map(|(owner, ..)| owner).collect::<BTreeSet<_>>().into_iter().map(neighbour).collect()
}

/// The ghost slots that a block uses in an odd step, each box with the way to its owner.
fn ghost_pieces<L: Lattice>(boundary: &Boundary, block: &Block) -> Vec<([isize; 3], Piece)> {
    let size = block.region.size;
    let mut pieces = Vec::new();
    for arriving in 1..L::Q {
        for at_face in Region::whole([2; 3]).iter().map(|choice| choice.map(|side| side == 1)) {
            let range = |axis: usize| match (L::C[arriving][axis], at_face[axis]) {
                (0, false) => 0..size[axis],
                (1, false) => 1..size[axis],
                (_, false) => 0..size[axis] - 1,
                (0, true) => 0..0,
                (1, true) => 0..1,
                (_, true) => size[axis] - 1..size[axis],
            };
            let cells = (0..3).fold(Region::default(), |cells, axis| cells.with_range(axis, range(axis)));
            let Source { array, shift, towards } = Source::new::<L>(boundary, block, arriving, at_face);
            if cells.cells() > 0 && towards != [0; 3] {
                let start = from_fn(|axis| cells.start[axis] as isize + shift[axis]);
                pieces.push((towards, Piece { array, start, size: cells.size }));
            }
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use rheon_kernels::flow::D3Q27;

    #[test]
    fn indices_hold_an_array_of_more_than_32_bits() {
        let size = [2048, 2048, 2048];
        let block = Block { region: Region::whole(size), sides: [[Side::Wrapped; 2]; 3] };
        let layout = layout(&block, 27, 4, true);
        let last = Site::new(&layout, size.map(|cells| cells - 1));
        assert_eq!((last.index() - layout.origin, last.class()), ((1 << 33) - 1, 0b101010));
        let slot = last.index().strict_add_signed(layout.offset(D3Q27::Q - 1, [0; 3]));
        assert!((27 << 33..layout.length).contains(&slot));
    }
}
