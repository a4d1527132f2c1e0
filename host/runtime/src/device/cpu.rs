//! A rank's cores.

use super::simd::{self, Task};
use anyhow::{Context, Result};
use rayon::prelude::*;
use rheon_kernels::rows::Rowwise;
use rheon_kernels::{Kernel, Real};
use std::ops::{Deref, Range};

/// Enough items to outweigh handing them to another thread.
const ITEMS_PER_JOB: usize = 2048;
const CELLS_PER_JOB: usize = 8192;

pub struct Cpu {
    pub(super) pool: rayon::ThreadPool,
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
    /// The calling thread becomes one of them, so that handing out work never puts it to sleep. It can do so once.
    pub fn new(threads: usize) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .use_current_thread()
            .thread_name(|n| format!("worker-{n}"))
            .build();
        Ok(Self { pool: pool.with_context(|| format!("cannot start {threads} threads"))? })
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub fn name(&self) -> String {
        let cpus = sysinfo::RefreshKind::nothing().with_cpu(sysinfo::CpuRefreshKind::nothing());
        let system = sysinfo::System::new_with_specifics(cpus);
        let brand = system.iter().flat_map(|system| system.cpus()).map(|cpu| cpu.brand().trim()).next();
        format!("{} ({})", brand.unwrap_or("CPU"), simd::level_name())
    }

    /// Runs `work`, with rayon's parallel iterators inside it on this rank's threads.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        self.pool.install(work)
    }

    /// # Safety
    /// As for [`Kernel::run`].
    pub(super) unsafe fn for_each<K: Kernel<Scalar: simd::Float>>(&self, kernel: K, items: Range<usize>) {
        // SAFETY: a kernel's items are independent.
        let kernel = unsafe { Shared::new(kernel) };
        let job = |first: usize| simd::run(Items(&*kernel, first..items.end.min(first + ITEMS_PER_JOB)));
        if items.len() <= ITEMS_PER_JOB {
            job(items.start);
        } else {
            self.install(|| items.clone().into_par_iter().step_by(ITEMS_PER_JOB).for_each(job));
        }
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
        for item in self.1 {
            // SAFETY: the promise made to `Cpu::for_each`.
            unsafe { self.0.run(item) }
        }
    }
}
