//! The sines and cosines of a stretched horizontal axis: the bases in which its staggered difference is diagonal.

use crate::mesh::Mesh;
use crate::svd::orthogonalise_rows;
use ndarray::{Array1, Array2, Axis, s};

/// The difference of fourth order, from four values to their middle.
const DIFFERENCE: [f64; 4] = [1.0 / 24.0, -27.0 / 24.0, 27.0 / 24.0, -1.0 / 24.0];

/// Orthonormal modes on the nodes or on the cells. Values are scaled by the root of the width that they stand for.
pub(crate) struct Basis {
    /// A row for each mode, and a column for each position.
    pub vectors: Array2<f64>,
    pub positions: Vec<f64>,
    pub root_widths: Vec<f64>,
}

/// The derivative of node mode `m` is `wavenumbers[m]` times cell mode `m`.
///
/// Both bases are as long as there are cells: the last node is left out, and the first node and the first node mode
/// are zero, for the field along a wall vanishes.
pub(crate) struct Modes {
    pub wavenumbers: Vec<f64>,
    pub on_nodes: Basis,
    pub on_cells: Basis,
}

impl Modes {
    /// Along x and y.
    pub fn of(mesh: &Mesh) -> [Self; 2] {
        rayon::join(|| Self::new(&mesh.nodes[0]), || Self::new(&mesh.nodes[1])).into()
    }

    fn new(nodes: &[f64]) -> Self {
        let n = nodes.len() - 1;
        // Beyond a wall lies the mirror image.
        let node = |i: isize| match i {
            ..0 => 2.0 * nodes[0] - nodes[i.unsigned_abs()],
            _ if i as usize > n => 2.0 * nodes[n] - nodes[2 * n - i as usize],
            _ => nodes[i as usize],
        };
        let centre = |i: isize| (9.0 * (node(i) + node(i + 1)) - node(i - 1) - node(i + 2)) / 16.0;
        // Widths are the same difference of the positions, which makes the derivative of a line exact.
        let root_widths = |position: &dyn Fn(isize) -> f64, first: isize| -> Vec<f64> {
            let width = |i: isize| (i + first..).zip(DIFFERENCE).map(|(at, weight)| weight * position(at)).sum::<f64>();
            (0..n as isize).map(|i| width(i).sqrt()).collect()
        };
        let (of_cells, of_nodes) = (root_widths(&node, -1), root_widths(&centre, -2));

        let mut derivative = Array2::zeros((n, n));
        for cell in 0..n {
            for (at, weight) in (cell as isize - 1..).zip(DIFFERENCE) {
                let mirrored = at.unsigned_abs().min((2 * n as isize - at) as usize);
                if (1..n).contains(&mirrored) {
                    let sign = if mirrored as isize == at { 1.0 } else { -1.0 };
                    derivative[[mirrored, cell]] += sign * weight / (of_cells[cell] * of_nodes[mirrored]);
                }
            }
        }

        let mut scaled = derivative.slice(s![1.., ..]).to_owned();
        orthogonalise_rows(&mut scaled);
        let mut on_cells = Array2::zeros((n, n));
        on_cells.row_mut(0).assign(&Array1::from(of_cells.clone()));
        on_cells.slice_mut(s![1.., ..]).assign(&scaled);
        let mut wavenumbers = normalise_rows(&mut on_cells);
        let mut on_nodes = on_cells.dot(&derivative.t());
        normalise_rows(&mut on_nodes);
        // The constant is no node mode's derivative.
        wavenumbers[0] = 0.0;
        on_nodes.row_mut(0).fill(0.0);

        let centres = (0..n as isize).map(centre).collect();
        Self {
            wavenumbers,
            on_nodes: Basis { vectors: on_nodes, positions: nodes[..n].to_vec(), root_widths: of_nodes },
            on_cells: Basis { vectors: on_cells, positions: centres, root_widths: of_cells },
        }
    }

    pub fn basis(&self, is_on_cells: bool) -> &Basis {
        if is_on_cells { &self.on_cells } else { &self.on_nodes }
    }
}

/// Returns the lengths that the rows had.
fn normalise_rows(matrix: &mut Array2<f64>) -> Vec<f64> {
    let lengths = matrix.map_axis(Axis(1), |row| row.dot(&row).sqrt());
    *matrix /= &lengths.view().insert_axis(Axis(1));
    lengths.to_vec()
}
