//! The order of boxes along a Z-shaped curve, which keeps neighbours together.

use rayon::prelude::*;
use rheon_kernels::{Scalar, search::Aabb};

const BITS_PER_AXIS: u32 = 21;

/// An item's place on the curve, and its index.
pub type Key = (u64, u32);

pub fn sorted_keys<T: Scalar>(boxes: &[Aabb<T>]) -> Vec<Key> {
    // Any finite place will do for a box without ends.
    let centre = |bounds: &Aabb<T>| bounds.centre().map(T::to_f64).map(|at| if at.is_finite() { at } else { 0. });
    let scene = boxes.par_iter().map(|bounds| Aabb::point(centre(bounds))).reduce(Aabb::empty, Aabb::union);
    // One scale for all axes, so that the nodes of a long scene are cubes too.
    let side = (0..3).map(|axis| scene.max[axis] - scene.min[axis]).fold(0., f64::max);
    let scale = f64::from((1 << BITS_PER_AXIS) - 1) / side;
    let code = |at: [f64; 3]| (0..3).map(|axis| spread(((at[axis] - scene.min[axis]) * scale) as u64) << axis).sum();

    let mut keys: Vec<Key> =
        boxes.par_iter().enumerate().map(|(item, bounds)| (code(centre(bounds)), item as u32)).collect();
    keys.par_sort_unstable();
    keys
}

/// How many of the sorted keys come before the highest bit in which they differ is set. Equal codes are halved.
pub fn split(keys: &[Key]) -> usize {
    let (first, last) = (keys[0].0, keys[keys.len() - 1].0);
    match (first ^ last).checked_ilog2() {
        Some(bit) => keys.partition_point(|(code, _)| code >> bit & 1 == 0),
        None => keys.len() / 2,
    }
}

/// Moves bit n to bit 3n.
fn spread(bits: u64) -> u64 {
    const STEPS: [(u32, u64); 5] = [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    STEPS.iter().fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
}

#[test]
fn spreading_triples_the_place_of_each_bit() {
    (0..BITS_PER_AXIS).for_each(|bit| assert_eq!(spread(1 << bit), 1 << (3 * bit)));
}
