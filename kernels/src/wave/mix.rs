//! Sources and receivers. Both are sparse sums, each taken by one item in a fixed order.

use crate::{Array, Kernel, Scalar};

/// One weighted sum of a [`Mix`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sum {
    /// Where it goes.
    pub place: usize,
    /// Where its terms start and end.
    pub terms: [usize; 2],
}

/// An item is a sum.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Mix<T> {
    /// What the terms index: a field, or a source's samples.
    pub from: Array<T>,
    /// What the sums' places index.
    pub to: Array<T>,
    /// One for each item, no two with the same place.
    pub sums: Array<Sum>,
    /// Of each term, in `from`.
    pub indices: Array<usize>,
    /// One for each term.
    pub weights: Array<T>,
    /// Whether a sum adds to what is in its place.
    pub adds: bool,
}

impl<T: Scalar> Kernel for Mix<T> {
    type Scalar = T;
    const NAME: &[&str] = &["wave_mix", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let Sum { place, terms: [mut term, end] } = self.sums.get(item);
            // Four parts, so that their loads and products overlap.
            let mut parts = [if self.adds { self.to.get(place) } else { T::of(0.) }, T::of(0.), T::of(0.), T::of(0.)];
            while term + 4 <= end {
                unroll!(N in [0, 1, 2, 3] {
                    parts[N] = self.weights.get(term + N).mul_add(self.from.get(self.indices.get(term + N)), parts[N]);
                });
                term += 4;
            }
            for term in term..end {
                parts[0] = self.weights.get(term).mul_add(self.from.get(self.indices.get(term)), parts[0]);
            }
            self.to.set(place, (parts[0] + parts[1]) + (parts[2] + parts[3]));
        }
    }
}
