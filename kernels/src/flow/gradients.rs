//! The velocity's gradient, and the stress on walls. Both need the cells around, so the velocity is first stored.

use super::view::Tensor;
use super::{Lattice, View};
use crate::grid::{Layout, flatten, unflatten};
use crate::{Kernel, Real, Scalar};

/// The nearest wall of a cell that has one along an axis.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WallPatch<T> {
    /// The cell's number in its block.
    pub cell: usize,
    /// Into the fluid.
    pub normal: [T; 3],
    /// From the cell's centre, in cells.
    pub distance: T,
}

/// The stored velocity of a block and of the cells around it, and its viscous stress if `arrays` is 9.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Motion<T> {
    /// The velocity's three arrays; then the stress's xx, yy, zz, yz, xz and xy.
    pub values: *mut T,
    /// Of `values`, with a layer of ghosts.
    pub layout: Layout,
    /// 3 or 9.
    pub arrays: usize,
    /// Whether the block is its own neighbour along each axis.
    pub wrapped: [bool; 3],
    /// For each cell, bit 2 axis + side says that no fluid can be reached that way.
    pub blocked: *const u8,
    /// In the order of their cells.
    pub patches: *const WallPatch<T>,
    /// The length of `patches`.
    pub patch_count: usize,
}

impl<T: Scalar> Motion<T> {
    #[inline(always)]
    unsafe fn value(&self, array: usize, index: usize) -> *mut T {
        // SAFETY: the caller names a place in the arrays.
        unsafe { self.values.add(index + array * self.layout.array_stride) }
    }

    /// The index of the neighbour on one side, or of the cell itself if that side is blocked; and the cells moved.
    #[inline(always)]
    unsafe fn beside<const AXIS: usize>(&self, cell: [usize; 3], side: usize) -> (usize, T) {
        let (index, last) = (self.layout.index(cell), self.layout.size[AXIS] - 1);
        // SAFETY: the caller names a cell of the block.
        if unsafe { *self.blocked.add(flatten(cell, self.layout.size)) } >> (2 * AXIS + side) & 1 == 1 {
            return (index, T::of(0.));
        }
        let cells = if self.wrapped[AXIS] && cell[AXIS] == side * last { -(last as isize) } else { 1 };
        let shift = triple!(A => if A != AXIS { 0 } else if side == 1 { cells } else { -cells });
        (index.wrapping_add_signed(self.layout.offset(0, shift)), T::of(1.))
    }

    /// The derivative of an array along an axis: central, or one-sided next to a wall. Also whether it is central.
    #[inline(always)]
    unsafe fn derivative<const AXIS: usize>(&self, array: usize, cell: [usize; 3]) -> (T, bool) {
        // SAFETY: the caller names a cell of the block, whose neighbours are stored.
        unsafe {
            let ((below, down), (above, up)) = (self.beside::<AXIS>(cell, 0), self.beside::<AXIS>(cell, 1));
            let (difference, central) = (*self.value(array, above) - *self.value(array, below), down + up == T::of(2.));
            (if central { T::of(0.5) * difference } else { difference }, central)
        }
    }

    /// `[a][b]` is the derivative of component b along axis a. Next to a wall, the derivative across it follows
    /// from the one along it and the cell's own `strain`, which keeps the second order.
    ///
    /// # Safety
    /// The cell must be the block's, and the velocity stored.
    #[inline(always)]
    pub unsafe fn gradient(&self, cell: [usize; 3], strain: &Tensor<T>) -> Tensor<T> {
        // SAFETY: the caller's promise.
        let plain = triple!(A => triple!(B => unsafe { self.derivative::<A>(B, cell) }));
        triple!(A => triple!(B => match (plain[A][B], plain[B][A]) {
            ((central, true), _) => central,
            (_, (along, true)) => T::of(2.) * strain[A][B] - along,
            ((one, _), (other, _)) => strain[A][B] + T::of(0.5) * (one - other),
        }))
    }

    /// The shear stress that the fluid puts on the cell's wall, extrapolated to the wall; zero if it has none.
    ///
    /// # Safety
    /// The cell must be the block's, and the stress stored.
    #[inline(always)]
    pub unsafe fn wall_shear(&self, cell: [usize; 3]) -> [T; 3] {
        let number = flatten(cell, self.layout.size);
        // SAFETY: the caller's promise.
        unsafe {
            let patches = core::slice::from_raw_parts(self.patches, self.patch_count);
            let Some(WallPatch { normal, distance, .. }) =
                patches.get(patches.partition_point(|patch| patch.cell < number)).filter(|patch| patch.cell == number)
            else {
                return [T::of(0.); 3];
            };
            let mut traction = [T::of(0.); 3];
            thrice!(A { thrice!(B {
                let array = const { stress_array(A, B) };
                let mut stress = *self.value(array, self.layout.index(cell));
                thrice!(C { stress = stress - *distance * normal[C] * self.derivative::<C>(array, cell).0 });
                traction[A] = traction[A] + stress * normal[B];
            }); });
            let pressing = traction[0] * normal[0] + traction[1] * normal[1] + traction[2] * normal[2];
            triple!(A => traction[A] - pressing * normal[A])
        }
    }
}

const fn stress_array(a: usize, b: usize) -> usize {
    if a == b { 3 + a } else { 9 - a - b }
}

/// Stores a block's own part of its `Motion`. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Derive<L, T> {
    /// The flow that is read.
    pub view: View<L, T>,
    /// Its ghosts are left to the exchange.
    pub motion: Motion<T>,
}

impl<L: Lattice, T: Scalar> Kernel for Derive<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["derive", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Self { view, motion } = self;
        let cell = unflatten(item, motion.layout.size);
        // SAFETY: the caller's promise.
        unsafe {
            let (moments, index) = (view.moments(cell), motion.layout.index(cell));
            thrice!(A { *motion.value(A, index) = moments.velocity[A] });
            if motion.arrays > 3 {
                let strain = view.strain(cell, &moments);
                let twice_viscosity = (T::of(2.) / view.rate(cell, &moments) - T::of(1.)) * T::of(1. / 3.);
                thrice!(A { thrice!(B { *motion.value(const { stress_array(A, B) }, index) = twice_viscosity * strain[A][B] }); });
            }
        }
    }
}

/// The sum of the products of two tensors' parts.
#[inline(always)]
pub(super) fn contract<R: Real>(first: &Tensor<R>, second: &Tensor<R>) -> R {
    let mut sum = R::of(0.);
    thrice!(A { thrice!(B { sum = sum + first[A][B] * second[A][B] }); });
    sum
}

#[inline(always)]
pub(super) fn transposed<T: Scalar>(tensor: &Tensor<T>) -> Tensor<T> {
    triple!(A => triple!(B => tensor[B][A]))
}
