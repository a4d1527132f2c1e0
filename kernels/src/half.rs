//! 16-bit storage: two `f16` in the bits of an `f32`, rounded stochastically.
//!
//! Rounding to the nearest would drop every change below half a digit, and so freeze slow decay and weak forces.
//! Rounding up with a chance equal to the dropped fraction keeps the mean of any change.

use crate::{MOST_LANES, Real, Scalar};

/// The bits of an `f32`'s fraction that an `f16` lacks.
const DROPPED_BITS: u32 = 13;

/// The random numbers of one step, which depend on a cell's place in the whole grid and on nothing else.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dither {
    /// The step's, from [`Self::seed`]. It lies in device memory so that a recorded launch can serve any step.
    pub seed: *const u32,
    /// The number of the block's first cell, wrapped.
    pub first: u32,
    /// The grid's cells in a row and in a plane, wrapped.
    pub strides: [u32; 2],
}

impl Dither {
    /// A hash of the step's number.
    pub fn seed(step: u64) -> u32 {
        scrambled(step as u32 ^ scrambled((step >> 32) as u32 + 1))
    }

    /// What `Draw::new` takes for a cell of the block. The next cell's is one more.
    ///
    /// # Safety
    /// The seed must be live.
    #[inline(always)]
    pub unsafe fn key(&self, cell: [i32; 3]) -> u32 {
        // SAFETY: the caller's promise.
        self.key_with(unsafe { *self.seed }, cell)
    }

    /// For a seed that was read before.
    #[inline(always)]
    pub fn key_with(&self, seed: u32, [x, y, z]: [i32; 3]) -> u32 {
        let place = self.strides[0].wrapping_mul(y as u32).wrapping_add(self.strides[1].wrapping_mul(z as u32));
        seed.wrapping_add(self.first).wrapping_add(place).wrapping_add(x as u32)
    }
}

#[inline(always)]
fn scrambled(key: u32) -> u32 {
    let once = key.wrapping_mul(0x9e37_79b1);
    let twice = (once ^ once >> 16).wrapping_mul(0x7feb_352d);
    twice ^ twice >> 15
}

/// A random number for each of some cells along a row.
pub(crate) struct Draw([u32; MOST_LANES]);

impl Draw {
    /// `key` is the first cell's, from [`Dither::key`].
    #[inline(always)]
    pub fn new<R: Real>(key: u32) -> Self {
        let mut numbers = [0; MOST_LANES];
        for (lane, number) in numbers[..R::LANES].iter_mut().enumerate() {
            *number = scrambled(key.wrapping_add(lane as u32));
        }
        Self(numbers)
    }

    /// Rounds value number `PART` of each cell to the digits of a normal `f16`. A subnormal one has fewer.
    #[inline(always)]
    pub fn round<R: Real, const PART: usize>(&self, value: R) -> R {
        let (lanes, factor) = (value.lanes(), const { 0x2c1b_3c6d_u32.wrapping_pow(PART as u32 + 1) });
        R::from_lanes(|lane| {
            let nudged =
                (lanes[lane].bits() as u32).wrapping_add(self.0[lane].wrapping_mul(factor) >> (32 - DROPPED_BITS));
            Scalar::with_bits((nudged >> DROPPED_BITS << DROPPED_BITS).into())
        })
    }
}

/// [`Real::unpack_halves`], a lane at a time.
#[inline(always)]
pub(crate) fn unpack<R: Real>(pair: R) -> [R; 2] {
    let lanes = pair.lanes();
    let half = |shift: u32| R::from_lanes(|lane| Scalar::with_bits(widen((lanes[lane].bits() >> shift) as u16).bits()));
    [half(0), half(16)]
}

/// [`Real::pack_halves`], a lane at a time.
#[inline(always)]
pub(crate) fn pack<R: Real>([low, high]: [R; 2]) -> R {
    let (low, high) = (low.lanes(), high.lanes());
    R::from_lanes(|lane| {
        Scalar::with_bits(narrow(f32::with_bits(low[lane].bits()), f32::with_bits(high[lane].bits())).into())
    })
}

cfg_select! {
    target_arch = "nvptx64" => {
        use crate::gpu::half::{narrow, widen};
    }
    _ => {
        #[inline(always)]
        fn widen(half: u16) -> f32 {
            half::f16::from_bits(half).to_f32()
        }

        #[inline(always)]
        fn narrow(low: f32, high: f32) -> u32 {
            u32::from(half::f16::from_f32(low).to_bits()) | u32::from(half::f16::from_f32(high).to_bits()) << 16
        }
    }
}
