//! The GPU intrinsics in use, under the names that `cuda_std::thread` gives them.

use crate::Scalar;
use core::arch::{asm, nvptx};

macro_rules! special_registers {
    ($($name:ident $intrinsic:ident),*) => {$(
        /// The value of CUDA's built-in variable of this name, for the calling thread.
        #[inline(always)]
        pub fn $name() -> u32 {
            // SAFETY: reads a special register.
            unsafe { nvptx::$intrinsic() }
        }
    )*};
}

special_registers!(
    thread_idx_x _thread_idx_x, thread_idx_y _thread_idx_y, block_idx_x _block_idx_x, block_idx_y _block_idx_y,
    block_dim_x _block_dim_x, block_dim_y _block_dim_y
);

/// # Safety
/// Every warp of the block that has not ended must come to it.
#[inline(always)]
pub unsafe fn sync_threads() {
    // SAFETY: the caller's promise.
    unsafe { nvptx::_syncthreads() }
}

/// The value of the lane below, or with `FROM_ABOVE` the one above. A lane that has none gets its own.
///
/// # Safety
/// The whole warp must come to it.
#[inline(always)]
pub unsafe fn warp_shuffle<T: Scalar, const FROM_ABOVE: bool>(value: T) -> T {
    let shuffle = |mut word: u32| {
        // SAFETY: the caller's promise.
        unsafe {
            match FROM_ABOVE {
                true => {
                    asm!("shfl.sync.down.b32 {0}, {0}, 1, 31, 0xffffffff;", inout(reg32) word, options(nomem, nostack))
                }
                false => {
                    asm!("shfl.sync.up.b32 {0}, {0}, 1, 0, 0xffffffff;", inout(reg32) word, options(nomem, nostack))
                }
            }
        }
        u64::from(word)
    };
    let high = if size_of::<T>() > 4 { shuffle((value.bits() >> 32) as u32) << 32 } else { 0 };
    T::with_bits(shuffle(value.bits() as u32) | high)
}

/// Whether `true` is given by any lane.
///
/// # Safety
/// The whole warp must come to it.
#[inline(always)]
pub unsafe fn warp_any(vote: bool) -> bool {
    let votes: u32;
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "{{ .reg .pred vote; setp.ne.u32 vote, {1}, 0; vote.sync.ballot.b32 {0}, vote, 0xffffffff; }}",
            out(reg32) votes, in(reg32) u32::from(vote), options(nomem, nostack),
        )
    };
    votes != 0
}

/// The lanes that give the same value as this one, a bit for each.
///
/// # Safety
/// The whole warp must come to it.
#[inline(always)]
pub unsafe fn warp_match_any(value: u32) -> u32 {
    let lanes;
    // SAFETY: the caller's promise.
    unsafe { asm!("match.any.sync.b32 {}, {}, 0xffffffff;", out(reg32) lanes, in(reg32) value, options(nostack)) };
    lanes
}

/// Orders the lanes' accesses to memory.
///
/// # Safety
/// The whole warp must come to it.
#[inline(always)]
pub unsafe fn sync_warp() {
    // SAFETY: the caller's promise.
    unsafe { asm!("bar.warp.sync 0xffffffff;", options(nostack)) };
}

/// Aborts the launch, which the host then sees fail.
#[inline(always)]
pub fn trap() -> ! {
    // SAFETY: ends the launch with an error.
    unsafe { nvptx::trap() }
}
