//! From what the device measured to rows in SI units, and a verdict on the run.

use crate::Flow;
use crate::case::{Body, CollisionKind, Face, Limit, MOST_MACH, Precision, sound_crossing};
use rheon_kernels::flow::{Reading, Survey};
use rheon_kernels::grid::unflatten;
use rheon_kernels::reduce::Sums;
use rheon_runtime::case::rounded;
use rheon_runtime::{Row, Sample, Signal, Table, Verdict};

/// The root mean square of the density's departure from its level that stops a run: by default, and with a time
/// step that the case chose.
const MOST_COMPRESSION: [f64; 2] = [0.04, 0.15];
/// A sudden start is let off until sound has crossed the domain this often.
const CROSSINGS_TO_SETTLE: f64 = 24.;
/// Past this Reynolds number of a cell, an instability is likelier than a flow that is really that fast.
const COARSE_CELL: f64 = 20.;
/// How much a steady flow's forces flicker in 16 bits.
const HALF_NOISE: f64 = 0.02;
const PLOTTED_SCALARS: usize = 4;

impl Flow {
    pub(crate) fn report_tables(&self) -> Vec<Table> {
        let flat = self.grid.dimensions == 2;
        let table = |name, label, rows, columns: &[&str], plotted: &[(&str, &str)]| Table {
            name,
            label,
            columns: columns.iter().map(|&column| column.into()).collect(),
            rows,
            plotted: plotted.iter().map(|&(column, unit)| (column.into(), unit.into())).collect(),
            plotted_after: if name == "history" { 0. } else { 0.1 },
        };
        let history = [
            "mass",
            "kinetic_energy",
            "max_speed",
            "mean_velocity_x",
            "mean_velocity_y",
            "mean_velocity_z",
            "mean_pressure",
        ];
        let forces = ["fx", "fy", "fz", "tx", "ty", "tz", "cx", "cy", "cz"];
        let scalars: Vec<&str> = self.scalars.iter().map(|scalar| &*scalar.table.name).collect();
        let probes = [&["velocity_x", "velocity_y", "velocity_z", "pressure", "x", "y", "z"], &scalars[..]].concat();
        let fluxes: Vec<_> = scalars.iter().take(PLOTTED_SCALARS).map(|&name| (name, "")).collect();
        let surfaces = self.scalars.first().map_or(0, |scalar| scalar.surfaces.len());
        let motion = ["x", "y", "z", "rx", "ry", "rz", "vx", "vy", "vz", "wx", "wy", "wz", "slip"];
        let speeds = [("vx", "m/s"), ("vy", "m/s"), ("vz", "m/s")];
        let counts = ["present", "released"];
        let riders = [
            table(
                "scalars",
                Some("scalar"),
                scalars.len(),
                &["total", "mean", "min", "max"],
                &[("mean", ""), ("max", "")],
            ),
            table("fluxes", Some("surface"), surfaces, &scalars, &fluxes),
            table("motion", Some("body"), self.bodies.immersed().count(), &motion, &speeds[..self.grid.dimensions]),
            table("tracer_counts", Some("tracer"), self.tracers.len(), &counts, &[("present", "")]),
        ];
        let openings = self.boundary.faces().filter(|face| face.is_opening()).count();
        let mut tables = vec![
            table(
                "history",
                None,
                1,
                &history,
                &[("kinetic_energy", if flat { "J/m" } else { "J" }), ("max_speed", "m/s")],
            ),
            table(
                "forces",
                Some("body"),
                self.bodies.list.len(),
                &forces,
                &[("cx", ""), ("cy", ""), ("cz", "")][..self.grid.dimensions],
            ),
            table(
                "probes",
                Some("probe"),
                self.probes.len(),
                &probes,
                &[("velocity_x", "m/s"), ("velocity_y", "m/s"), ("pressure", "Pa")],
            ),
            table(
                "openings",
                Some("opening"),
                openings,
                &["flow_rate", "pressure"],
                &[("flow_rate", if flat { "m^2/s" } else { "m^3/s" }), ("pressure", "Pa")],
            ),
        ];
        tables.extend(riders.into_iter().filter(|table| table.rows > 0));
        tables
    }

