//! Loads and stores of 4, 8 or 16 bytes in one instruction, in global or shared memory.

use crate::Scalar;
use core::arch::{asm, global_asm};
use core::mem::transmute_copy;

global_asm!(".extern .shared .align 16 .b8 shared_memory[];");

/// The block's shared memory, in its own address space. Only this module can follow the pointer.
#[inline(always)]
pub fn shared<T>() -> *mut T {
    let start;
    // SAFETY: only takes an address.
    unsafe { asm!("mov.u64 {}, shared_memory;", out(reg64) start, options(pure, nomem, nostack)) };
    start
}

macro_rules! load {
    ($space:literal, $bytes:expr, $at:expr, $to:ident) => {
        match $bytes {
            4 => asm!(concat!("ld.", $space, ".b32 {}, [{}];"), out(reg32) $to[0], in(reg64) $at, options(readonly, nostack)),
            8 => asm!(
                concat!("ld.", $space, ".v2.b32 {{{}, {}}}, [{}];"),
                out(reg32) $to[0], out(reg32) $to[1], in(reg64) $at, options(readonly, nostack),
            ),
            _ => asm!(
                concat!("ld.", $space, ".v4.b32 {{{}, {}, {}, {}}}, [{}];"),
                out(reg32) $to[0], out(reg32) $to[1], out(reg32) $to[2], out(reg32) $to[3], in(reg64) $at,
                options(readonly, nostack),
            ),
        }
    };
}

macro_rules! store {
    ($space:literal, $bytes:expr, $at:expr, $from:ident) => {
        match $bytes {
            4 => asm!(concat!("st.", $space, ".b32 [{}], {};"), in(reg64) $at, in(reg32) $from[0], options(nostack)),
            8 => asm!(
                concat!("st.", $space, ".v2.b32 [{}], {{{}, {}}};"),
                in(reg64) $at, in(reg32) $from[0], in(reg32) $from[1], options(nostack),
            ),
            _ => asm!(
                concat!("st.", $space, ".v4.b32 [{}], {{{}, {}, {}, {}}};"),
                in(reg64) $at, in(reg32) $from[0], in(reg32) $from[1], in(reg32) $from[2], in(reg32) $from[3],
                options(nostack),
            ),
        }
    };
}

/// `count` values, and then zeros.
///
/// # Safety
/// They must be readable, and aligned as a whole.
#[inline(always)]
pub unsafe fn load<T: Scalar, const SHARED: bool>(at: *const T, count: usize) -> [T; 4] {
    let mut bits = [0u32; 8];
    // SAFETY: the caller's promise; any bits are a number.
    unsafe {
        if SHARED {
            load!("shared", count * size_of::<T>(), at, bits)
        } else {
            load!("global", count * size_of::<T>(), at, bits)
        }
        transmute_copy(&bits)
    }
}

/// # Safety
/// The first `count` values must be writable, and aligned as a whole.
#[inline(always)]
pub unsafe fn store<T: Scalar, const SHARED: bool>(at: *mut T, count: usize, values: [T; 4]) {
    // SAFETY: the caller's promise; four values have 16 bytes or more.
    unsafe {
        let bits: [u32; 4] = transmute_copy(&values);
        if SHARED {
            store!("shared", count * size_of::<T>(), at, bits)
        } else {
            store!("global", count * size_of::<T>(), at, bits)
        }
    }
}

/// Keeps a loop's running offset one number, where the compiler would make it a running pointer for each use.
#[inline(always)]
pub fn opaque(mut offset: isize) -> isize {
    // SAFETY: does nothing.
    unsafe { asm!("/* {} */", inout(reg64) offset, options(pure, nomem, nostack)) };
    offset
}
