//! Stepping a state of ten moments, for the collisions whose result depends on no more.
//!
//! A cell stores the raw moments of what has arrived at it. A step collides them, and streams the populations that
//! they stand for without ever storing those: [`Sweep`] on a CPU and [`March`] on a GPU, both with the formulas of
//! `stream`. Walls and openings act on single populations, so the cells next to them form a [`Skin`] that has some.

mod grid;
mod march;
mod skin;
mod stream;
mod sweep;

pub use grid::{MomentGrid, MomentRow, group, stored_words, widest_group};
pub use march::{BOUNDED, GENERAL, March, Marches, PERIODIC};
pub use skin::{Emit, Mend, Recall, Receive, Skin, SkinCell};
pub use sweep::{Patch, Sweep};

use super::{Lattice, Locals, Moments, Physics, cumulant};
use crate::half::Dither;
use crate::occupancy::Occupancy;
use crate::{Real, Scalar};

/// What streams in through a face of a block.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Beyond {
    /// From a layer of ghost cells.
    Ghosts,
    /// From the block's opposite face.
    Wrap,
    /// The image of what leaves, as at a slip wall.
    Mirror,
    /// The skin adds it later.
    Nothing,
}

/// What both devices need to take a block through one step.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MomentStep<T> {
    /// The moments before the step.
    pub from: MomentGrid<T>,
    /// The same on a CPU.
    pub to: MomentGrid<T>,
    /// The block's cells along each axis, ghosts aside.
    pub size: [i32; 3],
    /// The lower and upper face along each axis.
    pub beyond: [[Beyond; 2]; 3],
    /// What all cells share.
    pub physics: Physics<T>,
    /// Rates and forces that differ from cell to cell.
    pub locals: Locals<T>,
    /// The stretches of each row that have fluid; the rest may be skipped.
    pub occupancy: Occupancy,
    /// For rounding to 16 bits.
    pub dither: Dither,
}

impl<T: Scalar> MomentStep<T> {
    /// The place along an axis that stands in for `at`, which may lie beyond a face; and its sign for `reflected`.
    #[inline(always)]
    pub fn source<const AXIS: usize>(&self, at: i32) -> (i32, T) {
        let last = self.size[AXIS] - 1;
        let (beyond, ghost, own, opposite) = match at {
            ..0 => (self.beyond[AXIS][0], -1, 0, last),
            _ if at > last => (self.beyond[AXIS][1], last + 1, last, 0),
            _ => return (at, T::of(1.)),
        };
        match beyond {
            Beyond::Ghosts => (ghost, T::of(1.)),
            Beyond::Wrap => (opposite, T::of(1.)),
            Beyond::Mirror => (own, T::of(-1.)),
            Beyond::Nothing => (own, T::of(0.)),
        }
    }
}

/// The moments that leave a cell, but for a force of its own. `rate` leaves out eddies.
#[inline(always)]
fn relaxed<L: Lattice, R: Real>(arrived: &Moments<R>, rate: R, physics: &Physics<R::Scalar>) -> Moments<R> {
    cumulant::relax::<L, R>(arrived, physics.with_eddies::<L, R>(rate, arrived), physics.force(), physics)
}

/// The moments that leave `R::LANES` cells along a row.
///
/// # Safety
/// As for [`Locals::push`].
#[inline(always)]
pub(super) unsafe fn collided<L: Lattice, R: Real>(
    arrived: &Moments<R>,
    first: [i32; 3],
    physics: &Physics<R::Scalar>,
    locals: &Locals<R::Scalar>,
) -> Moments<R> {
    // SAFETY: the caller's promise.
    unsafe {
        let moments = relaxed::<L, R>(arrived, physics.rate_at(locals, first), physics);
        Moments { velocity: locals.push(first, 1., moments.velocity), ..moments }
    }
}

/// A cell's image in the axes whose sign is -1. If any sign is 0, it is a cell that sends nothing.
#[inline(always)]
fn reflected<R: Real>(moments: &Moments<R>, signs: [R::Scalar; 3]) -> Moments<R> {
    let product = signs[0] * signs[1] * signs[2];
    let kept = product * product;
    Moments {
        excess: moments.excess * R::splat(kept),
        velocity: triple!(A => moments.velocity[A] * R::splat(kept * signs[A])),
        normal: triple!(A => moments.normal[A] * R::splat(kept)),
        shear: triple!(A => moments.shear[A] * R::splat(product * signs[A])),
    }
}
