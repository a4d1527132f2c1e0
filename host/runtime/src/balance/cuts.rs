//! Where to cut each axis, so that the heaviest block is light.
//!
//! The best cuts along one axis can be found for given cuts along the others, so the axes take turns.

use super::Workload;
use crate::case::Grid;
use crate::decomposition::Decomposition;
use rheon_kernels::grid::Region;
use std::array::from_fn;
use std::ops::Range;

const MOST_ROUNDS: usize = 4;
/// Work that differs by less than this factor counts as the same.
const CLOSE: f64 = 1.001;

/// The work of the heaviest block.
pub fn heaviest(workload: &Workload, split: &Decomposition) -> f64 {
    split.blocks().map(|block| workload.within(block.region)).fold(0., f64::max)
}

pub fn place(workload: &Workload, grid: &Grid, parts: [usize; 3]) -> Decomposition {
    let whole = [Region::whole(grid.cells)];
    let mut best = Decomposition::with_cuts(grid, from_fn(|axis| along(workload, axis, parts[axis], &whole)));
    let mut least = heaviest(workload, &best);
    for _ in 0..MOST_ROUNDS {
        let before = least;
        for axis in (0..3).filter(|&axis| parts[axis] > 1) {
            let columns: Vec<_> =
                best.blocks().map(|block| block.region).filter(|region| region.start[axis] == 0).collect();
            let mut moved = best.clone();
            moved.cuts[axis] = along(workload, axis, parts[axis], &columns);
            let work = heaviest(workload, &moved);
            if work * CLOSE < least {
                (best, least) = (moved, work);
            }
        }
        if least == before {
            break;
        }
    }
    best
}

/// The cuts, with both ends, that leave the heaviest piece of any of `columns` lightest.
fn along(workload: &Workload, axis: usize, parts: usize, columns: &[Region]) -> Vec<usize> {
    let length = workload.cells()[axis];
    if parts == 1 {
        return vec![0, length];
    }
    let before = workload.profiles(axis, columns);
    let pieces = |from: usize, to: usize| {
        let before = &before;
        (0..columns.len()).map(move |column| before(column, to) - before(column, from))
    };
    // The lowest that each cut can lie, if no piece after it is to be over the limit.
    let lowest_cuts = |limit: f64| {
        let mut cuts = vec![length; parts + 1];
        for part in (0..parts).rev() {
            let end = cuts[part + 1];
            cuts[part] = first_where(0..end, |start| pieces(start, end).all(|work| work <= limit));
        }
        cuts
    };

    let (mut too_low, mut limit) = (workload.total() / (parts * columns.len()) as f64, workload.total());
    while limit > CLOSE * too_low {
        let middle = (too_low * limit).sqrt();
        *if lowest_cuts(middle)[0] == 0 { &mut limit } else { &mut too_low } = middle;
    }

    // Within the limit each part takes an equal share of what is left, or the last would get only scraps.
    let (lowest, mut cuts) = (lowest_cuts(limit), vec![0]);
    for part in 1..parts {
        let (start, last) = (cuts[part - 1], length - (parts - part));
        let share = pieces(start, length).sum::<f64>() / (parts - part + 1) as f64;
        let is_enough = |end: usize| {
            pieces(start, end).chain(pieces(start, end + 1)).sum::<f64>() >= 2. * share
                || pieces(start, end + 1).any(|work| work > limit)
        };
        cuts.push(first_where(lowest[part].clamp(start + 1, last)..last, is_enough));
    }
    cuts.push(length);
    cuts
}

/// The range's end if there is none. What holds for one place must hold for all later ones.
fn first_where(mut places: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    while !places.is_empty() {
        let middle = places.start.midpoint(places.end);
        places = if holds(middle) { places.start..middle } else { middle + 1..places.end };
    }
    places.end
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decomposition::tests::grid;

    #[test]
    fn no_cut_can_be_moved_to_lighten_the_heaviest_block() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..300 {
            let (grid, width) = (grid(from_fn(|_| random.usize(1..14)), [false; 3]), random.usize(1..4));
            let filled = random.f64();
            let bins = grid.cells.map(|cells| cells.div_ceil(width)).iter().product();
            let work: Vec<_> = (0..bins).map(|_| if random.f64() < filled { 20. } else { 1. }).collect();
            let workload = Workload::from_bins(grid.cells, width, &work);
            let parts = grid.cells.map(|cells| random.usize(1..=cells.min(4)));

            let split = place(&workload, &grid, parts);
            assert_eq!(split.parts, parts);
            assert!(split.cuts.iter().all(|cuts| cuts[0] == 0 && cuts.is_sorted_by(|a, b| a < b)), "{split:?}");
            assert_eq!(split.cuts.each_ref().map(|cuts| cuts[cuts.len() - 1]), grid.cells);
            let shared: f64 = split.blocks().map(|block| workload.within(block.region)).sum();
            assert!((shared / work.iter().sum::<f64>() - 1.).abs() < 1e-12);

            // Against every way to cut one axis.
            for (axis, length) in grid.cells.into_iter().enumerate() {
                for mask in (0_u32..1 << (length - 1)).filter(|mask| mask.count_ones() as usize == parts[axis] - 1) {
                    let inner = (1..length).filter(|at| mask >> (at - 1) & 1 == 1);
                    let mut other = split.clone();
                    other.cuts[axis] = [0].into_iter().chain(inner).chain([length]).collect();
                    assert!(heaviest(&workload, &split) < 1.003 * heaviest(&workload, &other), "{split:?} {other:?}");
                }
            }
        }
    }
}
