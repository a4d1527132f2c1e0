//! One pass over a model, to refuse impossible values and find the extreme ones.

use super::{ModelGrid, Property};
use rayon::prelude::*;
use rheon_case::Invalid;
use rheon_kernels::wave::DEPTH;
use xxhash_rust::xxh3::Xxh3;

const SAMPLES_AT_ONCE: usize = 1 << 22;

#[derive(Clone, Copy, Debug)]
pub struct Extremes {
    pub least: f64,
    pub greatest: f64,
    /// Infinite if no value is above zero.
    pub least_positive: f64,
}

/// A key, what is wrong with its value, and what helps.
pub type Objection = (&'static str, &'static str, &'static str);

pub struct Scan<const N: usize> {
    pub extremes: [Extremes; N],
    /// Of all the values.
    pub fingerprint: String,
}

/// `object` is asked about the finite values of each sample, which have these keys.
pub fn scan<const N: usize>(
    grid: &ModelGrid,
    properties: [(&str, &Property); N],
    object: impl Fn([f32; N]) -> Option<Objection> + Sync,
) -> Result<Scan<N>, Invalid> {
    let varies = |axis: usize| properties.iter().any(|(_, property)| property.varies_along(axis, grid));
    let region = (0..3).filter(|&axis| !varies(axis)).fold(grid.whole(), |region, axis| region.with_range(axis, 0..1));
    let (mut found, mut hash) = ([[f32::INFINITY, f32::NEG_INFINITY, f32::INFINITY]; N], Xxh3::new());
    // Whole columns, as files most often keep those together.
    let rows = (SAMPLES_AT_ONCE / (region.size[0] * region.size[DEPTH])).max(1);
    let strips = region.range(1).step_by(rows).map(|y| region.with_range(1, y..region.end(1).min(y + rows)));
    for part in strips.flat_map(|strip| strip.slabs(SAMPLES_AT_ONCE)) {
        let values = properties.map(|(_, property)| property.read(grid, part));
        let at = |index: usize| values.each_ref().map(|values| values[index]);
        let objection = |index: usize| match at(index).iter().position(|value| !value.is_finite()) {
            Some(bad) => Some((properties[bad].0, "is not a finite number", "")),
            None => object(at(index)),
        };
        if let Some((index, (key, problem, help))) =
            (0..part.cells()).into_par_iter().find_map_first(|index| Some((index, objection(index)?)))
        {
            let value = at(index)[properties.iter().position(|(name, _)| *name == key).unwrap_or(0)];
            let place = grid.describe_point(grid.point(part.cell(index)));
            let invalid = Invalid::new(key, format!("{value:?} at {place} {problem}"));
            return Err(if help.is_empty() { invalid } else { invalid.help(help) });
        }
        for (values, [least, greatest, least_positive]) in values.iter().zip(&mut found) {
            hash.update(bytemuck::cast_slice(values));
            for &value in values {
                (*least, *greatest) = (least.min(value), greatest.max(value));
                *least_positive = if value > 0. { least_positive.min(value) } else { *least_positive };
            }
        }
    }
    let extremes = found.map(|found| found.map(f64::from)).map(|[least, greatest, least_positive]| Extremes {
        least,
        greatest,
        least_positive,
    });
    Ok(Scan { extremes, fingerprint: format!("{:016x}", hash.digest()) })
}
