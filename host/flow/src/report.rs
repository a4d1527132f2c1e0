//! From what the device measured to rows in SI units, and a verdict on the run.

use crate::Flow;
use crate::case::{CollisionKind, Limit, MOST_MACH, Units};
use rheon_kernels::flow::Survey;
use rheon_kernels::grid::unflatten;
use rheon_runtime::case::rounded;
use rheon_runtime::{Row, Sample, Table, Verdict};

/// The root mean square of the density's departure from its level that stops a run: by default, and with a time
/// step that the case chose.
const MOST_COMPRESSION: [f64; 2] = [0.04, 0.15];
/// A sudden start is let off until sound has crossed the domain this often.
const CROSSINGS_TO_SETTLE: f64 = 24.;
/// Past this Reynolds number of a cell, an instability is likelier than a flow that is really that fast.
const COARSE_CELL: f64 = 20.;

impl Flow {
    pub(crate) fn report_tables(&self) -> Vec<Table> {
        let energy = if self.grid.dimensions == 2 { "J/m" } else { "J" };
        vec![Table {
            name: "history",
            label: None,
            columns: vec!["mass", "kinetic_energy", "max_speed", "mean_velocity_x", "mean_velocity_y", "mean_velocity_z"],
            rows: 1,
            plotted: vec![("kinetic_energy", energy), ("max_speed", "m/s")],
        }]
    }

    pub(crate) fn sample(&self, step: u64, survey: &Survey) -> Sample {
        let (units, speed) = (&self.units, self.units.velocity());
        let cell_mass = units.density * units.dx.powi(self.grid.dimensions as i32);
        let mut values = vec![
            cell_mass * (survey.cells + survey.excess),
            cell_mass * 0.5 * survey.twice_energy * speed * speed,
            survey.top_speed_squared.sqrt() * speed,
        ];
        values.extend(survey.velocity.map(|sum| sum / survey.cells * speed));
        let verdict = self.trouble(step, survey).map_or(Verdict::Healthy, Verdict::Diverged);
        Sample { step, rows: vec![Row { table: "history", label: None, values }], verdict }
    }

    fn trouble(&self, step: u64, survey: &Survey) -> Option<String> {
        let units = &self.units;
        let top_speed = survey.top_speed_squared.sqrt() * units.velocity();
        let cell = unflatten(survey.fastest, self.grid.cells);
        let place = format!("{}, cell {:?}", self.grid.describe_point(self.grid.centre(cell)), &cell[..self.grid.dimensions]);
        if !top_speed.is_finite() {
            return Some(format!("the velocity is not a number, first at {place}\n{}", self.advice(None)));
        }
        if units.mach(top_speed) > MOST_MACH {
            let (speed, mach) = (rounded(top_speed, 3), rounded(units.mach(top_speed), 2));
            let advice = self.advice(Some(top_speed).filter(|&speed| units.mach(speed) < 1.5 * MOST_MACH));
            return Some(format!("the speed at {place} is {speed} m/s, Mach {mach} on the lattice\n{advice}"));
        }

        let compression = (survey.excess_squared / survey.cells).sqrt();
        let crossing = self.grid.cells.into_iter().max().expect("three axes") as f64 / Units::SOUND_SPEED;
        let allowance = if step as f64 > CROSSINGS_TO_SETTLE * crossing { 1. } else { 5. };
        (compression > allowance * MOST_COMPRESSION[usize::from(units.limit == Limit::Case)]).then(|| {
            let (percent, dt) = (rounded(100. * compression, 2), rounded(units.dt * (0.005 / compression).sqrt(), 2));
            let drained = self.boundary.faces().any(|face| face.pressure().is_some());
            let cause = match drained {
                true => format!("the pressure differences are too large for this time step; set time.dt = {dt}"),
                false => format!("no face is an outlet, so what the inlets bring must balance; if it does, set time.dt = {dt}"),
            };
            format!("the density is {percent}% off in the mean, and the flow fastest at {place}\nhelp: {cause}")
        })
    }

    /// The likely cause and its cure. `reached` is the top speed, if it is still one that a flow could have.
    fn advice(&self, reached: Option<f64>) -> String {
        let units = &self.units;
        let cell_reynolds = units.top_speed * units.dx / self.fluid.viscosity;
        let finer = format!(
            "cells are too coarse for this viscosity (their Reynolds number is {}); use smaller cells{}",
            rounded(cell_reynolds, 2),
            if self.fluid.collision == CollisionKind::Cumulant { "" } else { r#", or collision = "cumulant""# },
        );
        let faster = format!(
            "the flow is faster than the {} m/s that the time step allows for; {}",
            rounded(units.top_speed, 3),
            match (units.limit, reached) {
                (Limit::Case, _) => "lower or remove time.dt".into(),
                (_, Some(speed)) => format!("raise flow.reference_velocity to at least {}", rounded(speed, 2)),
                (_, None) => "raise flow.reference_velocity".into(),
            },
        );
        match cell_reynolds > COARSE_CELL {
            true => format!("help: most likely the {finer}\nhelp: or else {faster}"),
            false => format!("help: most likely {faster}"),
        }
    }
}
