//! Faces at a given pressure, with no gradient of momentum or stress across them.
//!
//! A ghost cell beyond the face is a copy of the cell inside, but for the density that puts the right value on
//! the face. The slot table treats an outlet as a mirror, so a cell writes each population of its ghost where the
//! mirror image would have left, and it arrives at the right neighbour.
//!
//! A face that absorbs adds the density (j - w) / c of a sound wave that leaves, where j is the normal momentum
//! and w what it would be without sound. w follows j slowly, which holds the mean pressure, and is carried out
//! with the flow, dw/dt = U div_t j, which lets vortices go. This is the characteristic condition of Poinsot and
//! Lele (1992) with the transverse term of Yoo and Im (2007). The divergence along the face comes from the cell's
//! stress; one from the links along it lets a checkerboard grow.

use super::lattice::directions_in;
use super::slots::load;
use super::{Lattice, MAX_Q, Moments, Physics, Populations, Site, opposite};
use crate::{Kernel, Scalar};
use core::marker::PhantomData;

/// A fluid cell on an outlet.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OutletCell<T> {
    pub site: Site,
    /// Its number in the block.
    pub number: usize,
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

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct OutletMemory<T> {
    /// w.
    pub silent_momentum: T,
    /// The ghost's density less the cell's, for an outlet at the ambient pressure.
    pub jump: T,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Outlets<L, T> {
    pub populations: Populations<T>,
    pub cells: *const OutletCell<T>,
    pub memories: *mut OutletMemory<T>,
    pub lattice: PhantomData<L>,
}

/// Finds the ghost's density from what has arrived. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Listen<L, T> {
    pub outlets: Outlets<L, T>,
    pub physics: Physics<T>,
    /// As for `Collide`.
    pub rates: *const T,
    /// Whether this is the first state, which has no sound in it.
    pub first: bool,
}

impl<L: Lattice, T: Scalar> Kernel for Listen<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["listen", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Outlets { populations, cells, memories, .. } = self.outlets;
        // SAFETY: the caller's promise.
        let (cell, memory, moments, rate) = unsafe {
            let cell = &*cells.add(item);
            let rate = self.physics.rate_at(self.rates, cell.number);
            (
                cell,
                &mut *memories.add(item),
                Moments::of::<L>(&load::<L, T>(&populations.slots::<L>(cell.site), 0)),
                rate,
            )
        };
        let (mut outward, mut stress_along) = (T::of(0.), T::of(0.));
        thrice!(A {
            match cell.normal[A] {
                0 => stress_along = stress_along + moments.normal[A],
                sign => outward = T::from_f64(sign.into()) * moments.velocity[A],
            }
        });
        let momentum = (T::of(1.) + moments.excess) * outward;
        let spreading = T::of(-1.5) * self.physics.with_eddies::<L, T>(rate, &moments) * stress_along;
        let silent = if self.first { momentum } else { memory.silent_momentum + cell.convection * spreading };
        memory.silent_momentum = silent + cell.recovery * (momentum - silent);
        memory.jump = T::of(2.) * (cell.admittance * (momentum - silent) - moments.excess);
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
            let (cell, memory) = (&*self.0.cells.add(item), *self.0.memories.add(item));
            // After the collision each slot holds the opposite direction.
            for leaving in directions_in(cell.leaving) {
                let returning = usize::from(*cell.mirrored.get_unchecked(leaving));
                let weight = T::from_f64(*const { &L::W }.get_unchecked(leaving));
                let inside = *populations.slot(cell.site, opposite(returning));
                *populations.slot(cell.site, opposite(leaving)) = inside + weight * memory.jump;
            }
        }
    }
}
