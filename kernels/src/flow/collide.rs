//! The stepping kernel: read what arrives, collide, and write what leaves into the same slots.

use super::slots::load;
use super::{Lattice, MAX_Q, Populations, Site, opposite};
use crate::grid::{Layout, Region};
use crate::{Kernel, Real, Scalar};
use core::marker::PhantomData;

/// What a collision needs to know of the fluid.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Physics<T> {
    /// The shear relaxation rate, 1 / tau.
    pub rate: T,
    /// The rate of the odd moments, for [`TwoRates`](super::TwoRates).
    pub odd_rate: T,
    pub acceleration: [T; 3],
}

pub trait Collision: Copy + Send + Sync + 'static {
    const NAME: &str;

    /// The populations that leave a cell, from those that arrive.
    fn collide<L: Lattice, R: Real>(f: &[R; MAX_Q], rate: R, physics: &Physics<R::Scalar>) -> [R; MAX_Q];
}

/// Steps every cell of a region, solid or not. An item is a cell; items past the block's rows, which pad the
/// region to whole warps, do nothing.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Collide<L, C, T> {
    pub populations: Populations<T>,
    pub layout: Layout,
    pub region: Region,
    /// Where the rows of the region really end.
    pub row_end: usize,
    pub physics: Physics<T>,
    pub method: PhantomData<(L, C)>,
}

impl<L: Lattice, C: Collision, T: Scalar> Collide<L, C, T> {
    /// Steps `R::LANES` cells, from `shift` cells along the row from `slots`.
    ///
    /// # Safety
    /// The slots must be those of these cells, and in use by nothing else.
    #[inline(always)]
    unsafe fn update<R: Real<Scalar = T>>(&self, slots: &[*mut T; MAX_Q], shift: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let leaving = C::collide::<L, R>(&load::<L, R>(slots, shift), R::splat(self.physics.rate), &self.physics);
            each_direction!(I in L, { leaving[const { opposite(I) }].store(slots[I].add(shift)) });
        }
    }

    /// Steps a whole row, given by its first and last cell, a vector at a time.
    ///
    /// Vectors take every cell to be in mid-row, and so reach one slot past each end. The real slots of the end
    /// cells lend their values to those spare places meanwhile.
    ///
    /// # Safety
    /// The row's slots must be in use by nothing else, and each row be followed by a spare vector.
    #[inline(always)]
    pub unsafe fn update_row<R: Real<Scalar = T>>(&self, ends: [Site; 2]) {
        let (populations, length) = (self.populations, self.layout.size[0]);
        // SAFETY: the caller's promise.
        unsafe {
            let slots = populations.slots::<L>(ends[0].mid_row());
            let lend = |back: bool| {
                each_direction!(I in L, {
                    if const { L::C[I][0] != 0 } {
                        let (end, x) = if const { L::C[I][0] > 0 } { (ends[0], 0) } else { (ends[1], length - 1) };
                        let (real, spare) = (populations.slot(end, I), slots[I].add(x));
                        if back { *real = *spare } else { *spare = *real }
                    }
                });
            };
            if populations.parity == 1 {
                lend(false);
            }
            for shift in (0..length).step_by(R::LANES) {
                self.update::<R>(&slots, shift);
            }
            if populations.parity == 1 {
                lend(true);
            }
        }
    }
}

impl<L: Lattice, C: Collision, T: Scalar> Kernel for Collide<L, C, T> {
    const NAME: &[&str] = &["collide", L::NAME, C::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let cell = self.region.cell(item);
        if cell[0] < self.row_end {
            // SAFETY: the caller's promise; no two cells share a slot.
            unsafe { self.update::<T>(&self.populations.slots::<L>(Site::new(&self.layout, cell)), 0) }
        }
    }
}
