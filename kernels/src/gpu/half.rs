//! The GPU's conversions between `f32` and `f16`.

use core::arch::asm;

/// From the bits of an `f16`, exactly.
#[inline(always)]
pub fn widen(half: u16) -> f32 {
    let value;
    // SAFETY: only registers are used.
    unsafe { asm!("cvt.f32.f16 {}, {};", out(reg32) value, in(reg16) half, options(pure, nomem, nostack)) };
    value
}

/// The bits of two `f16`, each rounded to the nearest.
#[inline(always)]
pub fn narrow(low: f32, high: f32) -> u32 {
    let pair;
    // SAFETY: only registers are used.
    unsafe {
        asm!(
            "{{ .reg .b16 low, high; cvt.rn.f16.f32 low, {1}; cvt.rn.f16.f32 high, {2}; mov.b32 {0}, {{low, high}}; }}",
            out(reg32) pair, in(reg32) low, in(reg32) high, options(pure, nomem, nostack),
        )
    };
    pair
}
