//! Reductions in a fixed order, without atomics.

use crate::Kernel;

/// A summary of some cells, which can take in that of others. The default summarises none.
pub trait Summary: Copy + Default {
    /// Its word in the name of its [`Fold`]'s PTX entry point.
    const NAME: &str;

    /// The summary of the cells of both.
    fn merge(self, other: Self) -> Self;
}

/// One level of a reduction tree. Item `n` merges the inputs from `bounds[n]` up to `bounds[n + 1]`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Fold<S> {
    /// The level below.
    pub inputs: *const S,
    /// One more than there are items.
    pub bounds: *const usize,
    /// One for each item.
    pub outputs: *mut S,
}

impl<S: Summary> Kernel for Fold<S> {
    type Scalar = f64;
    const NAME: &[&str] = &["fold", S::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let inputs = *self.bounds.add(item)..*self.bounds.add(item + 1);
            *self.outputs.add(item) = inputs.fold(S::default(), |all, input| all.merge(*self.inputs.add(input)));
        }
    }
}

/// Six sums, whose meaning is up to whoever adds to them.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Sums(pub [f64; 6]);

impl Summary for Sums {
    const NAME: &str = "sums";

    #[inline(always)]
    fn merge(mut self, other: Self) -> Self {
        unroll!(N in [0, 1, 2, 3, 4, 5] { self.0[N] += other.0[N] });
        self
    }
}
