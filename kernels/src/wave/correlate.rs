//! The products of a field and its adjoint, whose sums over time give a gradient or an image.

use crate::rows::ArrayWork;
use crate::{Array, Real, Scalar};

/// Adds one moment's products. The fields are stresses, the normal ones first; an acoustic field counts as one of those.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Correlate<T> {
    /// The source's field.
    pub forward: Array<T>,
    /// The receivers' field, at the same moment.
    pub adjoint: Array<T>,
    /// From [`Self::SQUARES`] on; added to.
    pub sums: Array<T>,
    /// Of all three: between rows, between planes, and between arrays.
    pub strides: [usize; 3],
    /// How many of the fields are normal stresses.
    pub normals: usize,
    /// How many fields there are in all.
    pub stresses: usize,
}

impl<T> Correlate<T> {
    /// The sums are of the forward field's squares,
    pub const SQUARES: usize = 0;
    /// of the mean normal stresses,
    pub const MEANS: usize = 1;
    /// and, if there are several, of what the normal stresses differ from their means by. Each shear stress's follow.
    pub const DEVIATIONS: usize = 2;
}

impl<T: Scalar> ArrayWork for Correlate<T> {
    type Scalar = T;
    const NAME: &str = "wave_correlate";

    #[inline(always)]
    unsafe fn cells<R: Real<Scalar = T>>(&self, [x, y, z]: [i32; 3], _: [i32; 3]) {
        let index = x as usize + y as usize * self.strides[0] + z as usize * self.strides[1];
        let at = |values: Array<T>, array: usize| values.at(index + array * self.strides[2]);
        macro_rules! add {
            ($array:expr, $value:expr) => {
                (R::load(at(self.sums, $array)) + $value).store(at(self.sums, $array))
            };
        }
        // SAFETY: the caller's promise.
        unsafe {
            let (mut squares, mut means) = (R::of(0.), [R::of(0.); 2]);
            let share = R::splat(T::of(1.) / T::from(self.normals as i8));
            for stress in 0..self.stresses {
                let (forward, adjoint) = (R::load(at(self.forward, stress)), R::load(at(self.adjoint, stress)));
                squares = forward.mul_add(forward, squares);
                if stress < self.normals {
                    means = [share.mul_add(forward, means[0]), share.mul_add(adjoint, means[1])];
                } else {
                    add!(Self::DEVIATIONS + 1 + stress - self.normals, forward * adjoint);
                }
            }
            add!(Self::SQUARES, squares);
            add!(Self::MEANS, means[0] * means[1]);
            if self.normals > 1 {
                let mut deviations = R::of(0.);
                for stress in 0..self.normals {
                    let (forward, adjoint) = (R::load(at(self.forward, stress)), R::load(at(self.adjoint, stress)));
                    deviations = (forward - means[0]).mul_add(adjoint - means[1], deviations);
                }
                add!(Self::DEVIATIONS, deviations);
            }
        }
    }
}
