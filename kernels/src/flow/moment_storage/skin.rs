//! The cells next to walls and openings, whose populations the boundaries need.
//!
//! Before a step, [`Emit`] rebuilds the populations that leave these cells, in the slots of an even step. The
//! boundaries then work on them as they do in population storage, and [`Mend`] puts what arrives into the grid.
//! Each cell keeps a copy of its moments in the order of the list, so that only `Mend` has to reach for the grid.

use super::{MomentGrid, MomentRow, collided};
use crate::flow::moments::raw_moments;
use crate::flow::{Lattice, Moments, Physics, Populations, Rates, Site, opposite};
use crate::half::Dither;
use crate::{Kernel, MOST_LANES, Real, Scalar};
use core::marker::PhantomData;

/// A cell's second rounding in a step must not repeat the random numbers of its first.
const SECOND_ROUNDING: u32 = 0x8000_0000;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SkinCell {
    /// In the block, or next to it.
    pub cell: [i32; 3],
    /// The directions that arrive through slots, as a mask. They are added to what the grid has streamed; or, if
    /// the rest direction is among them, they are all there is.
    pub owned: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Skin<L, T> {
    /// A whole number of vectors.
    pub cells: *const SkinCell,
    pub copies: MomentRow<T>,
    /// In an odd step. Without them, every owned direction bounces off a flat wall at rest.
    pub slots: Populations<T>,
    /// Of each cell's slots.
    pub classes: *const u32,
    pub lattice: PhantomData<L>,
}

/// An item is a cell. In a skin without slots, its copy becomes the moments that the walls send back.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Emit<L, T> {
    pub skin: Skin<L, T>,
    pub physics: Physics<T>,
    pub rates: Rates<T>,
    /// Otherwise the slots get what has arrived, as the first state's do in population storage.
    pub collide: bool,
}

impl<L: Lattice, T: Scalar> Emit<L, T> {
    /// Does `R::LANES` items.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    #[inline(always)]
    pub unsafe fn run_lanes<R: Real<Scalar = T>>(&self, first: usize) {
        let Skin { cells, copies, slots, .. } = self.skin;
        let copies = MomentRow { half: false, ..copies };
        // SAFETY: the caller's promise.
        unsafe {
            let arrived = Moments::from_raw::<L>(&copies.load::<L, R>(first as isize));
            let rate = match self.rates.values.is_null() {
                true => R::splat(self.physics.rate),
                false => R::from_lanes(|lane| *self.rates.of((*cells.add(first + lane)).cell)),
            };
            let moments = if self.collide { collided::<L, R>(&arrived, rate, &self.physics) } else { arrived };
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
            each_direction!(I in L, { turned[I] = turned[I] * R::from_lanes(|lane| T::of(if owned[lane] >> I & 1 == 1 { 1. } else { 0. })) });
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
    pub skin: Skin<L, T>,
    pub grid: MomentGrid<T>,
}

impl<L: Lattice, T: Scalar> Kernel for Recall<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["recall", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let copies = MomentRow { half: false, ..self.skin.copies };
        // SAFETY: the caller's promise.
        unsafe { copies.store::<L, T>(item as isize, &self.grid.load::<L>((*self.skin.cells.add(item)).cell), 0) }
    }
}

/// Completes what has arrived at cells, and recalls it. An item is a cell of the block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Mend<L, T> {
    pub recall: Recall<L, T>,
    pub dither: Dither,
}

impl<L: Lattice, T: Scalar> Kernel for Mend<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["mend", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Recall { skin, grid } = &self.recall;
        let copies = MomentRow { half: false, ..skin.copies };
        // SAFETY: the caller's promise; no two cells share a slot.
        unsafe {
            let SkinCell { cell, owned } = *skin.cells.add(item);
            if owned != 0 {
                let mut raw = match skin.slots.values.is_null() {
                    true => copies.load::<L, T>(item as isize),
                    false => raw_moments::<L, T>(
                        &skin.slots.chosen::<L>(Site::of_class(item, *skin.classes.add(item) as usize), owned),
                    ),
                };
                if owned & 1 == 0 {
                    let streamed = grid.load::<L>(cell);
                    raw = triple!(A => triple!(B => triple!(C => streamed[A][B][C] + raw[A][B][C])));
                }
                if !grid.first.half {
                    grid.store::<L>(cell, &raw, 0);
                    return copies.store::<L, T>(item as isize, &raw, 0);
                }
                // The copy must have the grid's rounding.
                grid.store::<L>(cell, &raw, self.dither.key(cell) ^ SECOND_ROUNDING);
            }
            self.recall.run(item);
        }
    }
}
