//! Keeping the mass at interpolated walls without losing their second order.
//!
//! A wall cell returns at once whatever mass its links gain. But most of that gain is real: flow along a curved
//! wall passes in and out of the staircase of cells, and stopping it costs half an order. So each cell is allowed
//! to keep what it gained on average lately, scaled so that the allowances of all cells sum to zero.

use super::WallMass;
use crate::reduce::Summary;
use crate::{Kernel, Scalar};

/// Whole numbers, so that the order of summing does not matter.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Leak {
    /// The mass that cells have gained, in quanta.
    pub net: i64,
    /// The same with each cell's sign dropped.
    pub gross: i64,
}

impl Summary for Leak {
    const NAME: &str = "leak";

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self { net: self.net.wrapping_add(other.net), gross: self.gross.wrapping_add(other.gross) }
    }
}

/// An item is a wall cell. It is run twice: to count each cell's leak, and then with the total of all.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Allow<T> {
    /// One for each item. The second pass settles them.
    pub masses: *mut WallMass<T>,
    /// Each cell's, in the first pass.
    pub leaks: *mut Leak,
    /// Null in the first pass.
    pub total: *const Leak,
    /// The mass that counts as 1.
    pub quantum: f64,
    /// Since the last time.
    pub steps: f64,
}

impl<T: Scalar> Kernel for Allow<T> {
    type Scalar = T;
    const NAME: &[&str] = &["allow", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let mass = &mut *self.masses.add(item);
            let net = (mass.gained.to_f64() / self.quantum) as i64;
            let Some(total) = self.total.as_ref() else {
                return self.leaks.add(item).write(Leak { net, gross: net.wrapping_abs() });
            };
            let surplus = if total.gross > 0 { total.net as f64 / total.gross as f64 } else { 0. };
            let kept = net as f64 - surplus * (net as f64).abs();
            *mass = WallMass { gained: T::of(0.), allowed: T::from_f64(kept * self.quantum / self.steps) };
        }
    }
}
