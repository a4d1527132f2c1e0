//! Each cell's own relaxation rate and acceleration, in a flow where they differ.

use crate::Flow;
use crate::case::Storage;
use anyhow::Result;
use rheon_kernels::flow::Locals;
use rheon_kernels::grid::Cells;
use rheon_runtime::Place;
use rheon_runtime::device::simd::Float;
use rheon_runtime::step::{CellArrays, Halo};

pub struct LocalArrays<'a, T> {
    pub rates: Haloed<'a, T>,
    /// For the axes that have one.
    pub forces: Haloed<'a, T>,
    forced: [bool; 3],
}

pub struct Haloed<'a, T> {
    /// Only moment storage collides ghost cells.
    halo: Option<Halo<'a, T>>,
    arrays: CellArrays<T>,
}

impl<'a, T: Float> Haloed<'a, T> {
    fn new(flow: &Flow, place: Place<'a>, count: usize) -> Result<Self> {
        let arrays = CellArrays::zeroed(place, flow.grid.dimensions, count)?;
        let wanted = count > 0 && flow.fluid.storage == Storage::Moments;
        // SAFETY: the two are kept together.
        Ok(Self { halo: wanted.then(|| unsafe { Halo::around(place, &arrays) }).transpose()?, arrays })
    }

    /// Collective.
    pub fn fill_ghosts(&self) -> Result<()> {
        self.halo.as_ref().map_or(Ok(()), Halo::fill)
    }
}

impl<'a, T: Float> LocalArrays<'a, T> {
    pub fn new(flow: &Flow, place: Place<'a>) -> Result<Self> {
        let forced = flow.has_own_forces();
        let rates = Haloed::new(flow, place, flow.has_own_rates().into())?;
        Ok(Self { rates, forces: Haloed::new(flow, place, forced.map(usize::from).iter().sum())?, forced })
    }

    #[inline(always)]
    pub fn arguments(&self) -> Locals<T> {
        let mut forces = self.forces.arrays.all();
        Locals {
            rates: self.rates.arrays.get(0),
            forces: self.forced.map(|forced| if forced { forces.next() } else { None }.unwrap_or(Cells::NONE)),
            forced: self.forces.arrays.count > 0,
        }
    }

    /// In the order of a checkpoint.
    pub fn all(&self) -> impl Iterator<Item = Cells<T>> {
        self.rates.arrays.all().chain(self.forces.arrays.all())
    }
}
