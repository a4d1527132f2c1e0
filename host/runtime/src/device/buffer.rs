//! Memory of a device, and host memory that a device can copy to.

use super::{Device, Queue, Shared, gpu};
use anyhow::{Context, Result};
use memmap2::{MmapMut, MmapRaw};
use rayon::prelude::*;
use rheon_kernels::Array;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

const HUGE_PAGE_BYTES: usize = 2 << 20;

enum Allocation {
    Mapped(MmapRaw),
    Cuda(gpu::Allocation),
}

fn map(bytes: usize) -> Result<MmapMut> {
    let map =
        MmapMut::map_anon(bytes).with_context(|| format!("cannot allocate {}", bytesize::ByteSize(bytes as u64)))?;
    // A sweep touches dozens of streams at once, more than the TLB holds in small pages. It is only a hint.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

impl Allocation {
    fn start(&self) -> *mut u8 {
        match self {
            Self::Mapped(map) => map.as_mut_ptr(),
            Self::Cuda(memory) => memory.start(),
        }
    }
}

/// An array on a device. Kernels reach it through its pointer.
pub struct Buffer<T> {
    _allocation: Allocation,
    start: Shared<*mut u8>,
    length: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Copy> Buffer<T> {
    /// An array of zero bytes.
    pub fn zeroed(device: &Device, length: usize) -> Result<Self> {
        let bytes = (length * size_of::<T>()).max(1);
        let allocation = match device {
            Device::Cpu(cpu) => {
                let mut map = map(bytes)?;
                // Left to first use, threads would fault on the same page at once, and each clear it.
                if bytes > HUGE_PAGE_BYTES {
                    cpu.install(|| map.par_chunks_mut(HUGE_PAGE_BYTES).for_each(|page| page[0] = 0));
                }
                Allocation::Mapped(map.into())
            }
            Device::Gpu(gpu, _) => Allocation::Cuda(gpu.allocate(bytes)?),
        };
        // SAFETY: it is only an address; whoever follows it vouches for that.
        let start = unsafe { Shared::new(allocation.start()) };
        Ok(Self { _allocation: allocation, start, length, element: PhantomData })
    }

    /// A copy of `values`, which is complete when this returns.
    pub fn from_slice(device: &Device, values: &[T]) -> Result<Self> {
        let buffer = Self::zeroed(device, values.len())?;
        buffer.write(device, values)?;
        Ok(buffer)
    }

    /// The device's address of the first value, which the host cannot follow on a GPU.
    #[inline(always)]
    pub fn pointer(&self) -> *mut T {
        self.start.cast()
    }

    /// The same address, as a kernel's argument. It does not keep the buffer alive.
    #[inline(always)]
    pub fn array(&self) -> Array<T> {
        Array(self.pointer())
    }

    /// In values.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it holds no value; its pointer is still not null.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Overwrites the first values, after the work now on the main queue, and waits.
    pub fn write(&self, device: &Device, values: &[T]) -> Result<()> {
        self.write_at(device, 0, values)
    }

    /// The same, from the value at `start`.
    pub fn write_at(&self, device: &Device, start: usize, values: &[T]) -> Result<()> {
        assert!(start + values.len() <= self.length);
        // SAFETY: both hold the values, and the copy ends before this returns.
        unsafe { device.copy(Queue::Main, values.as_ptr(), self.pointer().add(start), values.len())? };
        device.finish()
    }

    /// The first `count` values, after the work now on the main queue.
    pub fn read(&self, device: &Device, count: usize) -> Result<Vec<T>>
    where
        T: bytemuck::Pod,
    {
        assert!(count <= self.length);
        let mut values = vec![T::zeroed(); count];
        // SAFETY: both hold the values, and the copy ends before this returns.
        unsafe { device.copy(Queue::Main, self.pointer(), values.as_mut_ptr(), count)? };
        device.finish()?;
        Ok(values)
    }

    /// All the values, after the work now on the main queue. A CPU copies nothing.
    pub fn into_host(self, device: &Device) -> Result<HostArray<T>> {
        if !device.is_gpu() {
            return Ok(HostArray(self));
        }
        let host = Self::zeroed(&Device::Cpu(super::Cpu::CALLING), self.length)?;
        // SAFETY: both hold the values, and the copy ends before this returns.
        unsafe { device.copy(Queue::Main, self.pointer(), host.pointer(), self.length)? };
        device.finish().map(|()| HostArray(host))
    }
}

/// The results of kernels, as a slice.
pub struct HostArray<T>(Buffer<T>);

impl<T: bytemuck::Pod> Deref for HostArray<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer is the host's, and any bits are a value.
        unsafe { std::slice::from_raw_parts(self.0.pointer(), self.0.length) }
    }
}

impl<T: bytemuck::Pod> DerefMut for HostArray<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and nothing else reaches it.
        unsafe { std::slice::from_raw_parts_mut(self.0.pointer(), self.0.length) }
    }
}

/// A slice that kernels may read: a copy of it on a GPU, and itself on a CPU.
pub struct Lent<'a, T> {
    values: &'a [T],
    copy: Option<Buffer<T>>,
}

impl<'a, T: Copy> Lent<'a, T> {
    /// A GPU's copy is complete when this returns.
    pub fn new(device: &Device, values: &'a [T]) -> Result<Self> {
        Ok(Self { values, copy: device.is_gpu().then(|| Buffer::from_slice(device, values)).transpose()? })
    }

    /// As a kernel's argument, which must not be written through.
    pub fn array(&self) -> Array<T> {
        self.copy.as_ref().map_or(Array(self.values.as_ptr().cast_mut()), Buffer::array)
    }
}

/// Host memory, pinned if the device is a GPU so that copies overlap with its work.
pub struct HostBuffer {
    allocation: Allocation,
    bytes: usize,
}

impl HostBuffer {
    /// Zeroed.
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        let allocation = match device {
            Device::Cpu(_) => Allocation::Mapped(map(bytes.max(1))?.into()),
            Device::Gpu(gpu, _) => Allocation::Cuda(gpu.allocate_pinned(bytes.max(1))?),
        };
        Ok(Self { allocation, bytes })
    }

    /// The host's address of the first byte.
    pub fn pointer(&self) -> *mut u8 {
        self.allocation.start()
    }

    /// # Safety
    /// No copy into the buffer may be under way while the slice lives.
    pub unsafe fn bytes(&self) -> &[u8] {
        // SAFETY: the allocation is this long; the caller's promise keeps it from changing.
        unsafe { std::slice::from_raw_parts(self.pointer(), self.bytes) }
    }
}
