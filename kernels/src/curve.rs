//! A smooth function of a positive number, from a table. It is faster than a power, and has the same bits anywhere.

use crate::Scalar;

/// The leading bits of an `f32` number its interval, of which an octave has 32. The rest give the place in that.
const PLACE_BITS: u32 = 18;
const FIRST: u32 = 1e-30f32.to_bits() >> PLACE_BITS;
const LAST: u32 = 1e12f32.to_bits() >> PLACE_BITS;

/// Its values at the [`Curve::knots`]; or null. It is linear between those, and constant beyond.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Curve<T>(pub *const T);

impl<T: Scalar> Curve<T> {
    /// The arguments at which a table must hold its values, rising from about 1e-30 to 1e12.
    pub fn knots() -> impl Iterator<Item = f64> {
        (FIRST..=LAST + 1).map(|interval| f32::from_bits(interval << PLACE_BITS).into())
    }

    /// # Safety
    /// The table must be live.
    #[inline(always)]
    pub unsafe fn at(&self, argument: T) -> T {
        let bits = (argument.to_f64() as f32).to_bits().clamp(FIRST << PLACE_BITS, LAST << PLACE_BITS);
        let place = T::from_f64(f64::from(bits % (1 << PLACE_BITS))) * T::of(1. / f64::from(1 << PLACE_BITS));
        // SAFETY: the caller's promise.
        let [below, above] = unsafe { *self.0.add(((bits >> PLACE_BITS) - FIRST) as usize).cast::<[T; 2]>() };
        below + place * (above - below)
    }
}
