//! Work on every cell of a block. A GPU's thread takes a cell, and a CPU a vector of them along a row.

use crate::grid::{signed, unflatten};
use crate::{Kernel, Real, Scalar};

/// A kernel whose items are the cells of a block.
pub trait Rowwise: Kernel {
    /// The block's cells along each axis.
    fn size(&self) -> [usize; 3];

    /// Does a row's items.
    ///
    /// # Safety
    /// As for [`Kernel::run`], on a CPU.
    unsafe fn row<R: Real<Scalar = Self::Scalar>>(&self, y: usize, z: usize);
}

/// Work on plain arrays.
pub trait ArrayWork: Copy {
    /// The precision that it computes in.
    type Scalar: Scalar;
    /// The first word of its PTX entry point's name.
    const NAME: &str;

    /// Does `R::LANES` cells along a row. Those past its end may write to the padding of arrays.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    unsafe fn cells<R: Real<Scalar = Self::Scalar>>(&self, first: [i32; 3], size: [i32; 3]);
}

/// Makes a kernel of some [`ArrayWork`]. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Over<W> {
    /// The block's cells along each axis.
    pub size: [usize; 3],
    /// Done once on every cell.
    pub work: W,
}

impl<W: ArrayWork> Rowwise for Over<W> {
    fn size(&self) -> [usize; 3] {
        self.size
    }

    #[inline(always)]
    unsafe fn row<R: Real<Scalar = W::Scalar>>(&self, y: usize, z: usize) {
        for x in (0..self.size[0]).step_by(R::LANES) {
            // SAFETY: the caller's promise.
            unsafe { self.work.cells::<R>(signed([x, y, z]), signed(self.size)) }
        }
    }
}

impl<W: ArrayWork> Kernel for Over<W> {
    type Scalar = W::Scalar;
    const NAME: &[&str] = &[W::NAME, W::Scalar::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.work.cells::<W::Scalar>(signed(unflatten(item, self.size)), signed(self.size)) }
    }
}
