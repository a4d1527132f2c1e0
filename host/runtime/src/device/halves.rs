//! Pairs of `f16` in the vectors of AVX-512 and AVX2, which `fearless_simd` does not convert.

use std::arch::x86_64::*;
use std::mem::transmute_copy;

/// # Safety
/// `V` must be a vector of 64 or 32 bytes that this processor has.
#[inline(always)]
pub unsafe fn unpack<V>(pairs: V) -> [V; 2] {
    // SAFETY: the caller's promise; both levels include F16C.
    unsafe {
        if size_of::<V>() == 64 {
            let low: __m512i = transmute_copy(&pairs);
            let [low, high] = [_mm512_cvtepi32_epi16(low), _mm512_cvtepi32_epi16(_mm512_srli_epi32(low, 16))];
            return [transmute_copy(&_mm512_cvtph_ps(low)), transmute_copy(&_mm512_cvtph_ps(high))];
        }
        let pairs: __m256i = transmute_copy(&pairs);
        let mixed =
            _mm256_packus_epi32(_mm256_and_si256(pairs, _mm256_set1_epi32(0xffff)), _mm256_srli_epi32(pairs, 16));
        let [low, high]: [__m128i; 2] = transmute_copy(&_mm256_permute4x64_epi64(mixed, 0b11_01_10_00));
        [transmute_copy(&_mm256_cvtph_ps(low)), transmute_copy(&_mm256_cvtph_ps(high))]
    }
}

/// # Safety
/// As for [`unpack`].
#[inline(always)]
pub unsafe fn pack<V>([low, high]: [V; 2]) -> V {
    const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT;
    // SAFETY: the caller's promise; both levels include F16C.
    unsafe {
        if size_of::<V>() == 64 {
            let low = _mm512_cvtepu16_epi32(_mm512_cvtps_ph(transmute_copy(&low), NEAREST));
            let high = _mm512_cvtepu16_epi32(_mm512_cvtps_ph(transmute_copy(&high), NEAREST));
            return transmute_copy(&_mm512_or_si512(low, _mm512_slli_epi32(high, 16)));
        }
        let low = _mm256_cvtepu16_epi32(_mm256_cvtps_ph(transmute_copy(&low), NEAREST));
        let high = _mm256_cvtepu16_epi32(_mm256_cvtps_ph(transmute_copy(&high), NEAREST));
        transmute_copy(&_mm256_or_si256(low, _mm256_slli_epi32(high, 16)))
    }
}
