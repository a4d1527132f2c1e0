//! What the summary says of a whole run: statistics of the forces, and permeability.

use crate::Flow;
use crate::case::{Body, Face};
use rheon_case::Expr;
use rheon_runtime::{Records, Series};
use serde_json::{Map, Value, json};

impl Flow {
    pub(crate) fn findings(&self, records: &Records) -> Map<String, Value> {
        let mut findings = Map::new();
        let bodies = self.bodies.list.iter().zip(records.of("forces"));
        let bodies: Map<_, _> =
            bodies.map(|(body, series)| (body.name.clone(), self.loads(body, series, records.average_from))).collect();
        let opening =
            |series: &Series| json!({ "flow_rate": series.last("flow_rate"), "pressure": series.last("pressure") });
        let openings: Map<_, _> =
            records.of("openings").iter().map(|series| (series.label.clone(), opening(series))).collect();
        for (key, values) in
            [("bodies", bodies), ("openings", openings)].into_iter().filter(|(_, values)| !values.is_empty())
        {
            findings.insert(key.into(), values.into());
        }
        if !self.scalars.is_empty() {
            let of_scalar = |(series, scalar): (&Series, &crate::case::Scalar)| {
                let flux = |surface: &Series| (surface.label.clone(), surface.last(&scalar.table.name).into());
                let mut last: Map<_, _> =
                    series.names.iter().map(|name| (name.clone(), series.last(name).into())).collect();
                last.insert("fluxes".into(), Value::Object(records.of("fluxes").iter().map(flux).collect()));
                (series.label.clone(), Value::Object(last))
            };
            findings.insert(
                "scalars".into(),
                Value::Object(records.of("scalars").iter().zip(&self.scalars).map(of_scalar).collect()),
            );
        }
        if let Some(history) = records.of("history").first().filter(|_| !self.bodies.solids.is_empty()) {
            let volume: f64 = (0..self.grid.dimensions).map(|axis| self.grid.length(axis)).product();
            let excess = (history.column("mean_pressure")[0] - self.units.ambient_pressure) / self.units.pressure();
            let porosity = history.column("mass")[0] / (self.fluid.density * (1. + excess)) / volume;
            findings.insert("porosity".into(), porosity.into());
            findings.extend(self.permeability(records, porosity).map(|value| ("permeability".into(), value.into())));
        }
        findings
    }

    fn loads(&self, body: &Body, series: &Series, from: f64) -> Value {
        let first = series.times.partition_point(|&time| time < from).min(series.times.len() - 1);
        let column = |name: &str| &series.column(name)[first..];
        let mut loads: Map<_, _> = series.names.iter().map(|name| (name.clone(), statistics(column(name)))).collect();

        let forces = ["fx", "fy", "fz"].map(column);
        let strongest = forces.iter().map(|force| mean(force).abs()).fold(self.dynamic_force(body), f64::max);
        let across = (0..self.grid.dimensions).filter(|&axis| axis != self.flow_axis).map(|axis| forces[axis]);
        let swinging = across
            .max_by(|a, b| deviation(a).total_cmp(&deviation(b)))
            .filter(|force| deviation(force) > 1e-4 * strongest);
        let frequency = swinging.and_then(|force| frequency(&series.times[first..], force));
        let strouhal = frequency.map(|frequency| frequency * body.reference_length / self.units.reference_velocity);
        loads.extend([("averaged_from".into(), series.times[first].into()), ("frequency".into(), json!(frequency))]);
        loads.extend([("strouhal".into(), json!(strouhal))]);
        loads.into()
    }

    /// Darcy's law at the last sample, for a flow that a force drives, or that passes between opposite openings.
    fn permeability(&self, records: &Records, porosity: f64) -> Option<f64> {
        let (axis, grid, history) = (self.flow_axis, &self.grid, records.of("history").first()?);
        // Any obstacle has a pressure drop, but only a steady flow through a sample has a permeability.
        let is_sample = grid.periodic[axis] || self.bodies.list.len() > 1 || self.bodies.list[0].table.is_voxels();
        let varying = self
            .boundary
            .faces()
            .filter(|face| face.ramp.is_none())
            .any(|face| face.velocity().into_iter().flatten().chain(face.pressure()).any(Expr::uses_time));
        if varying || !(is_sample || records.steady) {
            return None;
        }
        let acceleration = self.fluid.acceleration[axis].as_constant()?;
        if grid.periodic[axis] {
            let superficial = porosity * history.last(["mean_velocity_x", "mean_velocity_y", "mean_velocity_z"][axis]);
            return (acceleration != 0.).then(|| self.fluid.viscosity * superficial / acceleration);
        }
        let ([lower, upper], true) = (records.of("openings"), self.boundary.0[axis].iter().all(Face::is_opening))
        else {
            return None;
        };
        let section: f64 =
            (0..grid.dimensions).filter(|&other| other != axis).map(|other| grid.length(other)).product();
        let superficial = 0.5 * (lower.last("flow_rate") - upper.last("flow_rate")) / section;
        let head =
            (lower.last("pressure") - upper.last("pressure")) / self.fluid.density + acceleration * grid.length(axis);
        // Open fluid before and behind the sample takes next to none of the pressure.
        let first = self.bodies.list.iter().map(|body| body.bounds.min[axis]).fold(f64::INFINITY, f64::min).max(-0.5);
        let last = self
            .bodies
            .list
            .iter()
            .map(|body| body.bounds.max[axis])
            .fold(-0.5, f64::max)
            .min(grid.cells[axis] as f64 - 0.5);
        Some(self.fluid.viscosity * superficial * (last - first) * grid.cell_size / head)
            .filter(|value| value.is_finite())
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn deviation(values: &[f64]) -> f64 {
    let level = mean(values);
    (values.iter().map(|value| (value - level).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
}

fn statistics(values: &[f64]) -> Value {
    let [min, max] = [f64::min, f64::max].map(|extreme| values.iter().copied().reduce(extreme));
    json!({ "mean": mean(values), "std": deviation(values), "min": min, "max": max, "last": values.last() })
}

/// From the times at which a signal rises through its mean, each after it has been well below. None for fewer
/// than two whole periods.
fn frequency(times: &[f64], values: &[f64]) -> Option<f64> {
    let (level, margin) = (mean(values), 0.5 * deviation(values));
    let (mut rises, mut armed) = (Vec::new(), false);
    for (times, values) in times.windows(2).zip(values.windows(2)) {
        armed |= values[0] < level - margin;
        if armed && values[1] >= level {
            rises.push(times[0] + (times[1] - times[0]) * (level - values[0]) / (values[1] - values[0]));
            armed = false;
        }
    }
    (rises.len() > 2).then(|| (rises.len() - 1) as f64 / (rises[rises.len() - 1] - rises[0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_noisy_signal_with_a_harmonic_gives_its_frequency() {
        let mut random = fastrand::Rng::with_seed(6);
        let times: Vec<_> = (0..2000).map(|n| f64::from(n) * 0.01).collect();
        let signal = |&t: &f64| 3. + (4.4 * t).sin() + 0.2 * (13.2 * t).cos() + 0.1 * random.f64();
        let values: Vec<_> = times.iter().map(signal).collect();
        assert!((frequency(&times, &values).unwrap() * std::f64::consts::TAU / 4.4 - 1.).abs() < 2e-3);
        assert_eq!(frequency(&times, &times), None);
    }
}
