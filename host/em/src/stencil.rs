//! Which values an interpolation to a point may use.
//!
//! Ez jumps at an interface and the other components have kinks, so a stencil keeps to the point's own material.

use crate::Earth;
use crate::earth::alike;
use std::ops::Range;

/// The most cells of a vertical interpolation.
const VERTICAL_CELLS: usize = 3;
/// The horizontal points to try, each with how many cells from the point its material may begin. A wide stencil is
/// more accurate, but a sloping interface cuts it sooner.
const CHOICES: [(usize, usize); 4] = [(6, 0), (4, 1), (2, 1), (2, 4)];

/// The values around a point.
pub(crate) struct Stencil {
    /// How many, along x and along y.
    pub horizontal_points: usize,
    /// The levels and their weights, for values on nodes and for values on cells.
    pub vertical: [Vec<(usize, f64)>; 2],
}

/// Lagrange's weights at `at` for some of the positions.
pub(crate) fn lagrange(indices: Range<usize>, position: impl Fn(usize) -> f64, at: f64) -> Vec<(usize, f64)> {
    let factor = |i: usize, j: usize| if i == j { 1.0 } else { (at - position(j)) / (position(i) - position(j)) };
    indices.clone().map(|i| (i, indices.clone().map(|j| factor(i, j)).product())).collect()
}

impl Stencil {
    pub fn new(earth: &Earth, depths: &[f64], [x, y, z]: [f64; 3]) -> Self {
        // A point on an interface belongs to the upper side.
        let lifted = z - 2.0 * earth.slack();
        let own = depths.partition_point(|&depth| depth < lifted) - 1;
        let material = earth.at([x, y, lifted]);
        let centre = |cell: usize| (depths[cell] + depths[cell + 1]) / 2.0;
        let over = |cells: Range<usize>, horizontal_points| {
            let on_nodes = lagrange(cells.start..cells.end + 1, |node| depths[node], z);
            Self { horizontal_points, vertical: [on_nodes, lagrange(cells, centre, z)] }
        };

        for (points, farthest) in CHOICES {
            let radius = (points / 2) as f64 * earth.cell_size;
            let is_alike = |cell: usize| {
                (0..18).all(|sample| {
                    let [dx, dy] = [sample % 3 - 1, sample / 3 % 3 - 1].map(|step| f64::from(step) * radius);
                    let depth = depths[cell] + (depths[cell + 1] - depths[cell]) * if sample < 9 { 0.05 } else { 0.95 };
                    alike(earth.at([x + dx, y + dy, depth]), material)
                })
            };
            let Some(seed) = (0..=farthest).flat_map(|step| [own - step, own + step]).find(|&cell| is_alike(cell))
            else {
                continue;
            };
            let mut cells = seed..seed + 1;
            // Far outside its cells, a curve magnifies their errors.
            while cells.len() < if seed == own { VERTICAL_CELLS } else { 2 } {
                let is_up_nearer = z - centre(cells.start - 1) < centre(cells.end) - z;
                match (is_alike(cells.start - 1), is_alike(cells.end)) {
                    (true, down) if is_up_nearer || !down => cells.start -= 1,
                    (_, true) => cells.end += 1,
                    _ => break,
                }
            }
            return over(cells, points);
        }
        over(own..own + 1, 2)
    }
}
