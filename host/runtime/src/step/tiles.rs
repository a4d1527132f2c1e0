//! The order in which a CPU takes rows through several steps, so that each is read from memory once.
//!
//! A row can take a step when the rows around it have taken the one before. Along y and z the block is cut into
//! *hills*, which lose a row at each cut with every step and so need nothing from each other, and the *valleys*
//! that they leave between them. Threads share the hills, then the valleys. Within one, a thread marches along z
//! through strips of a few rows, each step one row and one plane behind the step before.

use crate::decomposition::{Block, Side};
use crate::device::cache_per_thread;
use rayon::prelude::*;
use std::ops::Range;

const DEEPEST: usize = 12;
/// Less state than this is not worth a second thread.
const BYTES_PER_THREAD: usize = 128 << 10;

pub struct Tiling {
    /// The most steps in a sweep.
    pub depth: usize,
    strip_rows: usize,
    /// For y and z.
    axes: [Axis; 2],
}

struct Axis {
    length: usize,
    hills: Vec<Zone>,
    valleys: Vec<Zone>,
}

/// Rows whose ends each move by -1, 0 or 1 with every step. They may run past a periodic axis's end.
#[derive(Clone, Copy)]
struct Zone {
    ends: [usize; 2],
    slopes: [isize; 2],
}

impl Zone {
    fn at(&self, step: usize) -> Range<usize> {
        let [start, end] = [0, 1].map(|n| self.ends[n].saturating_add_signed(self.slopes[n] * step as isize));
        start..end
    }

    /// The values that row plus step takes.
    fn skewed(&self, depth: usize) -> Range<usize> {
        self.ends[0]..self.ends[1].max(self.at(depth - 1).end + depth - 1)
    }
}

impl Axis {
    fn new(length: usize, sides: [Side; 2], pieces: usize) -> Self {
        let cut = |piece: usize| piece * length / pieces;
        let valley = |at: usize| Zone { ends: [at, at], slopes: [-1, 1] };
        let mut valleys: Vec<_> = (1..pieces).map(cut).map(valley).collect();
        let mut hills: Vec<_> = (0..pieces).map(|n| Zone { ends: [cut(n), cut(n + 1)], slopes: [1, -1] }).collect();
        match sides[0] {
            // A ring needs no valley: each step starts a row later, and ends on rows that are already done.
            Side::Wrapped if pieces == 1 => hills[0].slopes[1] = 1,
            Side::Wrapped => valleys.push(valley(length)),
            Side::Closed => hills[0].slopes[0] = 0,
            Side::Remote => {}
        }
        if sides[1] == Side::Closed {
            hills[pieces - 1].slopes[1] = 0;
        }
        Self { length, hills, valleys }
    }
}

impl Tiling {
    pub fn new(block: &Block, row_bytes: usize, threads: usize, depth: Option<usize>) -> Self {
        let [_, rows, planes] = block.region.size;
        let threads = threads.min(row_bytes * rows * planes / BYTES_PER_THREAD).max(1);
        // Planes in flight, times rows, fill the cache; depth and width pay alike.
        let cached_rows = (cache_per_thread() / row_bytes).max(1);
        let fitting = if planes == 1 { cached_rows / 2 } else { cached_rows.isqrt() };
        let mut depth = depth.unwrap_or_else(|| {
            // Valleys have less reuse and fewer threads than hills, so keep them narrow.
            let hill_width = if planes == 1 { rows / threads } else { (rows * planes / threads).isqrt() };
            fitting.min(hill_width / 8).clamp(1, DEEPEST)
        });
        // Rows are stepped whole, so those that end at another rank cannot run ahead.
        if block.is_split_along(0) {
            depth = 1;
        }

        let most = |length: usize| (length / (2 * depth - 1)).max(1);
        let splits = (1..=threads.min(most(planes))).map(|along_z| [(threads / along_z).min(most(rows)), along_z]);
        let narrowest = |pieces: &[usize; 2]| (rows / pieces[0]).min(planes / pieces[1]);
        let pieces = splits.max_by_key(|pieces| (pieces[0] * pieces[1], narrowest(pieces))).unwrap_or([1, 1]);
        Self {
            depth,
            strip_rows: (cached_rows / (depth + 2).min(planes + 1)).max(1),
            axes: [1, 2].map(|axis| Axis::new(block.region.size[axis], block.sides[axis], pieces[axis - 1])),
        }
    }

