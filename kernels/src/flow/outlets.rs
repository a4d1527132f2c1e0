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
use super::slots::load;
use super::{Lattice, MAX_Q, Populations, Site, opposite};
use crate::{Kernel, Scalar};
use core::marker::PhantomData;

/// A fluid cell on an outlet.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OutletCell<T> {
    pub site: Site,
    /// The directions that leave through an outlet, as a mask.
    pub leaving: u32,
    /// For each of those, the direction in which the face's mirror sends it back.
    pub mirrored: [u8; MAX_Q],
    /// The directions that arrive along the face from other fluid, as a mask.
    pub along: u32,
    /// The outward normal.
    pub normal: [i8; 3],
    /// 1 / c, or 0 if the outlet holds its pressure at every instant.
    pub admittance: T,
    /// The rate at which w follows j.
    pub recovery: T,
    /// U.
    pub convection: T,
}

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

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Outlets<L, T> {
    pub populations: Populations<T>,
    pub cells: *const OutletCell<T>,
    pub memories: *mut OutletMemory<T>,
    pub lattice: PhantomData<L>,
}

impl<L: Lattice, T: Scalar> Outlets<L, T> {
    /// A cell, its memory, the moments of its slots, and the mass in those that lie along the face.
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "an item has its memory to itself")]
    unsafe fn open(&self, item: usize) -> (&OutletCell<T>, &mut OutletMemory<T>, Cube<T>, T) {
        // SAFETY: as for `Kernel::run`.
        unsafe {
            let cell = &*self.cells.add(item);
            let raw = raw_moments::<L, T>(&load::<L, T>(&self.populations.slots::<L>(cell.site), 0));
            let along =
                directions_in(cell.along).fold(T::of(0.), |sum, slot| sum + *self.populations.slot(cell.site, slot));
            (cell, &mut *self.memories.add(item), raw, along)
        }
    }
}

impl<T: Scalar> OutletCell<T> {
    #[inline(always)]
    fn along_normal(&self, [x, y, z]: [T; 3]) -> T {
        let [a, b, c] = triple!(A => T::from_f64(self.normal[A].into()));
        a * x + b * y + c * z
    }
}

/// Finds the sound in what has arrived. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Listen<L, T> {
    pub outlets: Outlets<L, T>,
    /// Whether this is the first state, which has no sound in it.
    pub first: bool,
}

impl<L: Lattice, T: Scalar> Kernel for Listen<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["listen", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        let (cell, memory, raw, arrived_along) = unsafe { self.outlets.open(item) };
        let momentum = cell.along_normal([raw[1][0][0], raw[0][1][0], raw[0][0][1]]);
        // The links along the face carry two thirds of the flow along it.
        let spreading = T::of(1.5) * (memory.sent_along - arrived_along);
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
            let (cell, memory, raw, sent_along) = self.0.open(item);
            memory.sent_along = sent_along;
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
