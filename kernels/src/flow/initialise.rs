//! The first state.

use super::{Lattice, Moments, Site, State};
use crate::grid::{Region, signed};
use crate::half::Dither;
use crate::{Kernel, Scalar};

/// Sets the cells of a region to equilibrium. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Initialise<L, T> {
    /// Overwritten within the region.
    pub state: State<L, T>,
    /// For rounding to 16 bits.
    pub dither: Dither,
    /// Counted from the block's first cell.
    pub region: Region,
    /// For each cell, density minus 1 and then momentum over density.
    pub states: *const [T; 4],
}

impl<L: Lattice, T: Scalar> Kernel for Initialise<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["initialise", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; no two cells share a slot.
        unsafe {
            let [excess, velocity @ ..] = *self.states.add(item);
            let (moments, cell, state) = (Moments::equilibrium(excess, velocity), self.region.cell(item), &self.state);
            if state.has_moments() {
                return state.moments.store::<L>(signed(cell), &moments.raw(), self.dither.key(signed(cell)));
            }
            let (f, slots) = (moments.populations::<L>(), state.populations.slots::<L>(Site::new(&state.layout, cell)));
            each_direction!(I in L, { *slots[I] = f[I] });
        }
    }
}
