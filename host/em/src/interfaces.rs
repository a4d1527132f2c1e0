//! Finds the depths where the conductivity jumps, so that nodes can lie on them.

use crate::Earth;
use crate::earth::alike;
use crate::mesh::Extent;
use crate::survey::Survey;

/// The earth is searched along this many columns squared.
const COLUMNS: usize = 9;

/// Horizontal positions spread over the part of the box that matters, with the source's first.
pub(crate) fn columns(earth: &Earth, survey: &Survey, extent: Extent) -> Vec<[f64; 2]> {
    let along = |axis: usize, index: usize| {
        let [low, high] = [survey.low[axis] - extent.reach, survey.high[axis] + extent.reach]
            .map(|end| end.max(earth.origin[axis]).min(earth.origin[axis] + earth.size[axis]));
        low + (high - low) * (index as f64 + 0.5) / COLUMNS as f64
    };
    let spread = (0..COLUMNS * COLUMNS).map(|index| [along(0, index % COLUMNS), along(1, index / COLUMNS)]);
    [[survey.dipole.at[0], survey.dipole.at[1]]].into_iter().chain(spread).collect()
}

/// The jumps under the source, and the flat ones in the other columns. Unsorted, with repeats.
pub(crate) fn find(earth: &Earth, survey: &Survey, extent: Extent, columns: &[[f64; 2]]) -> Vec<f64> {
    let flat = columns[1..].iter().flat_map(|&[x, y]| {
        let beside = move |z| earth.at([x + earth.cell_size / 2.0, y + earth.cell_size / 3.0, z]);
        let is_flat = move |z: &f64| !alike(beside(z - earth.slack()), beside(z + earth.slack()));
        jumps(earth, survey, extent, [x, y]).into_iter().filter(is_flat)
    });
    flat.chain(jumps(earth, survey, extent, columns[0])).collect()
}

fn jumps(earth: &Earth, survey: &Survey, extent: Extent, [x, y]: [f64; 2]) -> Vec<f64> {
    let at = |z| earth.at([x, y, z]);
    let end = (survey.high[2] + extent.padding).min(earth.origin[2] + earth.size[2]);
    let mut z = (survey.low[2] - extent.padding).max(earth.origin[2] - earth.cell_size);
    let (mut found, mut here) = (Vec::new(), at(z));
    while z < end {
        let beyond = (survey.low[2] - z).max(z - survey.high[2]) - extent.reach;
        let next = z + (earth.cell_size / 16.0).max(beyond / 64.0);
        let there = at(next);
        if !alike(here, there) {
            let (mut above, mut below) = (z, next);
            for _ in 0..48 {
                let middle = (above + below) / 2.0;
                *(if alike(at(middle), here) { &mut above } else { &mut below }) = middle;
            }
            // A steep but smooth change has closed up by now.
            found.extend((!alike(at(above), at(below))).then_some(below));
        }
        (z, here) = (next, there);
    }
    found
}