    /// `gauges` are the probes' and then the openings', and `loads` the bodies'.
    pub(crate) fn sample(&self, step: u64, survey: &Survey, gauges: &[Sums], loads: &[Sums]) -> Sample {
        let (units, speed) = (&self.units, self.units.velocity());
        let cell_area = units.dx.powi(self.grid.dimensions as i32 - 1);
        let cell_mass = units.density * cell_area * units.dx;
        let pressure = |reading: &Reading| units.ambient_pressure + reading.excess * units.pressure();
        let row =
            |table, label: &str, values: &[&[f64]]| Row { table, label: Some(label.into()), values: values.concat() };

        let mean_velocity = survey.velocity.map(|sum| sum / survey.cells);
        let totals = [
            cell_mass * (survey.cells + survey.excess),
            cell_mass * 0.5 * survey.twice_energy * speed * speed,
            survey.top_speed_squared.sqrt() * speed,
        ];
        let mut rows = vec![Row {
            label: None,
            ..row(
                "history",
                "",
                &[
                    &totals,
                    &mean_velocity.map(|part| part * speed),
                    &[units.ambient_pressure + survey.excess / survey.cells * units.pressure()],
                ],
            )
        }];
        rows.extend(self.bodies.list.iter().zip(loads).map(|(body, Sums(sums))| {
            let force = [0, 1, 2].map(|axis| sums[axis] * cell_mass * speed / units.dt);
            let torque = [3, 4, 5].map(|axis| sums[axis] * cell_mass * speed * speed);
            let dynamic = self.dynamic_force(body);
            row("forces", &body.name, &[&force, &torque, &force.map(|part| part / dynamic)])
        }));
        let mut readings = gauges.iter().map(|&sums| Reading::from(sums));
        rows.extend(self.probes.iter().zip(&mut readings).map(|(probe, reading)| {
            let [u, v, w] = reading.velocity.map(|part| part * speed);
            let values = if probe.weights.is_empty() { [f64::NAN; 4] } else { [u, v, w, pressure(&reading)] };
            row("probes", &probe.name, &[&values, &probe.at])
        }));
        rows.extend(self.boundary.faces().filter(|face| face.is_opening()).zip(readings).map(|(face, reading)| {
            row("openings", &face.label, &[&[reading.flow * cell_area * speed, pressure(&reading)]])
        }));

        let noise = self.noise();
        let typical_speed = (survey.twice_energy / survey.cells).sqrt();
        let forces = || loads.iter().flat_map(|Sums(sums)| &sums[..3]).copied();
        let strongest = forces().map(f64::abs).fold(0., f64::max);
        let speeds =
            mean_velocity.into_iter().chain([typical_speed]).map(|value| Signal { value, scale: typical_speed, noise });
        let signals = speeds.chain(forces().map(|value| Signal { value, scale: strongest, noise })).collect();
        Sample { step, rows, signals, verdict: self.trouble(step, survey).map_or(Verdict::Healthy, Verdict::Diverged) }
    }

    /// The share by which a steady flow's signals flicker.
    pub(crate) fn noise(&self) -> f64 {
        if self.fluid.precision == Precision::F16 { HALF_NOISE } else { 0. }
    }

    /// The force at which a body's coefficient is 1.
    pub(crate) fn dynamic_force(&self, body: &Body) -> f64 {
        0.5 * self.units.density * self.units.reference_velocity.powi(2) * body.reference_area
    }

    fn trouble(&self, step: u64, survey: &Survey) -> Option<String> {
        let units = &self.units;
        let top_speed = survey.top_speed_squared.sqrt() * units.velocity();
        let cell = unflatten(survey.fastest, self.grid.cells);
        let place =
            format!("{}, cell {:?}", self.grid.describe_point(self.grid.centre(cell)), &cell[..self.grid.dimensions]);
        if !top_speed.is_finite() {
            let range = if self.fluid.precision == Precision::F16 { ", or has left the range of f16" } else { "" };
            return Some(format!("the velocity is not a number{range}, first at {place}\n{}", self.advice(None)));
        }
        if units.mach(top_speed) > MOST_MACH {
            let (speed, mach) = (rounded(top_speed, 3), rounded(units.mach(top_speed), 2));
            let advice = self.advice(Some(top_speed).filter(|&speed| units.mach(speed) < 1.5 * MOST_MACH));
            return Some(format!("the speed at {place} is {speed} m/s, Mach {mach} on the lattice\n{advice}"));
        }

        let compression = (survey.excess_squared / survey.cells).sqrt();
        let allowance = if step as f64 > CROSSINGS_TO_SETTLE * sound_crossing(&self.grid) { 1. } else { 5. };
        (compression > allowance * MOST_COMPRESSION[usize::from(units.limit == Limit::Case)]).then(|| {
            let (percent, dt) = (rounded(100. * compression, 2), rounded(units.dt * (0.005 / compression).sqrt(), 2));
            let drained = self.boundary.faces().any(|face| face.pressure().is_some());
            let cause = match drained {
                true => format!("the pressure differences are too large for this time step; set time.dt = {dt}"),
                false => format!(
                    "no face is an outlet, so what the inlets bring must balance; if it does, set time.dt = {dt}"
                ),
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
                (_, Some(speed)) => format!(
                    "set time.dt = {}, or raise flow.reference_velocity to {}, which also rescales the coefficients",
                    rounded(units.dt * 0.1 / units.mach(speed), 2),
                    rounded(speed, 2)
                ),
                (_, None) => "set a smaller time.dt, or raise flow.reference_velocity".into(),
            },
        );
        let forced_out =
            self.boundary.faces().any(Face::is_opening) && self.boundary.faces().all(|face| face.pressure().is_none());
        match cell_reynolds > COARSE_CELL {
            _ if forced_out => {
                format!("help: most likely the flow needs an outlet to leave through\nhelp: or else {faster}")
            }
            true => format!("help: most likely the {finer}\nhelp: or else {faster}"),
            false => format!("help: most likely {faster}"),
        }
    }
}
