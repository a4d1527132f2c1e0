//! Running `Observe`: on a CPU, the moments of a row's samples are taken a vector at a time.

use anyhow::Result;
use rayon::prelude::*;
use rheon_kernels::Real;
use rheon_kernels::flow::{Lattice, Moments, Observe};
use rheon_runtime::device::simd::{self, Float, Task};
use rheon_runtime::device::{Device, Queue, Shared};

/// # Safety
/// As for `Kernel::run`.
pub unsafe fn observe<L: Lattice, T: Float>(device: &Device, kernel: Observe<L, T>) -> Result<()> {
    let samples = kernel.samples;
    // SAFETY: the caller's promise; rows have no sample in common.
    unsafe {
        let (Device::Cpu(cpu), 1, 16..) = (device, samples.stride, samples.count[0]) else {
            return device.for_each(Queue::Main, kernel, 0..samples.total());
        };
        let (kernel, rows) = (Shared::new(kernel), 0..samples.count[1] * samples.count[2]);
        cpu.install(|| rows.into_par_iter().for_each(|row| simd::run(Row(&kernel, row))));
    }
    Ok(())
}

/// One row of a sound kernel's samples, which are neighbouring cells.
struct Row<'a, L, T>(&'a Observe<L, T>, usize);

impl<L: Lattice, T: Float> Task<T> for Row<'_, L, T> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = T>>(self) {
        // A copy, so that the compiler knows that the stores leave it alone.
        let kernel = *self.0;
        let (view, count) = (&kernel.view, kernel.samples.count[0]);
        let (first_item, [start, y, z]) = (self.1 * count, kernel.samples.cell(self.1 * count));
        // SAFETY: the cells are the block's, and the layout pads rows by a vector.
        unsafe {
            let row = view.state.row(y, z);
            for first in (0..count).step_by(R::LANES) {
                let Moments { excess, velocity, normal, shear } = view.moments_along::<R>(&row, [start + first, y, z]);
                let (excess, vectors) =
                    (excess.lanes(), [velocity, normal, shear].map(|[x, y, z]| [x.lanes(), y.lanes(), z.lanes()]));
                for lane in 0..R::LANES.min(count - first) {
                    let [velocity, normal, shear] = vectors.each_ref().map(|[x, y, z]| [x[lane], y[lane], z[lane]]);
                    let moments = Moments { excess: excess[lane], velocity, normal, shear };
                    kernel.write(first_item + first + lane, [start + first + lane, y, z], moments);
                }
            }
        }
    }
}
