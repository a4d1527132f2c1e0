//! Gravity and stirring.

use crate::case::{Gas, Stirring};
use anyhow::Result;
use rheon_kernels::gas::{Kick, MOST_WAVES, Mode, ROW_TERMS, State, StirRows};
use rheon_kernels::grid::Region;
use rheon_kernels::rows::Over;
use rheon_kernels::{Array, MOST_LANES};
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device, Queue};
use std::array::from_fn;
use std::f64::consts::TAU;

pub struct Forces<'a, T> {
    gas: &'a Gas,
    device: &'a Device,
    /// If the case stirs.
    tables: Option<Tables<T>>,
}

struct Tables<T> {
    modes: Buffer<Mode>,
    /// One of the kick's after another.
    waves: Buffer<T>,
    phases: [Buffer<[[f64; 2]; ROW_TERMS]>; 2],
    terms: Buffer<[[T; 3]; ROW_TERMS]>,
}

impl<'a, T: Float> Forces<'a, T> {
    pub fn new(gas: &'a Gas, device: &'a Device, block: Region) -> Result<Self> {
        let phase = |axis: usize, cell: usize, waves: f64| {
            let cells = gas.grid.cells[axis];
            let (sin, cos) =
                libm::sincos(TAU * waves * (((block.start[axis] + cell) % cells) as f64 + 0.5) / cells as f64);
            [cos, sin]
        };
        let phases = |axis: usize| {
            let of_cell = |cell| from_fn(|number| phase(axis, cell, number as f64 - MOST_WAVES as f64));
            Buffer::from_slice(device, &(0..block.size[axis]).map(of_cell).collect::<Vec<_>>())
        };
        let wave = |term: usize| {
            (0..block.size[0] + MOST_LANES).map(move |cell| T::of(phase(0, cell, (1 + term / 2) as f64)[term % 2]))
        };
        let tables = || -> Result<_> {
            Ok(Tables {
                modes: Buffer::zeroed(device, ROW_TERMS.pow(3))?,
                waves: Buffer::from_slice(device, &(0..2 * MOST_WAVES).flat_map(wave).collect::<Vec<_>>())?,
                phases: [phases(1)?, phases(2)?],
                terms: Buffer::zeroed(device, block.size[1] * block.size[2])?,
            })
        };
        let stirs = gas.table.stirring.is_some() || gas.initial_stirring.is_some();
        Ok(Self { gas, device, tables: stirs.then(tables).transpose()? })
    }

    /// Applies the forces of a time for some seconds.
    ///
    /// # Safety
    /// The state must be the block's.
    pub unsafe fn kick(&self, state: State<T>, time: f64, seconds: f64) -> Result<()> {
        let (Gas { grid, table, units, .. }, gravity) = (self.gas, self.gas.gravity());
        let modes =
            table.stirring.as_ref().and_then(|stirring| stirring.modes(grid, table.seed, time, seconds / units.speed));
        // SAFETY: the caller's promise.
        unsafe { self.add(state, gravity.map(|part| part * seconds / units.speed), modes) }
    }

    /// # Safety
    /// The state must be the block's.
    pub unsafe fn stir_first(&self, state: State<T>) -> Result<()> {
        let Gas { grid, table, units, initial_stirring, .. } = self.gas;
        // SAFETY: the caller's promise.
        unsafe {
            self.add(
                state,
                [0.; 3],
                initial_stirring.map(|speed| Stirring::first_modes(grid, table.seed, speed / units.speed)),
            )
        }
    }

    unsafe fn add(&self, state: State<T>, change: [f64; 3], modes: Option<Vec<Mode>>) -> Result<()> {
        let (_span, size) = (tracing::debug_span!("kick").entered(), state.size);
        let mut work =
            Kick { state, change: change.map(T::of), terms: Array::ABSENT, waves: [Array::ABSENT; 2 * MOST_WAVES] };
        // SAFETY: the caller's promise, and the tables are the block's.
        unsafe {
            if let Some((modes, tables)) = modes.zip(self.tables.as_ref()) {
                tables.modes.write(self.device, &modes)?;
                (work.terms, work.waves) = (
                    tables.terms.array(),
                    from_fn(|term| Array(tables.waves.array().at(term * (size[0] + MOST_LANES)))),
                );
                let phases = tables.phases.each_ref().map(Buffer::array);
                let rows = StirRows {
                    modes: tables.modes.array(),
                    count: modes.len(),
                    phases,
                    rows_in_plane: size[1],
                    terms: work.terms,
                };
                self.device.for_each(Queue::Main, rows, 0..tables.terms.len())?;
            } else if change == [0.; 3] {
                return Ok(());
            }
            self.device.for_each_cell(Over { size, work })
        }
    }
}
