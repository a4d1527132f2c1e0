//! Runs generic formulas on the widest vectors that the processor has.

use super::subnormals::FlushToZero;
use fearless_simd::{Level, Select, Simd, SimdFloat, SimdMask};
use rheon_kernels::{Mask, Real, Scalar};
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// The most bytes in a vector.
pub const WIDEST: usize = 64;

/// Work that is generic over the vector type. `run`, and all that it calls, must be `#[inline(always)]`:
/// only inlined code is compiled for the chosen instruction set.
pub trait Task<T> {
    /// What it returns, whatever the vectors.
    type Output;

    /// Does the work in vectors of type `R`.
    fn run<R: Real<Scalar = T>>(self) -> Self::Output;
}

/// A precision that has vectors.
pub trait Float: Scalar + bytemuck::Pod + fearless_simd::SimdFloatElement {}

impl Float for f32 {}

impl Float for f64 {}

/// Only the levels with a fused multiply-add get vectors. The rest run the scalar code, for the same bits.
/// As on the GPU, subnormal `f32` counts as zero.
pub fn run<T: Float, K: Task<T>>(task: K) -> K::Output {
    let _mode = (size_of::<T>() == size_of::<f32>()).then(FlushToZero::new);
    dispatch(task)
}

/// Never inlined, so that no arithmetic moves across a change of mode.
#[inline(never)]
fn dispatch<T: Float, K: Task<T>>(task: K) -> K::Output {
    let level = Level::new();
    cfg_select! {
        target_arch = "x86_64" => {
            if let Some(simd) = level.as_avx512() {
                return run_with(simd, task);
            } else if let Some(simd) = level.as_avx2() {
                return run_with(simd, task);
            }
        }
        target_arch = "aarch64" => {
            if let Some(simd) = level.as_neon() {
                return run_with(simd, task);
            }
        }
        _ => {}
    }
    task.run::<T>()
}

pub(crate) fn level_name() -> &'static str {
    struct Width;
    impl Task<f32> for Width {
        type Output = usize;

        fn run<R: Real>(self) -> usize {
            R::LANES
        }
    }
    match run(Width) {
        16 => "AVX-512",
        8 => "AVX2",
        4 => "NEON",
        _ => "no SIMD",
    }
}

#[inline(always)]
fn run_with<S: Simd, T: Float, K: Task<T>>(simd: S, task: K) -> K::Output {
    simd.vectorize(
        #[inline(always)]
        || task.run::<Vector<S, T::Native<S>>>(),
    )
}

/// Private, so that code can name one only inside `run_with`, which holds the proof that `S` is supported.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Vector<S, V>(V, PhantomData<S>);

impl<S: Simd, V> Vector<S, V> {
    #[inline(always)]
    fn new(value: V) -> Self {
        Self(value, PhantomData)
    }

    #[inline(always)]
    fn proof() -> S {
        // SAFETY: a proof has no bytes, and `run_with` was given one.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! operators {
    ($kind:ident: $($name:ident $method:ident),*) => {$(
        impl<S: Simd, V: $kind<S>> $name for Vector<S, V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new(self.0.$method(other.0))
            }
        }
    )*};
}

operators!(SimdFloat: Add add, Sub sub, Mul mul, Div div);
operators!(SimdMask: BitAnd bitand, BitOr bitor);

impl<S: Simd, V: SimdMask<S>> Not for Vector<S, V> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self::new(!self.0)
    }
}

impl<S: Simd, V: SimdMask<S>> Mask for Vector<S, V> {
    #[inline(always)]
    fn bits(self) -> u32 {
        self.0.to_bitmask() as u32
    }
}

impl<S: Simd, V: SimdFloat<S>> Neg for Vector<S, V> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.0)
    }
}

impl<S: Simd, V: SimdFloat<S, Element: Scalar>> Real for Vector<S, V> {
    type Scalar = V::Element;
    type Mask = Vector<S, V::Mask>;
    const LANES: usize = V::LEN;

    #[inline(always)]
    fn splat(value: V::Element) -> Self {
        Self::new(V::splat(Self::proof(), value))
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self::new(self.0.mul_add_precise(factor.0, term.0))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self::new(self.0.sqrt())
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self::new(self.0.abs())
    }

    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        Self::new(self.0.min(other.0))
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        Self::new(self.0.max(other.0))
    }

    #[inline(always)]
    fn below(self, other: Self) -> Self::Mask {
        Vector::new(self.0.simd_lt(other.0))
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> Self::Mask {
        Vector::new(self.0.simd_le(other.0))
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self::Mask {
        Vector::new(self.0.simd_eq(other.0))
    }

    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Self::new(mask.0.select(yes.0, no.0))
    }

    #[inline(always)]
    fn lower_neighbours(self, before: Self) -> Self {
        Self::new(match V::LEN {
            16 => before.0.slide::<15>(self.0),
            8 => before.0.slide::<7>(self.0),
            4 => before.0.slide::<3>(self.0),
            _ => before.0.slide::<1>(self.0),
        })
    }

    #[inline(always)]
    fn upper_neighbours(self, after: Self) -> Self {
        Self::new(self.0.slide::<1>(after.0))
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn unpack_halves(self) -> [Self; 2] {
        // SAFETY: a vector exists only where the processor has its instructions.
        unsafe { super::halves::unpack(self) }
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn pack_halves(halves: [Self; 2]) -> Self {
        // SAFETY: as above.
        unsafe { super::halves::pack(halves) }
    }

    #[inline(always)]
    unsafe fn load(from: *const V::Element) -> Self {
        // SAFETY: the caller's promise.
        Self::new(V::from_slice(Self::proof(), unsafe { std::slice::from_raw_parts(from, V::LEN) }))
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut V::Element) {
        // SAFETY: the caller's promise.
        self.0.store_slice(unsafe { std::slice::from_raw_parts_mut(to, V::LEN) });
    }

    #[inline(always)]
    unsafe fn load_around(at: *const V::Element) -> [Self; 9] {
        macro_rules! around {
            ($($first:literal + $shift:literal),*) => {
                // SAFETY: the caller's promise.
                unsafe {[$(match size_of::<V::Element>() {
                    // A shift within 16 bytes is cheaper than a load that straddles two lines of cache.
                    4 if $shift > 0 => {
                        let (low, high) = (Self::load(at.offset($first)), Self::load(at.offset($first + 4)));
                        Self::new(low.0.slide_within_blocks::<$shift>(high.0))
                    }
                    _ => Self::load(at.offset($first + $shift)),
                }),*]}
            };
        }
        around!(-4 + 0, -4 + 1, -4 + 2, -4 + 3, 0 + 0, 0 + 1, 0 + 2, 0 + 3, 4 + 0)
    }

    #[inline(always)]
    unsafe fn store_first(self, count: usize, to: *mut V::Element) {
        // SAFETY: the caller's promise; only AVX-512 has vectors of 64 bytes.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if size_of::<V>() == 64 {
                let words = count.min(V::LEN) * size_of::<V::Element>() / 4;
                let mask = ((1u32 << words) - 1) as u16;
                return std::arch::x86_64::_mm512_mask_storeu_ps(to.cast(), mask, std::mem::transmute_copy(&self.0));
            }
            if count >= V::LEN { self.store(to) } else { store_few(self.0, count, to) }
        }
    }
}

#[cold]
unsafe fn store_few<S: Simd, V: SimdFloat<S>>(vector: V, count: usize, to: *mut V::Element) {
    // SAFETY: as for `store_first`, with fewer than a vector's lanes.
    unsafe { std::ptr::copy_nonoverlapping(vector.as_slice().as_ptr(), to, count) }
}
