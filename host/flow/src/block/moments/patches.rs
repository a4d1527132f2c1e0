//! Sharing a block's rows among threads.

use std::ops::Range;

/// Rows along y and z.
type Patch = [Range<usize>; 2];

/// How many of at most `most` patches lie along y and z, so that they have few rows around them.
pub fn counts([_, rows, planes]: [usize; 3], most: usize) -> [usize; 2] {
    let shapes = (1..=most.min(planes)).map(|along_z| [(most / along_z).min(rows), along_z]);
    let visits = |&[along_y, along_z]: &[usize; 2]| (rows.div_ceil(along_y) + 2) * (planes.div_ceil(along_z) + 2);
    shapes.rev().min_by_key(visits).expect("a block has a plane")
}

/// At most `most` patches of about the same cost. `cost` is a row's, by its number.
pub fn patches(size @ [_, rows, planes]: [usize; 3], most: usize, cost: impl Fn(usize) -> usize) -> Vec<Patch> {
    let [along_y, along_z] = counts(size, most);
    let total = |[ys, zs]: Patch| zs.flat_map(|z| ys.clone().map(move |y| y + rows * z)).map(&cost).sum::<usize>();
    let layer = |zs: Range<usize>| {
        let parts = cut((0..rows).map(|y| total([y..y + 1, zs.clone()])), along_y);
        parts.into_iter().map(move |ys| [ys, zs.clone()])
    };
    cut((0..planes).map(|z| total([0..rows, z..z + 1])), along_z).into_iter().flat_map(layer).collect()
}

/// Each item goes to the part in which the middle of its cost falls. No cost is 0, and no part returned is empty.
fn cut(costs: impl Iterator<Item = usize>, parts: usize) -> Vec<Range<usize>> {
    let (mut total, mut middles) = (0, Vec::new());
    for cost in costs {
        middles.push(total + cost / 2);
        total += cost;
    }
    let start = |part: usize| middles.partition_point(|middle| middle * parts < part * total);
    (0..parts).map(|part| start(part)..start(part + 1)).filter(|part| !part.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_hold_each_row_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (size, most) = ([1, random.usize(1..20), random.usize(1..20)], random.usize(1..12));
            let costs: Vec<_> = (0..size[1] * size[2]).map(|_| 1 << random.usize(0..12)).collect();
            let (all, mut visits) = (patches(size, most, |row| costs[row]), vec![0; costs.len()]);
            for [ys, zs] in &all {
                zs.clone().for_each(|z| ys.clone().for_each(|y| visits[y + size[1] * z] += 1));
            }
            assert!(all.len() <= most && visits.iter().all(|&count| count == 1), "{all:?}");
        }
    }

    #[test]
    fn a_costly_part_of_the_block_gets_a_thinner_patch() {
        let cost = |row: usize| if row / 40 < 10 { 30 } else { 10 };
        assert_eq!(patches([1, 40, 40], 2, cost), [[0..40, 0..10], [0..40, 10..40]]);
    }
}
