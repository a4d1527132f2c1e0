//! From sets of core points to labels that do not depend on the order in which they were united.
//!
//! A cluster's *key* is the lowest index of its core points, and its label is the rank of its key.

use super::NONE;
use super::dbscan::Kind;
use super::sets::Sets;
use crate::{Array, Kernel};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// All by position, which is the item.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Members {
    /// Only core points count towards a key.
    pub kinds: Array<Kind>,
    /// The sets that unite core points.
    pub parents: Array<u32>,
    /// Each point's place in the caller's order.
    pub indices: Array<u32>,
    /// For each root the complement of its key, so that zero is none yet.
    pub elected: Array<u32>,
}

/// Finds each set's key.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Elect(pub Members);

impl Kernel for Elect {
    type Scalar = f64;
    const NAME: &[&str] = &["labels", "elect"];

    #[inline(always)]
    unsafe fn run(&self, position: usize) {
        let Members { kinds, parents, indices, elected } = self.0;
        // SAFETY: the caller's promise.
        unsafe {
            if kinds.get(position) == Kind::Core {
                let elected = AtomicU32::from_ptr(elected.at(Sets(parents).root(position as u32) as usize));
                if !indices.get(position) > elected.load(Relaxed) {
                    elected.fetch_max(!indices.get(position), Relaxed);
                }
            }
        }
    }
}

/// Gives each core point its key, and the others [`NONE`]. It sets `marks` to 1 at each key, from 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Follow {
    /// After [`Elect`].
    pub members: Members,
    /// By position.
    pub keys: Array<u32>,
    /// By index.
    pub marks: Array<u32>,
}

impl Kernel for Follow {
    type Scalar = f64;
    const NAME: &[&str] = &["labels", "follow"];

    #[inline(always)]
    unsafe fn run(&self, position: usize) {
        let Members { parents, indices, elected, .. } = self.members;
        // SAFETY: the caller's promise. Any other point is a root that nobody elected.
        unsafe {
            let key = !elected.get(Sets(parents).root(position as u32) as usize);
            self.keys.set(position, key);
            if key == indices.get(position) {
                self.marks.set(key as usize, 1);
            }
        }
    }
}

/// Writes each point's label at its index, from the scanned marks.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Number {
    /// By position; [`NONE`] for noise.
    pub keys: Array<u32>,
    /// By key: how many keys are lower.
    pub ranks: Array<u32>,
    /// Each position's place in the caller's order.
    pub indices: Array<u32>,
    /// By index; [`NONE`] for noise.
    pub labels: Array<u32>,
}

impl Kernel for Number {
    type Scalar = f64;
    const NAME: &[&str] = &["labels", "number"];

    #[inline(always)]
    unsafe fn run(&self, position: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let key = self.keys.get(position);
            let label = if key == NONE { NONE } else { self.ranks.get(key as usize) };
            self.labels.set(self.indices.get(position) as usize, label);
        }
    }
}
