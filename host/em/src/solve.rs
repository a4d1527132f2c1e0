//! From the earth and the survey to the fields at the receivers.

use crate::anomaly::Anomaly;
use crate::cocg::{Secondary, System};
use crate::experiment::Experiment;
use crate::green::Green;
use crate::modes::Modes;
use crate::survey::Survey;
use crate::zones::{self, Zone};
use crate::{Complex64, Dipole, Earth, Error, background};
use rheon_comm::World;

/// When the iteration ends.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The residual to reach, relative to the currents that the primary field drives in the anomaly.
    pub tolerance: f64,
    /// A solve that needs more is an error.
    pub most_iterations: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { tolerance: 1e-6, most_iterations: 2000 }
    }
}

/// The result of a solve, the same on every rank.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The total Ex, Ey, Ez in V/m and Hx, Hy, Hz in A/m, at each receiver.
    pub fields: Vec<[Complex64; 6]>,
    /// The most that a mesh took. Zero for flat layers, which have no secondary field.
    pub iterations: usize,
    /// The true relative residual.
    pub residual: f64,
    /// The cells along x, y and z, in the mesh of the farthest receivers.
    pub cells: [usize; 3],
}

/// Finds the fields of `dipole` at the `receivers`. A point on a flat interface belongs to the upper side.
///
/// Collective, with the same arguments on all ranks. `should_stop` is asked once an iteration, and one rank's yes
/// stops all.
pub fn solve(
    earth: &Earth,
    dipole: &Dipole,
    frequency_hz: f64,
    receivers: &[[f64; 3]],
    settings: &Settings,
    world: &World,
    should_stop: &dyn Fn() -> bool,
) -> Result<Solution, Error> {
    if !(settings.tolerance > 0.0 && settings.tolerance < 1.0) {
        return Err(Error::BadInput("the tolerance must be between 0 and 1"));
    }
    let check_stop = || if world.total(should_stop().into()) > 0 { Err(Error::Stopped) } else { Ok(()) };
    let zones = zones::split(*earth, &Survey::new(earth, *dipole, frequency_hz, receivers)?)?;
    let fields = vec![[Complex64::ZERO; 6]; receivers.len()];
    let mut solution = Solution { fields, iterations: 0, residual: 0.0, cells: zones[0].mesh.cells() };
    for zone in &zones {
        check_stop()?;
        let part = solve_zone(zone, settings, world, &check_stop)?;
        zone.indices.iter().zip(part.fields).for_each(|(&index, field)| solution.fields[index] = field);
        solution.iterations = solution.iterations.max(part.iterations);
        solution.residual = solution.residual.max(part.residual);
    }
    if !solution.fields.as_flattened().iter().all(|value| value.is_finite()) {
        return Err(Error::BadInput("the fields overflow; check the units of the moment and the conductivity"));
    }
    Ok(solution)
}

fn solve_zone(
    zone: &Zone,
    settings: &Settings,
    world: &World,
    check_stop: &dyn Fn() -> Result<(), Error>,
) -> Result<Solution, Error> {
    let Zone { earth, survey, mesh, .. } = zone;
    let layers = background::layers(earth, mesh, world)?;
    let anomaly = Anomaly::new(earth, mesh, &layers, survey, world);
    let modes = Modes::of(mesh);
    let experiment = Experiment::new(zone, &layers, &modes);
    let green = experiment.green(&anomaly, world);

    let Secondary { currents, iterations, residual } = if anomaly.sheets.is_empty() {
        Secondary::default()
    } else {
        let primary = green.field(None, |row, spectrum| experiment.add_source(row, spectrum));
        // Without the survey's levels, an iteration only pays for the depths of the anomaly.
        let on_anomaly = Green::new(&experiment.stack, &modes, &anomaly, std::iter::empty(), world);
        System { green: &on_anomaly, anomaly: &anomaly, world }.solve(&primary, settings, check_stop)?
    };
    Ok(Solution { fields: experiment.fields(&green, &currents, world), iterations, residual, cells: mesh.cells() })
}
