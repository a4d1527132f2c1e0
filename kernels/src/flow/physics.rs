//! What a collision needs to know of the fluid.

use super::{Kept, Lattice, Moments, Tuned};
use crate::grid::Cells;
use crate::strides::prefetch_line;
use crate::{Real, Scalar};

/// The parameters of a collision that all cells share, in lattice units.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Physics<T> {
    /// The shear relaxation rate, 1 / tau.
    pub rate: T,
    /// For [`Trt`](super::Trt): (tau - 1/2) (odd tau - 1/2).
    pub magic: T,
    /// Smagorinsky's constant, or 0.
    pub smagorinsky: T,
    /// The body force over the density.
    pub acceleration: [T; 3],
    /// For [`FourthOrder`](super::FourthOrder).
    pub tuned: Tuned<T>,
    /// For [`Mrt`](super::Mrt) and [`Central`](super::Central).
    pub kept: Kept<T>,
    /// For [`Cumulant`](super::Cumulant).
    pub regularised: bool,
    /// Whether any cell may feel a force.
    pub forced: bool,
}

/// What differs from cell to cell. These arrays have ghost cells, and a vector to spare at each end of a row.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Locals<T> {
    /// The shear rate, eddies aside, in place of that of the `Physics`.
    pub rates: Cells<T>,
    /// An acceleration along each axis, besides that of the `Physics`.
    pub forces: [Cells<T>; 3],
    /// Whether any of those exists.
    pub forced: bool,
}

impl<T: Scalar> Locals<T> {
    /// For cells that are all alike.
    pub const NONE: Self = Self { rates: Cells::NONE, forces: [Cells::NONE; 3], forced: false };

    /// Whether there is any array.
    #[inline(always)]
    pub fn exist(&self) -> bool {
        self.rates.exists() || self.forced
    }

    /// Adds `share` of the acceleration of `R::LANES` cells along a row to a vector.
    ///
    /// # Safety
    /// The arrays must hold those cells.
    #[inline(always)]
    pub unsafe fn push<R: Real<Scalar = T>>(&self, first: [i32; 3], share: f64, mut vector: [R; 3]) -> [R; 3] {
        if self.forced {
            thrice!(A {
                if self.forces[A].exists() {
                    fetch_next_row(&self.forces[A], first);
                    // SAFETY: the caller's promise.
                    vector[A] = unsafe { R::load(self.forces[A].at(first)) }.mul_add(R::of(share), vector[A]);
                }
            });
        }
        vector
    }
}

/// A CPU's step has more streams than it can follow by itself.
#[inline(always)]
fn fetch_next_row<T>(array: &Cells<T>, cell: [i32; 3]) {
    prefetch_line::<true, T>(array.at(cell).wrapping_offset(array.strides[0]));
}

impl<T: Scalar> Physics<T> {
    /// The shear rate, eddies aside, of `R::LANES` cells along a row.
    ///
    /// # Safety
    /// As for [`Locals::push`].
    #[inline(always)]
    pub unsafe fn rate_at<R: Real<Scalar = T>>(&self, locals: &Locals<T>, first: [i32; 3]) -> R {
        if locals.rates.exists() {
            fetch_next_row(&locals.rates, first);
        }
        // SAFETY: the caller's promise.
        unsafe { locals.rates.load_or(first, self.rate) }
    }

    /// The acceleration that all cells share.
    #[inline(always)]
    pub fn force<R: Real<Scalar = T>>(&self) -> [R; 3] {
        triple!(A => R::splat(self.acceleration[A]))
    }

    /// Whether Smagorinsky's model is on.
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
