//! Running means and covariances, by Welford's update. In `f32` each keeps what its last rounding lost (Kahan).

use super::{Carried, CellWork, Lattice, Moments, View};
use crate::grid::{Cells, signed};
use crate::rows::ArrayWork;
use crate::{Real, Scalar};

/// Arrays of means, which are to take in one more sample.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Means<T> {
    /// The first mean's array.
    pub first: Cells<T>,
    /// In values, from one array to the next.
    pub array_stride: isize,
    /// 1 over the number of samples, this one included.
    pub weight: T,
}

impl<T: Scalar> Means<T> {
    /// The arrays that a mean takes. It is the first of them.
    pub const ARRAYS: usize = if size_of::<T>() == 4 { 2 } else { 1 };

    /// The numbers of the flow's means; part of the checkpoint format. Two dimensions have the first six.
    pub const DENSITY: usize = 0;
    /// Those of the velocity along each axis.
    pub const VELOCITY: [usize; 3] = [1, 2, 6];
    /// Those of the covariance of each two of its components.
    pub const COVARIANCE: [[usize; 3]; 3] = [[3, 5, 8], [5, 4, 9], [8, 9, 7]];

    /// Returns the sample less the mean so far.
    #[inline(always)]
    unsafe fn take_in<R: Real<Scalar = T>>(&self, number: usize, cell: [i32; 3], sample: R) -> R {
        // SAFETY: the callers name cells of the block, and means that it has.
        unsafe {
            let place = self.first.at(cell).offset((Self::ARRAYS * number) as isize * self.array_stride);
            let remainder = place.wrapping_offset(self.array_stride);
            let (mean, lost) = (R::load(place), if Self::ARRAYS == 2 { R::load(remainder) } else { R::of(0.) });
            let departure = (sample - mean) - lost;
            let change = departure.mul_add(R::splat(self.weight), lost);
            (mean + change).store(place);
            if Self::ARRAYS == 2 {
                (change - ((mean + change) - mean)).store(remainder);
            }
            departure
        }
    }
}

/// Takes each cell's density and velocity into their means and covariances.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct AverageFlow<T>(pub Means<T>);

impl<T: Scalar> CellWork<T> for AverageFlow<T> {
    const NAME: &str = "average_flow";

    #[inline(always)]
    unsafe fn cells<L: Lattice, R: Real<Scalar = T>>(&self, _: &View<L, T>, first: [usize; 3], flow: &Moments<R>) {
        let (Self(means), cell, mut departures) = (self, signed(first), [R::of(0.); 3]);
        let remaining = R::splat(T::of(1.) - means.weight);
        // SAFETY: the caller's promise.
        unsafe {
            means.take_in(Means::<T>::DENSITY, cell, flow.excess);
            thrice!(A { if const { A < L::DIMENSIONS } {
                departures[A] = means.take_in(const { Means::<T>::VELOCITY[A] }, cell, flow.velocity[A]);
                thrice!(B { if const { B <= A } {
                    means.take_in(const { Means::<T>::COVARIANCE[A][B] }, cell, departures[A] * departures[B] * remaining);
                } });
            } });
        }
    }
}

/// Takes each cell's value of a scalar into its mean.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AverageScalar<T> {
    /// The present sample.
    pub scalar: Carried<T>,
    /// All of the block's, the flow's too.
    pub means: Means<T>,
    /// Which of them is this scalar's.
    pub number: usize,
}

impl<T: Scalar> ArrayWork for AverageScalar<T> {
    type Scalar = T;
    const NAME: &str = "average_scalar";

    #[inline(always)]
    unsafe fn cells<R: Real<Scalar = T>>(&self, first: [i32; 3], _: [i32; 3]) {
        // SAFETY: the caller's promise.
        unsafe { self.means.take_in(self.number, first, self.scalar.amount_and_value::<R>(first)[1]) };
    }
}
