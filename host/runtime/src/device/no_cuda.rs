//! The GPU of a build without CUDA: a type with no values.

use super::{Blocks, Capacity, NoGpu, Queue};
use anyhow::Result;
use std::ffi::CStr;
use std::ops::Range;

const NOT_BUILT_IN: NoGpu = NoGpu("this build has no CUDA support (`./x build` or `--features cuda` gives it)");

/// No value of it exists, so its methods are never called.
pub enum Gpu {}
pub type Event = Gpu;
pub type Allocation = Gpu;
pub type Graph = Gpu;

/// Each GPU's name and bytes of memory.
pub fn gpu_names() -> Result<Result<Vec<(String, u64)>, NoGpu>> {
    Ok(Err(NOT_BUILT_IN))
}

macro_rules! unreachable_methods {
    ($([$($prefix:tt)*] $name:ident$(<$generic:ident>)?($($type:ty),*) -> $output:ty;)*) => {$(
        /// Cannot be called, as there is no GPU to call it on.
        $($prefix)* fn $name$(<$generic>)?(&self $(, _: $type)*) -> $output {
            match *self {}
        }
    )*};
}

impl Gpu {
    pub(super) fn open(_local_rank: usize) -> Result<Result<Self, NoGpu>> {
        Ok(Err(NOT_BUILT_IN))
    }

    unreachable_methods! {
        [pub] identity() -> Result<[u8; 16]>;
        [pub] free_memory() -> Result<u64>;
        [pub] capacity() -> Result<Capacity>;
        [#[expect(clippy::missing_safety_doc)] pub unsafe] in_blocks<K>(Queue, K, Blocks) -> Result<()>;
        [pub(super)] capture<F>(F) -> Result<Graph>;
        [pub(super)] replay(&Graph) -> Result<()>;
        [pub(super)] name() -> String;
        [pub(super)] load<T>(&str, &CStr, &[T]) -> Result<()>;
        [pub(super)] offer(&'static str) -> ();
        [pub(super) unsafe] for_each<K>(Queue, K, Range<usize>) -> Result<()>;
        [pub(super) unsafe] copy(Queue, *const u8, *mut u8, usize) -> Result<()>;
        [pub(super)] order(Queue, Queue) -> Result<()>;
        [pub(super)] record(Queue) -> Result<Event>;
        [pub(super)] allocate(usize) -> Result<Allocation>;
        [pub(super)] allocate_pinned(usize) -> Result<Allocation>;
        [pub(super)] wait() -> Result<()>;
        [pub(super)] start() -> *mut u8;
    }
}
