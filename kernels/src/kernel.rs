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
