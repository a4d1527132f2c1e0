//! From the sums of a reversal to the gradients in vp and vs.

use crate::case::Earth;
use crate::propagate::Medium;
use anyhow::Result;
use rayon::prelude::*;
use rheon_kernels::grid::{Region, flatten};
use rheon_kernels::wave::{Correlate, DEPTH, Slots};
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;

/// One of the sums at the crop's samples, on the root. Collective.
fn gather<T: Float>(medium: &Medium<T>, sums: &[T], sum: usize) -> Vec<T> {
    let (interior, layout, world) = (medium.mesh.interior(), medium.arrays.layout, medium.place.world);
    let rows =
        |part: Region| part.with_range(0, part.start[0]..part.start[0] + 1).iter().filter(move |_| part.cells() > 0);
    let own = medium.block.intersection(interior);
    let row = |first| &sums[sum * layout.length + layout.index(medium.block.relative(first))..][..own.size[0]];
    let parts = world.gather(&Vec::from_iter(rows(own).map(row)).concat());
    let mut all = vec![T::of(0.); if world.is_root() { interior.cells() } else { 0 }];
    for (block, values) in medium.place.decomposition.blocks().zip(parts) {
        for (first, row) in rows(block.region.intersection(interior)).zip(values.chunks(interior.size[0])) {
            all[flatten(interior.relative(first), interior.size)..][..row.len()].copy_from_slice(row);
        }
    }
    all
}

/// The illumination and each gradient, on the root. `scales` are those of the products and of the squares. Collective.
///
/// The samples on the model's faces also fill the layers beyond, which is left out of their gradients.
pub fn assemble<T: Float>(
    medium: &Medium<T>,
    earth: &Earth,
    sums: &Buffer<T>,
    [scale, square_scale]: [f64; 2],
) -> Result<Vec<f64>> {
    let (case, crop, sums) = (medium.case, medium.mesh.crop, sums.read(medium.place.device, sums.len())?);
    let sums = Vec::from_iter((0..medium.arrays.sums).map(|sum| gather(medium, &sums, sum)));
    if !medium.place.world.is_root() {
        return Ok(Vec::new());
    }
    let [vp, vs, density] = [&earth.vp, &earth.vs, &earth.density].map(|property| property.read(&case.grid, crop));
    let (ratio, axes, slots) = (case.timing.dt / case.grid.spacing, case.grid.axes as f64, Slots(case.grid.axes));
    let shears = Vec::from_iter(
        case.grid.each_axis().flat_map(|b| case.grid.each_axis().filter(move |&a| a < b).map(move |a| [a, b])),
    );
    let at_sample = |index: usize| -> [f64; 3] {
        let ([vp, vs, density], sum) =
            ([&vp, &vs, &density].map(|values| f64::from(values[index])), |sum: usize| sums[sum][index].to_f64());
        let (squares, means) = (square_scale * sum(Correlate::<T>::SQUARES), scale * sum(Correlate::<T>::MEANS));
        if !case.is_elastic() {
            return [squares / (vp * vp), 2. * means / (vp * (vp * ratio).powi(2)), 0.];
        }
        // Half of a cell on the surface is in the air.
        let sample = Region::whole(crop.size).cell(index);
        let share = if sample[DEPTH] == 0 && case.boundary.has_surface() { 0.5 } else { 1. };
        // The misfit's gradients in one over the bulk modulus, and in one over the rigidity.
        let (in_bulk, mut in_rigidity) = (share * means, share * sum(Correlate::<T>::DEVIATIONS) / 2.);
        for &[a, b] in &shears {
            let shear = &sums[Correlate::<T>::DEVIATIONS + 1 + slots.stress(a, b) - case.grid.axes];
            for [back_a, back_b] in
                [[0, 0], [0, 1], [1, 0], [1, 1]].into_iter().filter(|back| back[0] <= sample[a] && back[1] <= sample[b])
            {
                let mut corner = sample;
                (corner[a], corner[b]) = (corner[a] - back_a, corner[b] - back_b);
                in_rigidity += if b == DEPTH { 1. } else { share } * shear[flatten(corner, crop.size)].to_f64() / 4.;
            }
        }
        let (weight, softening) = (density * ratio, 2. - 2. / axes);
        let per_square = -in_bulk / (weight * (vp * vp - softening * vs * vs).powi(2));
        let in_vs = if vs > 0. {
            -2. * (softening * vs * per_square + scale * in_rigidity / (weight * vs.powi(3)))
        } else {
            0.
        };
        [squares / (density * vp * vp), 2. * vp * per_square, in_vs]
    };
    let all: Vec<_> = (0..crop.cells()).into_par_iter().with_min_len(4096).map(at_sample).collect();
    Ok((0..=case.speeds()).flat_map(|part| all.iter().map(move |values| values[part])).collect())
}
