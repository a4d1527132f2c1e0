//! What a collision needs to know of the fluid.

use super::{Lattice, Moments, Tuned};
use crate::{Real, Scalar};

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Physics<T> {
    /// The shear relaxation rate, 1 / tau.
    pub rate: T,
    /// For [`Trt`](super::Trt): (tau - 1/2) (odd tau - 1/2).
    pub magic: T,
    /// Smagorinsky's constant, or 0.
    pub smagorinsky: T,
    pub acceleration: [T; 3],
    /// For [`FourthOrder`](super::FourthOrder).
    pub tuned: Tuned<T>,
    /// For [`Cumulant`](super::Cumulant).
    pub regularised: bool,
}

/// Each cell's shear rate, eddies aside, if they differ.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Rates<T> {
    /// The block's first cell's; or null if all have the rate of the `Physics`.
    pub values: *mut T,
    /// Between rows, and between planes. There are ghost cells, and a vector to spare at each end of a row.
    pub strides: [isize; 2],
}

impl<T> Rates<T> {
    #[inline(always)]
    pub fn of(&self, [x, y, z]: [i32; 3]) -> *mut T {
        self.values.wrapping_offset(x as isize + y as isize * self.strides[0] + z as isize * self.strides[1])
    }
}

impl<T: Scalar> Physics<T> {
    /// The shear rate, eddies aside, of `R::LANES` cells along a row.
    ///
    /// # Safety
    /// Rates that are not null must hold those cells.
    #[inline(always)]
    pub unsafe fn rate_at<R: Real<Scalar = T>>(&self, rates: &Rates<T>, first: [i32; 3]) -> R {
        // SAFETY: the caller's promise.
        if rates.values.is_null() { R::splat(self.rate) } else { unsafe { R::load(rates.of(first)) } }
    }

    #[inline(always)]
    pub fn has_eddies(&self) -> bool {
        self.smagorinsky > T::of(0.)
    }

    /// Adds Smagorinsky's eddy viscosity C^2 |S| to a rate. The strain S is the stress over tau, so tau solves a
    /// quadratic (Hou et al. 1996).
    #[inline(always)]
    pub fn with_eddies<L: Lattice, R: Real<Scalar = T>>(&self, rate: R, moments: &Moments<R>) -> R {
        if !self.has_eddies() {
            return rate;
        }
        let (normal, shear) = (moments.deviator::<L>(), moments.shear);
        let mut twice_squared = R::of(0.);
        thrice!(A { twice_squared = twice_squared + R::of(2.) * normal[A] * normal[A] + R::of(4.) * shear[A] * shear[A] });
        let eddies = R::splat(T::of(18.) * self.smagorinsky * self.smagorinsky) * twice_squared.sqrt() * rate * rate;
        R::of(2.) * rate / (R::of(1.) + (R::of(1.) + eddies).sqrt())
    }
}
