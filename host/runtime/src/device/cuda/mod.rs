//! A rank's GPU, through `cust`.

mod driver;
mod graph;
mod launch;
mod offered;

pub use graph::Graph;

use super::{NoGpu, Queue};
use anyhow::{Context as _, Result, bail};
use cust::context::{Context, CurrentContext};
use cust::event::EventFlags;
use cust::memory::{self, DevicePointer};
use cust::module::Module;
use cust::stream::{Stream, StreamFlags, StreamWaitEventFlags};
use std::ffi::{CStr, c_int};
use std::sync::{Arc, Mutex, OnceLock};

/// A CUDA context, with a stream for each [`Queue`] and the kernels that have been loaded.
pub struct Gpu {
    // Dropped in this order, the context last.
    module: OnceLock<Module>,
    offered: Mutex<offered::Offered>,
    streams: [Stream; 3],
    context: Arc<Context>,
    device: cust::device::Device,
}

// SAFETY: the CUDA driver may be called from any thread.
unsafe impl Sync for Gpu {}

/// Each GPU's name and bytes of memory.
pub fn gpu_names() -> Result<Result<Vec<(String, u64)>, NoGpu>> {
    let describe = |ordinal| -> Result<_> {
        let device = cust::device::Device::get_device(ordinal)?;
        Ok((device.name()?, device.total_memory()? as u64))
    };
    match count()? {
        Ok(count) => (0..count).map(describe).collect::<Result<_>>().map(Ok),
        Err(none) => Ok(Err(none)),
    }
}

fn count() -> Result<Result<u32, NoGpu>> {
    if let Err(error) = &*driver::LIBRARY {
        if std::path::Path::new("/dev/nvidia0").exists() {
            bail!("there is a GPU, but its driver cannot be loaded ({error}); mend that, or use --device cpu");
        }
        return Ok(Err(NoGpu("there is no NVIDIA driver")));
    }
    // SAFETY: 0 is the only flag.
    match unsafe { driver::cuInit(0) } {
        driver::NO_DEVICE | driver::STUB_LIBRARY => {}
        status => {
            check(status).context("the GPU does not start; mend that, or use --device cpu")?;
            if let count @ 1.. = cust::device::Device::num_devices()? {
                return Ok(Ok(count));
            }
        }
    }
    Ok(Err(NoGpu("no GPU is visible")))
}

