//! From labelled members on every rank to a summary of each cluster on the root.

use rheon_kernels::search::Period;
use rheon_search::{NO_ID, Sides, World};
use std::array::from_fn;
use std::f64::consts::TAU;

/// A rank's cells or points.
pub struct Members {
    pub ids: Vec<u64>,
    /// In cells.
    pub places: Vec<[f64; 3]>,
    /// `width` for each.
    pub values: Vec<f64>,
    pub width: usize,
}

/// Lengths are in cells.
pub struct Summary {
    pub count: f64,
    pub centre: [f64; 3],
    /// The root mean square of the distances from the centre.
    pub radius: f64,
    /// The greatest of the first value.
    pub peak: f64,
    pub means: Vec<f64>,
}

/// By label, on the root. Collective.
pub fn summarise(world: &World, members: &Members, labels: &[u64], sides: Sides) -> Vec<Summary> {
    let labelled = || {
        labels.iter().enumerate().filter(|(_, label)| **label != NO_ID).map(|(member, &label)| (member, label as usize))
    };
    let own_count = labelled().map(|(_, label)| label + 1).max().unwrap_or(0);
    let count = world.all_gather(&[own_count]).into_iter().fold(0, usize::max);
    let sums = |width: usize, add: &dyn Fn(usize, usize, &mut [f64])| {
        let mut sums = vec![0.; count * width];
        labelled().for_each(|(member, label)| add(member, label, &mut sums[label * width..][..width]));
        world.sum(&mut sums);
        sums
    };

    // A cluster may wrap around the domain, so its members are measured from an anchor in its midst: along a periodic
    // axis, their circular mean. It is a whole cell, so that the rounding of the sums seldom moves it.
    let turns = sums(6, &|member, _, sums| {
        for (axis, at) in members.places[member].into_iter().enumerate() {
            let (sin, cos) = if sides[axis].is_finite() { (TAU * at / sides[axis]).sin_cos() } else { (at, 1.) };
            (sums[axis], sums[3 + axis]) = (sums[axis] + sin, sums[3 + axis] + cos);
        }
    });
    let anchor = |turns: &[f64]| {
        from_fn(|axis| match (turns[axis], turns[3 + axis], sides[axis]) {
            (sum, count, f64::INFINITY) => (sum / count).round(),
            // A ring around the domain has no middle.
            (sin, cos, side) if sin.hypot(cos) < 1e-6 => 0.5 * (side - 1.),
            (sin, cos, side) => (sin.atan2(cos) / TAU * side).round().rem_euclid(side),
        })
    };
    let (anchors, period): (Vec<[f64; 3]>, _) = (turns.chunks(6).map(anchor).collect(), Period::new(sides));
    let values_of = |member: usize| &members.values[member * members.width..][..members.width];
    let moments = sums(5 + members.width, &|member, label, sums| {
        let [x, y, z] = period.wrapped(from_fn(|axis| members.places[member][axis] - anchors[label][axis]));
        let terms = [1., x, y, z, x * x + y * y + z * z].into_iter().chain(values_of(member).iter().copied());
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    });

    let mut peaks = vec![f64::NEG_INFINITY; count];
    labelled().for_each(|(member, label)| {
        peaks[label] = values_of(member).iter().take(1).copied().fold(peaks[label], f64::max)
    });
    let own: Vec<_> =
        (0..count).filter(|&label| peaks[label].is_finite()).map(|label| [label as f64, peaks[label]]).collect();
    world
        .gather(&own)
        .concat()
        .into_iter()
        .for_each(|[label, peak]| peaks[label as usize] = peaks[label as usize].max(peak));

    let summary = |(label, sums): (usize, &[f64])| {
        let means: Vec<_> = sums.iter().map(|sum| sum / sums[0]).collect();
        let spread = means[4] - means[1..4].iter().map(|mean| mean * mean).sum::<f64>();
        let centre = from_fn(|axis| anchors[label][axis] + means[1 + axis]);
        Summary { count: sums[0], centre, radius: spread.max(0.).sqrt(), peak: peaks[label], means: means[5..].into() }
    };
    moments.chunks(5 + members.width).enumerate().filter(|_| world.is_root()).map(summary).collect()
}
