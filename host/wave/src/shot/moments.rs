//! Keeping moments of the forward field, and multiplying them with the adjoint's. Only the model's own cells count.

use crate::propagate::Medium;
use anyhow::Result;
use rheon_kernels::grid::{Region, signed};
use rheon_kernels::rows::{Over, Rowwise};
use rheon_kernels::wave::Correlate;
use rheon_kernels::{Array, MOST_LANES, Real};
use rheon_runtime::device::simd::{self, Float, Task};
use rheon_runtime::step::copy_box;

/// Each of these takes the starts of arrays that are laid out as the block's, and is as safe as those are live.
impl<T: Float> Medium<'_, T> {
    /// Those of some of the block's cells that are samples of the model, widened to whole vectors.
    fn sampled(&self, part: Region) -> Option<Region> {
        let inside = self.block.intersection(self.mesh.interior());
        let inside = part.intersection(Region { start: self.block.relative(inside.start), ..inside });
        let xs = inside.start[0] / MOST_LANES * MOST_LANES..inside.end(0).next_multiple_of(MOST_LANES);
        (inside.cells() > 0).then(|| inside.with_range(0, xs))
    }

    pub(super) unsafe fn keep(&self, part: Region, [stresses, kept]: [*mut T; 2]) -> Result<()> {
        let Some(part) = self.sampled(part) else { return Ok(()) };
        (0..self.arrays.stresses).try_for_each(|array| {
            let [from, to] =
                [stresses, kept].map(|start| self.arrays.layout.cells(start, array).from(signed(part.start)));
            // SAFETY: the caller's promise.
            unsafe { copy_box(self.place.device, from, to, part.size) }
        })
    }

    /// Adds the products of the first two to the third.
    pub(super) unsafe fn correlate(&self, part: Region, arrays: [*mut T; 3]) -> Result<()> {
        let Some(part) = self.sampled(part) else { return Ok(()) };
        let [forward, adjoint, sums] =
            arrays.map(|start| Array(start.wrapping_add(self.arrays.layout.index(part.start))));
        let (strides, stresses) = (self.arrays.strides(), self.arrays.stresses);
        let work = Correlate { forward, adjoint, sums, strides, normals: self.mesh.axes.min(stresses), stresses };
        if self.place.device.is_gpu() {
            // SAFETY: the caller's promise.
            return unsafe { self.place.device.for_each_cell(Over { size: part.size, work }) };
        }
        simd::run(OnThisThread(Over { size: part.size, work }));
        Ok(())
    }
}

struct OnThisThread<K>(K);

impl<K: Rowwise> Task<K::Scalar> for OnThisThread<K> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = K::Scalar>>(self) {
        let [_, rows, planes] = self.0.size();
        for z in 0..planes {
            for y in 0..rows {
                // SAFETY: the promise made to `correlate`.
                unsafe { self.0.row::<R>(y, z) }
            }
        }
    }
}
