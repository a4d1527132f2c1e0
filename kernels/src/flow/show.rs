//! A scalar or a running mean, as an output's array.

use super::{BodyMotion, Carried};
use crate::grid::{Region, Samples, flatten, signed};
use crate::{Kernel, Scalar};

/// An item is a sample.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Show<T> {
    /// The values outside bodies, in lattice units.
    pub field: Carried<T>,
    /// This rank's cells, in the whole grid.
    pub block: Region,
    /// As a `View`'s.
    pub owners: *const u16,
    /// As a `View`'s.
    pub motions: *const BodyMotion,
    /// For each body, the value in its cells, or not a number if they have their own. If this is null, their
    /// value is the part of their velocity along `direction`.
    pub in_bodies: *const f64,
    /// A unit vector, or zero to show zero in bodies.
    pub direction: [f64; 3],
    /// The cells to show.
    pub samples: Samples,
    /// From lattice units to SI.
    pub scale: f64,
    /// Added after scaling.
    pub level: f64,
    /// Of `f64` if `wide`, and else of `T`.
    pub array: *mut u8,
    /// For a level that would leave `f32` no digits.
    pub wide: bool,
}

impl<T: Scalar> Kernel for Show<T> {
    type Scalar = T;
    const NAME: &[&str] = &["show", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let cell = self.samples.cell(item);
        // SAFETY: the caller's promise.
        unsafe {
            let mut value = self.field.amount_and_value::<T>(signed(cell))[1].to_f64();
            let owner = if self.owners.is_null() { 0 } else { *self.owners.add(flatten(cell, self.block.size)) };
            if owner != 0 {
                let motion = &*self.motions.add(usize::from(owner) - 1);
                let [u, v, w] = motion.at(triple!(A => (self.block.start[A] + cell[A]) as f64));
                let given = match self.in_bodies.is_null() {
                    true => u * self.direction[0] + v * self.direction[1] + w * self.direction[2],
                    false => *self.in_bodies.add(motion.body as usize - 1),
                };
                value = if given.is_nan() { value } else { given };
            }
            let value = value * self.scale + self.level;
            match self.wide {
                true => *self.array.cast::<f64>().add(item) = value,
                false => *self.array.cast::<T>().add(item) = T::from_f64(value),
            }
        }
    }
}
