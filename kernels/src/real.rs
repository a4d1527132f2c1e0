//! The number types that formulas are generic over.

use crate::half;
use core::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// Of any vector.
pub const MOST_LANES: usize = 16;

/// A truth value for each lane.
pub trait Mask: Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> {
    /// The first lane's is the lowest.
    fn bits(self) -> u32;

    /// Whether some lane is true.
    #[inline(always)]
    fn any(self) -> bool {
        self.bits() != 0
    }
}

impl Mask for bool {
    #[inline(always)]
    fn bits(self) -> u32 {
        self.into()
    }
}

/// One floating-point number, or a SIMD vector of them that stands for neighbouring cells.
pub trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    /// The number in each lane.
    type Scalar: Scalar;
    /// What comparing two of them gives.
    type Mask: Mask;
    /// At most [`MOST_LANES`].
    const LANES: usize;

    /// The same value in every lane.
    fn splat(value: Self::Scalar) -> Self;

    /// `self * factor + term`, rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;

    /// Correctly rounded, on either device.
    fn sqrt(self) -> Self;

    /// Each lane without its sign.
    fn abs(self) -> Self;

    /// The lesser of two numbers, neither of which is NaN.
    fn lesser(self, other: Self) -> Self;

    /// The greater, likewise.
    fn greater(self, other: Self) -> Self;

    /// `<` in each lane.
    fn below(self, other: Self) -> Self::Mask;

    /// `<=` in each lane.
    fn at_most(self, other: Self) -> Self::Mask;

    /// `==` in each lane.
    fn equals(self, other: Self) -> Self::Mask;

    /// In each lane, `yes` where the mask is true and else `no`.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;

    /// `value` where this is above zero, and zero elsewhere, even if `value` is not a number.
    #[inline(always)]
    fn admit(self, value: Self) -> Self {
        Self::select(Self::of(0.).below(self), value, Self::of(0.))
    }

    /// # Safety
    /// `LANES` values must be readable at `from`.
    unsafe fn load(from: *const Self::Scalar) -> Self;

    /// # Safety
    /// `LANES` values must be writable at `to`.
    unsafe fn store(self, to: *mut Self::Scalar);

    /// What `load` would give at each place from four values before `at` to four after it.
    ///
    /// # Safety
    /// As for `load`, at all those places.
    #[inline(always)]
    unsafe fn load_around(at: *const Self::Scalar) -> [Self; 9] {
        // SAFETY: the caller's promise.
        nine!(N => unsafe { Self::load(at.sub(4).add(N)) })
    }

    /// Stores at most `count` lanes, which is at least 1, and leaves the memory of the rest untouched.
    ///
    /// # Safety
    /// Those lanes must be writable at `to`.
    #[inline(always)]
    unsafe fn store_first(self, _count: usize, to: *mut Self::Scalar) {
        const { assert!(Self::LANES == 1) };
        // SAFETY: the caller's promise.
        unsafe { self.store(to) }
    }

    /// Each lane's lower neighbour; the first lane's is the last of `before`.
    #[inline(always)]
    fn lower_neighbours(self, before: Self) -> Self {
        const { assert!(Self::LANES == 1) };
        before
    }

    /// Each lane's upper neighbour; the last lane's is the first of `after`.
    #[inline(always)]
    fn upper_neighbours(self, after: Self) -> Self {
        const { assert!(Self::LANES == 1) };
        after
    }

    /// The two `f16` in the bits of each `f32` lane, the lower first.
    #[inline(always)]
    fn unpack_halves(self) -> [Self; 2] {
        half::unpack(self)
    }

    /// The inverse of [`Self::unpack_halves`], which rounds to the nearest.
    #[inline(always)]
    fn pack_halves(halves: [Self; 2]) -> Self {
        half::pack(halves)
    }

    /// The lanes, and then zeros.
    #[inline(always)]
    fn lanes(self) -> [Self::Scalar; MOST_LANES] {
        let mut lanes = [Real::of(0.); MOST_LANES];
        // SAFETY: no vector has more lanes.
        unsafe { self.store(lanes.as_mut_ptr()) };
        lanes
    }

    /// Calls `lane` with each lane's number, for its value.
    #[inline(always)]
    fn from_lanes(lane: impl Fn(usize) -> Self::Scalar) -> Self {
        let mut lanes = [Real::of(0.); MOST_LANES];
        for (number, value) in lanes[..Self::LANES].iter_mut().enumerate() {
            *value = lane(number);
        }
        // SAFETY: no vector has more lanes.
        unsafe { Self::load(lanes.as_ptr()) }
    }

    /// # Safety
    /// `LANES` bytes must be readable at `from`.
    #[inline(always)]
    unsafe fn load_bytes(from: *const i8) -> Self {
        let mut lanes = [Real::of(0.); MOST_LANES];
        // SAFETY: the caller's promise.
        let bytes = unsafe { core::slice::from_raw_parts(from, Self::LANES) };
        for (lane, &byte) in lanes.iter_mut().zip(bytes) {
            *lane = byte.into();
        }
        // SAFETY: no vector has more lanes.
        unsafe { Self::load(lanes.as_ptr()) }
    }

    /// The nearest value to a constant.
    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::splat(Self::Scalar::from_f64(value))
    }
}

