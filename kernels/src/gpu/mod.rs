//! What only a GPU runs. A user's own kernel crate can build on it too: it then gets no entry point of Rheon's.

pub(crate) mod extremes;
pub(crate) mod half;
pub mod memory;
pub mod thread;

/// Exports a kernel under the words of its `NAME`.
#[macro_export]
macro_rules! entry {
    (blocks of $kernel:ty: $($word:ident)*) => {
        $crate::entry!(@ $kernel, <$kernel>::run, $($word)*);
    };
    (@ $parameter:ty, $run:expr, $first:ident $($word:ident)*) => {
        const _: () = {
            #[unsafe(export_name = concat!(stringify!($first) $(, "_", stringify!($word))*))]
            unsafe extern "ptx-kernel" fn entry(parameter: $parameter) {
                // SAFETY: whoever launches vouches for the arguments.
                unsafe { $run(parameter) }
            }
        };
    };
    ($kernel:ty: $($word:ident)*) => {
        $crate::entry!(@ $crate::Launch<$kernel>, $crate::gpu::run_item, $($word)*);
    };
}

#[cfg(any(module = "flow", module = "gas", module = "search", module = "wave"))]
mod entries;

use crate::{Kernel, Launch};

/// The body of a [`Kernel`]'s entry point.
///
/// # Safety
/// As for [`Kernel::run`].
#[inline(always)]
pub unsafe fn run_item<K: Kernel>(launch: Launch<K>) {
    let block = thread::block_idx_x() as usize * thread::block_dim_x() as usize;
    let item = launch.first + block + thread::thread_idx_x() as usize;
    if item < launch.end {
        // SAFETY: the caller's promise.
        unsafe { launch.kernel.run(item) }
    }
}
