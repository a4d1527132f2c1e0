//! The shape of work that either device can run.

/// Work on numbered items that are independent of each other. The value holds the arguments, and is `repr(C)`
/// because a GPU receives it as bytes.
pub trait Kernel: Copy {
    /// The precision that it computes in.
    type Scalar: crate::Scalar;
    /// The words of the PTX entry point's name, which underscores join.
    const NAME: &[&str];

    /// Does one item.
    ///
    /// # Safety
    /// The arguments must point to live memory of the device, as long as their documentation says, which nothing
    /// but other items of this kernel uses meanwhile.
    unsafe fn run(&self, item: usize);
}

/// The one parameter of every PTX entry point.
#[repr(C)]
pub struct Launch<K> {
    pub kernel: K,
    pub first: usize,
    pub end: usize,
}

/// The threads of a GPU that run in step.
pub const WARP: usize = 32;

/// Work in which the threads of a GPU's block help each other. The value is the entry point's one parameter.
pub trait BlockKernel: Copy {
    /// As for [`Kernel::NAME`].
    const NAME: &[&str];
}

/// How many values a [`Put`] holds, and so how many steps a solver can prepare at once.
pub const AHEAD: usize = 72;

/// Writes a value for each coming step. Unlike a copy, it never makes the host wait. It has one item.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Put<T> {
    pub values: [T; AHEAD],
    pub to: *mut [T; AHEAD],
}

impl<T: crate::Scalar> Kernel for Put<T> {
    type Scalar = T;
    const NAME: &[&str] = &["put", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, _: usize) {
        const { assert!(AHEAD == 9 * 8) };
        unroll!(A in [0, 1, 2, 3, 4, 5, 6, 7, 8] { unroll!(B in [0, 1, 2, 3, 4, 5, 6, 7] {
            // SAFETY: the caller's promise.
            unsafe { (*self.to)[8 * A + B] = self.values[8 * A + B] }
        }); });
    }
}
