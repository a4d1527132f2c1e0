//! Work on every cell of a block that reads the flow there.

use super::{Lattice, Moments, View};
use crate::grid::unflatten;
use crate::rows::Rowwise;
use crate::{Kernel, Real, Scalar};

/// What a [`Pass`] does with the moments of each cell.
pub trait CellWork<T>: Copy {
    /// The first word of its PTX entry point's name.
    const NAME: &str;

    /// Whether it reads only the momentum, which it then gets as the velocity of a fluid of density 1.
    #[inline(always)]
    fn reads_only_momentum(&self) -> bool {
        false
    }

    /// Does `R::LANES` cells along a row. Those past its end may write to the padding of arrays.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    unsafe fn cells<L: Lattice, R: Real<Scalar = T>>(&self, view: &View<L, T>, first: [usize; 3], flow: &Moments<R>);
}

/// An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pass<L, T, W> {
    /// The flow that is read.
    pub view: View<L, T>,
    /// Done once on every cell, solid ones too.
    pub work: W,
}

impl<L: Lattice, T: Scalar, W: CellWork<T>> Rowwise for Pass<L, T, W> {
    fn size(&self) -> [usize; 3] {
        self.view.size()
    }

    #[inline(always)]
    unsafe fn row<R: Real<Scalar = T>>(&self, y: usize, z: usize) {
        let Self { view, work } = self;
        // SAFETY: the caller's promise.
        unsafe {
            let row = view.state.row(y, z);
            for x in (0..view.size()[0]).step_by(R::LANES) {
                let flow = match work.reads_only_momentum() {
                    true => view.fluid([x, y, z], Moments::equilibrium(R::of(0.), view.state.momentum_along(&row, x))),
                    false => view.moments_along::<R>(&row, [x, y, z]),
                };
                work.cells(view, [x, y, z], &flow);
            }
        }
    }
}

impl<L: Lattice, T: Scalar, W: CellWork<T>> Kernel for Pass<L, T, W> {
    type Scalar = T;
    const NAME: &[&str] = &[W::NAME, L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Self { view, work } = self;
        let cell = unflatten(item, view.size());
        // SAFETY: the caller's promise.
        unsafe {
            let flow = match work.reads_only_momentum() {
                true => view.fluid(cell, Moments::equilibrium(T::of(0.), view.state.momentum(cell))),
                false => view.moments(cell),
            };
            work.cells(view, cell, &flow);
        }
    }
}
