//! The cells on outlets.

use super::Setup;
use super::list::{List, Order};
use super::memory::{Kind, Memory};
use crate::Flow;
use crate::case::{CollisionKind, Face, FaceKind, Units, sound_crossing};
use anyhow::Result;
use rheon_kernels::flow::{Lattice, MAX_Q, OutletCell, OutletMemory, Outlets, Populations, Site, direction, opposite};
use rheon_kernels::grid::flatten;
use rheon_runtime::device::simd::Float;
use std::array::from_fn;
use std::marker::PhantomData;

/// How fast an absorbing outlet's pressure recovers, in the times that sound crosses the domain. Faster reflects
/// the longest waves; slower lets the pressure drift.
const RECOVERY: f64 = 0.5;
/// Vortices travel at about this share of the fastest flow.
const CONVECTION: f64 = 0.8;
/// Beyond this the explicit update is unstable.
const MOST_CONVECTION: f64 = 0.1;

pub struct OpenFaces<T> {
    pub cells: List<OutletCell<T>>,
    pub memories: Memory<T>,
}

impl<T: Float> OpenFaces<T> {
    pub fn new<L: Lattice>(setup: &Setup) -> Result<Self> {
        let (flow, order) = (setup.flow, Order::new(setup));
        let outlets = || flow.boundary.faces().filter(|face| face.pressure().is_some());
        let mut cells: Vec<_> = outlets().flat_map(|face| setup.fluid_on(face)).collect();
        cells.sort_by_key(|&[x, y, z]| (order.group([x, y, z]), z, y, x));
        cells.dedup();

        let entry = |global: [usize; 3], site: Site| {
            let face = flow.boundary.outlet_at(&flow.grid, global)?;
            Some((flatten(global, flow.grid.cells) as u64, outlet_cell::<L, T>(flow, global, site, face)))
        };
        let (mut numbers, own): (Vec<_>, Vec<_>) =
            cells.iter().filter_map(|&cell| entry(setup.global(cell), setup.site(cell))).unzip();
        // A skin's ghost cells keep up with their owners by doing the same work.
        let wrapped = |axis: usize, at: i32| {
            (setup.start[axis] as isize + at as isize).rem_euclid(flow.grid.cells[axis] as isize)
        };
        let ghosts = setup.skin.iter().flat_map(|skin| skin.ghosts());
        let (more, ghosts): (Vec<_>, Vec<_>) =
            ghosts.filter_map(|(ghost, site)| entry(from_fn(|axis| wrapped(axis, ghost[axis]) as usize), site)).unzip();
        numbers.extend(more);
        Ok(Self {
            memories: Memory::zeroed::<OutletMemory<T>>(setup.place.device, Kind::Outlet, numbers, cells.len())?,
            cells: List::with_extras(setup, cells.into_iter().zip(own), ghosts)?,
        })
    }

    #[inline(always)]
    pub fn arguments<L>(&self, populations: Populations<T>) -> Outlets<L, T> {
        Outlets {
            populations,
            cells: self.cells.items.pointer(),
            memories: self.memories.pointer(),
            lattice: PhantomData,
        }
    }
}

fn outlet_cell<L: Lattice, T: Float>(flow: &Flow, global: [usize; 3], site: Site, face: &Face) -> OutletCell<T> {
    let (mut mask, mut mirrored) = (0, [0; MAX_Q]);
    for (leaving, returning) in mirrored.iter_mut().enumerate().take(L::Q).skip(1) {
        let upstream = flow.upstream(global, L::C[opposite(leaving)]);
        let through_outlet = upstream.crossed.map(|face| face.and_then(Face::pressure).is_some());
        if through_outlet.contains(&true) && !upstream.bounced() {
            let velocity =
                from_fn(|axis| if through_outlet[axis] { -L::C[leaving][axis] } else { L::C[leaving][axis] });
            mask |= 1 << leaving;
            *returning = direction::<L>(velocity).expect("lattices are symmetric") as u8;
        }
    }
    let absorbs = matches!(face.kind, FaceKind::Outlet { absorb: true, .. });
    let speed = flow.units.outflow_speed / flow.units.velocity();
    // In a creeping flow it is viscosity that spreads a change of profile across the opening.
    let width = if flow.grid.dimensions == 2 { face.open_area } else { face.open_area.sqrt() } / flow.grid.cell_size;
    let spreading = 2. * (flow.units.tau - 0.5) / width;
    // SRT does not damp the checkerboard that convection along the face would feed.
    let undamped = flow.fluid.collision == CollisionKind::Srt;
    OutletCell {
        site,
        leaving: mask,
        mirrored,
        normal: from_fn(|axis| if axis == face.axis { 2 * face.side as i8 - 1 } else { 0 }),
        admittance: T::from_f64(f64::from(absorbs) / (Units::SOUND_SPEED + CONVECTION * speed)),
        recovery: T::from_f64(RECOVERY / sound_crossing(&flow.grid)),
        convection: T::from_f64(if undamped { 0. } else { MOST_CONVECTION.min(CONVECTION * speed + spreading) }),
    }
}
