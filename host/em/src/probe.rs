//! Interpolation to a point. A source is spread with the same weights, so the fields are reciprocal.

use crate::Complex64;
use crate::layered::Spectrum;
use crate::mesh::Mesh;
use crate::modes::{Basis, Modes};
use crate::stencil::{Stencil, lagrange};
use std::array::from_fn;

/// The weights of a point. Each pair is for values on nodes, then for values on cells.
pub(crate) struct Probe {
    /// For each mode along x and y.
    horizontal: [[Vec<f64>; 2]; 2],
    /// For a few levels.
    vertical: [Vec<(usize, f64)>; 2],
}

fn modes_at(basis: &Basis, points: usize, at: f64) -> Vec<f64> {
    let first = basis.positions.partition_point(|&position| position <= at) - points / 2;
    let weights = lagrange(first..first + points, |i| basis.positions[i], at);
    let value = |mode: ndarray::ArrayView1<f64>| weights.iter().map(|&(i, w)| w * mode[i] / basis.root_widths[i]).sum();
    basis.vectors.rows().into_iter().map(value).collect()
}

impl Probe {
    pub fn new(modes: &[Modes; 2], at: [f64; 3], stencil: Stencil) -> Self {
        let Stencil { horizontal_points, vertical } = stencil;
        let horizontal = from_fn(|axis| {
            [false, true].map(|on_cells| modes_at(modes[axis].basis(on_cells), horizontal_points, at[axis]))
        });
        Self { horizontal, vertical }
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
