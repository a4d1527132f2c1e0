//! The cells next to walls and openings, whose populations the boundaries need.
//!
//! Before a step, [`Emit`] rebuilds the populations that leave these cells, in the slots of an even step. The
//! boundaries then work on them as they do in population storage, and [`Mend`] puts what arrives into the grid.
//! Each cell keeps a copy of its moments in the order of the list, so that only `Mend` has to reach for the grid.

use super::{MomentGrid, MomentRow, relaxed};
use crate::flow::moments::{Cube, raw_moments};
use crate::flow::{Lattice, Locals, Moments, Physics, Populations, Site, opposite};
use crate::grid::Cells;
use crate::half::Dither;
use crate::{Kernel, MOST_LANES, Real, Scalar};
use core::marker::PhantomData;

/// A cell's second rounding in a step must not repeat the random numbers of its first.
const SECOND_ROUNDING: u32 = 0x8000_0000;

/// A cell, some of whose populations come from a boundary.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SkinCell {
    /// In the block, or next to it.
    pub cell: [i32; 3],
    /// The directions that arrive through slots, as a mask. They are added to what the grid has streamed; or, if
    /// the rest direction is among them, they are all there is.
    pub owned: u32,
}

/// A list of the cells next to boundaries, with their moments and populations.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Skin<L, T> {
    /// A whole number of vectors.
    pub cells: *const SkinCell,
    /// Each cell's raw moments, in the list's order and never in 16 bits.
    pub copies: MomentRow<T>,
    /// In an odd step. Without them, every owned direction bounces off a flat wall at rest.
    pub slots: Populations<T>,
    /// Of each cell's slots.
    pub classes: *const u32,
    /// Picks the velocity set.
    pub lattice: PhantomData<L>,
}

/// An item is a cell. In a skin without slots, its copy becomes the moments that the walls send back.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Emit<L, T> {
    /// Its copies are read, and its slots written.
    pub skin: Skin<L, T>,
    /// What all cells share.
    pub physics: Physics<T>,
    /// Rates and forces that differ from cell to cell.
    pub locals: Locals<T>,
    /// Otherwise the slots get what has arrived, as the first state's do in population storage.
    pub collide: bool,
}

impl<L: Lattice, T: Scalar> Emit<L, T> {
    #[inline(always)]
    unsafe fn gather<R: Real<Scalar = T>>(&self, array: &Cells<T>, first: usize) -> R {
        // SAFETY: as for `Kernel::run`.
        R::from_lanes(|lane| unsafe { *array.at((*self.skin.cells.add(first + lane)).cell) })
    }

    /// Does `R::LANES` items.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    #[inline(always)]
    pub unsafe fn run_lanes<R: Real<Scalar = T>>(&self, first: usize) {
        let (Skin { cells, slots, .. }, copies) = (self.skin, self.skin.copies());
        // SAFETY: the caller's promise.
        unsafe {
            let mut moments = Moments::from_raw::<L>(&copies.load::<L, R>(first as isize));
            if self.collide {
                let Locals { rates, forces, .. } = &self.locals;
                let rate = if rates.exists() { self.gather(rates, first) } else { R::splat(self.physics.rate) };
                moments = relaxed::<L, R>(&moments, rate, &self.physics);
                thrice!(A {
                    if forces[A].exists() {
                        moments.velocity[A] = moments.velocity[A] + self.gather(&forces[A], first);
                    }
                });
            }
            let leaving = moments.populations::<L>();
            let mut turned = leaving;
            if self.collide {
                each_direction!(I in L, { turned[I] = leaving[const { opposite(I) }] });
            }
            if !slots.values.is_null() {
                each_direction!(I in L, { turned[I].store(slots.values.add(I * copies.pitch as usize + first)) });
                return;
            }
            let mut owned = [0; MOST_LANES];
            for (lane, owned) in owned[..R::LANES].iter_mut().enumerate() {
                *owned = (*cells.add(first + lane)).owned;
            }
            each_direction!(I in L, {
                turned[I] = turned[I] * R::from_lanes(|lane| T::of(if owned[lane] >> I & 1 == 1 { 1. } else { 0. }));
            });
            copies.store::<L, R>(first as isize, &raw_moments::<L, R>(&turned), 0);
        }
    }
}

