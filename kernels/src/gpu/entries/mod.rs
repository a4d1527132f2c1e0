//! The PTX entry points. Each solver has a module of its own, and so has search.

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    super::thread::trap()
}

#[cfg(module = "flow")]
mod flow;
#[cfg(module = "gas")]
mod gas;
#[cfg(any(module = "flow", module = "gas", module = "wave"))]
mod runtime;
#[cfg(module = "search")]
mod search;
#[cfg(module = "wave")]
mod wave;
