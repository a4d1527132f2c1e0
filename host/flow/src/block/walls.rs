//! The cells next to bodies, and their cut links.

use super::Setup;
use super::list::{List, Order};
use crate::voxelise::Cut;
use anyhow::Result;
use rheon_kernels::flow::{Lattice, LoadedLink, Populations, Site, WallCell, WallLink, Walls, opposite};
use rheon_kernels::grid::unflatten;
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;
use std::array::from_fn;

pub struct BodyWalls<T> {
    pub cells: List<WallCell>,
    links: Buffer<WallLink<T>>,
}

impl<T: Float> BodyWalls<T> {
    /// Also returns each body's links.
    pub fn new<L: Lattice>(setup: &Setup) -> Result<(Self, Vec<Vec<LoadedLink<T>>>)> {
        let (flow, order) = (setup.flow, Order::new(setup.place));
        let cell_of = |cuts: &[Cut]| unflatten(cuts[0].cell, setup.layout.size);
        let mut by_cell: Vec<&[Cut]> = setup.voxels.cuts.chunk_by(|a, b| a.cell == b.cell).collect();
        by_cell.sort_by_cached_key(|cuts| order.group(cell_of(cuts)));

        let (motions, mut loaded) = (flow.motions(), vec![Vec::new(); flow.bodies.list.len()]);
        let mut links = Vec::with_capacity(setup.voxels.cuts.len());
        let cells = by_cell.into_iter().map(|cuts| {
            let (cell, mask): (_, u32) = (cell_of(cuts), cuts.iter().map(|cut| 1 << cut.arriving()).sum());
            let (site, centre) = (Site::new(&setup.layout, cell), setup.global(cell));
            let mut wall = WallCell { site, first_link: links.len(), cut: mask, near: 0 };
            for cut @ &Cut { distance, .. } in cuts {
                let (arriving, solid) = (cut.arriving(), &flow.bodies.solids[cut.solid()]);
                let blend = match distance < 0.5 {
                    // A near wall needs the cell behind. In a gap there is none, and the wall stays halfway.
                    true if mask >> opposite(arriving) & 1 == 1 => 0.,
                    true => 1. - 2. * distance,
                    false => 1. - 0.5 / distance,
                };
                wall.near |= u32::from(distance < 0.5 && blend > 0.) << arriving;

                let (c, body) = (L::C[arriving].map(|part| part as f64), &flow.bodies.list[solid.body]);
                let point = from_fn(|axis| centre[axis] as f64 - distance * c[axis]);
                let velocity = motions[cut.solid()].at(point);
                loaded[solid.body].push(LoadedLink {
                    site,
                    link: links.len(),
                    arriving: arriving as u8,
                    velocity: c.map(|part| -part as i8),
                    arm: from_fn(|axis| T::from_f64(point[axis] - body.centre[axis] - solid.shift[axis])),
                    wall_velocity: velocity.map(T::from_f64),
                });
                let push = 6. * L::W[arriving] * (0..3).map(|axis| c[axis] * velocity[axis]).sum::<f64>();
                links.push(WallLink {
                    blend: T::from_f64(blend),
                    push: T::from_f64(push),
                    towards: T::of(0.),
                    away: T::of(0.),
                });
            }
            (cell, wall)
        });
        let cells = List::new(setup.place, cells)?;
        Ok((Self { cells, links: Buffer::from_slice(setup.place.device, &links)? }, loaded))
    }

    #[inline(always)]
    pub fn arguments(&self, populations: Populations<T>) -> Walls<T> {
        Walls { populations, cells: self.cells.items.pointer(), links: self.links.pointer() }
    }
}
