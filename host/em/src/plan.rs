//! What a solve would take, without doing it.

use crate::survey::Survey;
use crate::{Dipole, Earth, Error, zones};

/// For each of three edges, in complex numbers: six vectors of the iteration, the anomaly, four copies in transit
/// between space and modes, and two sets of the layers' factors.
const BYTES_PER_CELL: u64 = 3 * (6 + 1 + 4 + 2) * size_of::<crate::Complex64>() as u64;

/// The mesh of the farthest receivers.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Along x, y and z, with the padding.
    pub cells: [usize; 3],
    /// The memory of all ranks together if the earth is nowhere flat. Flat layers take far less.
    pub bytes: u64,
    /// The least skin depth around the source and the receivers, in m.
    pub least_skin_depth: f64,
    /// That skin depth over the cell size.
    pub cells_per_skin_depth: f64,
}

/// Checks the arguments of [`solve`](crate::solve) and lays out its mesh, without allocating it. Not collective.
pub fn plan(earth: &Earth, dipole: &Dipole, frequency_hz: f64, receivers: &[[f64; 3]]) -> Result<Plan, Error> {
    let zones = zones::split(*earth, &Survey::new(earth, *dipole, frequency_hz, receivers)?)?;
    let counts = zones.iter().map(|zone| zone.mesh.cells().iter().map(|&count| count as u64).product::<u64>());
    let zones::Zone { mesh, earth, .. } = &zones[0];
    Ok(Plan {
        cells: mesh.cells(),
        bytes: counts.fold(0, u64::max) * BYTES_PER_CELL,
        least_skin_depth: mesh.skin_depth,
        cells_per_skin_depth: mesh.skin_depth / earth.cell_size,
    })
}
