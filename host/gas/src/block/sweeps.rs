//! A step: half a kick, a sweep along each axis, and the other half. Odd steps take the axes in reverse, which makes
//! the splitting of second order.

use super::GasBlock;
use anyhow::Result;
use rheon_kernels::MOST_LANES;
use rheon_kernels::gas::Sweep;
use rheon_runtime::case::{Moment, Pace};
use rheon_runtime::device::simd::Float;
use tracing::debug_span;

/// Pencils are cut until there are this many segments: for each of a CPU's threads, and for a GPU.
const CPU_SEGMENTS: usize = 4 * MOST_LANES;
const GPU_SEGMENTS: usize = 1 << 17;
/// Each takes the work of about five cells more than it has.
const SHORTEST_SEGMENT: usize = 16;

impl<T: Float> GasBlock<'_, T> {
    pub(super) fn step(&mut self) -> Result<()> {
        let (gas, Moment { step, time, neighbours: [_, next], dt }) = (self.gas, self.stride.moment(&self.gas.clock));
        let (dt, axes) = (if gas.clock.pace == Pace::Fixed { dt } else { next - time }, gas.grid.dimensions);
        let inflow = self.ghosts.prepare(time.midpoint(next))?;
        // SAFETY: the state is this block's.
        unsafe { self.forces.kick(self.now(), time, 0.5 * dt)? };
        for number in 0..axes {
            let axis = if step.is_multiple_of(2) { number } else { axes - 1 - number };
            match gas.has_material {
                true => self.sweep::<true>(axis, dt, number + 1 == axes)?,
                false => self.sweep::<false>(axis, dt, number + 1 == axes)?,
            }
        }
        // SAFETY: as above.
        unsafe { self.forces.kick(self.now(), next, 0.5 * dt)? };

        let reports = self.reports.read(self.place.device, 2)?;
        self.reports.write(self.place.device, &[0; 2])?;
        let all = self
            .place
            .world
            .all_gather(&[[(f64::from_bits(reports[0]) * gas.units.speed).max(inflow), reports[1] as f64]]);
        let [signal, repairs] = all.into_iter().fold([0f64; 2], |all, own| [all[0].max(own[0]), all[1] + own[1]]);
        (self.stride, self.fastest) = (self.stride.next(gas, signal, repairs as u64), self.fastest.max(signal));
        Ok(())
    }

    pub(super) fn sweep<const HAS_MATERIAL: bool>(&mut self, axis: usize, dt: f64, is_last: bool) -> Result<()> {
        let (device, state) = (self.place.device, self.now());
        // SAFETY: the state is this block's.
        unsafe { self.ghosts.fill(&state, self.current, axis)? };
        self.current = 1 - self.current;
        let (_span, from) = (debug_span!("sweep").entered(), state.along(axis));
        let wanted = if device.is_gpu() { GPU_SEGMENTS } else { CPU_SEGMENTS * device.host().threads() };
        let segments = wanted.div_ceil(from.count()).min(from.size[0] / SHORTEST_SEGMENT).max(1);
        let sweep = Sweep::<T, HAS_MATERIAL> {
            from,
            to: self.now().along(axis).arrays,
            segment: from.size[0].div_ceil(segments),
            gas: state.gas,
            ratio: T::of(dt * self.gas.units.speed / self.gas.grid.cell_size),
            is_last,
            reports: self.reports.array(),
        };
        // SAFETY: both copies are this block's, and the ghosts of the one that is read were just filled.
        unsafe { device.for_each_packet(sweep, sweep.items()) }
    }
}
