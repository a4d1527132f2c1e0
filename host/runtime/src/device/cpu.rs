//! A rank's cores.

use super::simd::{self, Task};
use anyhow::{Context, Result};
use rayon::prelude::*;
use rheon_kernels::rows::Rowwise;
use rheon_kernels::{Kernel, Packetwise, Real};
use std::ops::{Deref, Range};

const CELLS_PER_JOB: usize = 8192;

/// The threads that a rank computes on.
pub struct Cpu {
    /// Without one, it uses whichever pool calls it.
    pub(super) pool: Option<rayon::ThreadPool>,
}

/// A kernel's arguments, lent to several threads.
pub struct Shared<K>(K);

// SAFETY: whoever calls `Shared::new` vouches for it.
unsafe impl<K> Sync for Shared<K> {}
// SAFETY: as above.
unsafe impl<K> Send for Shared<K> {}

impl<K> Shared<K> {
    /// # Safety
    /// No memory that the pointers in `kernel` reach may be written by one thread while another uses it.
    pub unsafe fn new(kernel: K) -> Self {
        Self(kernel)
    }
}

impl<K> Deref for Shared<K> {
    type Target = K;

    fn deref(&self) -> &K {
        &self.0
    }
}

impl Cpu {
    /// The threads that rayon's parallel iterators would use.
    pub const CALLING: Self = Self { pool: None };

    /// The calling thread becomes one of them, so that handing out work never puts it to sleep. It can do so once.
    pub fn new(threads: usize) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .use_current_thread()
            .thread_name(|n| format!("worker-{n}"))
            .build();
        Ok(Self { pool: Some(pool.with_context(|| format!("cannot start {threads} threads"))?) })
    }

    /// How many there are.
    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or_else(rayon::current_num_threads, rayon::ThreadPool::current_num_threads)
    }

    /// The processor's brand, and the widest vectors that are used on it.
    pub fn name(&self) -> String {
        let cpus = sysinfo::RefreshKind::nothing().with_cpu(sysinfo::CpuRefreshKind::nothing());
        let system = sysinfo::System::new_with_specifics(cpus);
        let brand = system.iter().flat_map(|system| system.cpus()).map(|cpu| cpu.brand().trim()).next();
        format!("{} ({})", brand.unwrap_or("CPU"), simd::level_name())
    }

    /// Runs `work`, with rayon's parallel iterators inside it on this rank's threads.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// # Safety
    /// As for [`Kernel::run`].
    pub(super) unsafe fn for_each<K: Kernel<Scalar: simd::Float>>(&self, kernel: K, items: Range<usize>) {
        // SAFETY: a kernel's items are independent.
        let kernel = unsafe { Shared::new(kernel) };
        self.in_jobs(items, K::ITEMS_PER_JOB, &|job| simd::run(Items(&*kernel, job)));
    }

    /// # Safety
    /// As for [`Kernel::run`].
    pub(super) unsafe fn for_each_packet<K: Packetwise<Scalar: simd::Float>>(&self, kernel: K, count: usize) {
        const { assert!(K::ITEMS_PER_JOB.is_multiple_of(rheon_kernels::MOST_LANES)) };
        // SAFETY: a kernel's items are independent.
        let kernel = unsafe { Shared::new(kernel) };
        self.in_jobs(0..count, K::ITEMS_PER_JOB, &|job| simd::run(Packets(&*kernel, job)));
    }

    fn in_jobs(&self, items: Range<usize>, each: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        if items.len() <= each {
            return work(items);
        }
        let job = |first: usize| work(first..items.end.min(first + each));
        self.install(|| items.clone().into_par_iter().step_by(each).for_each(job));
    }

    /// # Safety
    /// As for [`Kernel::run`].
    pub(super) unsafe fn for_each_row<K: Rowwise<Scalar: simd::Float>>(&self, kernel: K) {
        let [length, rows, planes] = kernel.size();
        // SAFETY: rows have no cell in common.
        let (kernel, all, each) = (unsafe { Shared::new(kernel) }, rows * planes, CELLS_PER_JOB.div_ceil(length));
        let job = |first: usize| simd::run(Rows(&*kernel, first..all.min(first + each)));
        self.install(|| (0..all).into_par_iter().step_by(each).for_each(job));
    }
}

/// Rows of a kernel whose arguments are sound.
struct Rows<'a, K>(&'a K, Range<usize>);

impl<K: Rowwise> Task<K::Scalar> for Rows<'_, K> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = K::Scalar>>(self) {
        // A copy, so that the compiler knows that the stores leave it alone.
        let (kernel, rows) = (*self.0, self.0.size()[1]);
        for row in self.1 {
            // SAFETY: the promise made to `Cpu::for_each_row`.
            unsafe { kernel.row::<R>(row % rows, row / rows) }
        }
    }
}

/// Items of a kernel whose arguments are sound. As a task they get the processor's fused multiply-add.
pub(super) struct Items<'a, K>(pub &'a K, pub Range<usize>);

impl<K: Kernel> Task<K::Scalar> for Items<'_, K> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = K::Scalar>>(self) {
        let kernel = *self.0;
        for item in self.1 {
            // SAFETY: the promise made to `Cpu::for_each`.
            unsafe { kernel.run(item) }
        }
    }
}

/// The same, a vector at a time.
struct Packets<'a, K>(&'a K, Range<usize>);

impl<K: Packetwise> Task<K::Scalar> for Packets<'_, K> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = K::Scalar>>(self) {
        let kernel = *self.0;
        for first in self.1.step_by(R::LANES) {
            // SAFETY: the promise made to `Cpu::for_each_packet`.
            unsafe { kernel.packet::<R>(first) }
        }
    }
}
