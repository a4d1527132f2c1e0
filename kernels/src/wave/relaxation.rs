//! A quality factor that hardly depends on frequency, from a few relaxing mechanisms (Emmerich and Korn, 1987).

use crate::{Real, Scalar};

/// How many each stress has.
pub const MECHANISMS: usize = 3;

/// It takes a share of a stress's elastic rate, with a lag.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Mechanism<T> {
    /// The share is `loss * (share[0] + loss * share[1])`, where a cell's `loss` is about `1 / Q`.
    pub share: [T; 2],
    /// With `w` its angular frequency, `w / (2 + w)`.
    pub quickness: T,
}

impl<T: Scalar> Mechanism<T> {
    /// Steps its memory by the trapezoid rule, and returns what it takes over the step.
    #[inline(always)]
    pub(super) unsafe fn take<R: Real<Scalar = T>>(&self, memory: *mut T, loss: R, rate: R) -> R {
        let share = loss * loss.mul_add(R::splat(self.share[1]), R::splat(self.share[0]));
        // SAFETY: the caller's promise.
        unsafe {
            let before = R::load(memory);
            let half_change = R::splat(self.quickness) * share.mul_add(rate, -before);
            let midway = before + half_change;
            (midway + half_change).store(memory);
            midway
        }
    }
}
