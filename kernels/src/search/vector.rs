//! Vectors in double precision, in which single queries are answered whatever the tree's precision.

use crate::Scalar;
pub use crate::flow::cross;

/// A point or a step, along x, y and z.
pub type Vector = [f64; 3];

/// A point with up to three coordinates, the missing ones being zero.
#[inline(always)]
pub fn in_space<T: Scalar, const D: usize>(point: [T; D]) -> [T; 3] {
    const { assert!(D <= 3) };
    triple!(AXIS => point.get(AXIS).copied().unwrap_or(T::of(0.)))
}

/// The same point in double precision, exactly.
#[inline(always)]
pub fn wide<T: Scalar>(point: [T; 3]) -> Vector {
    triple!(AXIS => point[AXIS].to_f64())
}

/// The step from `b` to `a`.
#[inline(always)]
pub fn minus(a: Vector, b: Vector) -> Vector {
    triple!(AXIS => a[AXIS] - b[AXIS])
}

/// `from + times * step`.
#[inline(always)]
pub fn along(from: Vector, step: Vector, times: f64) -> Vector {
    triple!(AXIS => from[AXIS] + times * step[AXIS])
}

/// Not fused, so that a distance has the bits that SciPy and scikit-learn compare with a radius.
#[inline(always)]
pub fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The square of its length.
#[inline(always)]
pub fn squared(a: Vector) -> f64 {
    dot(a, a)
}

/// An interval in another precision, a little wider so that it loses nothing.
#[inline(always)]
pub fn outward<T: Scalar>([low, high]: [f64; 2], scale: f64) -> [T; 2] {
    let margin = 4. * T::EPSILON * scale + T::MIN_POSITIVE.to_f64();
    [T::from_f64(low - margin), T::from_f64(high + margin)]
}
