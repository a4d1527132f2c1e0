//! The arrays of a block, as every stage sees them.

use super::Layer;
use crate::strides::{anew, hidden, prefetch_line};
use crate::{Array, Real, Scalar};

/// The cells that a stencil reads to each side, and so the depth of a block's ghosts.
pub const REACH: usize = 4;
/// The axis that points down.
pub const DEPTH: usize = 2;

/// Rows are a whole number of any vector long. Each `Array` starts at the block's first cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Volume<T> {
    /// Between rows, between planes, and between arrays.
    pub strides: [usize; 3],
    /// The wave's arrays, one after another.
    pub fields: Array<T>,
    /// The earth's, with the same strides.
    pub medium: Array<T>,
    /// Along each axis, what a sponge leaves of a wave in a step.
    pub sponge: [Array<T>; 3],
    /// The perfectly matched ones, along each axis.
    pub layers: [Layer<T>; 3],
    /// Whether the first plane is a free surface.
    pub has_surface: bool,
}

impl<T: Scalar> Volume<T> {
    #[inline(always)]
    pub(super) fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        x + y * self.strides[0] + z * self.strides[1]
    }

    #[inline(always)]
    pub(super) fn field(&self, array: usize, index: usize) -> *mut T {
        self.fields.at(index + array * self.strides[2])
    }

    /// The same, as the middle of a stencil.
    #[inline(always)]
    pub(super) fn centre(&self, array: usize, index: usize) -> *mut T {
        anew(self.field(array, index))
    }

    #[inline(always)]
    pub(super) fn property(&self, array: usize, index: usize) -> *mut T {
        self.medium.at(index + array * self.strides[2])
    }

    /// The values along an axis, from `REACH` cells before `at` to as many after.
    #[inline(always)]
    pub(super) unsafe fn line<R: Real<Scalar = T>>(&self, axis: usize, at: *mut T) -> [R; 9] {
        // SAFETY: the caller's promise.
        unsafe { line(axis, [self.strides[0], self.strides[1]], at) }
    }

    #[inline(always)]
    pub(super) unsafe fn row_damping(&self, y: usize, z: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.sponge[1].get(y) * self.sponge[2].get(z) }
    }

    #[inline(always)]
    pub(super) unsafe fn damping<R: Real<Scalar = T>>(&self, x: usize, of_row: T) -> R {
        // SAFETY: the caller's promise.
        unsafe { R::load(self.sponge[0].at(x)) * R::splat(of_row) }
    }

    /// Where a row's cells start and end that are neither in a layer nor near a free surface.
    #[inline(always)]
    pub(super) fn plain(&self, y: usize, z: usize) -> [usize; 2] {
        let is_between =
            |axis: usize, place: usize| (self.layers[axis].between[0]..self.layers[axis].between[1]).contains(&place);
        if is_between(1, y) && is_between(DEPTH, z) && (z > REACH || !self.has_surface) {
            self.layers[0].between
        } else {
            [0; 2]
        }
    }

    /// Puts the image of a value above a free surface. A staggered value lies half a cell below its `depth`.
    #[inline(always)]
    pub(super) unsafe fn mirror<R: Real<Scalar = T>>(&self, at: *mut T, depth: usize, is_staggered: bool, image: R) {
        let height = depth + usize::from(is_staggered);
        if height.wrapping_sub(1) < REACH && self.has_surface {
            // SAFETY: the caller's promise; the image is a ghost.
            unsafe { image.store(at.sub((depth + height) * self.strides[1])) }
        }
    }
}

/// Loads that go unused cost nothing, and are not made.
#[inline(always)]
pub(super) unsafe fn line<R: Real>(axis: usize, strides: [usize; 2], at: *mut R::Scalar) -> [R; 9] {
    // SAFETY: the caller's promise.
    unsafe {
        if axis == 0 {
            return R::load_around(at);
        }
        // A CPU's address can add a register once, twice or four times, so these four serve the whole line.
        let one = hidden(strides[axis - 1] * size_of::<R::Scalar>());
        let (three, before) = (hidden(3 * one), anew(at.byte_sub(4 * one)));
        let bytes = [0, one, 2 * one, three, 4 * one];
        nine!(N => R::load(if N < REACH { before.byte_add(bytes[N % REACH]) } else { at.byte_add(bytes[N.saturating_sub(REACH)]) }))
    }
}

/// Tells a CPU of a stream that comes from beyond its core's own caches.
#[inline(always)]
pub(super) fn look_ahead<T>(at: *mut T) {
    prefetch_line::<true, T>(at.wrapping_byte_add(512));
}
