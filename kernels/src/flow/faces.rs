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
    type Scalar = T;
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
    /// The speed at which sound leaves: 0 if the outlet holds its pressure at every instant.
    pub sound_speed: T,
    /// The rate at which the pressure returns to the outlet's after a wave.
    pub recovery: T,
}

/// What an outlet cell remembers.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct OutletMemory<T> {
    /// The density of the sound on the face, half a step on.
    pub sound: T,
    /// The running mean of the density's jump across the face.
    pub mean_jump: T,
}

/// Holds the pressure at outlets, with no gradient of momentum or stress across them. An item is a cell.
///
/// A ghost cell beyond the face is a copy of the cell inside, but for the density that puts the right value on
/// the face. The slot table treats an outlet as a mirror, so the cell writes each population of its ghost where
/// the mirror image would have left, and it arrives at the right neighbour.
///
/// To let sound out, the face's density departs from the outlet's by s, with ds/dt = -c (g - mean g) - k s for the
/// density gradient g. This is Sommerfeld's condition, made to leave a steady flow's pressure exact.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Outflow<L, T> {
    pub populations: Populations<T>,
    pub cells: *const OutletCell<T>,
    pub memories: *mut OutletMemory<T>,
    pub lattice: PhantomData<L>,
}

impl<L: Lattice, T: Scalar> Kernel for Outflow<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["outflow", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; a cell touches only its own slots.
        unsafe {
            let cell = &*self.cells.add(item);
            let excess = raw_moments::<L, T>(&load::<L, T>(&self.populations.slots::<L>(cell.site), 0))[0][0][0];
            let (memory, c, half) = (&mut *self.memories.add(item), cell.sound_speed, T::of(0.5));
            // The trapezoidal rule, solved for this step's sound.
            let sound = (memory.sound + c * (excess + half * memory.mean_jump)) / (T::of(1.) + c);
            let jump = T::of(2.) * (sound - excess);
            let unsteady = jump - memory.mean_jump;
            memory.sound = sound - half * c * unsteady - cell.recovery * sound;
            memory.mean_jump = memory.mean_jump + cell.recovery * unsteady;

            for leaving in directions_in(cell.leaving) {
                let returning = usize::from(*cell.mirrored.get_unchecked(leaving));
                let weight = *const { &L::W }.get_unchecked(leaving);
                let inside = *self.populations.slot(cell.site, opposite(returning));
                *self.populations.slot(cell.site, opposite(leaving)) = inside + T::from_f64(weight) * jump;
            }
        }
    }
}
