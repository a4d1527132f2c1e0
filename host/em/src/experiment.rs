//! A source and its receivers, placed in flat layers on a mesh.

use crate::Complex64;
use crate::anomaly::Anomaly;
use crate::background::Layer;
use crate::green::Green;
use crate::layered::{Spectrum, Stack};
use crate::mesh::Mesh;
use crate::modes::Modes;
use crate::probe::Probe;
use crate::stencil::Stencil;
use crate::survey::Survey;
use crate::zones::Zone;
use rayon::prelude::*;
use rheon_comm::World;

/// Everything that the primary field depends on.
pub(crate) struct Experiment<'a> {
    pub stack: Stack,
    survey: &'a Survey,
    mesh: &'a Mesh,
    modes: &'a [Modes; 2],
    source: Probe,
    receivers: Vec<Probe>,
}

impl<'a> Experiment<'a> {
    pub fn new(zone: &'a Zone, layers: &[Layer], modes: &'a [Modes; 2]) -> Self {
        let Zone { earth, survey, mesh, .. } = zone;
        let conductivities = layers.iter().map(|layer| [layer.conductivity[0], layer.conductivity[2]]);
        let stack = Stack::new(&mesh.nodes[2], conductivities, survey.omega_mu());
        let probe = |at| Probe::new(modes, at, Stencil::new(earth, &mesh.nodes[2], at));
        let receivers = survey.receivers.par_iter().map(|&at| probe(at)).collect();
        Self { stack, survey, mesh, modes, source: probe(survey.dipole.at), receivers }
    }

    /// The layers' solver for the source, the receivers and the `anomaly`.
    pub fn green(&'a self, anomaly: &'a Anomaly, world: &'a World) -> Green<'a> {
        let levels = self.receivers.iter().chain([&self.source]).flat_map(Probe::levels);
        Green::new(&self.stack, self.modes, anomaly, levels, world)
    }

    /// Adds the source to the right-hand side of y mode `row`.
    pub fn add_source(&self, row: usize, spectrum: &mut Spectrum) {
        let strength = self.survey.dipole.direction.map(|moment| Complex64::new(0.0, -self.survey.omega_mu() * moment));
        self.source.spread(strength, row, spectrum);
    }

    /// E and H at the receivers: the primary field, plus the secondary one of the anomaly's `currents`. Collective.
    pub fn fields(&self, green: &Green, currents: &[Complex64], world: &World) -> Vec<[Complex64; 6]> {
        let read = |row: usize, spectrum: &Spectrum| -> Vec<_> {
            self.receivers.iter().map(|probe| probe.read(self.mesh, self.modes, row, spectrum)).collect()
        };
        let mut fields = vec![[Complex64::ZERO; 6]; self.receivers.len()];
        for row in green.solve_rows(Some(currents), |row, spectrum| self.add_source(row, spectrum), read) {
            fields.as_flattened_mut().iter_mut().zip(row.as_flattened()).for_each(|(sum, part)| *sum += part);
        }
        world.sum(bytemuck::cast_slice_mut(&mut fields));
        // Faraday's law: H = curl E / (-iωμ).
        let to_magnetic = Complex64::new(0.0, 1.0 / self.survey.omega_mu());
        fields.iter_mut().flat_map(|field| &mut field[3..]).for_each(|value| *value *= to_magnetic);
        fields
    }
}
