//! The first state.

use super::{Lattice, Moments, Populations, Site};
use crate::grid::{Layout, Region};
use crate::{Kernel, Scalar};
use core::marker::PhantomData;

/// Sets the cells of a region to equilibrium. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Initialise<L, T> {
    pub populations: Populations<T>,
    pub layout: Layout,
    pub region: Region,
    /// For each cell, density minus 1 and then momentum over density.
    pub states: *const [T; 4],
    pub lattice: PhantomData<L>,
}

impl<L: Lattice, T: Scalar> Kernel for Initialise<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["initialise", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; no two cells share a slot.
        unsafe {
            let [excess, velocity @ ..] = *self.states.add(item);
            let f = Moments::equilibrium(excess, velocity).populations::<L>();
            let slots = self.populations.slots::<L>(Site::new(&self.layout, self.region.cell(item)));
            each_direction!(I in L, { *slots[I] = f[I] });
        }
    }
}
