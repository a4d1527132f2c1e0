//! The shape of work that either device can run.

/// Work on numbered items that are independent of each other. The value holds the arguments, and is `repr(C)`
/// because a GPU receives it as bytes.
pub trait Kernel: Copy {
    /// The precision that it computes in.
    type Scalar: crate::Scalar;
    /// The words of the PTX entry point's name, which underscores join.
    const NAME: &[&str];
    /// Enough items to outweigh handing them to another of a CPU's threads.
    const ITEMS_PER_JOB: usize = 2048;

    /// Does one item.
    ///
    /// # Safety
    /// The arguments must point to live memory of the device, as long as their documentation says, which nothing
    /// but other items of this kernel uses meanwhile.
    unsafe fn run(&self, item: usize);
}

/// A kernel whose items a CPU takes a vector at a time.
pub trait Packetwise: Kernel {
    /// Does the items from `first` on, as many as `R` has lanes and the kernel has left.
    ///
    /// # Safety
    /// As for [`Kernel::run`].
    unsafe fn packet<R: crate::Real<Scalar = Self::Scalar>>(&self, first: usize);
}

/// An argument that is an array on the device. Its methods need an index within it, and live memory.
#[repr(transparent)]
pub struct Array<T>(pub *mut T);

impl<T> Clone for Array<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Array<T> {}

#[expect(clippy::missing_safety_doc, reason = "the type's documentation has it")]
impl<T: Copy> Array<T> {
    /// Stands for an optional argument that is left out.
    pub const ABSENT: Self = Self(core::ptr::null_mut());

    /// Whether it is not [`Self::ABSENT`].
    #[inline(always)]
    pub fn exists(self) -> bool {
        !self.0.is_null()
    }

    /// A value's address. Any index will do.
    #[inline(always)]
    pub fn at(self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }

    /// Tells a CPU that a value will soon be needed. Any index will do.
    #[inline(always)]
    pub fn prefetch(self, index: usize) {
        crate::strides::prefetch_line::<false, T>(self.at(index));
    }

    /// Reads a value, with no check of bounds.
    #[inline(always)]
    pub unsafe fn get(self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { *self.0.add(index) }
    }

    /// Writes a value, with no check of bounds.
    #[inline(always)]
    pub unsafe fn set(self, index: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { *self.0.add(index) = value }
    }
}

/// The one parameter of every PTX entry point.
#[repr(C)]
pub struct Launch<K> {
    /// Its arguments.
    pub kernel: K,
    /// The item of the launch's first thread.
    pub first: usize,
    /// Threads from this item on do nothing.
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
    /// From the next step on.
    pub values: [T; AHEAD],
    /// In the device's memory.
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
