//! One interface to a rank's GPU or its CPU cores.
//!
//! On a GPU, work is queued and done later. On the CPU it is done at once, and queues and fences mean nothing.

mod buffer;
mod cores;
mod cpu;
#[cfg_attr(feature = "cuda", path = "cuda/mod.rs")]
#[cfg_attr(not(feature = "cuda"), path = "no_cuda.rs")]
mod gpu;
#[cfg(target_arch = "x86_64")]
mod halves;
mod replay;
mod scan;
pub mod simd;
mod sort;
mod subnormals;
mod team;

pub use buffer::{Buffer, HostArray, HostBuffer, Lent};
pub use cores::cache_per_thread;
pub use cpu::{Cpu, Shared};
pub use gpu::{Gpu, gpu_names};
pub use replay::Replays;
pub use team::Member;

use crate::BadInput;
use anyhow::{Result, bail};
use rheon_comm::World;
use rheon_kernels::rows::Rowwise;
use rheon_kernels::{Kernel, Packetwise};
use std::ffi::CStr;
use std::ops::Range;

/// Which device the user asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Choice {
    /// The GPU if there is one.
    #[default]
    Auto,
    /// Even if there is a GPU.
    Cpu,
    /// It is bad input if there is none.
    Gpu,
}

/// Where a rank's buffers lie and its kernels run.
pub enum Device {
    /// Kernels run on the cores, in vectors.
    Cpu(Cpu),
    /// Set-up uses the cores whichever device steps.
    Gpu(Gpu, Cpu),
}

/// Work on one queue is done in order; work on different queues may overlap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Queue {
    /// Steps, and all that has no queue of its own.
    Main,
    /// The cells next to other ranks, and their messages. It has priority.
    Halo,
    /// Snapshots on their way to the host.
    Output,
}

/// Marks the work queued so far. Any thread may wait for it.
pub struct Fence(Option<gpu::Event>);

impl Fence {
    /// Holds this thread until that work is done, and reports any failure of it.
    pub fn wait(&self) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), gpu::Event::wait)
    }
}

/// The shape of a `BlockKernel`'s launch.
#[derive(Clone, Copy, Debug)]
pub struct Blocks {
    /// Of blocks, along the launch's x and y.
    pub count: [usize; 2],
    /// In each block, one after another along y.
    pub warps: usize,
    /// The shared memory of each block.
    pub shared_bytes: usize,
}

/// What decides which shapes suit a GPU.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    /// How many it has; each runs whole blocks.
    pub multiprocessors: usize,
    /// The most for one block.
    pub shared_bytes: usize,
}

