//! The stepping kernel: read what arrives, collide, and write what leaves into the same slots.

use super::slots::load;
use super::{Lattice, MAX_Q, Populations, Site, opposite};
use crate::grid::{Layout, Region};
use crate::{Kernel, Real, Scalar};
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// The vectors that a CPU takes through each half of a collision together.
const BATCH: usize = 8;

/// What a collision needs to know of the fluid.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Physics<T> {
    /// The shear relaxation rate, 1 / tau.
    pub rate: T,
    /// The rate of the odd moments, for [`TwoRates`](super::TwoRates).
    pub odd_rate: T,
    pub acceleration: [T; 3],
}

/// A collision has two halves. The first is one long chain of dependent operations, which a CPU can only overlap
/// by taking several vectors through it before it starts on the second.
pub trait Collision: Copy + Send + Sync + 'static {
    const NAME: &str;
    type Relaxed<R: Real>: Copy;

    fn relax<L: Lattice, R: Real>(f: &[R; MAX_Q], rate: R, physics: &Physics<R::Scalar>) -> Self::Relaxed<R>;

    /// The populations that leave a cell where `f` arrived.
    fn leaving<L: Lattice, R: Real>(relaxed: &Self::Relaxed<R>, f: &[R; MAX_Q], physics: &Physics<R::Scalar>) -> [R; MAX_Q];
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
    #[inline(always)]
    unsafe fn relax<R: Real<Scalar = T>>(&self, slots: &[*mut T; MAX_Q], shift: usize) -> C::Relaxed<R> {
        // SAFETY: the caller owns the slots of `R::LANES` cells, from `shift` cells along the row from `slots`.
        C::relax::<L, R>(&unsafe { load::<L, R>(slots, shift) }, R::splat(self.physics.rate), &self.physics)
    }

    #[inline(always)]
    unsafe fn send<R: Real<Scalar = T>>(&self, relaxed: &C::Relaxed<R>, slots: &[*mut T; MAX_Q], shift: usize) {
        // SAFETY: as for `relax`.
        unsafe {
            let leaving = C::leaving::<L, R>(relaxed, &load::<L, R>(slots, shift), &self.physics);
            each_direction!(I in L, {
                let (value, slot) = (leaving[const { opposite(I) }], slots[I].add(shift));
                // A lane past the row's end must not reach back into the slots of real cells.
                if const { L::C[I][0] > 0 } { value.store_first(self.layout.size[0] - shift, slot) } else { value.store(slot) }
            });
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
            self.lend(ends, &slots, false);
            let mut relaxed = [const { MaybeUninit::uninit() }; BATCH];
            for first in (0..length).step_by(BATCH * R::LANES) {
                let shifts = (first..length).step_by(R::LANES);
                for (relaxed, shift) in relaxed.iter_mut().zip(shifts.clone()) {
                    relaxed.write(self.relax::<R>(&slots, shift));
                }
                for (relaxed, shift) in relaxed.iter().zip(shifts) {
                    self.send::<R>(relaxed.assume_init_ref(), &slots, shift);
                }
            }
            self.lend(ends, &slots, true);
        }
    }

    #[inline(always)]
    unsafe fn lend(&self, ends: [Site; 2], slots: &[*mut T; MAX_Q], back: bool) {
        if self.populations.parity == 0 {
            return;
        }
        each_direction!(I in L, {
            if const { L::C[I][0] != 0 } {
                let (end, x) = if const { L::C[I][0] > 0 } { (ends[0], 0) } else { (ends[1], self.layout.size[0] - 1) };
                // SAFETY: as for `update_row`.
                unsafe {
                    let (real, spare) = (self.populations.slot(end, I), slots[I].add(x));
                    if back { *real = *spare } else { *spare = *real }
                }
            }
        });
    }
}

impl<L: Lattice, C: Collision, T: Scalar> Kernel for Collide<L, C, T> {
    type Scalar = T;
    const NAME: &[&str] = &["collide", L::NAME, C::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let cell = self.region.cell(item);
        if cell[0] < self.row_end {
            // SAFETY: the caller's promise; no two cells share a slot.
            unsafe {
                let slots = self.populations.slots::<L>(Site::new(&self.layout, cell));
                self.send::<T>(&self.relax::<T>(&slots, 0), &slots, 0);
            }
        }
    }
}
