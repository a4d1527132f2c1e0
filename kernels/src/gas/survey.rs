//! The totals and extremes of a block.

use super::state::{DENSITY, PRESSURE, State, VALUES, squared};
use crate::grid::{signed, unflatten};
use crate::reduce::Summary;
use crate::{Array, Kernel, Real, Scalar};

/// A summary of cells, in the state's units.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "nvptx64"), derive(bytemuck::Pod, bytemuck::Zeroable))]
pub struct Survey {
    /// Of each conserved value.
    pub totals: [f64; VALUES],
    /// The sum of half the density times the speed squared.
    pub kinetic_energy: f64,
    /// The sum of the cells' Mach numbers squared.
    pub squared_machs: f64,
    /// Infinite if there is no cell.
    pub least_density: f64,
    /// Likewise.
    pub least_pressure: f64,
    /// The greatest of any cell.
    pub squared_speed: f64,
    /// The speed of the fastest wave along any axis; infinite if any cell is not sound.
    pub signal: f64,
}

impl Default for Survey {
    #[inline(always)]
    fn default() -> Self {
        let (least_density, least_pressure) = (f64::INFINITY, f64::INFINITY);
        Self {
            totals: [0.; VALUES],
            kinetic_energy: 0.,
            squared_machs: 0.,
            least_density,
            least_pressure,
            squared_speed: 0.,
            signal: 0.,
        }
    }
}

impl Summary for Survey {
    const NAME: &str = "gas_survey";

    #[inline(always)]
    fn merge(mut self, other: Self) -> Self {
        each_value!(N { self.totals[N] += other.totals[N] });
        Self {
            totals: self.totals,
            kinetic_energy: self.kinetic_energy + other.kinetic_energy,
            squared_machs: self.squared_machs + other.squared_machs,
            least_density: self.least_density.lesser(other.least_density),
            least_pressure: self.least_pressure.lesser(other.least_pressure),
            squared_speed: self.squared_speed.greater(other.squared_speed),
            signal: self.signal.greater(other.signal),
        }
    }
}

/// An item surveys every `shares`-th stretch of cells. A stretch is a row, or one cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Inspect<T> {
    /// The gas that is read.
    pub state: State<T>,
    /// How many items there are.
    pub shares: usize,
    /// In cells: a row's length, or 1.
    pub stretch: usize,
    /// One for each item.
    pub surveys: Array<Survey>,
}

impl<T: Scalar> Kernel for Inspect<T> {
    type Scalar = T;
    const NAME: &[&str] = &["gas_inspect", T::NAME];
    const ITEMS_PER_JOB: usize = 16;

    #[inline(always)]
    unsafe fn run(&self, share: usize) {
        let (State { size, gas, .. }, mut all) = (self.state, Survey::default());
        for first in (share * self.stretch..size[0] * size[1] * size[2]).step_by(self.shares * self.stretch) {
            let [start, y, z] = signed(unflatten(first, size));
            for x in start..start + self.stretch as i32 {
                // SAFETY: the caller's promise.
                let conserved = unsafe { self.state.conserved([x, y, z]) };
                let (cell, mut totals) = (gas.primitive(conserved), [0.; VALUES]);
                each_value!(N { totals[N] = conserved[N].to_f64() });
                let (density, pressure, squared_speed) =
                    (cell[DENSITY].to_f64(), cell[PRESSURE].to_f64(), squared(cell).to_f64());
                all = all.merge(Survey {
                    totals,
                    kinetic_energy: 0.5 * density * squared_speed,
                    squared_machs: density * squared_speed / (gas.gamma.to_f64() * pressure),
                    least_density: density,
                    least_pressure: pressure,
                    squared_speed,
                    signal: gas.signal(cell).to_f64(),
                });
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.surveys.set(share, all) }
    }
}