/// Why there is no GPU to use. A GPU that is there and fails is an error instead.
pub struct NoGpu(pub &'static str);

impl Device {
    /// Takes the GPU of this rank's number on its node, or this rank's share of the node's cores. Collective.
    pub fn open(choice: Choice, threads: Option<usize>, world: &World) -> Result<Self> {
        let node = world.node();
        let threads = threads.unwrap_or(cores::share(&node));
        let cpu = Cpu::new(threads)?;
        let gpu = if choice == Choice::Cpu { Err(NoGpu("")) } else { Gpu::open(node.rank())? };

        let found = world.all_gather(&[u8::from(gpu.is_ok())]);
        if let (Some(with), Some(without)) = (found.iter().position(|&f| f == 1), found.iter().position(|&f| f == 0)) {
            bail!("rank {with} has a GPU but rank {without} has none; give every rank one, or use --device cpu");
        }
        match (gpu, choice) {
            (Ok(gpu), _) => Ok(Self::Gpu(gpu, cpu)),
            (Err(NoGpu(why)), Choice::Gpu) => Err(BadInput(format!("--device gpu was asked for, but {why}")).into()),
            (Err(NoGpu(why)), Choice::Auto) if world.is_root() => {
                tracing::info!("running on the CPU, because {why}");
                Ok(Self::Cpu(cpu))
            }
            (Err(_), _) => Ok(Self::Cpu(cpu)),
        }
    }

    /// Whether its memory is apart from the host's, and its work is queued.
    pub fn is_gpu(&self) -> bool {
        matches!(self, Self::Gpu(..))
    }

    /// "gpu" or "cpu".
    pub fn kind(&self) -> &'static str {
        if self.is_gpu() { "gpu" } else { "cpu" }
    }

    /// The cores, for work that the host does.
    pub fn host(&self) -> &Cpu {
        let (Self::Cpu(cpu) | Self::Gpu(_, cpu)) = self;
        cpu
    }

    /// The model of the GPU or the processor, for reports.
    pub fn name(&self) -> String {
        match self {
            Self::Cpu(cpu) => cpu.name(),
            Self::Gpu(gpu, _) => gpu.name(),
        }
    }

    /// Makes the kernels whose names are `wanted` the ones that `for_each` finds, and fills the module's constant
    /// array `symbol`.
    pub fn load<T: Copy>(
        &self,
        ptx: &str,
        wanted: impl Fn(&str) -> bool,
        symbol: &CStr,
        constants: &[T],
    ) -> Result<()> {
        match self {
            Self::Cpu(_) => Ok(()),
            Self::Gpu(gpu, _) => gpu.load(&only_wanted(ptx, wanted), symbol, constants),
        }
    }

    /// Lets `for_each` find the kernels of more PTX. Each is compiled when it is first launched.
    pub fn offer(&self, ptx: &'static str) {
        if let Self::Gpu(gpu, _) = self {
            gpu.offer(ptx);
        }
    }

    /// Runs the given items of a kernel.
    ///
    /// # Safety
    /// As for [`Kernel::run`], until the queue has done the work.
    pub unsafe fn for_each<K: Kernel<Scalar: simd::Float>>(
        &self,
        queue: Queue,
        kernel: K,
        items: Range<usize>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                _ if items.is_empty() => {}
                Self::Cpu(cpu) => cpu.for_each(kernel, items),
                Self::Gpu(gpu, _) => gpu.for_each(queue, kernel, items)?,
            }
        }
        Ok(())
    }

    /// Runs a kernel on every cell of its block, on the main queue.
    ///
    /// # Safety
    /// As for [`Self::for_each`].
    pub unsafe fn for_each_cell<K: Rowwise<Scalar: simd::Float>>(&self, kernel: K) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Cpu(cpu) => cpu.for_each_row(kernel),
                Self::Gpu(..) => self.for_each(Queue::Main, kernel, 0..kernel.size().iter().product())?,
            }
        }
        Ok(())
    }

    /// Runs a kernel's first `count` items, which are all that it has, on the main queue.
    ///
    /// # Safety
    /// As for [`Self::for_each`].
    pub unsafe fn for_each_packet<K: Packetwise<Scalar: simd::Float>>(&self, kernel: K, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Cpu(cpu) => cpu.for_each_packet(kernel, count),
                Self::Gpu(gpu, _) => gpu.for_each(Queue::Main, kernel, 0..count)?,
            }
        }
        Ok(())
    }

    /// As `for_each` on the main queue, but a CPU takes all the items on one thread.
    ///
    /// # Safety
    /// As for [`Self::for_each`].
    pub unsafe fn for_each_in_turn<K: Kernel<Scalar: simd::Float>>(
        &self,
        kernel: K,
        items: Range<usize>,
    ) -> Result<()> {
        match self {
            Self::Cpu(_) => simd::run(cpu::Items(&kernel, items)),
            // SAFETY: the caller's promise.
            Self::Gpu(..) => unsafe { self.for_each(Queue::Main, kernel, items)? },
        }
        Ok(())
    }

    /// Copies between any two of device and pinned host memory.
    ///
    /// # Safety
    /// Both must hold `count` values, and be left alone until the queue has done the work.
    pub unsafe fn copy<T: Copy>(&self, queue: Queue, from: *const T, to: *mut T, count: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                _ if count == 0 => {}
                Self::Cpu(_) => std::ptr::copy_nonoverlapping(from, to, count),
                Self::Gpu(gpu, _) => gpu.copy(queue, from.cast(), to.cast(), count * size_of::<T>())?,
            }
        }
        Ok(())
    }

    /// Holds later work on `then` until what is now on `first` is done, without holding the host.
    pub fn order(&self, first: Queue, then: Queue) -> Result<()> {
        match self {
            Self::Cpu(_) => Ok(()),
            Self::Gpu(gpu, _) => gpu.order(first, then),
        }
    }

    /// Marks what is now on a queue, without waiting for it.
    pub fn fence(&self, queue: Queue) -> Result<Fence> {
        match self {
            Self::Cpu(_) => Ok(Fence(None)),
            Self::Gpu(gpu, _) => gpu.record(queue).map(Some).map(Fence),
        }
    }

    /// Waits for the main queue.
    pub fn finish(&self) -> Result<()> {
        self.fence(Queue::Main)?.wait()
    }
}

/// The driver compiles all that it is given, which for every kernel would take half a minute.
fn only_wanted(ptx: &str, wanted: impl Fn(&str) -> bool) -> String {
    const ENTRY: &str = ".visible .entry ";
    // Each piece ends with a kernel, whose last brace alone is not indented.
    let kept = ptx.split_inclusive("\n}").map(|piece| match piece.split_once(ENTRY) {
        Some((before, kernel)) if !kernel.split('(').next().is_some_and(&wanted) => before,
        _ => piece,
    });
    kept.collect()
}
