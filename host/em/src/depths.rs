//! The depths of the mesh's nodes.

use crate::earth::AIR;
use crate::mesh::{Extent, MOST_CELLS, too_large};
use crate::survey::Survey;
use crate::{Earth, Error, interfaces};

/// The thickness of cells at the survey's depths, and the least anywhere, as parts of the cell size.
const AT_SURVEY: f64 = 0.25;
const THINNEST: f64 = 0.125;
/// How much thicker cells are for each metre away from the survey's depths.
const WIDENING: f64 = 0.1;
/// Differences in depth are of second order, so they need more cells than the horizontal ones.
const CELLS_PER_SKIN_DEPTH: f64 = 12.0;
/// The greatest ratio of neighbouring thicknesses. It sets the error of the air wave.
const GROWTH: f64 = 1.25;

/// The nodes from the top down, and the least skin depth within the reach.
pub(crate) fn nodes(earth: &Earth, survey: &Survey, extent: Extent) -> Result<(Vec<f64>, f64), Error> {
    let (top, size) = (earth.origin[2], earth.cell_size);
    let columns = interfaces::columns(earth, survey, extent);
    let conductivity = |z| columns.iter().map(|&[x, y]| earth.at([x, y, z])[0]).fold(AIR, f64::max);
    let distance = |z: f64| (survey.low[2] - z).max(z - survey.high[2]).max(0.0);

    let index = |z: f64| ((z - top) / size).round() as i64;
    let lattice = (index(survey.low[2] - extent.reach)..=index(survey.high[2] + extent.reach))
        .map(|node| top + node as f64 * size)
        .filter(|z| (top..=top + earth.size[2]).contains(z));
    let mut fixed: Vec<_> = lattice.chain(interfaces::find(earth, survey, extent, &columns)).collect();
    fixed.sort_by(f64::total_cmp);
    fixed.dedup_by(|below, above| *below - *above < earth.slack());

    let source = survey.dipole.at[2];
    let start = fixed.iter().copied().find(|z| (z - source).abs() < size).unwrap_or(source);
    let (mut nodes, mut least_skin_depth) = (vec![start], f64::INFINITY);
    for sign in [-1.0, 1.0] {
        let (mut z, mut wanted) = (start, AT_SURVEY * size);
        while distance(z) < extent.padding {
            wanted *= GROWTH;
            if distance(z) < extent.reach {
                let skin_depth = survey.skin_depth(conductivity(z + sign * THINNEST * size / 2.0));
                least_skin_depth = least_skin_depth.min(skin_depth);
                let resolving = skin_depth / CELLS_PER_SKIN_DEPTH * (1.0 + distance(z) / extent.reach);
                wanted = wanted.min(AT_SURVEY * size + WIDENING * distance(z)).min(resolving.max(THINNEST * size));
            }
            let gaps = fixed.iter().map(|node| sign * (node - z)).filter(|&gap| gap > earth.slack() / 2.0);
            // Equal steps to the next fixed node; a little over is better than one more cell.
            z += sign * gaps.reduce(f64::min).map_or(wanted, |gap| gap / (gap / wanted - 0.1).ceil().max(1.0));
            nodes.push(z);
            if nodes.len() > MOST_CELLS {
                return Err(too_large(2));
            }
        }
    }
    nodes.sort_by(f64::total_cmp);
    Ok((nodes, least_skin_depth))
}
