//! The cells on outlets.

use super::Setup;
use super::list::{List, Order};
use crate::case::{Face, FaceKind, Units};
use anyhow::Result;
use rheon_kernels::flow::{Lattice, MAX_Q, Outflow, OutletCell, OutletMemory, Populations, Site, direction, opposite};
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;
use std::array::from_fn;
use std::marker::PhantomData;

/// How fast an absorbing outlet's pressure recovers, in the times that sound crosses the domain. Faster reflects
/// the longest waves; slower lets the pressure drift.
const RECOVERY: f64 = 0.25;

pub struct Outlets<T> {
    pub cells: List<OutletCell<T>>,
    memories: Buffer<OutletMemory<T>>,
}

impl<T: Float> Outlets<T> {
    pub fn new<L: Lattice>(setup: &Setup) -> Result<Self> {
        let (flow, order) = (setup.flow, Order::new(setup.place));
        let outlets = flow.boundary.faces().filter(|face| face.pressure().is_some());
        let mut cells: Vec<_> = outlets.flat_map(|face| setup.fluid_on(face).map(move |cell| (cell, face))).collect();
        cells.sort_by_key(|&([x, y, z], _)| (order.group([x, y, z]), z, y, x));
        cells.dedup_by_key(|&mut (cell, _)| cell);

        // The jump is measured from the ambient pressure, so at rest it is minus twice the outlet's own.
        let memory = |&(cell, face): &([usize; 3], &Face)| {
            let pressure = face.pressure().expect("an outlet").eval(flow.grid.centre(setup.global(cell)), 0.);
            let excess = (pressure - flow.units.ambient_pressure) / flow.units.pressure();
            OutletMemory { sound: T::of(0.), mean_jump: T::from_f64(-2. * excess) }
        };
        Ok(Self {
            memories: Buffer::from_slice(setup.place.device, &cells.iter().map(memory).collect::<Vec<_>>())?,
            cells: List::new(setup.place, cells.iter().map(|&(cell, face)| (cell, outlet_cell::<L, T>(setup, cell, face))))?,
        })
    }

    #[inline(always)]
    pub fn kernel<L>(&self, populations: Populations<T>) -> Outflow<L, T> {
        Outflow { populations, cells: self.cells.items.pointer(), memories: self.memories.pointer(), lattice: PhantomData }
    }
}

fn outlet_cell<L: Lattice, T: Float>(setup: &Setup, cell: [usize; 3], face: &Face) -> OutletCell<T> {
    let flow = setup.flow;
    let (mut mask, mut mirrored) = (0, [0; MAX_Q]);
    for leaving in 1..L::Q {
        let upstream = flow.upstream(setup.global(cell), L::C[opposite(leaving)]);
        let through_outlet = flow.faces_crossed(&upstream).map(|face| face.and_then(Face::pressure).is_some());
        if through_outlet.contains(&true) && !upstream.bounced {
            let velocity = from_fn(|axis| if through_outlet[axis] { -L::C[leaving][axis] } else { L::C[leaving][axis] });
            mask |= 1 << leaving;
            mirrored[leaving] = direction::<L>(velocity).expect("lattices are symmetric") as u8;
        }
    }
    let absorbs = matches!(face.kind, FaceKind::Outlet { absorb: true, .. });
    let sound_speed = if absorbs { Units::SOUND_SPEED } else { 0. };
    let longest = flow.grid.cells.into_iter().max().expect("three axes") as f64;
    OutletCell {
        site: Site::new(&setup.layout, cell),
        leaving: mask,
        mirrored,
        sound_speed: T::from_f64(sound_speed),
        recovery: T::from_f64(RECOVERY * sound_speed / longest),
    }
}
