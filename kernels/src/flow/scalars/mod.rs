//! Scalars that the flow carries, on D3Q7 or D2Q5. Their populations are stored less those of a uniform level.
//!
//! Each link between two cells has two slots. A cell reads what arrives from one and overwrites it with what leaves,
//! and in the next step the two change roles; so streaming moves nothing. A step is [`Arrive`], [`Diffuse`],
//! [`Depart`] and the exchange, and the state between steps is what leaves each cell.

mod currents;
mod diffuse;
mod links;
mod tally;

pub use currents::{Balance, CURRENT_STEPS, Channel, Faces, Foresee, Gate};
pub use diffuse::{Diffuse, Lift};
pub use links::{Arrive, Depart, ScalarLink};
pub use tally::{Extent, ScalarEntry, SurveyScalar, TallyScalar};

use crate::grid::Cells;
use crate::{Real, Scalar};

/// A scalar on a block, as one step sees it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Carried<T> {
    /// The population that stays in each cell.
    pub rest: Cells<T>,
    /// Along each axis, the slot of a cell's lower and upper link. They have the strides of `rest`.
    pub slots: [[*mut T; 2]; 3],
    /// How many axes have slots; 0 for a plain array.
    pub dimensions: usize,
    /// 1 over the capacity, if cells differ. It is negated in a solid that conducts, and 0 in any other.
    pub volumes: Cells<T>,
    /// What a cell gains in a step, if cells differ; and else `source`.
    pub sources: Cells<T>,
    /// The gain in a step, where there are no `sources`.
    pub source: T,
}

impl<T: Scalar> Carried<T> {
    /// A plain array, which is its own value.
    pub fn plain(values: Cells<T>) -> Self {
        let (slots, none) = ([[core::ptr::null_mut(); 2]; 3], Cells::NONE);
        Self { rest: values, slots, dimensions: 0, volumes: none, sources: none, source: T::of(0.) }
    }

    /// The populations on each cell's lower (0) or upper (1) link.
    #[inline(always)]
    pub fn slot(&self, axis: usize, side: usize) -> Cells<T> {
        Cells { first: self.slots[axis][side], ..self.rest }
    }

    /// What `R::LANES` cells along a row hold, and their value.
    ///
    /// # Safety
    /// The first must be the block's, and the arrays live.
    #[inline(always)]
    pub unsafe fn amount_and_value<R: Real<Scalar = T>>(&self, first: [i32; 3]) -> [R; 2] {
        // SAFETY: the caller's promise.
        unsafe {
            let mut sum = R::load(self.rest.at(first));
            thrice!(A {
                if A < self.dimensions {
                    sum = sum + (R::load(self.slot(A, 0).at(first)) + R::load(self.slot(A, 1).at(first)));
                }
            });
            // What leaves has had a whole step of the source, and the cell itself half of one.
            let amount = self.sources.load_or::<R>(first, self.source).mul_add(R::of(-0.5), sum);
            [amount, amount * self.volumes.load_or::<R>(first, T::of(1.)).abs()]
        }
    }
}
