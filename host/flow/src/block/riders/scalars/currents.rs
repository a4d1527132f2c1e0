//! The currents through a block's faces between cells, which all its scalars share.

use super::super::super::Setup;
use crate::Flow;
use crate::case::{FaceKind, Turbulence};
use anyhow::Result;
use rheon_kernels::flow::{Balance, Channel, Faces, Foresee, Gate, Lattice, Pass, View};
use rheon_kernels::grid::{Cells, Layout, unflatten};
use rheon_kernels::rows::Over;
use rheon_runtime::Place;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device};
use rheon_runtime::step::{CellArrays, Halo};
use std::array::from_fn;

/// Pairs of sweeps: at the first state, and then each time.
const SWEEP_PAIRS: [usize; 2] = [16, 1];

pub struct Currents<'a, T> {
    device: &'a Device,
    /// Of `ahead` and of each potential.
    halos: [Halo<'a, T>; 3],
    last: CellArrays<T>,
    ahead: CellArrays<T>,
    /// The latest, and the one before.
    potentials: [CellArrays<T>; 2],
    gates: Buffer<Gate>,
    pub faces: CellArrays<T>,
    pub eddies: CellArrays<T>,
    eddies_in_rates: bool,
}

impl<'a, T: Float> Currents<'a, T> {
    pub fn new<L: Lattice>(Flow { fluid, .. }: &Flow, place: Place<'a>, setup: &Setup) -> Result<Self> {
        let arrays = |count: usize| CellArrays::zeroed(place, L::DIMENSIONS, count);
        let (ahead, potentials) = (arrays(L::DIMENSIONS)?, [arrays(1)?, arrays(1)?]);
        // SAFETY: they are all kept together.
        let halo = |arrays| unsafe { Halo::across_faces(place, arrays) };
        let eddies_in_rates = fluid.turbulence == Turbulence::Wale || fluid.wall_function;
        Ok(Self {
            device: place.device,
            halos: [halo(&ahead)?, halo(&potentials[0])?, halo(&potentials[1])?],
            gates: Buffer::from_slice(place.device, &gates::<L>(setup, ahead.layout))?,
            last: arrays(L::DIMENSIONS)?,
            ahead,
            potentials,
            faces: arrays(L::DIMENSIONS)?,
            eddies: arrays(usize::from(eddies_in_rates || fluid.turbulence == Turbulence::Smagorinsky))?,
            eddies_in_rates,
        })
    }

    /// With one of the potentials.
    fn arguments(&self, potential: usize) -> Faces<T> {
        let gates = from_fn(|axis| self.ahead.layout.cells(self.gates.pointer(), axis));
        Faces { momentum: self.ahead.vector(), gates, potential: self.potentials[potential].get(0) }
    }

    /// Takes the currents from the flow. Collective.
    ///
    /// # Safety
    /// The view must be the block's.
    pub unsafe fn renew<L: Lattice>(&self, view: View<L, T>, first: bool) -> Result<()> {
        let (last, ahead, eddies) = (self.last.vector(), self.ahead.vector(), self.eddies.get(0));
        let work = Foresee { last, ahead, first, eddies, in_rates: self.eddies_in_rates };
        // SAFETY: the caller's promise.
        unsafe { self.device.for_each_cell(Pass { view, work })? };
        self.halos[0].fill()?;
        for [from, to] in [[0, 1], [1, 0]].repeat(SWEEP_PAIRS[usize::from(!first)]) {
            let work = Balance(self.arguments(from), self.potentials[to].get(0));
            // SAFETY: the arrays are the block's.
            unsafe { self.device.for_each_cell(Over { size: view.size(), work })? };
            self.halos[1 + to].fill()?;
        }
        self.channel()
    }

    /// Catches up with arrays that a checkpoint has filled. Collective.
    pub fn refresh(&self) -> Result<()> {
        self.halos.iter().try_for_each(Halo::fill)?;
        self.channel()
    }

    fn channel(&self) -> Result<()> {
        let work = Channel(self.arguments(0), self.faces.vector());
        // SAFETY: the arrays are the block's.
        unsafe { self.device.for_each_cell(Over { size: self.faces.layout.size, work }) }
    }

    /// The index of the current through one of a cell's faces.
    pub fn index(&self, cell: [usize; 3], axis: usize, side: usize) -> usize {
        face(self.faces.layout, cell, axis, side)
    }

    /// What a checkpoint holds.
    pub fn arrays(&self) -> impl Iterator<Item = Cells<T>> {
        [&self.last, &self.ahead, &self.potentials[0], &self.potentials[1], &self.eddies]
            .into_iter()
            .flat_map(CellArrays::all)
    }
}

fn face(layout: Layout, cell: [usize; 3], axis: usize, side: usize) -> usize {
    axis * layout.array_stride + layout.index(from_fn(|a| cell[a] + if a == axis { side } else { 0 }))
}

fn gates<L: Lattice>(setup: &Setup, layout: Layout) -> Vec<Gate> {
    let mut gates = vec![Gate::Cell; layout.length];
    for own in setup.flow.surfaces().0 {
        let gate = match own.kind {
            FaceKind::Inlet { .. } => Gate::Inlet,
            FaceKind::Outlet { .. } => Gate::Outlet,
            _ => Gate::Shut,
        };
        setup.fluid_on(own).for_each(|cell| gates[face(layout, cell, own.axis, own.side)] = gate);
    }
    let ways = || (0..2 * L::DIMENSIONS).map(|way| (way / 2, way % 2));
    for (number, _) in setup.voxels.owners.iter().enumerate().filter(|(_, owner)| **owner != 0) {
        ways().for_each(|(axis, side)| gates[face(layout, unflatten(number, layout.size), axis, side)] = Gate::Shut);
    }
    // The directions along axes come first, each before its opposite.
    for cut in setup.voxels.cuts.iter().filter(|cut| cut.arriving() <= 2 * L::DIMENSIONS) {
        let way = cut.arriving() - 1;
        gates[face(layout, unflatten(cut.cell, layout.size), way / 2, way % 2)] = Gate::Shut;
    }
    gates
}