/// `f32` or `f64`.
pub trait Scalar: Real<Scalar = Self, Mask = bool> + PartialOrd + From<i8> + Send + Sync + 'static {
    /// Its word in the names of PTX entry points.
    const NAME: &str;
    /// The gap from 1 to the next number.
    const EPSILON: f64;
    /// The least that is not subnormal.
    const MIN_POSITIVE: Self;

    /// Rounds to the nearest.
    fn from_f64(value: f64) -> Self;

    /// Exact.
    fn to_f64(self) -> f64;

    /// Its IEEE 754 form; an `f32`'s is in the lower half.
    fn bits(self) -> u64;

    /// The inverse of [`Self::bits`].
    fn with_bits(bits: u64) -> Self;
}

macro_rules! scalar {
    ($float:ident) => {
        impl Real for $float {
            type Scalar = Self;
            type Mask = bool;
            const LANES: usize = 1;

            #[inline(always)]
            fn splat(value: Self) -> Self {
                value
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                cfg_select! {
                    target_arch = "nvptx64" => { core::$float::math::mul_add(self, factor, term) }
                    _ => { $float::mul_add(self, factor, term) }
                }
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                cfg_select! {
                    target_arch = "nvptx64" => { core::$float::math::sqrt(self) }
                    _ => { $float::sqrt(self) }
                }
            }

            #[inline(always)]
            fn abs(self) -> Self {
                $float::abs(self)
            }

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                cfg_select! {
                    target_arch = "nvptx64" => { crate::gpu::extremes::$float::lesser(self, other) }
                    _ => { Self::select(self < other, self, other) }
                }
            }

            #[inline(always)]
            fn greater(self, other: Self) -> Self {
                cfg_select! {
                    target_arch = "nvptx64" => { crate::gpu::extremes::$float::greater(self, other) }
                    _ => { Self::select(self > other, self, other) }
                }
            }

            #[inline(always)]
            fn below(self, other: Self) -> bool {
                self < other
            }

            #[inline(always)]
            fn at_most(self, other: Self) -> bool {
                self <= other
            }

            #[inline(always)]
            fn equals(self, other: Self) -> bool {
                self == other
            }

            #[inline(always)]
            fn select(mask: bool, yes: Self, no: Self) -> Self {
                if mask { yes } else { no }
            }

            #[inline(always)]
            unsafe fn load(from: *const Self) -> Self {
                // SAFETY: the caller's promise.
                unsafe { *from }
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut Self) {
                // SAFETY: the caller's promise.
                unsafe { *to = self }
            }
        }

        impl Scalar for $float {
            const NAME: &str = stringify!($float);
            const EPSILON: f64 = $float::EPSILON as f64;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }
        }
    };
}

scalar!(f32);
scalar!(f64);
