//! From the stacked correlations to an image of the reflectors.

use crate::case::{Property, Seismic};
use rayon::prelude::*;
use rheon_kernels::grid::flatten;

/// Of the mean illumination. Samples that have less are not made up for any further.
const DIMMEST: f64 = 0.01;

/// One for each speed, scaled so that the strongest value of any is 1. A rise in impedance with depth is positive.
///
/// Each is divided by the illumination. Minus its Laplacian then removes the smooth smear that a wave and its own
/// reflection leave along their path.
pub fn images(case: &Seismic, sum: &[f64]) -> Vec<Vec<f32>> {
    let (grid, whole) = (&case.grid, case.grid.whole());
    let (illumination, correlations) = sum.split_at(whole.cells());
    let floor = (DIMMEST * illumination.iter().sum::<f64>() / whole.cells() as f64).max(f64::MIN_POSITIVE);
    let mask = case.mask.read(grid, whole);
    let image = |(speed, correlation): (&Property, &[f64])| {
        let speed = speed.read(grid, whole);
        let lit = |sample: [usize; 3]| {
            let at = flatten(sample, grid.size);
            f64::from(speed[at]) * correlation[at] / (illumination[at] + floor)
        };
        let filtered = |index: usize| {
            let sample = whole.cell(index);
            let curvature = |axis: usize| {
                let [mut before, mut after] = [sample; 2];
                (before[axis], after[axis]) = (sample[axis] - 1, sample[axis] + 1);
                2. * lit(sample) - lit(before) - lit(after)
            };
            f64::from(mask[index])
                * grid
                    .each_axis()
                    .filter(|&axis| (1..grid.size[axis] - 1).contains(&sample[axis]))
                    .map(curvature)
                    .sum::<f64>()
        };
        (0..whole.cells()).into_par_iter().with_min_len(4096).map(filtered).collect::<Vec<_>>()
    };
    let images =
        Vec::from_iter([&case.earth.vp, &case.earth.vs].into_iter().zip(correlations.chunks(whole.cells())).map(image));
    let strongest = images.iter().flatten().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
    images.iter().map(|image| image.iter().map(|value| (value / strongest) as f32).collect()).collect()
}
