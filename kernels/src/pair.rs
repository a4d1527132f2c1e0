//! Two neighbouring vectors as one. A CPU then works out each address once for a line of its cache, and a GPU's thread
//! moves 16 bytes with one instruction.

use crate::{Mask, Real};
use core::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// On a GPU, one of 16 bytes needs addresses that are multiples of that.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pair<R>(R, R);

#[repr(C, align(16))]
#[derive(Clone, Copy)]
struct Aligned<R>(R);

/// Two masks, each of so many lanes.
#[derive(Clone, Copy)]
pub struct Masks<M>(Pair<M>, usize);

/// Methods that work on each half alone.
macro_rules! halfwise {
    ($($method:ident($($other:ident),*)),*) => {$(
        #[inline(always)]
        fn $method(self $(, $other: Self)*) -> Self {
            Pair(self.0.$method($($other.0),*), self.1.$method($($other.1),*))
        }
    )*};
}

macro_rules! operators {
    ($($name:ident $method:ident($($other:ident)?)),*) => {$(
        impl<R: $name<Output = R>> $name for Pair<R> {
            type Output = Self;

            halfwise!($method($($other)?));
        }

        impl<M: $name<Output = M>> $name for Masks<M> {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                Self(self.0.$method($($other.0)?), self.1)
            }
        }
    )*};
}

operators!(Add add(other), Sub sub(other), Mul mul(other), Div div(other), Neg neg());
operators!(BitAnd bitand(other), BitOr bitor(other), Not not());

impl<M: Mask> Mask for Masks<M> {
    #[inline(always)]
    fn bits(self) -> u32 {
        let Self(Pair(low, high), lanes) = self;
        low.bits() | high.bits() << lanes
    }
}

macro_rules! comparisons {
    ($($method:ident),*) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self::Mask {
            Masks(Pair(self.0.$method(other.0), self.1.$method(other.1)), R::LANES)
        }
    )*};
}

impl<R: Real> Pair<R> {
    const MOVES_WHOLE: bool = cfg!(target_arch = "nvptx64") && size_of::<Self>() == 16;
}

impl<R: Real> Real for Pair<R> {
    type Scalar = R::Scalar;
    type Mask = Masks<R::Mask>;
    const LANES: usize = 2 * R::LANES;

    halfwise!(mul_add(factor, term), sqrt(), abs(), lesser(other), greater(other));
    comparisons!(below, at_most, equals);

    #[inline(always)]
    fn splat(value: R::Scalar) -> Self {
        Self(R::splat(value), R::splat(value))
    }

    #[inline(always)]
    fn select(Masks(mask, _): Self::Mask, yes: Self, no: Self) -> Self {
        Self(R::select(mask.0, yes.0, no.0), R::select(mask.1, yes.1, no.1))
    }

    #[inline(always)]
    unsafe fn load(from: *const R::Scalar) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            if Self::MOVES_WHOLE {
                (*from.cast::<Aligned<Self>>()).0
            } else {
                Self(R::load(from), R::load(from.add(R::LANES)))
            }
        }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut R::Scalar) {
        // SAFETY: the caller's promise.
        unsafe {
            if Self::MOVES_WHOLE {
                *to.cast() = Aligned(self);
            } else {
                self.0.store(to);
                self.1.store(to.add(R::LANES));
            }
        }
    }

    #[inline(always)]
    unsafe fn load_around(at: *const R::Scalar) -> [Self; 9] {
        // SAFETY: the caller's promise; a pair is its lanes in order.
        unsafe {
            if Self::MOVES_WHOLE {
                let last = 8 / Self::LANES;
                let pieces =
                    nine!(N in [0, 1, 2, 3, 4] Self::load(at.sub(4).add(if N > last { 0 } else { N * Self::LANES })));
                return nine!(N => (&raw const pieces).cast::<R::Scalar>().add(N).cast::<Self>().read());
            }
            let (low, high) = (R::load_around(at), R::load_around(at.add(R::LANES)));
            nine!(N => Self(low[N], high[N]))
        }
    }
}
