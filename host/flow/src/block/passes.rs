//! Running a `Pass`: on a CPU, a row at a time in vectors.

use anyhow::Result;
use rayon::prelude::*;
use rheon_kernels::Real;
use rheon_kernels::flow::{CellWork, Lattice, Pass, View};
use rheon_runtime::device::simd::{self, Float, Task};
use rheon_runtime::device::{Device, Queue, Shared};
use std::ops::Range;

/// Enough to outweigh handing them to another thread.
const CELLS_PER_JOB: usize = 4096;

/// # Safety
/// The view and the work's arrays must be the same block's, and in use by nothing but the main queue.
pub unsafe fn pass<L: Lattice, T: Float>(device: &Device, view: View<L, T>, work: impl CellWork<T>) -> Result<()> {
    let (pass, [length, rows, planes]) = (Pass { view, work }, view.size());
    // SAFETY: the caller's promise; rows have no cell in common.
    unsafe {
        let Device::Cpu(cpu) = device else { return device.for_each(Queue::Main, pass, 0..length * rows * planes) };
        let (pass, all, each) = (Shared::new(pass), rows * planes, CELLS_PER_JOB.div_ceil(length));
        let job = |first: usize| simd::run(Rows(&pass, first..all.min(first + each)));
        cpu.install(|| (0..all).into_par_iter().step_by(each).for_each(job));
    }
    Ok(())
}

/// Some rows of a sound pass.
struct Rows<'a, L, T, W>(&'a Pass<L, T, W>, Range<usize>);

impl<L: Lattice, T: Float, W: CellWork<T>> Task<T> for Rows<'_, L, T, W> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = T>>(self) {
        // A copy, so that the compiler knows that the stores leave it alone.
        let (pass, rows) = (*self.0, self.0.view.size()[1]);
        for row in self.1 {
            // SAFETY: the promise made to `pass`.
            unsafe { pass.row::<R>(row % rows, row / rows) }
        }
    }
}
