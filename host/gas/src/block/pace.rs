//! The lengths of steps.

use crate::case::Gas;
use anyhow::{Context, Result};
use rheon_runtime::Record;
use rheon_runtime::case::{Clock, Moment, Pace};

/// A jump in the first state sends out signals faster than any in it, so the first step is this share of their limit,
const FIRST_SHARE: f64 = 0.6;
/// and each may be this many times the one before.
pub const MOST_GROWTH: f64 = 1.5;
/// The fastest stirring is taken to be this many times its root mean square.
const STIRRING_PEAK: f64 = 3.;

/// How far a run has got, the same on every rank.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Stride {
    pub step: u64,
    before: f64,
    time: f64,
    pub dt: f64,
    /// Since the start.
    pub repairs: u64,
}

impl Stride {
    pub fn first(gas: &Gas, signal: f64) -> Self {
        Self { dt: FIRST_SHARE * longest_step(gas, signal), ..Self::default() }
    }

    pub fn moment(&self, clock: &Clock) -> Moment {
        let Pace::Chosen { end } = clock.pace else { return clock.moment(self.step) };
        let next = (self.time + self.dt).min(end.unwrap_or(f64::INFINITY));
        Moment { step: self.step, time: self.time, neighbours: [self.before, next], dt: self.dt }
    }

    /// After a step that left this fastest signal.
    pub fn next(self, gas: &Gas, signal: f64, repairs: u64) -> Self {
        let (Moment { time, neighbours: [_, next], .. }, repairs) = (self.moment(&gas.clock), self.repairs + repairs);
        Self {
            step: self.step + 1,
            before: time,
            time: next,
            dt: longest_step(gas, signal).min(MOST_GROWTH * self.dt),
            repairs,
        }
    }

    pub fn records(&self) -> [Record; 2] {
        let record = |kind, values| Record { cell: Record::EVERYWHERE, kind, values };
        [record(0, [self.before, self.time, self.dt]), record(1, [self.repairs as f64, 0., 0.])]
    }

    pub fn restore(step: u64, records: &[Record]) -> Result<Self> {
        let find = |kind| records.iter().find(|record| record.kind == kind).context("the gas's time is missing");
        let [before, time, dt] = find(0)?.values;
        Ok(Self { step, before, time, dt, repairs: find(1)?.values[0] as u64 })
    }
}

/// In it, a signal that the forces speed up crosses the Courant number's share of a cell.
pub fn longest_step(gas: &Gas, signal: f64) -> f64 {
    let stirring = gas.table.stirring.as_ref().map_or(0., |stirring| STIRRING_PEAK * stirring.acceleration);
    let acceleration = gas.gravity().into_iter().map(f64::abs).fold(0., f64::max) + stirring;
    let reach = gas.table.courant * gas.grid.cell_size;
    2. * reach / (signal + libm::hypot(signal, (4. * acceleration * reach).sqrt()))
}
