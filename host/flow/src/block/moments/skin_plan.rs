//! Choosing the cells of a block's skin, and the slots in which they find what arrives.
//!
//! A *plain* cell has only flat walls at rest, and needs no slots. Any other boundary's cell is *slotted*, and so is
//! each cell that it takes a population from. The grid streams in nothing through a wall, an inlet or an outlet, so
//! only those directions come from slots. But it streams from solid cells too, so a cell at a body takes them all.

use super::super::Setup;
use super::super::slots::Source;
use super::cell_set::CellSet;
use crate::case::Face;
use rheon_kernels::MOST_LANES;
use rheon_kernels::flow::{Lattice, Offsets, Site, SkinCell, directions_in};
use rheon_kernels::grid::{signed, unflatten};
use std::array::from_fn;
use std::collections::HashMap;

pub struct SkinPlan {
    pub plain: Vec<SkinCell>,
    /// The block's own in the order of its lists, and then ghosts.
    pub slotted: Vec<SkinCell>,
    pub classes: Vec<u32>,
    pub table: Vec<Offsets>,
    members: CellSet,
}

/// The room for so many cells in an array: an odd number of vectors, which spreads the arrays over a cache.
pub fn pitch(cells: usize) -> usize {
    (cells.div_ceil(MOST_LANES) | 1) * MOST_LANES
}

impl SkinPlan {
    pub fn new<L: Lattice>(setup: &Setup) -> Self {
        let (flow, size) = (setup.flow, setup.layout.size);
        // In rows, the cells of an inlet and an outlet would take turns, and each kernel use half of what it fetches.
        let by_columns = setup.place.device.is_gpu() && flow.boundary.0[0].iter().all(Face::is_opening);
        let (mut bounded, mut members) = (CellSet::new(size, false), CellSet::new(size, by_columns));
        let at_faces = flow.boundary.faces().filter(|face| is_open_to_the_skin(face));
        let at_faces = at_faces.flat_map(|face| setup.fluid_on(face).map(move |cell| (cell, !flow.rests(face))));
        let at_bodies =
            setup.voxels.cuts.chunk_by(|a, b| a.cell == b.cell).map(|cuts| (unflatten(cuts[0].cell, size), true));
        for (cell, needs_slots) in at_faces.chain(at_bodies) {
            bounded.insert(signed(cell));
            if needs_slots {
                members.insert(signed(cell));
                Links::of::<L>(setup, cell).senders::<L>(setup).for_each(|(.., sender)| members.insert(sender));
            }
        }
        members.number();

        let links = |cell: [i32; 3]| bounded.contains(cell).then(|| Links::of::<L>(setup, cell.map(|at| at as usize)));
        let entry = |cell: [i32; 3]| SkinCell { cell, owned: links(cell).map_or(0, |links| links.owned) };
        let plain = bounded.iter().filter(|&cell| !members.contains(cell)).map(entry).collect();
        let slotted: Vec<_> = members.iter().map(entry).collect();

        let pitch = pitch(slotted.len());
        let own: Offsets = from_fn(|arriving| (arriving % L::Q * pitch) as isize);
        let (mut table, mut known) = (vec![own; 2], HashMap::from([(own, 0)]));
        let class = |(index, &SkinCell { cell, .. }): (usize, &SkinCell)| {
            let (Some(links), mut offsets) = (links(cell), own) else { return 0 };
            for (arriving, array, sender) in links.senders::<L>(setup) {
                offsets[arriving] = (array * pitch + members.index(sender)) as isize - index as isize;
            }
            let mut add = || {
                table.push(offsets);
                table.len() as u32 - 2
            };
            // Few of a body's cells are alike.
            if links.cut == 0 { *known.entry(offsets).or_insert_with(add) } else { add() }
        };
        let classes = slotted.iter().enumerate().map(class).collect();
        Self { plain, slotted, classes, table, members }
    }

    /// Of a slotted cell.
    pub fn site(&self, cell: [i32; 3]) -> Site {
        let index = self.members.index(cell);
        Site::of_class(index, self.classes[index] as usize)
    }

    /// How many of the slotted cells are the block's own.
    pub fn own(&self) -> usize {
        self.slotted.partition_point(|entry| !self.members.is_ghost(entry.cell))
    }

    pub fn ghosts(&self) -> impl Iterator<Item = ([i32; 3], Site)> {
        self.slotted[self.own()..].iter().map(|entry| (entry.cell, self.site(entry.cell)))
    }
}

fn is_open_to_the_skin(face: &Face) -> bool {
    face.velocity().is_some() || face.pressure().is_some()
}

/// The directions that arrive at a cell from walls of bodies, and all that it takes from the skin; as masks.
struct Links {
    cell: [usize; 3],
    cut: u32,
    owned: u32,
}

impl Links {
    fn of<L: Lattice>(setup: &Setup, cell: [usize; 3]) -> Self {
        let (cut, global) = (setup.voxels.cut_at(cell), setup.global(cell));
        let is_owned = |&arriving: &usize| {
            cut != 0
                || setup.flow.upstream(global, L::C[arriving]).crossed.into_iter().flatten().any(is_open_to_the_skin)
        };
        Self { cell, cut, owned: (0..L::Q).filter(is_owned).map(|arriving| 1 << arriving).sum() }
    }

    /// Each owned direction that no body cuts, with the array and the cell of its slot.
    fn senders<L: Lattice>(&self, setup: &Setup) -> impl Iterator<Item = (usize, usize, [i32; 3])> {
        let (cell, block) = (self.cell, setup.place.block());
        directions_in(self.owned & !self.cut).map(move |arriving| {
            let entry = |axis: usize| if L::C[arriving][axis] < 0 { block.region.size[axis] - 1 } else { 0 };
            let Source { array, shift, .. } =
                Source::new::<L>(&setup.flow.boundary, &block, arriving, from_fn(|axis| cell[axis] == entry(axis)));
            (arriving, array, from_fn(|axis| cell[axis] as i32 + shift[axis] as i32))
        })
    }
}
