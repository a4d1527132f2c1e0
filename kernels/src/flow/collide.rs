//! The stepping kernel: read what arrives, collide, and write what leaves into the same slots.

use super::slots::{load, prefetch};
use super::{Lattice, Locals, MAX_Q, Moments, Physics, Populations, Site, opposite};
use crate::grid::{Layout, Region, signed};
use crate::occupancy::Occupancy;
use crate::{Kernel, Real, Scalar};
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// The vectors that a CPU takes through each half of a collision together.
const BATCH: usize = 8;

/// A collision has two halves. The first is one long chain of dependent operations, which a CPU can only overlap
/// by taking several vectors through it before it starts on the second.
pub trait Collision: Copy + Send + Sync + 'static {
    /// Its word in the names of PTX entry points.
    const NAME: &str;
    /// Whether it does so little that a CPU gains from a second loop, which looks for no force in the cells.
    const IS_LIGHT: bool = false;
    /// What the first half hands to the second.
    type Relaxed<R: Real>: Copy;

    /// `force` is the cell's acceleration.
    fn relax<L: Lattice, R: Real>(
        f: &[R; MAX_Q],
        rate: R,
        force: [R; 3],
        physics: &Physics<R::Scalar>,
    ) -> Self::Relaxed<R>;

    /// The populations that leave a cell where `f` arrived.
    fn leaving<L: Lattice, R: Real>(
        relaxed: &Self::Relaxed<R>,
        f: &[R; MAX_Q],
        force: [R; 3],
        physics: &Physics<R::Scalar>,
    ) -> [R; MAX_Q];
}

/// Steps the occupied stretches of a region, solid cells too. An item is a cell; items past the block's rows,
/// which pad the region to whole warps, do nothing.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Collide<L, C, T> {
    /// Updated in place.
    pub populations: Populations<T>,
    /// Of the block's populations.
    pub layout: Layout,
    /// Counted from the block's first cell.
    pub region: Region,
    /// Where the rows of the region really end.
    pub row_end: usize,
    /// What all cells share.
    pub physics: Physics<T>,
    /// Rates and forces that differ from cell to cell.
    pub locals: Locals<T>,
    /// The stretches of each row that have fluid; the rest are skipped.
    pub occupancy: Occupancy,
    /// Picks the lattice and the collision.
    pub method: PhantomData<(L, C)>,
}

impl<L: Lattice, C: Collision, T: Scalar> Collide<L, C, T> {
    #[inline(always)]
    unsafe fn send<R: Real<Scalar = T>>(&self, leaving: [R; MAX_Q], slots: &[*mut T; MAX_Q], shift: usize) {
        // SAFETY: the caller owns the slots of `R::LANES` cells, from `shift` cells along the row from `slots`.
        unsafe {
            each_direction!(I in L, {
                let (value, slot) = (leaving[const { opposite(I) }], slots[I].add(shift));
                // A lane past the row's end must not reach back into the slots of real cells.
                if const { L::C[I][0] > 0 } { value.store_first(self.layout.size[0] - shift, slot) } else { value.store(slot) }
            });
        }
    }

    /// Steps a whole row, a vector at a time.
    ///
    /// # Safety
    /// The row's slots must be in use by nothing else, and each row be followed by a spare vector.
    #[inline(always)]
    pub unsafe fn update_row<R: Real<Scalar = T>>(&self, y: usize, z: usize) {
        let (populations, length) = (self.populations, self.layout.size[0]);
        // SAFETY: the caller's promise.
        unsafe {
            let mask = self.occupancy.mask(y + self.layout.size[1] * z);
            if mask == 0 {
                return;
            }
            let slots = populations.open_row::<L>(&self.layout, y, z);
            for run in self.occupancy.runs(mask, length) {
                for first in run.clone().step_by(BATCH * R::LANES) {
                    let count = BATCH.min((run.end - first).div_ceil(R::LANES));
                    match C::IS_LIGHT && !self.locals.forced {
                        true => self.update_batch::<R, false>(&slots, [first, y, z], count),
                        false => self.update_batch::<R, true>(&slots, [first, y, z], count),
                    }
                }
            }
            populations.lend::<L>(&self.layout, [y, z], &slots, true);
        }
    }

    #[inline(always)]
    unsafe fn update_batch<R: Real<Scalar = T>, const LOCAL: bool>(
        &self,
        slots: &[*mut T; MAX_Q],
        [first, y, z]: [usize; 3],
        count: usize,
    ) {
        let (physics, shift) = (&self.physics, |n: usize| first + n * R::LANES);
        let mut rates = [R::splat(physics.rate); BATCH];
        let mut relaxed = [const { MaybeUninit::uninit() }; BATCH];
        // SAFETY: as for `update_row`.
        unsafe {
            if self.locals.rates.exists() || physics.has_eddies() {
                for (n, rate) in rates.iter_mut().enumerate().take(count) {
                    let given = physics.rate_at(&self.locals, signed([shift(n), y, z]));
                    *rate = physics.with_eddies::<L, R>(given, &Moments::of::<L>(&load::<L, R>(slots, shift(n))));
                }
            }
            for n in 0..count {
                let force = self.force::<R, LOCAL>([shift(n), y, z]);
                relaxed[n].write(C::relax::<L, R>(&load::<L, R>(slots, shift(n)), rates[n], force, physics));
            }
            for (n, relaxed) in relaxed.iter().enumerate().take(count) {
                prefetch::<L, T>(slots, self.layout.row_stride + shift(n));
                let (f, force) = (load::<L, R>(slots, shift(n)), self.force::<R, LOCAL>([shift(n), y, z]));
                self.send(C::leaving::<L, R>(relaxed.assume_init_ref(), &f, force, physics), slots, shift(n));
            }
        }
    }

    #[inline(always)]
    unsafe fn force<R: Real<Scalar = T>, const LOCAL: bool>(&self, first: [usize; 3]) -> [R; 3] {
        // SAFETY: as for `update_row`.
        if LOCAL { unsafe { self.locals.push(signed(first), 1., self.physics.force()) } } else { self.physics.force() }
    }
}

impl<L: Lattice, C: Collision, T: Scalar> Kernel for Collide<L, C, T> {
    type Scalar = T;
    const NAME: &[&str] = &["collide", L::NAME, C::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let cell = self.region.cell(item);
        // SAFETY: the caller's promise; no two cells share a slot.
        unsafe {
            let mask = self.occupancy.mask(cell[1] + self.layout.size[1] * cell[2]);
            if cell[0] >= self.row_end || mask & self.occupancy.covering(cell[0]..cell[0] + 1) == 0 {
                return;
            }
            let slots = self.populations.slots::<L>(Site::new(&self.layout, cell));
            let f = load::<L, T>(&slots, 0);
            let mut rate = self.physics.rate_at(&self.locals, signed(cell));
            if self.physics.has_eddies() {
                rate = self.physics.with_eddies::<L, T>(rate, &Moments::of::<L>(&f));
            }
            let (force, physics) = (self.force::<T, true>(cell), &self.physics);
            self.send(C::leaving::<L, T>(&C::relax::<L, T>(&f, rate, force, physics), &f, force, physics), &slots, 0);
        }
    }
}
