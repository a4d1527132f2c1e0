//! Launching kernels.

use super::{Gpu, check, driver};
use crate::device::{Blocks, Capacity, Queue};
use anyhow::{Context, Result};
use rheon_kernels::{BlockKernel, Kernel, Launch, WARP};
use std::ffi::c_int;
use std::ops::Range;

/// Small enough that the hungriest kernel fits; `tests/gpu.rs` checks it.
const BLOCK_THREADS: usize = 128;
const MOST_BLOCKS: usize = i32::MAX as usize;

// From cuda.h.
const MULTIPROCESSOR_COUNT: c_int = 16;
const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_int = 97;
const MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
/// A kernel must ask for any more.
const USUAL_SHARED_BYTES: usize = 48 << 10;

impl Gpu {
    /// Asks the driver.
    pub fn capacity(&self) -> Result<Capacity> {
        let attribute = |name| {
            let mut value = 0;
            // SAFETY: an attribute is one integer.
            check(unsafe { driver::cuDeviceGetAttribute(&mut value, name, self.device.as_raw()) })
                .map(|()| value as usize)
        };
        Ok(Capacity {
            multiprocessors: attribute(MULTIPROCESSOR_COUNT)?,
            shared_bytes: attribute(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        })
    }

    pub(in crate::device) unsafe fn for_each<K: Kernel>(
        &self,
        queue: Queue,
        kernel: K,
        items: Range<usize>,
    ) -> Result<()> {
        items.clone().step_by(MOST_BLOCKS * BLOCK_THREADS).try_for_each(|first| {
            let blocks = (items.end - first).div_ceil(BLOCK_THREADS).min(MOST_BLOCKS);
            let parameter = Launch { kernel, first, end: items.end };
            // SAFETY: such an entry point takes one `Launch`; the caller vouches for what is in it.
            unsafe { self.launch(queue, K::NAME, parameter, [[blocks, 1], [BLOCK_THREADS, 1]], 0) }
        })
    }

    /// # Safety
    /// As for [`Kernel::run`], until the queue has done the work; and the blocks must be those that the kernel needs.
    pub unsafe fn in_blocks<K: BlockKernel>(&self, queue: Queue, kernel: K, blocks: Blocks) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.launch(queue, K::NAME, kernel, [blocks.count, [WARP, blocks.warps]], blocks.shared_bytes) }
    }

    unsafe fn launch<P>(
        &self,
        queue: Queue,
        name: &[&str],
        mut parameter: P,
        shape: [[usize; 2]; 2],
        shared_bytes: usize,
    ) -> Result<()> {
        let (name, [blocks, threads]) = (name.join("_"), shape.map(|[x, y]| (x as u32, y as u32)));
        let mut launch = || -> Result<()> {
            let mut offered = self.offered.lock().expect("no holder panics");
            let module = offered.module_of(&name)?.or(self.module.get());
            let module = module.context("there is no such kernel; a type of your own needs the CPU, or its own PTX")?;
            let (function, parameters) = (module.get_function(&name)?, [(&raw mut parameter).cast()]);
            // SAFETY: the function is live; the caller vouches for its one parameter.
            unsafe {
                if shared_bytes > USUAL_SHARED_BYTES {
                    check(driver::cuFuncSetAttribute(
                        function.to_raw().cast(),
                        MAX_DYNAMIC_SHARED_SIZE_BYTES,
                        shared_bytes as c_int,
                    ))?;
                }
                Ok(self.stream(queue).launch(&function, blocks, threads, shared_bytes as u32, &parameters)?)
            }
        };
        launch().with_context(|| format!("the GPU failed to launch {name}"))
    }
}
