//! Whole numbers that many items add to. Their sum does not depend on the order.

use core::sync::atomic::{AtomicI32, AtomicU32, Ordering::Relaxed};

/// Returns the count so far.
///
/// # Safety
/// The counter must be live.
#[inline(always)]
pub unsafe fn count(counter: *mut u32) -> usize {
    // SAFETY: the caller's promise.
    unsafe { AtomicU32::from_ptr(counter) }.fetch_add(1, Relaxed) as usize
}

/// # Safety
/// The sum must be live. A CPU's locked instructions are slow, so there the items must run on one thread.
#[inline(always)]
pub unsafe fn add(sum: *mut i32, term: i32) {
    // SAFETY: the caller's promise.
    unsafe {
        match cfg!(target_arch = "nvptx64") {
            true => _ = AtomicI32::from_ptr(sum).fetch_add(term, Relaxed),
            false => *sum = (*sum).wrapping_add(term),
        }
    }
}

/// Returns the sum, and leaves zero.
///
/// # Safety
/// As for [`add`].
#[inline(always)]
pub unsafe fn take(sum: *mut i32) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { if cfg!(target_arch = "nvptx64") { AtomicI32::from_ptr(sum).swap(0, Relaxed) } else { sum.replace(0) } }
}
