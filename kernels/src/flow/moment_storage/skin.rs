//! The cells next to walls and openings, whose populations the boundaries need.
//!
//! Before a step, [`Emit`] rebuilds the populations that leave these cells, in the slots of an even step. The
//! boundaries then work on them as they do in population storage. [`Receive`] takes the moments of what arrives,
//! and [`Mend`] puts those into the grid. Each cell keeps a copy of its moments in the order of the list, so that only `Mend` has to reach for the grid.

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

/// Makes a cell's copy the moments of what arrives through its slots. An item is a cell of the block.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Receive<L, T>(pub Skin<L, T>);

impl<L: Lattice, T: Scalar> Kernel for Receive<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["receive", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Skin { cells, copies, slots, classes, .. } = self.0;
        // SAFETY: the caller's promise; no two cells share a slot.
        unsafe {
            if let owned @ 1.. = (*cells.add(item)).owned {
                let site = Site::of_class(item, *classes.add(item) as usize);
                // Without a test for each direction, the loads overlap.
                let raw = match owned & 1 {
                    1 => raw_moments::<L, T>(&slots.chosen::<L>(site, u32::MAX)),
                    _ => raw_moments::<L, T>(&slots.chosen::<L>(site, owned)),
                };
                MomentRow { half: false, ..copies }.store::<L, T>(item as isize, &raw, 0);
            }
        }
    }
}

/// Completes what has arrived at cells with their copies, and recalls it. An item is a cell of the block.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Mend<L, T> {
    pub recall: Recall<L, T>,
    pub dither: Dither,
}

impl<L: Lattice, T: Scalar> Mend<L, T> {
    /// Does `R::LANES` items.
    ///
    /// # Safety
    /// As for [`Kernel::run`]. They must be neighbours along a row, and all add to the grid or all replace it.
    #[inline(always)]
    pub unsafe fn run_lanes<R: Real<Scalar = T>>(&self, first: usize) {
        let Recall { skin, grid } = &self.recall;
        let copies = MomentRow { half: false, ..skin.copies };
        // SAFETY: the caller's promise.
        unsafe {
            let SkinCell { cell, owned } = *skin.cells.add(first);
            let (row, x, first) = (grid.row(cell[1], cell[2]), cell[0] as isize, first as isize);
            if owned != 0 {
                let mut raw = copies.load::<L, R>(first);
                if owned & 1 == 0 {
                    let streamed = row.load::<L, R>(x);
                    raw = triple!(A => triple!(B => triple!(C => streamed[A][B][C] + raw[A][B][C])));
                }
                if !row.half {
                    row.store::<L, R>(x, &raw, 0);
                    return copies.store::<L, R>(first, &raw, 0);
                }
                // The copy must have the grid's rounding.
                row.store::<L, R>(x, &raw, self.dither.key(cell).wrapping_add(SECOND_ROUNDING));
            }
            copies.store::<L, R>(first, &row.load::<L, R>(x), 0);
        }
    }
}

impl<L: Lattice, T: Scalar> Kernel for Mend<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["mend", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.run_lanes::<T>(item) }
    }
}
