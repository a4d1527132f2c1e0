//! What a solve would take, without doing it.

use crate::mesh::Mesh;
use crate::survey::Survey;
use crate::{Dipole, Earth, Error};

/// Seven vectors of the iteration, three copies in transit and the layers' factors, for three edges a cell.
const BYTES_PER_CELL: u64 = 3 * (7 + 3 + 1) * 16;

/// The mesh of a solve.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Along x, y and z, with the padding.
    pub cells: [usize; 3],
    /// The nodes along x, y and z, in m.
    pub nodes: [Vec<f64>; 3],
    /// The memory of all ranks together if the earth is nowhere flat. Flat layers take far less.
    pub bytes: u64,
    /// The least skin depth around the source and the receivers, in m.
    pub least_skin_depth: f64,
    /// That skin depth over the cell size.
    pub cells_per_skin_depth: f64,
}

/// Checks the arguments of [`solve`](crate::solve) and lays out its mesh, in milliseconds. Not collective.
pub fn plan(earth: &Earth, dipole: &Dipole, frequency_hz: f64, receivers: &[[f64; 3]]) -> Result<Plan, Error> {
    let mesh = Mesh::new(earth, &Survey::new(earth, *dipole, frequency_hz, receivers)?)?;
    let cells = mesh.cells();
    Ok(Plan {
        cells,
        nodes: mesh.nodes,
        bytes: cells.iter().map(|&count| count as u64).product::<u64>() * BYTES_PER_CELL,
        least_skin_depth: mesh.skin_depth,
        cells_per_skin_depth: mesh.skin_depth / earth.cell_size,
    })
}
