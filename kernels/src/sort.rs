//! A pass of a stable radix sort. A team takes a chunk of the values: a warp on a GPU, and one thread on a CPU.

use crate::{Array, Kernel, WARP};

const TEAM: usize = if cfg!(target_arch = "nvptx64") { WARP } else { 1 };

/// Sorts by the `bits` from `shift` up. Each member of each team is an item.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pass {
    /// Only read.
    pub values: Array<u64>,
    /// The length of `values`.
    pub count: usize,
    /// The values that one team takes.
    pub chunk: usize,
    /// The digit's lowest bit.
    pub shift: u32,
    /// The digit's width.
    pub bits: u32,
    /// For each chunk, one for each digit.
    pub counters: Array<u32>,
}

impl Pass {
    /// Counts each value of the member's share under its digit, and calls `counted` with it and the count before.
    #[inline(always)]
    unsafe fn count(self, item: usize, counted: impl Fn(u64, u32)) {
        let (chunk, member) = (item / TEAM, item - item / TEAM * TEAM);
        let (counters, end) = (self.counters.at(chunk << self.bits), self.count.min((chunk + 1) * self.chunk));
        for first in (chunk * self.chunk..end).step_by(TEAM) {
            // SAFETY: the caller's promise; all the members take the same turns of this loop.
            unsafe {
                let value = (first + member < end).then(|| self.values.get(first + member));
                let digit = value.map(|value| (value >> self.shift) as u32 & ((1 << self.bits) - 1));
                let before = take_turn(counters, digit, member);
                value.inspect(|&value| counted(value, before));
            }
        }
    }
}

/// Raises a digit's counter and returns what it was, as if the team's members came one after another.
#[inline(always)]
unsafe fn take_turn(counters: *mut u32, digit: Option<u32>, member: usize) -> u32 {
    // SAFETY: the caller's promise; of the members that share a counter only the first writes, after all have read.
    unsafe {
        let fellows: u32 = cfg_select! {
            target_arch = "nvptx64" => { crate::gpu::thread::warp_match_any(digit.unwrap_or(u32::MAX)) }
            _ => { 1 }
        };
        let counter = digit.map(|digit| counters.add(digit as usize));
        let (count, ahead) = (counter.map_or(0, |counter| *counter), (fellows & ((1 << member) - 1)).count_ones());
        #[cfg(target_arch = "nvptx64")]
        crate::gpu::thread::sync_warp();
        if let Some(counter) = counter.filter(|_| ahead == 0) {
            *counter = count + fellows.count_ones();
        }
        #[cfg(target_arch = "nvptx64")]
        crate::gpu::thread::sync_warp();
        count + ahead
    }
}

/// Counts the digits of each chunk, from zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tally(pub Pass);

impl Kernel for Tally {
    type Scalar = f64;
    const NAME: &[&str] = &["sort", "tally"];
    const ITEMS_PER_JOB: usize = 1;

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.0.count(item, |_, _| ()) }
    }
}

/// Moves the values to their places, once the counters have been scanned digit after digit.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scatter {
    /// The same as was tallied.
    pub pass: Pass,
    /// As long as the values, and apart from them.
    pub sorted: Array<u64>,
}

impl Kernel for Scatter {
    type Scalar = f64;
    const NAME: &[&str] = &["sort", "scatter"];
    const ITEMS_PER_JOB: usize = 1;

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let sorted = self.sorted;
        // SAFETY: the caller's promise.
        unsafe { self.pass.count(item, |value, place| sorted.set(place as usize, value)) }
    }
}
