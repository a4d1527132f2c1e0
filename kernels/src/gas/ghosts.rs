//! The ghost cells at the two ends of each pencil, where no other rank fills them.

use super::state::{Pencils, VALUES};
use super::sweep::GHOSTS;
use crate::{Array, Kernel, Scalar};

/// What fills the ghosts beyond one end of a block.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Face {
    /// Another rank does.
    Remote,
    /// The cells at the block's other end.
    Wrapped,
    /// The mirror image.
    Wall,
    /// Copies of the last cell.
    Outflow,
    /// Given values.
    Inlet,
}

/// An item is a pencil.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FillGhosts<T> {
    /// The state, along the axis whose ghosts are filled.
    pub pencils: Pencils<T>,
    /// The lower and the upper end.
    pub faces: [Face; 2],
    /// For each pencil, an inlet's conserved values in the pencils' order.
    pub inlets: [Array<[T; VALUES]>; 2],
}

impl<T: Scalar> Kernel for FillGhosts<T> {
    type Scalar = T;
    const NAME: &[&str] = &["gas_ghosts", T::NAME];
    const ITEMS_PER_JOB: usize = 512;

    #[inline(always)]
    unsafe fn run(&self, pencil: usize) {
        let (Pencils { arrays, strides, size }, offset) = (self.pencils, self.pencils.offset(pencil));
        let length = size[0] as isize;
        // From the inside out, so that a pencil shorter than the ghosts repeats itself.
        for layer in 0..GHOSTS as isize {
            unroll!(SIDE in [0, 1] {
                let (face, place) = (self.faces[SIDE], |cell| offset + strides[0] * if SIDE == 0 { cell } else { length - 1 - cell });
                let source = match face {
                    Face::Wrapped => length - 1 - layer,
                    Face::Wall => layer,
                    _ => 0,
                };
                each_value!(N { if face != Face::Remote && arrays[N].exists() {
                    // SAFETY: the caller's promise.
                    unsafe {
                        let value = if face == Face::Inlet { (*self.inlets[SIDE].at(pencil))[N] } else { *arrays[N].0.offset(place(source)) };
                        *arrays[N].0.offset(place(-1 - layer)) = if N == 1 && face == Face::Wall { -value } else { value };
                    }
                } });
            });
        }
    }
}
