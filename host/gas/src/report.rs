//! `history.csv`, and whether a run is sound.

use crate::case::{Gas, Units};
use rheon_kernels::gas::Survey;
use rheon_runtime::case::{Moment, Pace, rounded};
use rheon_runtime::{Row, Sample, Signal, Table, Verdict};

const COLUMNS: [&str; 13] = [
    "mass",
    "momentum_x",
    "momentum_y",
    "momentum_z",
    "energy",
    "kinetic_energy",
    "max_speed",
    "rms_mach",
    "min_density",
    "min_pressure",
    "dt",
    "repaired_cells",
    "material",
];

impl Gas {
    fn column_count(&self) -> usize {
        COLUMNS.len() - usize::from(!self.has_material)
    }

    pub(crate) fn history(&self) -> Table {
        let joules = ["J/m^2", "J/m", "J"][self.grid.dimensions - 1];
        let plotted = [("kinetic_energy", joules), ("rms_mach", ""), ("min_density", "kg/m^3"), ("dt", "s")];
        Table {
            name: "history",
            label: None,
            columns: COLUMNS[..self.column_count()].iter().map(|&name| name.into()).collect(),
            rows: 1,
            plotted: plotted.map(|(name, unit)| (name.into(), unit.into())).into(),
            plotted_after: 0.,
        }
    }

    /// `fastest` is the speed of the fastest signal since the last sample.
    pub(crate) fn sample(&self, now: Moment, survey: &Survey, fastest: f64, repairs: u64) -> Sample {
        let (units @ Units { density, speed }, grid) = (self.units, &self.grid);
        let mass = density * grid.cell_size.powi(grid.dimensions as i32);
        let ([cells, x, y, z, energy, material], joules) = (survey.totals, mass * speed * speed);
        let mut values = vec![mass * cells, mass * speed * x, mass * speed * y, mass * speed * z, joules * energy];
        values.extend([
            joules * survey.kinetic_energy,
            speed * survey.squared_speed.sqrt(),
            (survey.squared_machs / grid.total() as f64).sqrt(),
        ]);
        values.extend([
            density * survey.least_density,
            units.pressure() * survey.least_pressure,
            now.dt,
            repairs as f64,
            mass * material,
        ]);
        values.truncate(self.column_count());

        let courant = fastest * now.dt / grid.cell_size;
        let verdict = if self.clock.pace == Pace::Fixed && courant > 1. {
            let why = format!("the Courant number reached {}, and above 1 is unstable", rounded(courant, 3));
            Verdict::Diverged(format!("{why}\nhelp: lower time.dt, or remove it and each step's length is chosen"))
        } else if !values.iter().all(|value| value.is_finite()) || now.time + now.dt == now.time {
            let help =
                "lower gas.courant, or narrow the range of densities and pressures; `f32` holds less of it than `f64`";
            Verdict::Diverged(format!("a signal is too fast for any step\nhelp: {help}"))
        } else {
            Verdict::Healthy
        };
        let signal = |value, scale| Signal { value, scale, noise: 0. };
        let signals =
            vec![signal(cells, cells), signal(energy, energy), signal(survey.kinetic_energy, survey.kinetic_energy)];
        Sample { step: now.step, rows: vec![Row { table: "history", label: None, values }], signals, verdict }
    }
}