impl<L: Lattice, T: Scalar> Kernel for Emit<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["emit", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.run_lanes::<T>(item) }
    }
}

/// Copies cells' moments from the grid. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Recall<L, T> {
    /// Its copies are overwritten.
    pub skin: Skin<L, T>,
    /// The block's present moments.
    pub grid: MomentGrid<T>,
}

impl<L: Lattice, T: Scalar> Kernel for Recall<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["recall", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let copies = self.skin.copies();
        // SAFETY: the caller's promise.
        unsafe { copies.store::<L, T>(item as isize, &self.grid.load::<L>((*self.skin.cells.add(item)).cell), 0) }
    }
}

impl<L: Lattice, T: Scalar> Skin<L, T> {
    /// This tells the compiler that they are never in 16 bits.
    #[inline(always)]
    fn copies(&self) -> MomentRow<T> {
        MomentRow { half: false, ..self.copies }
    }

    /// The raw moments of what arrives through a cell's slots.
    #[inline(always)]
    unsafe fn arriving(&self, item: usize, owned: u32) -> Cube<T> {
        // SAFETY: as for `Kernel::run`.
        unsafe {
            let site = Site::of_class(item, *self.classes.add(item) as usize);
            // Without a test for each direction, the loads overlap.
            match owned & 1 {
                1 => raw_moments::<L, T>(&self.slots.chosen::<L>(site, u32::MAX)),
                _ => raw_moments::<L, T>(&self.slots.chosen::<L>(site, owned)),
            }
        }
    }
}

/// Makes a cell's copy the moments of what arrives through its slots, for [`Mend::run_lanes`]. A CPU can so read
/// the slots in their own order. An item is a cell of the block.
#[derive(Clone, Copy)]
pub struct Receive<L, T>(pub Skin<L, T>);

impl<L: Lattice, T: Scalar> Kernel for Receive<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["receive", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; no two cells share a slot.
        unsafe {
            if let owned @ 1.. = (*self.0.cells.add(item)).owned {
                self.0.copies().store::<L, T>(item as isize, &self.0.arriving(item, owned), 0);
            }
        }
    }
}

/// Completes what has arrived at cells, and recalls it. An item is a cell of the block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Mend<L, T> {
    /// The skin, and the grid that has just been stepped.
    pub recall: Recall<L, T>,
    /// For rounding to 16 bits.
    pub dither: Dither,
}

impl<L: Lattice, T: Scalar> Mend<L, T> {
    /// Does `R::LANES` items, whose copies hold what the boundaries send.
    ///
    /// # Safety
    /// As for [`Kernel::run`]. They must be neighbours along a row, and all add to the grid or all replace it.
    #[inline(always)]
    pub unsafe fn run_lanes<R: Real<Scalar = T>>(&self, first: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.complete::<R>(first, self.recall.skin.copies().load::<L, R>(first as isize)) }
    }

    #[inline(always)]
    unsafe fn complete<R: Real<Scalar = T>>(&self, first: usize, mut raw: Cube<R>) {
        let Recall { skin, grid } = &self.recall;
        // SAFETY: as for `run_lanes`.
        unsafe {
            let SkinCell { cell, owned } = *skin.cells.add(first);
            let (row, x) = (grid.row(cell[1], cell[2]), cell[0] as isize);
            if owned != 0 {
                if owned & 1 == 0 {
                    let streamed = row.load::<L, R>(x);
                    raw = triple!(A => triple!(B => triple!(C => streamed[A][B][C] + raw[A][B][C])));
                }
                row.store::<L, R>(x, &raw, self.dither.key(cell).wrapping_add(SECOND_ROUNDING));
            }
            // The copy must have the grid's rounding.
            if owned == 0 || row.half {
                raw = row.load::<L, R>(x);
            }
            skin.copies().store::<L, R>(first as isize, &raw, 0);
        }
    }
}

impl<L: Lattice, T: Scalar> Kernel for Mend<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["mend", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let skin = &self.recall.skin;
        // SAFETY: the caller's promise; no two cells share a slot.
        unsafe {
            match skin.slots.values.is_null() {
                true => self.run_lanes::<T>(item),
                false => self.complete::<T>(item, skin.arriving(item, (*skin.cells.add(item)).owned)),
            }
        }
    }
}