    /// Calls `step_rows(step, ys, z)` for steps from 0 up to `depth`, on the rows that lie at least `step` rows
    /// from other ranks.
    pub fn sweep(&self, depth: usize, step_rows: &(impl Fn(usize, Range<usize>, usize) + Sync)) {
        let [y, z] = &self.axes;
        let pairs =
            |ys: &[Zone], zs: &[Zone]| -> Vec<_> { ys.iter().flat_map(|&y| zs.iter().map(move |&z| (y, z))).collect() };
        let phases = [
            pairs(&y.hills, &z.hills),
            [pairs(&y.valleys, &z.hills), pairs(&y.hills, &z.valleys)].concat(),
            pairs(&y.valleys, &z.valleys),
        ];
        for phase in phases {
            phase.into_par_iter().with_max_len(1).for_each(|(y, z)| self.march(y, z, depth, step_rows));
        }
    }

    fn march(&self, y: Zone, z: Zone, depth: usize, step_rows: &impl Fn(usize, Range<usize>, usize)) {
        let [rows, planes] = [0, 1].map(|axis| self.axes[axis].length);
        let strips = y.skewed(depth);
        let strip_rows = strips.len().div_ceil(strips.len().div_ceil(self.strip_rows).max(1)).max(1);
        for strip in strips.step_by(strip_rows) {
            for front in z.skewed(depth) {
                for step in (0..depth.min(front + 1)).filter(|&step| z.at(step).contains(&(front - step))) {
                    let mut first = y.at(step).start.max(strip.saturating_sub(step));
                    let end = y.at(step).end.min((strip + strip_rows).saturating_sub(step));
                    while first < end {
                        let count = (end - first).min(rows - first % rows);
                        step_rows(step, first % rows..first % rows + count, (front - step) % planes);
                        first += count;
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rheon_kernels::grid::Region;
    use std::sync::Mutex;

    #[test]
    fn every_row_takes_each_step_once_and_after_its_neighbours() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..1000 {
            let size = [1, random.usize(1..40), random.usize(1..40)];
            let mut sides = [[Side::Closed; 2]; 3];
            for pair in &mut sides[1..] {
                let wrapped = random.u8(0..3) == 0;
                *pair = [0; 2]
                    .map(|_| [Side::Closed, Side::Remote, Side::Wrapped][if wrapped { 2 } else { random.usize(0..2) }]);
            }
            let block = Block { region: Region::whole(size), sides };
            let tiling = Tiling::new(&block, 1 << random.usize(14..21), random.usize(1..9), Some(random.usize(1..9)));
            let depth = random.usize(1..=tiling.depth);

            let around = |axis: usize, at: usize| {
                let wrapped = sides[axis][0] == Side::Wrapped;
                let near = (at + size[axis] - 1..=at + size[axis] + 1).filter(move |n| wrapped || n / size[axis] == 1);
                near.map(move |n| n % size[axis])
            };
            let taken = Mutex::new(vec![vec![0; size[1]]; size[2]]);
            tiling.sweep(depth, &|step, ys, z| {
                let mut taken = taken.lock().unwrap();
                for y in ys {
                    assert_eq!(taken[z][y], step, "{block:?}");
                    assert!(around(2, z).all(|z| around(1, y).all(|y| taken[z][y] >= step)), "{block:?}");
                    taken[z][y] += 1;
                }
            });
            let taken = taken.into_inner().unwrap();
            for cell in Region::whole(size).iter() {
                let due = (0..depth).filter(|&step| block.interior([0, step, step]).contains(cell)).count();
                assert_eq!(taken[cell[2]][cell[1]], due, "{block:?}");
            }
        }
    }
}
