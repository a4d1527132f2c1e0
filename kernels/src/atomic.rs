//! Whole numbers that many items change, in ways whose result does not depend on the order.

use core::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, Ordering::Relaxed};

/// Lowers a number to `value`, unless it is lower.
///
/// # Safety
/// The number must be live.
#[inline(always)]
pub unsafe fn lower(number: *mut u64, value: u64) {
    // SAFETY: the caller's promise.
    let number = unsafe { AtomicU64::from_ptr(number) };
    // Most offers lose, and a look is far cheaper than a change.
    if value < number.load(Relaxed) {
        number.fetch_min(value, Relaxed);
    }
}

/// The opposite of [`lower`].
///
/// # Safety
/// The number must be live.
#[inline(always)]
pub unsafe fn raise(number: *mut u64, value: u64) {
    // SAFETY: the caller's promise.
    let number = unsafe { AtomicU64::from_ptr(number) };
    if value > number.load(Relaxed) {
        number.fetch_max(value, Relaxed);
    }
}

/// Takes the next `amount` of something, and returns how much was taken before.
///
/// # Safety
/// The counter must be live.
#[inline(always)]
pub unsafe fn claim(counter: *mut u64, amount: u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { AtomicU64::from_ptr(counter) }.fetch_add(amount, Relaxed)
}

/// A number that others may be changing.
///
/// # Safety
/// It must be live.
#[inline(always)]
pub unsafe fn read(number: *mut u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { AtomicU64::from_ptr(number) }.load(Relaxed)
}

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
