//! Faces at a given pressure, with no gradient of momentum or stress across them.
//!
//! A ghost cell beyond the face is a copy of the cell inside, but for the density that puts the right value on
//! the face. The slot table treats an outlet as a mirror, so a cell writes each population of its ghost where the
//! mirror image would have left, and it arrives at the right neighbour.
//!
//! A face that absorbs adds the density (j - w) / c of a sound wave that leaves, where j is the normal momentum
//! and w what it would be without sound. w follows j slowly, which holds the mean pressure, and is carried out
//! with the flow, dw/dt = U div_t j, which lets vortices go. This is the characteristic condition of Poinsot and
//! Lele (1992) with the transverse term of Yoo and Im (2007).

use super::lattice::directions_in;
use super::moments::{Cube, raw_moments};
use super::{Lattice, MAX_Q, MomentRow, Populations, Site, opposite};
use crate::{Kernel, Scalar};
use core::marker::PhantomData;

/// A fluid cell on an outlet.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OutletCell<T> {
    /// Where its slots are.
    pub site: Site,
    /// The directions that leave through an outlet, as a mask.
    pub leaving: u32,
    /// For each of those, the direction in which the face's mirror sends it back.
    pub mirrored: [u8; MAX_Q],
    /// The outward normal.
    pub normal: [i8; 3],
    /// 1 / c, or 0 if the outlet holds its pressure at every instant.
    pub admittance: T,
    /// The rate at which w follows j.
    pub recovery: T,
    /// U.
    pub convection: T,
}

/// What an outlet's cell keeps from step to step.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct OutletMemory<T> {
    /// w.
    pub silent_momentum: T,
    /// The mass that left along the face in the last step.
    pub sent_along: T,
    /// The density of the sound on the face.
    pub sound: T,
}

/// The arguments that [`Listen`] and [`Outflow`] share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Outlets<L, T> {
    /// The block's, or a skin's.
    pub populations: Populations<T>,
    /// One for each item.
    pub cells: *const OutletCell<T>,
    /// One for each cell.
    pub memories: *mut OutletMemory<T>,
    /// Picks the velocity set.
    pub lattice: PhantomData<L>,
}

impl<L: Lattice, T: Scalar> Outlets<L, T> {
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "an item has its memory to itself")]
    unsafe fn open(&self, item: usize) -> (&OutletCell<T>, &mut OutletMemory<T>) {
        // SAFETY: as for `Kernel::run`.
        unsafe { (&*self.cells.add(item), &mut *self.memories.add(item)) }
    }

    #[inline(always)]
    unsafe fn moments_of_slots(&self, cell: &OutletCell<T>) -> Cube<T> {
        // SAFETY: as for `Kernel::run`.
        raw_moments::<L, T>(&unsafe { self.populations.chosen::<L>(cell.site, u32::MAX) })
    }
}

impl<T: Scalar> OutletCell<T> {
    #[inline(always)]
    fn normal(&self) -> [T; 3] {
        triple!(A => T::from_f64(self.normal[A].into()))
    }

    #[inline(always)]
    fn outward_momentum(&self, raw: &Cube<T>) -> T {
        let [a, b, c] = self.normal();
        a * raw[1][0][0] + b * raw[0][1][0] + c * raw[0][0][1]
    }

    /// The mass that rests, or moves along the face.
    #[inline(always)]
    fn mass_along(&self, raw: &Cube<T>) -> T {
        let [a, b, c] = self.normal();
        raw[0][0][0] - (a.abs() * raw[2][0][0] + b.abs() * raw[0][2][0] + c.abs() * raw[0][0][2])
    }
}

/// Finds the sound in what has arrived. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Listen<L, T> {
    /// Their memories are updated.
    pub outlets: Outlets<L, T>,
    /// The moments of a skin's cells; or null, to take them from the populations.
    pub copies: MomentRow<T>,
    /// Whether this is the first state, which has no sound in it.
    pub first: bool,
}

impl<L: Lattice, T: Scalar> Kernel for Listen<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["listen", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        let (cell, memory, raw) = unsafe {
            let (cell, memory) = self.outlets.open(item);
            match self.copies.start.is_null() {
                true => (cell, memory, self.outlets.moments_of_slots(cell)),
                false => (cell, memory, self.copies.load::<L, T>(cell.site.index() as isize)),
            }
        };
        let momentum = cell.outward_momentum(&raw);
        // The links along the face carry two thirds of the flow along it.
        let spreading = T::of(1.5) * (memory.sent_along - cell.mass_along(&raw));
        let silent = if self.first { momentum } else { memory.silent_momentum + cell.convection * spreading };
        memory.silent_momentum = silent + cell.recovery * (momentum - silent);
        memory.sound = cell.admittance * (momentum - silent);
    }
}

/// Sends the ghost's populations. An item is a cell.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Outflow<L, T>(pub Outlets<L, T>);

impl<L: Lattice, T: Scalar> Kernel for Outflow<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["outflow", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let populations = self.0.populations;
        // SAFETY: the caller's promise; a cell touches only its own slots.
        unsafe {
            let (cell, memory) = self.0.open(item);
            let raw = self.0.moments_of_slots(cell);
            memory.sent_along = cell.mass_along(&raw);
            // After the collision each slot holds the opposite direction.
            for leaving in directions_in(cell.leaving) {
                let returning = usize::from(*cell.mirrored.get_unchecked(leaving));
                let weight = T::from_f64(*const { &L::W }.get_unchecked(leaving));
                let inside = *populations.slot(cell.site, opposite(returning));
                // D3Q19's diagonals outweigh its normal, so sound with their weights would feed a checkerboard.
                let normal = if leaving <= 6 { 1. / 12. } else { 0. };
                let for_sound = if const { L::Q == 19 } { T::of(0.5) * weight + T::from_f64(normal) } else { weight };
                let jump = for_sound * memory.sound - weight * raw[0][0][0];
                *populations.slot(cell.site, opposite(leaving)) = inside + T::of(2.) * jump;
            }
        }
    }
}
