//! Reaching many arrays from a CPU's inner loop, where loads and stores are what is scarce.

/// The same place in arrays that lie a stride apart.
pub(crate) struct Strides<T> {
    place: *mut T,
    stride: isize,
}

impl<T> Strides<T> {
    #[inline(always)]
    pub fn new(place: *mut T, stride: isize) -> Self {
        Self { place, stride }
    }

    /// Each address is added up anew. The compiler would else keep them all on the stack, and load them.
    #[inline(always)]
    pub fn next(&mut self) -> *mut T {
        #[cfg(target_arch = "x86_64")]
        {
            let mut address = self.place.addr();
            // SAFETY: does nothing.
            unsafe { core::arch::asm!("/* {} */", inout(reg) address, options(pure, nomem, nostack, preserves_flags)) };
            self.place = self.place.with_addr(address);
        }
        let place = self.place;
        self.place = place.wrapping_offset(self.stride);
        place
    }
}

/// Hides where an address came from, so that others are added up from it where they are used.
#[inline(always)]
#[cfg_attr(target_arch = "x86_64", expect(clippy::pointers_in_nomem_asm_block, reason = "it follows none"))]
pub(crate) fn anew<T>(#[allow(unused_mut)] mut place: *mut T) -> *mut T {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: does nothing.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) place, options(pure, nomem, nostack, preserves_flags))
    };
    place
}

/// The same for a stride.
#[inline(always)]
pub(crate) fn hidden(bytes: usize) -> usize {
    anew(core::ptr::without_provenance_mut::<u8>(bytes)).addr()
}

/// Asks for a line in the first cache if `NEAREST`, and else in the second.
#[inline(always)]
pub fn prefetch_line<const NEAREST: bool, T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and SSE is part of x86-64.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        if NEAREST { _mm_prefetch(_address.cast(), _MM_HINT_T0) } else { _mm_prefetch(_address.cast(), _MM_HINT_T1) }
    };
}

/// Asks for a line in a GPU's second cache.
#[inline(always)]
pub(crate) fn fetch_early<T>(_address: *const T) {
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: a prefetch reads nothing.
    unsafe {
        core::arch::asm!("prefetch.global.L2 [{}];", in(reg64) _address, options(readonly, nostack))
    };
}
