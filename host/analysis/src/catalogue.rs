//! From labelled members on every rank to a summary of each cluster on the root.

use rheon_kernels::search::vector::{minus, squared};
use rheon_search::{NO_ID, Sides, World};
use std::array::from_fn;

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
    let count = world.greatest(own_count);
    let sums = |width: usize, add: &dyn Fn(usize, usize, &mut [f64])| {
        let mut sums = vec![0.; count * width];
        labelled().for_each(|(member, label)| add(member, label, &mut sums[label * width..][..width]));
        world.sum(&mut sums);
        sums
    };

    // Each cluster is unwrapped from a cut across the widest gap that it leaves along each periodic axis.
    let mut taken = vec![[0u64; 3]; count];
    for (member, label) in labelled() {
        (0..3).for_each(|axis| taken[label][axis] |= 1 << bin(members.places[member][axis], sides[axis]));
    }
    let own: Vec<_> =
        (0..).zip(&taken).filter(|(_, masks)| masks[0] != 0).map(|(label, &[x, y, z])| [label, x, y, z]).collect();
    for [label, masks @ ..] in world.gather(&own).concat() {
        taken[label as usize] = from_fn(|axis| taken[label as usize][axis] | masks[axis]);
    }
    let mut cuts: Vec<[f64; 3]> = taken
        .iter()
        .map(|masks| from_fn(|axis| if world.is_root() { cut(masks[axis], sides[axis]) } else { 0. }))
        .collect();
    world.sum(cuts.as_flattened_mut());
    let unwrapped = |member: usize, label: usize| -> [f64; 3] {
        from_fn(|axis| match (members.places[member][axis], sides[axis]) {
            (at, f64::INFINITY) => at,
            (at, side) => cuts[label][axis] + (at - cuts[label][axis]).rem_euclid(side),
        })
    };

    let (values_of, width) =
        (|member: usize| &members.values[member * members.width..][..members.width], 4 + members.width);
    let totals = sums(width, &|member, label, sums| {
        let terms = [1.].into_iter().chain(unwrapped(member, label)).chain(values_of(member).iter().copied());
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
    });
    let mean = |label: usize, term: usize| totals[label * width + term] / totals[label * width];
    let centre = |label: usize| from_fn(|axis| mean(label, 1 + axis));
    let spreads = sums(1, &|member, label, sums| sums[0] += squared(minus(unwrapped(member, label), centre(label))));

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

    let summary = |label: usize| {
        let (count, means) = (totals[label * width], (4..width).map(|term| mean(label, term)).collect());
        Summary { count, centre: centre(label), radius: (spreads[label] / count).sqrt(), peak: peaks[label], means }
    };
    (0..count).filter(|_| world.is_root()).map(summary).collect()
}

/// A period is looked at in this many parts, none narrower than a cell.
fn bins(side: f64) -> u32 {
    (side as u32).clamp(1, u64::BITS)
}

fn bin(place: f64, side: f64) -> u32 {
    (((place + 0.5).rem_euclid(side) / side * f64::from(bins(side))) as u32).min(bins(side) - 1)
}

/// The start of the taken bin that follows the most empty ones. A ring around the domain is cut at its face.
fn cut(taken: u64, side: f64) -> f64 {
    let (count, is_taken) = (bins(side), |bin: &u32| taken >> bin & 1 == 1);
    let gap_before =
        |bin: &u32| (1..count).map(|back| (bin + count - back) % count).take_while(|bin| !is_taken(bin)).count();
    match (0..count).rev().filter(is_taken).max_by_key(gap_before) {
        // Just short of the bin, so that rounding leaves no member before the cut.
        Some(bin) if side.is_finite() => f64::from(bin) / f64::from(count) * side - 0.5 - 1e-6,
        _ => 0.,
    }
}
