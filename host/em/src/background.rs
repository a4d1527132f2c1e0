//! The flat layers that stand in for the earth, and where the earth differs from them.

use crate::earth::NEARLY_AIR;
use crate::mesh::Mesh;
use crate::{Earth, Error, share};
use rayon::prelude::*;
use rheon_comm::World;
use std::ops::Range;

/// One layer of cells.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Layer {
    /// Along x, y and z; the first two are equal.
    pub conductivity: [f64; 3],
    /// The first and one past the last cell that differs, along x and y.
    differing: [[usize; 2]; 2],
}

impl Layer {
    fn new(earth: &Earth, mesh: &Mesh, k: usize) -> Self {
        let [nx, ny, _] = mesh.cells();
        let cells: Vec<_> = (0..nx * ny).map(|cell| mesh.conductivity(earth, [cell % nx, cell / nx, k])).collect();
        let mut differing = [[usize::MAX, 0]; 2];
        if cells.as_flattened().iter().any(|value| value.is_nan()) {
            return Self { conductivity: [f64::NAN; 3], differing };
        }
        let conductivity = [0, 2].map(|axis| {
            let area = |cell: usize| mesh.width(0, cell % nx) * mesh.width(1, cell / nx);
            typical(cells.iter().enumerate().map(|(cell, value)| (value[axis], area(cell))).collect())
        });
        let conductivity = [0, 0, 1].map(|kind| conductivity[kind]);
        for (cell, value) in cells.iter().enumerate() {
            // Averaging leaves rounding errors.
            if value.iter().zip(conductivity).any(|(value, typical)| (value - typical).abs() > 1e-12 * typical) {
                for ([first, end], index) in differing.iter_mut().zip([cell % nx, cell / nx]) {
                    (*first, *end) = (index.min(*first), (index + 1).max(*end));
                }
            }
        }
        Self { conductivity, differing }
    }

    /// Whether the earth differs from this layer anywhere.
    pub fn is_anomalous(&self) -> bool {
        self.differing[0][1] > 0
    }
}

/// The conductivity for a layer, from those of its cells and their areas: the median, so that most cells have it.
fn typical(mut cells: Vec<(f64, f64)>) -> f64 {
    cells.sort_by(|a, b| a.0.total_cmp(&b.0));
    let greatest = cells[cells.len() - 1].0;
    let mut rest = cells.iter().map(|(_, area)| area).sum::<f64>() / 2.0;
    for (conductivity, area) in cells {
        rest -= area;
        if rest < 0.0 {
            // Air in a layer of rock can be iterated away, but not rock in a layer of air.
            return if conductivity <= NEARLY_AIR { greatest } else { conductivity };
        }
    }
    greatest
}

/// The layers from the top down. Collective.
pub(crate) fn layers(earth: &Earth, mesh: &Mesh, world: &World) -> Result<Vec<Layer>, Error> {
    let own = share(mesh.cells()[2], world.rank(), world.size());
    let own: Vec<_> = own.into_par_iter().map(|k| Layer::new(earth, mesh, k)).collect();
    let layers = world.deliver(&vec![own; world.size()]);
    match layers.iter().position(|layer| layer.conductivity[0].is_nan()) {
        Some(k) => Err(Error::BadConductivity { depth: mesh.nodes[2][k] }),
        None => Ok(layers),
    }
}

/// The indices along x and y of all edges that touch a differing cell.
pub(crate) fn window(layers: &[Layer], mesh: &Mesh) -> [Range<usize>; 2] {
    [0, 1].map(|axis| {
        let bounds = layers.iter().map(|layer| layer.differing[axis]);
        let [first, end] = bounds.fold([usize::MAX, 0], |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        first.min(end)..(end + 1).min(mesh.cells()[axis])
    })
}
