//! Finds where the conductivity jumps, so that the mesh can resolve it.

use crate::Earth;
use crate::earth::alike;
use crate::mesh::Extent;
use crate::survey::Survey;

/// The earth is searched along this many columns squared.
const COLUMNS: usize = 9;
/// At each depth, it is searched along this many horizontal lines.
const LINES: usize = 33;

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

/// The range along a horizontal `axis` that holds the survey and every jump along that axis within the reach.
pub(crate) fn sides(earth: &Earth, survey: &Survey, extent: Extent, depths: &[f64], axis: usize) -> [f64; 2] {
    let reach = |axis: usize| survey.low[axis] - extent.reach..survey.high[axis] + extent.reach;
    let across = reach(1 - axis);
    let line = |index: usize| across.start + (across.end - across.start) * (index as f64 + 0.5) / LINES as f64;
    let centres = depths.array_windows().map(|[top, bottom]| (top + bottom) / 2.0).filter(|z| reach(2).contains(z));
    let lines: Vec<_> = centres.flat_map(|z| (0..LINES).map(move |index| (index, z))).collect();
    let at =
        |along: f64, (index, z)| earth.at(if axis == 0 { [along, line(index), z] } else { [line(index), along, z] });

    [(survey.low[axis], -earth.cell_size), (survey.high[axis], earth.cell_size)].map(|(end, step)| {
        let mut inwards = (1..=(extent.reach / earth.cell_size) as usize).rev().map(|cells| end + cells as f64 * step);
        inwards.find(|&along| lines.iter().any(|&line| !alike(at(along, line), at(along - step, line)))).unwrap_or(end)
    })
}
