//! The PTX entry points. Each solver has a module of its own.

pub mod half;
pub mod memory;
pub mod thread;

use crate::{Kernel, Launch};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    thread::trap()
}

#[inline(always)]
unsafe fn run_item<K: Kernel>(launch: Launch<K>) {
    let block = thread::block_idx_x() as usize * thread::block_dim_x() as usize;
    let item = launch.first + block + thread::thread_idx_x() as usize;
    if item < launch.end {
        // SAFETY: whoever launches vouches for the arguments.
        unsafe { launch.kernel.run(item) }
    }
}

/// Exports a kernel under the words of its `NAME`.
macro_rules! entry {
    (blocks of $kernel:ty: $($word:ident)*) => {
        entry!(@ $kernel, <$kernel>::run, $($word)*);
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
        entry!(@ $crate::Launch<$kernel>, $crate::gpu::run_item, $($word)*);
    };
}

entry!(crate::Put<f32>: put f32);
entry!(crate::Put<f64>: put f64);
entry!(crate::arrays::CopyBox<f32>: copy_box f32);
entry!(crate::arrays::CopyBox<f64>: copy_box f64);
entry!(crate::arrays::AddScaled<f32>: add_scaled f32);
entry!(crate::arrays::AddScaled<f64>: add_scaled f64);
entry!(crate::halo::Pack<f32>: pack f32);
entry!(crate::halo::Pack<f64>: pack f64);
entry!(crate::reduce::Fold<crate::reduce::Sums>: fold sums);

#[cfg(module = "flow")]
mod flow;
