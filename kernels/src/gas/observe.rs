//! The fields that outputs hold, in SI units.

use super::state::{DENSITY, MATERIAL, PRESSURE, State, squared};
use crate::grid::{Samples, signed};
use crate::{Array, Kernel, Scalar};

/// An item is a sample. Each array may be absent; the last two need the ghosts of every axis.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Observe<T> {
    /// The gas that is read.
    pub state: State<T>,
    /// The cells to show.
    pub samples: Samples,
    /// 1, 2 or 3. Nothing varies along the other axes.
    pub dimensions: usize,
    /// The state's units of density and speed, and that speed over twice the cell size.
    pub units: [f64; 3],
    /// In kg/m^3.
    pub density: Array<T>,
    /// In m/s.
    pub velocity: [Array<T>; 3],
    /// In Pa.
    pub pressure: Array<T>,
    /// Its share of the mass.
    pub material: Array<T>,
    /// The speed over the cell's own speed of sound.
    pub mach: Array<T>,
    /// Always 0, as a gas has no bodies.
    pub cell_type: Array<i32>,
    /// In 1/s, by central differences.
    pub vorticity: [Array<T>; 3],
    /// Minus half the trace of the velocity's gradient squared, in 1/s^2.
    pub q_criterion: Array<T>,
}

impl<T: Scalar> Observe<T> {
    /// Whether any array that is wanted takes differences.
    #[inline(always)]
    pub fn needs_ghosts(&self) -> bool {
        self.vorticity[0].exists() || self.q_criterion.exists()
    }
}

impl<T: Scalar> Kernel for Observe<T> {
    type Scalar = T;
    const NAME: &[&str] = &["gas_observe", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let (cell, gas, [density, speed, rate]) = (signed(self.samples.cell(item)), self.state.gas, self.units);
        // SAFETY: the caller's promise.
        unsafe {
            let put = |array: Array<T>, value: T, unit: f64| {
                if array.exists() {
                    array.set(item, T::from_f64(value.to_f64() * unit));
                }
            };
            let own = gas.primitive(self.state.conserved(cell));
            put(self.density, own[DENSITY], density);
            thrice!(AXIS { put(self.velocity[AXIS], own[1 + AXIS], speed) });
            put(self.pressure, own[PRESSURE], density * speed * speed);
            put(self.material, own[MATERIAL], 1.);
            if self.mach.exists() {
                put(self.mach, squared(own).sqrt() / gas.sound(own), 1.);
            }
            if self.cell_type.exists() {
                self.cell_type.set(item, 0);
            }
            if !self.needs_ghosts() {
                return;
            }
            // Along each axis, the difference of each component.
            let steps = triple!(AXIS => {
                let reach = i32::from(AXIS < self.dimensions);
                let before = gas.primitive(self.state.conserved(triple!(N => cell[N] - reach * i32::from(N == AXIS))));
                let after = gas.primitive(self.state.conserved(triple!(N => cell[N] + reach * i32::from(N == AXIS))));
                triple!(N => after[1 + N] - before[1 + N])
            });
            let mut trace = T::of(0.);
            thrice!(A {
                put(self.vorticity[A], steps[(A + 1) % 3][(A + 2) % 3] - steps[(A + 2) % 3][(A + 1) % 3], rate);
                thrice!(B { trace = steps[A][B].mul_add(steps[B][A], trace) });
            });
            put(self.q_criterion, trace, -0.5 * rate * rate);
        }
    }
}
