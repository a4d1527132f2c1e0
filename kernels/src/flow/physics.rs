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
}

impl<T: Scalar> Physics<T> {
    /// The shear rate, eddies aside, of `R::LANES` cells from number `cell` of a block whose own `rates` may be null.
    ///
    /// # Safety
    /// Rates that are not null must hold those cells.
    #[inline(always)]
    pub unsafe fn rate_at<R: Real<Scalar = T>>(&self, rates: *const T, cell: usize) -> R {
        // SAFETY: the caller's promise.
        if rates.is_null() { R::splat(self.rate) } else { unsafe { R::load(rates.add(cell)) } }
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