fn check(status: c_int) -> Result<()> {
    if status == driver::SUCCESS {
        return Ok(());
    }
    let mut text = c"unknown error".as_ptr();
    // SAFETY: the driver points `text` at a static string, or at null if it does not know the status.
    let text = unsafe {
        driver::cuGetErrorString(status, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    bail!("CUDA error {status}: {}", text.to_string_lossy())
}

fn compile(ptx: &str) -> Result<Module> {
    Module::from_ptx(ptx, &[]).context("the GPU cannot load the kernels, which need sm_70")
}

impl Gpu {
    /// More ranks than GPUs on a node share them in turn.
    pub(super) fn open(local_rank: usize) -> Result<Result<Self, NoGpu>> {
        let ordinal = match count()? {
            Ok(count) => local_rank as u32 % count,
            Err(none) => return Ok(Err(none)),
        };
        let open = || -> Result<Self> {
            let device = cust::device::Device::get_device(ordinal)?;
            let context = Arc::new(Context::new(device)?);
            // Lower numbers go first, and the driver clamps them to its range.
            let stream = |priority| Stream::new(StreamFlags::DEFAULT, Some(priority));
            let streams = [stream(0)?, stream(-1)?, stream(0)?];
            Ok(Self { module: OnceLock::new(), offered: Mutex::default(), streams, context, device })
        };
        open().map(Ok).with_context(|| format!("cannot use GPU {ordinal}"))
    }

    pub(super) fn name(&self) -> String {
        self.device.name().unwrap_or_else(|_| "GPU".into())
    }

    /// Tells this GPU from others, whatever their ordinals.
    pub fn identity(&self) -> Result<[u8; 16]> {
        let mut uuid = [0; 16];
        // SAFETY: a UUID is 16 bytes.
        check(unsafe { driver::cuDeviceGetUuid(&mut uuid, self.device.as_raw()) })?;
        Ok(uuid)
    }

    /// In bytes, at this moment.
    pub fn free_memory(&self) -> Result<u64> {
        Ok(memory::mem_get_info()?.0 as u64)
    }

    fn stream(&self, queue: Queue) -> &Stream {
        &self.streams[queue as usize]
    }

    pub(super) fn load<T: Copy>(&self, ptx: &str, symbol: &CStr, constants: &[T]) -> Result<()> {
        if self.module.get().is_none() {
            let _ = self.module.set(compile(ptx)?);
        }
        let (mut start, mut bytes) = (0, 0);
        // SAFETY: cust's `Module` is its handle; the copy fills the symbol exactly, and ends before this returns.
        unsafe {
            let module = std::mem::transmute_copy::<Module, *mut _>(self.module.get().expect("it was just set"));
            check(driver::cuModuleGetGlobal_v2(&mut start, &mut bytes, module, symbol.as_ptr()))?;
            assert_eq!(bytes, size_of_val(constants));
            self.copy(Queue::Main, constants.as_ptr().cast(), start as *mut u8, bytes)?;
        }
        Ok(self.stream(Queue::Main).synchronize()?)
    }

    pub(super) unsafe fn copy(&self, queue: Queue, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise; with unified addressing the driver tells host from device.
        check(unsafe { driver::cuMemcpyAsync(to as u64, from as u64, bytes, self.stream(queue).as_inner().cast()) })
    }

    pub(super) fn order(&self, first: Queue, then: Queue) -> Result<()> {
        Ok(self.stream(then).wait_event(self.record(first)?.event, StreamWaitEventFlags::DEFAULT)?)
    }

    pub(super) fn record(&self, queue: Queue) -> Result<Event> {
        let event = cust::event::Event::new(EventFlags::DISABLE_TIMING)?;
        event.record(self.stream(queue))?;
        Ok(Event { event, context: self.context.clone() })
    }

    /// Zeroed before any later work on the main queue.
    pub(super) fn allocate(&self, bytes: usize) -> Result<Allocation> {
        let failed = || format!("cannot allocate {} on the GPU", bytesize::ByteSize(bytes as u64));
        // SAFETY: the memory is set below, before anything reads it.
        let start = unsafe { memory::cuda_malloc::<u8>(bytes) }.with_context(failed)?.as_raw();
        let allocation = Allocation { start, pinned: false, context: self.context.clone() };
        // SAFETY: the allocation is this long.
        check(unsafe { driver::cuMemsetD8Async(start, 0, bytes, self.stream(Queue::Main).as_inner().cast()) })?;
        Ok(allocation)
    }

    pub(super) fn allocate_pinned(&self, bytes: usize) -> Result<Allocation> {
        let failed = || format!("cannot pin {} of host memory", bytesize::ByteSize(bytes as u64));
        // SAFETY: the memory is set before anything reads it.
        let start = unsafe {
            let start = memory::cuda_malloc_locked::<u8>(bytes).with_context(failed)?;
            start.write_bytes(0, bytes);
            start
        };
        Ok(Allocation { start: start as u64, pinned: true, context: self.context.clone() })
    }
}

pub struct Event {
    event: cust::event::Event,
    context: Arc<Context>,
}

impl Event {
    pub fn wait(&self) -> Result<()> {
        let _span = tracing::trace_span!("wait for device").entered();
        CurrentContext::set_current(&*self.context)?;
        self.event.synchronize().context("the GPU failed")
    }
}

pub struct Allocation {
    start: u64,
    pinned: bool,
    context: Arc<Context>,
}

impl Allocation {
    pub fn start(&self) -> *mut u8 {
        self.start as *mut u8
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // Queued work may still use the memory. If the GPU has failed, that was reported, and nothing runs.
        let _ = CurrentContext::set_current(&*self.context).and_then(|()| CurrentContext::synchronize());
        // SAFETY: the memory came from the matching allocator, and nothing uses it any more.
        let _ = unsafe {
            match self.pinned {
                true => memory::cuda_free_locked(self.start()),
                false => memory::cuda_free(DevicePointer::<u8>::from_raw(self.start)),
            }
        };
    }
}
