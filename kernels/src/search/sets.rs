//! Disjoint sets that many items join at once, without locks. Each member points towards its set's root.

use crate::Array;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The methods need the members to be live.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Sets(pub Array<u32>);

impl Sets {
    #[inline(always)]
    unsafe fn parent<'a>(self, member: u32) -> &'a AtomicU32 {
        // SAFETY: the caller's promise.
        unsafe { AtomicU32::from_ptr(self.0.at(member as usize)) }
    }

    /// It halves the path on the way. Whichever of two such changes wins, the member still points into its set.
    #[inline(always)]
    pub unsafe fn root(self, mut member: u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe {
            loop {
                let parent = self.parent(member).load(Relaxed);
                let grandparent = self.parent(parent).load(Relaxed);
                if grandparent == parent {
                    return parent;
                }
                self.parent(member).store(grandparent, Relaxed);
                member = grandparent;
            }
        }
    }

    /// Returns the root of both. The greater root is hung under the lesser, so there is never a cycle.
    #[inline(always)]
    pub unsafe fn unite(self, mut a: u32, mut b: u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe {
            loop {
                (a, b) = (self.root(a), self.root(b));
                let (low, high) = (a.min(b), a.max(b));
                if low == high || self.parent(high).compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                    return low;
                }
            }
        }
    }
}
