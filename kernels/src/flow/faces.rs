//! What the domain's faces add to plain bounce-back and mirroring, which the slot table does for nothing.

use super::lattice::directions_in;
use super::moments::raw_moments;
use super::slots::load;
use super::{Lattice, MAX_Q, Populations, Site, opposite};
use crate::{Kernel, Scalar};
use core::marker::PhantomData;

/// A population that arrives from a face.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DrivenLink {
    pub site: Site,
    pub arriving: usize,
}

/// Adds `amplitude` times a shape to arriving populations: the momentum of a moving wall or an inlet (Ladd 1994),
/// or the pressure of an outlet. An item is a link.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Drive<T> {
    pub populations: Populations<T>,
    pub links: *const DrivenLink,
    pub shape: *const T,
    pub amplitude: T,
}

impl<T: Scalar> Kernel for Drive<T> {
    const NAME: &[&str] = &["drive", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; no link is listed twice.
        unsafe {
            let link = *self.links.add(item);
            let slot = self.populations.slot(link.site, link.arriving);
            *slot = *slot + self.amplitude * *self.shape.add(item);
        }
    }
}

/// A fluid cell on an outlet.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OutletCell<T> {
    pub site: Site,
    /// The directions that leave through an outlet, as a mask.
    pub leaving: u32,
    /// For each of those, the direction in which the face's mirror sends it back.
    pub mirrored: [u8; MAX_Q],
    /// The outward normal over the speed of sound, if the outlet lets sound leave; else zero.
    pub admittance: [T; 3],
    /// How fast the running mean follows.
    pub memory_rate: T,
}

/// Holds the pressure at outlets, with no gradient of momentum or stress across them. An item is a cell.
///
/// A ghost cell beyond the face is a copy of the cell inside, but for the density that puts the right value on
/// the face. The slot table treats an outlet as a mirror, so the cell writes each population of its ghost where
/// the mirror image would have left, and it arrives at the right neighbour.
///
/// A sound wave that leaves has density u / c. Allowing that much, for the part of u that departs from its
/// running mean, lets waves out and still holds the mean pressure.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Outflow<L, T> {
    pub populations: Populations<T>,
    pub cells: *const OutletCell<T>,
    /// For each cell, the running mean of momentum times admittance.
    pub means: *mut T,
    pub lattice: PhantomData<L>,
}

impl<L: Lattice, T: Scalar> Kernel for Outflow<L, T> {
    const NAME: &[&str] = &["outflow", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; a cell touches only its own slots.
        unsafe {
            let cell = &*self.cells.add(item);
            // After the collision each slot holds the opposite direction, so this momentum is reversed.
            let raw = raw_moments::<L, T>(&load::<L, T>(&self.populations.slots::<L>(cell.site), 0));
            let [x, y, z] = cell.admittance;
            let wave = -(x * raw[1][0][0] + y * raw[0][1][0] + z * raw[0][0][1]) - *self.means.add(item);
            *self.means.add(item) = *self.means.add(item) + cell.memory_rate * wave;
            let jump = T::of(2.) * (wave - raw[0][0][0]);

            for leaving in directions_in(cell.leaving) {
                let returning = usize::from(*cell.mirrored.get_unchecked(leaving));
                let weight = *const { &L::W }.get_unchecked(leaving);
                let inside = *self.populations.slot(cell.site, opposite(returning));
                *self.populations.slot(cell.site, opposite(leaving)) = inside + T::from_f64(weight) * jump;
            }
        }
    }
}
