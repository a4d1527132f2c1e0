//! From the earth and the survey to the fields at the receivers.

use crate::anomaly::Anomaly;
use crate::cocg::{Secondary, System};
use crate::green::Green;
use crate::experiment::Experiment;
use crate::mesh::Mesh;
use crate::modes::Modes;
use crate::survey::Survey;
use crate::{Complex64, Dipole, Earth, Error, background, near};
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
    /// Zero for flat layers, which have no secondary field.
    pub iterations: usize,
    /// The true relative residual.
    pub residual: f64,
    /// The mesh's cells along x, y and z.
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
    let survey = Survey::new(earth, *dipole, frequency_hz, receivers)?;
    let mesh = Mesh::new(earth, &survey)?;
    check_stop()?;
    let layers = background::layers(earth, &mesh, world)?;
    let anomaly = Anomaly::new(earth, &mesh, &layers, &survey, world);
    let modes = Modes::of(&mesh);
    let conductivities = layers.iter().map(|layer| layer.conductivity);
    let experiment = Experiment::new(earth, &survey, &mesh, &modes, conductivities);
    let green = experiment.green(&anomaly, world);

    let secondary = if anomaly.sheets.is_empty() {
        Secondary::default()
    } else {
        let primary = green.field(None, |row, spectrum| experiment.add_source(row, spectrum));
        let on_anomaly = Green::new(&experiment.stack, &modes, &anomaly, [].into_iter(), world);
        System { green: &on_anomaly, anomaly: &anomaly, world }.solve(&primary, settings, &check_stop)?
    };
    let mut fields = experiment.fields(&green, Some(&secondary.currents), world);
    near::sharpen(earth, &survey, &mesh, &modes, world, &mut fields)?;
    Ok(Solution { fields, iterations: secondary.iterations, residual: secondary.residual, cells: mesh.cells() })
}
