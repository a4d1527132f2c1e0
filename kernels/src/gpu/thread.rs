//! The GPU intrinsics in use, under the names that `cuda_std::thread` gives them.

use core::arch::nvptx;

#[inline(always)]
pub fn thread_idx_x() -> u32 {
    // SAFETY: reads a special register.
    unsafe { nvptx::_thread_idx_x() }
}

#[inline(always)]
pub fn block_idx_x() -> u32 {
    // SAFETY: reads a special register.
    unsafe { nvptx::_block_idx_x() }
}

#[inline(always)]
pub fn block_dim_x() -> u32 {
    // SAFETY: reads a special register.
    unsafe { nvptx::_block_dim_x() }
}

#[inline(always)]
pub fn trap() -> ! {
    // SAFETY: ends the launch with an error.
    unsafe { nvptx::trap() }
}
