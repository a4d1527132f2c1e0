//! Convolutional perfectly matched layers (Komatitsch and Martin, 2007). A derivative `d` across one becomes `d + m`,
//! where `m` remembers its past: `m = decay * m + gain * d` at each step.

use super::volume::line;
use crate::{Array, Real, Scalar};
use core::ops::Range;

/// The layers at both ends of one axis. Their arrays have the ghosts of a field.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Layer<T> {
    /// The cells between them. Along x, both ends are whole numbers of vectors.
    pub between: [usize; 2],
    /// How many of those `memory` leaves out.
    pub skipped: usize,
    /// Along the axis: the gain and the decay at the cells, and then both at half a cell further.
    pub profiles: [Array<T>; 4],
    /// The arrays of `m`, for the cells in the layers.
    pub memory: Array<T>,
    /// As a field's.
    pub strides: [usize; 3],
}

impl<T: Scalar> Layer<T> {
    /// Where a cell's first memory is, if it is in a layer.
    #[inline(always)]
    pub(super) fn memory_of(&self, axis: usize, mut cell: [usize; 3]) -> Option<*mut T> {
        if cell[axis] >= self.between[1] {
            cell[axis] = cell[axis].wrapping_sub(self.skipped);
        } else if cell[axis] >= self.between[0] {
            return None;
        }
        Some(self.memory.at(cell[0] + cell[1] * self.strides[0] + cell[2] * self.strides[1]))
    }

    /// The parts of a box of cells that are in each of the two.
    #[inline(always)]
    pub(super) fn ends(&self, axis: usize, cells: [Range<usize>; 3]) -> [[Range<usize>; 3]; 2] {
        let (Range { start, end }, mut ends) = (cells[axis].clone(), [cells.clone(), cells]);
        (ends[0][axis], ends[1][axis]) = (start..end.min(self.between[0]), start.max(self.between[1])..end);
        ends
    }

    #[inline(always)]
    pub(super) unsafe fn profile<R: Real<Scalar = T>>(&self, axis: usize, profile: usize, place: usize) -> [R; 9] {
        let at = self.profiles[profile].at(place);
        // SAFETY: the caller's promise.
        unsafe { if axis == 0 { R::load_around(at) } else { nine!(N => R::splat(*at.sub(4).add(N))) } }
    }

    /// One of the memories that start at `memory`, along the axis.
    #[inline(always)]
    pub(super) unsafe fn line<R: Real<Scalar = T>>(&self, axis: usize, memory: *mut T, array: usize) -> [R; 9] {
        // SAFETY: the caller's promise.
        unsafe { line(axis, [self.strides[0], self.strides[1]], memory.add(array * self.strides[2])) }
    }

    /// Steps one of a cell's memories, and returns it.
    #[inline(always)]
    pub(super) unsafe fn remember<R: Real<Scalar = T>>(
        &self,
        (axis, place, is_staggered): (usize, usize, bool),
        (memory, array): (*mut T, usize),
        derivative: R,
    ) -> R {
        // SAFETY: the caller's promise.
        unsafe {
            let first = 2 * usize::from(is_staggered);
            let (gain, decay) =
                (self.profile::<R>(axis, first, place)[4], self.profile::<R>(axis, first + 1, place)[4]);
            let at = memory.add(array * self.strides[2]);
            let memory = decay.mul_add(R::load(at), gain * derivative);
            memory.store(at);
            memory
        }
    }
}
