//! Interpolation to a point. A source is spread with the same weights, so the fields are reciprocal.

use crate::earth::alike;
use crate::layered::Spectrum;
use crate::mesh::Mesh;
use crate::modes::{Basis, Modes};
use crate::{Complex64, Earth};
use std::array::from_fn;
use std::ops::Range;

/// The points of a horizontal interpolation.
const HORIZONTAL_POINTS: usize = 6;
/// The cells of a vertical one.
const VERTICAL_CELLS: usize = 3;

/// The weights of a point. Each pair is for values on nodes, then for values on cells.
pub(crate) struct Probe {
    /// For each mode along x and y.
    horizontal: [[Vec<f64>; 2]; 2],
    /// For a few levels.
    vertical: [Vec<(usize, f64)>; 2],
}

/// Lagrange's weights at `at` for some of the positions.
fn lagrange(indices: Range<usize>, position: impl Fn(usize) -> f64, at: f64) -> Vec<(usize, f64)> {
    let factor = |i: usize, j: usize| if i == j { 1.0 } else { (at - position(j)) / (position(i) - position(j)) };
    indices.clone().map(|i| (i, indices.clone().map(|j| factor(i, j)).product())).collect()
}

fn modes_at(basis: &Basis, at: f64) -> Vec<f64> {
    let first = basis.positions.partition_point(|&position| position <= at) - HORIZONTAL_POINTS / 2;
    let weights = lagrange(first..first + HORIZONTAL_POINTS, |i| basis.positions[i], at);
    let value = |mode: ndarray::ArrayView1<f64>| weights.iter().map(|&(i, w)| w * mode[i] / basis.root_widths[i]).sum();
    basis.vectors.rows().into_iter().map(value).collect()
}

/// Ez jumps at an interface and the other components have kinks, so only cells of the point's own material count.
fn levels_at(earth: &Earth, depths: &[f64], [x, y, z]: [f64; 3]) -> [Vec<(usize, f64)>; 2] {
    // A point on an interface belongs to the upper side.
    let lifted = z - 2.0 * earth.slack();
    let own = depths.partition_point(|&depth| depth < lifted) - 1;
    let material = earth.at([x, y, lifted]);
    let is_alike = |cell: usize| {
        let depth = |part: f64| depths[cell] + part * (depths[cell + 1] - depths[cell]);
        [0.05, 0.95].into_iter().all(|part| alike(earth.at([x, y, depth(part)]), material))
    };
    let centre = |cell: usize| (depths[cell] + depths[cell + 1]) / 2.0;
    let across_own = lagrange(own..own + 2, |node| depths[node], z);

    // A sloping interface may cut the point's own cell.
    let Some(seed) = [own, own - 1, own + 1].into_iter().find(|&cell| is_alike(cell)) else {
        let first = if z < centre(own) { own - 1 } else { own };
        let is_isolated = !alike(earth.at([x, y, centre(first)]), earth.at([x, y, centre(first + 1)]));
        return [across_own, if is_isolated { vec![(own, 1.0)] } else { lagrange(first..first + 2, centre, z) }];
    };
    let mut cells = seed..seed + 1;
    while cells.len() < VERTICAL_CELLS {
        let is_up_nearer = z - centre(cells.start - 1) < centre(cells.end) - z;
        match (is_alike(cells.start - 1), is_alike(cells.end)) {
            (true, down) if is_up_nearer || !down => cells.start -= 1,
            (_, true) => cells.end += 1,
            _ => break,
        }
    }
    let on_nodes = if seed == own { lagrange(cells.start..cells.end + 1, |node| depths[node], z) } else { across_own };
    [on_nodes, lagrange(cells, centre, z)]
}

impl Probe {
    pub fn new(earth: &Earth, mesh: &Mesh, modes: &[Modes; 2], at: [f64; 3]) -> Self {
        let horizontal = from_fn(|axis| [false, true].map(|on_cells| modes_at(modes[axis].basis(on_cells), at[axis])));
        Self { horizontal, vertical: levels_at(earth, &mesh.nodes[2], at) }
    }

    /// The levels that it touches, with repeats.
    pub fn levels(&self) -> impl Iterator<Item = usize> {
        self.vertical.iter().flatten().map(|&(level, _)| level)
    }

    /// Adds a point source to the spectrum of y mode `row`.
    pub fn spread(&self, strength: [Complex64; 3], row: usize, spectrum: &mut Spectrum) {
        for (component, strength) in strength.into_iter().enumerate() {
            let [x, y, z] = from_fn(|axis| usize::from(axis == component));
            for &(level, weight) in &self.vertical[z] {
                let strength = strength * weight * self.horizontal[1][y][row];
                for (value, weight) in spectrum.line_mut(component, level).iter_mut().zip(&self.horizontal[0][x]) {
                    *value += strength * weight;
                }
            }
        }
    }

    /// What y mode `row` adds to E and to its curl at the point.
    pub fn read(&self, mesh: &Mesh, modes: &[Modes; 2], row: usize, spectrum: &Spectrum) -> [Complex64; 6] {
        // Component `of`, or its derivative `along` an axis, which moves it from that axis's nodes to its cells.
        let value = |of: usize, along: Option<usize>| -> Complex64 {
            let [x, y, z] = from_fn(|axis| usize::from(axis == of || Some(axis) == along));
            let factor =
                |axis: usize, mode: usize| if along == Some(axis) { modes[axis].wavenumbers[mode] } else { 1.0 };
            let at_level = |level: usize| -> Complex64 {
                let line = spectrum.line(of, level).iter().zip(&self.horizontal[0][x]);
                line.enumerate().map(|(mode, (value, weight))| value * (weight * factor(0, mode))).sum()
            };
            let terms = self.vertical[z].iter().map(|&(level, weight)| match along {
                Some(2) => (at_level(level + 1) - at_level(level)) * (weight / mesh.width(2, level)),
                _ => at_level(level) * weight,
            });
            terms.sum::<Complex64>() * (self.horizontal[1][y][row] * factor(1, row))
        };
        from_fn(|index| match [index + 1, index + 2].map(|axis| axis % 3) {
            _ if index < 3 => value(index, None),
            [next, last] => value(last, Some(next)) - value(next, Some(last)),
        })
    }
}
