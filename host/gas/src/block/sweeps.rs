//! A step: half a kick, a sweep along each axis, and the other half. Odd steps take the axes in reverse, which makes
//! the splitting of second order.

use super::{GasBlock, Stride, longest_step};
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
/// A step that an inlet shortens is this share of what it allows.
const MARGIN: f64 = 0.95;

impl<T: Float> GasBlock<'_, T> {
    pub(super) fn step(&mut self) -> Result<()> {
        // A run that had ended has not looked at the step beyond.
        if std::mem::take(&mut self.has_resumed) {
            self.fit_step_to_inlets()?;
        }
        let (gas, inflow) = (self.gas, self.split_step(self.stride, Self::sweep)?);
        let reports = self.take_reports()?;
        let all = self
            .place
            .world
            .all_gather(&[[(f64::from_bits(reports[0]) * gas.units.speed).max(inflow), reports[1] as f64]]);
        let [signal, repairs] = all.into_iter().fold([0f64; 2], |all, own| [all[0].max(own[0]), all[1] + own[1]]);
        (self.stride, self.fastest) = (self.stride.next(gas, signal, repairs as u64), self.fastest.max(signal));
        self.fit_step_to_inlets()
    }

    /// The fastest signal of this block's inlets in the step from a stride, if that cannot be foreseen. Collective.
    pub(super) fn coming_inflow(&mut self, stride: Stride) -> Result<Option<f64>> {
        let Moment { time, neighbours: [_, next], .. } = stride.moment(&self.gas.clock);
        if self.gas.clock.pace == Pace::Fixed || !self.gas.boundary.varies() || next <= time {
            return Ok(None);
        }
        // The step then finds its middle prepared.
        Ok(Some(self.ghosts.prepare(next)?.max(self.ghosts.prepare(time.midpoint(next))?)))
    }

    /// Shortens the coming step until it suits what the inlets do in it. Collective.
    pub(super) fn fit_step_to_inlets(&mut self) -> Result<()> {
        while let Some(own) = self.coming_inflow(self.stride)? {
            let longest = longest_step(self.gas, self.place.world.all_gather(&[own]).into_iter().fold(0., f64::max));
            if self.stride.dt <= longest {
                break;
            }
            // By halves, so that a sudden start is approached in few steps.
            self.stride.dt = (MARGIN * longest).max(0.5 * self.stride.dt);
        }
        Ok(())
    }

    /// The step from a stride, with `sweep` for each axis. Returns the inlets' fastest signal.
    pub(super) fn split_step(
        &mut self,
        stride: Stride,
        mut sweep: impl FnMut(&mut Self, usize, f64, bool) -> Result<()>,
    ) -> Result<f64> {
        let (gas, Moment { step, time, neighbours: [_, next], dt }) = (self.gas, stride.moment(&self.gas.clock));
        let (dt, axes) = (if gas.clock.pace == Pace::Fixed { dt } else { next - time }, gas.grid.dimensions);
        let inflow = self.ghosts.prepare(time.midpoint(next))?;
        // SAFETY: the state is this block's.
        unsafe { self.forces.kick(self.whole(), time, 0.5 * dt)? };
        for number in 0..axes {
            sweep(self, if step.is_multiple_of(2) { number } else { axes - 1 - number }, dt, number + 1 == axes)?;
        }
        // SAFETY: as above.
        unsafe { self.forces.kick(self.whole(), next, 0.5 * dt).map(|()| inflow) }
    }

    /// The bits of the fastest signal, and the repairs, since the last call.
    pub(super) fn take_reports(&self) -> Result<[u64; 2]> {
        let reports = self.reports.read(self.place.device, 2)?;
        self.reports.write(self.place.device, &[0; 2]).map(|()| [reports[0], reports[1]])
    }

    pub(super) fn sweep(&mut self, axis: usize, dt: f64, is_last: bool) -> Result<()> {
        match self.gas.has_material {
            true => self.sweep_with::<true>(axis, dt, is_last),
            false => self.sweep_with::<false>(axis, dt, is_last),
        }
    }

    fn sweep_with<const HAS_MATERIAL: bool>(&mut self, axis: usize, dt: f64, is_last: bool) -> Result<()> {
        let (device, state) = (self.place.device, self.now());
        // SAFETY: the state is this block's.
        unsafe { self.ghosts.fill(&self.whole(), self.current, axis)? };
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
