//! The world of a build without MPI: one rank.

use crate::{Message, StartError, launcher};

/// The MPI library's name and version.
pub fn library_version() -> Option<String> {
    None
}

/// The life of the ranks, from start to exit.
pub struct Session;

impl Session {
    /// Refuses a process that a launcher started as one of several.
    pub fn start() -> Result<Self, StartError> {
        match launcher::task_count() {
            Some(tasks @ 2..) => Err(StartError::NotBuiltIn(tasks)),
            _ => Ok(Self),
        }
    }

    /// All the ranks, which is this one.
    pub fn world(&self) -> World {
        World
    }

    /// Ends a failed run.
    pub fn fail(self, _status: u8, report: impl FnOnce()) {
        report();
    }
}

/// A group of ranks.
pub struct World;

impl World {
    /// This process alone.
    pub fn alone() -> Self {
        Self
    }

    /// Always 0.
    pub fn rank(&self) -> usize {
        0
    }

    /// Always 1.
    pub fn size(&self) -> usize {
        1
    }

    /// The same ranks, for use on another thread.
    pub fn duplicate(&self) -> Self {
        Self
    }

    /// The ranks that share this one's memory.
    pub fn node(&self) -> Self {
        Self
    }

    /// The first `count` ranks, on those ranks.
    pub fn first(&self, count: usize) -> Option<Self> {
        (count > 0).then_some(Self)
    }

    /// Returns at once, as there is nobody to wait for.
    pub fn barrier(&self) {}

    /// A barrier that leaves the core to others.
    pub fn sleep_until_all_arrive(&self) {}

    /// What this rank has sent through `exchange`. Not collective.
    pub fn bytes_sent(&self) -> u64 {
        0
    }

    /// Replaces each value with its sum over the ranks.
    pub fn sum(&self, _values: &mut [f64]) {}

    /// Replaces each value with its sum over the ranks, which no order of adding can change.
    pub fn sum_integers(&self, _values: &mut [i64]) {}

    /// Whether messages may lie in GPU memory.
    pub fn is_cuda_aware(&self) -> bool {
        false
    }

    /// One rank has nobody to exchange with.
    ///
    /// # Safety
    /// Always safe; the signature matches the MPI build's.
    pub unsafe fn exchange(&self, sends: &[Message], receives: &[Message]) {
        assert!(sends.is_empty() && receives.is_empty());
    }

    pub(crate) fn broadcast_bytes(&self, _from: usize, _bytes: &mut [u8]) {}

    pub(crate) fn all_to_all(&self, counts: &[usize]) -> Vec<usize> {
        counts.into()
    }

    pub(crate) fn all_gather_bytes(&self, mine: &[u8], all: &mut [u8]) {
        all.copy_from_slice(mine);
    }
}
