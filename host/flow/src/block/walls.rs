//! The cells next to bodies, and their cut links.

use super::Setup;
use super::list::{List, Order};
use crate::voxelise::Cut;
use anyhow::Result;
use rheon_kernels::flow::{Lattice, Populations, Site, WallCell, WallLink, Walls, opposite};
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;

pub struct BodyWalls<T> {
    pub cells: List<WallCell>,
    links: Buffer<WallLink<T>>,
}

impl<T: Float> BodyWalls<T> {
    pub fn new<L: Lattice>(setup: &Setup) -> Result<Self> {
        let order = Order::new(setup.place);
        let mut by_cell: Vec<&[Cut]> = setup.voxels.cuts.chunk_by(|a, b| a.cell == b.cell).collect();
        by_cell.sort_by_key(|cuts| order.group(cuts[0].cell));

        let mut links = Vec::with_capacity(setup.voxels.cuts.len());
        let cells = by_cell.into_iter().map(|cuts| {
            let cut: u32 = cuts.iter().map(|cut| 1 << cut.arriving).sum();
            let mut cell = WallCell { site: Site::new(&setup.layout, cuts[0].cell), first_link: links.len(), cut, near: 0 };
            for &Cut { arriving, distance, .. } in cuts {
                let blend = match distance < 0.5 {
                    // A near wall needs the cell behind. In a gap there is none, and the wall stays halfway.
                    true if cut >> opposite(arriving) & 1 == 1 => 0.,
                    true => 1. - 2. * distance,
                    false => 1. - 0.5 / distance,
                };
                cell.near |= u32::from(distance < 0.5 && blend > 0.) << arriving;
                links.push(WallLink { blend: T::from_f64(blend), push: T::of(0.), towards: T::of(0.), away: T::of(0.) });
            }
            (cuts[0].cell, cell)
        });
        let cells = List::new(setup.place, cells)?;
        Ok(Self { cells, links: Buffer::from_slice(setup.place.device, &links)? })
    }

    #[inline(always)]
    pub fn arguments(&self, populations: Populations<T>) -> Walls<T> {
        Walls { populations, cells: self.cells.items.pointer(), links: self.links.pointer() }
    }
}
