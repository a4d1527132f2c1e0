//! Time tiles. A CPU takes a box of rows through several stages while it is in cache, and the box moves back by the
//! stencil's reach at each stage. Threads take strips of boxes in turn, each a little behind the one before.

use rheon_kernels::wave::REACH;
use rheon_runtime::device::{Cpu, cache_per_thread};
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, Release};

/// Of one array's rows in a plane of a box, so that the planes around stay in a core's own cache.
const STRIP_BYTES: usize = 26 << 10;
const MOST_STAGES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// Of the block, and of a box: along y and along the depth.
    size: [usize; 2],
    edges: [usize; 2],
    stages: usize,
}

impl Tiling {
    /// For so many arrays with rows of so many bytes. There are `stages` stages in a tile, if given.
    pub fn new(size: [usize; 3], [row_bytes, arrays]: [usize; 2], threads: usize, stages: Option<usize>) -> Self {
        let size = [size[1], size[2]];
        let rows =
            (STRIP_BYTES / row_bytes).clamp(3 * REACH, 8 * REACH).min(size[0].div_ceil(2 * threads).max(2 * REACH));
        let planes = if size[0] == 1 { 8 * REACH } else { 4 * REACH };
        // Each stage more takes the box into so many more rows, which should stay in the last cache too.
        let swept = if size[0] == 1 { REACH } else { REACH * (rows + planes) } * row_bytes * arrays;
        let usual = (2 * cache_per_thread() / swept).clamp(2, MOST_STAGES);
        // Threads that cannot keep a strip apart do better with a stage at a time.
        let is_crowded = size[0] > 1 && threads * 2 * REACH > size[0];
        Self { size, edges: [rows, planes], stages: stages.unwrap_or(if is_crowded { 1 } else { usual }) }
    }

    /// A grid that is one row wide needs no skew across.
    fn skew(&self, axis: usize) -> usize {
        if self.size[axis] == 1 { 0 } else { REACH }
    }

    /// Calls `update` with each of `stages` and each box of rows, after all that it reads and before all that reads it.
    pub fn sweep(&self, cpu: &Cpu, stages: Range<usize>, update: &(dyn Fn(usize, [Range<usize>; 2]) + Sync)) {
        let rounds =
            stages.len().div_ceil(self.stages).max(cpu.threads().min(if self.size[0] == 1 { stages.len() } else { 1 }));
        let each = stages.len().div_ceil(rounds);
        let [strips, boxes] =
            [0, 1].map(|axis| (self.size[axis] + self.skew(axis) * (each - 1)).div_ceil(self.edges[axis]));
        // How many strips and boxes the round before must be ahead by.
        let lead = [0, 1].map(|axis| (self.skew(axis) * each).div_ceil(self.edges[axis]));
        let (next, done) = (AtomicUsize::new(0), Vec::from_iter((0..rounds * strips).map(|_| AtomicUsize::new(0))));
        cpu.in_team(cpu.threads().min(done.len()), &|member| {
            let wait = |job: usize, count: usize| member.wait_for(&done[job], count.min(boxes));
            while let Some(job) = Some(next.fetch_add(1, Relaxed)).filter(|&job| job < done.len()) {
                let (round, strip) = (job / strips, job % strips);
                let own =
                    stages.start + round * stages.len() / rounds..stages.start + (round + 1) * stages.len() / rounds;
                for number in 0..boxes {
                    if strip > 0 && each > 1 {
                        wait(job - 1, number + 1);
                    }
                    for other in (strip.saturating_sub(1)..strips.min(strip + lead[0] + 1)).filter(|_| round > 0) {
                        wait((round - 1) * strips + other, number + lead[1] + 1);
                    }
                    for (back, stage) in own.clone().enumerate() {
                        let edge = |axis: usize, at: usize| {
                            (at * self.edges[axis]).saturating_sub(back * self.skew(axis)).min(self.size[axis])
                        };
                        let rows = [(0, strip), (1, number)].map(|(axis, at)| edge(axis, at)..edge(axis, at + 1));
                        if rows.iter().all(|range| !range.is_empty()) {
                            update(stage, rows);
                        }
                    }
                    done[job].store(number + 1, Release);
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_updated_once_a_stage_when_its_neighbours_are_ready() {
        let (mut random, cpu) = (fastrand::Rng::with_seed(1), Cpu::new(3).unwrap());
        for _ in 0..60 {
            let size = [[1, random.usize(2..40)][random.usize(..2)], random.usize(1..50)];
            let tiling = Tiling { size, edges: [(); 2].map(|()| 4 * random.usize(1..5)), stages: random.usize(1..7) };
            let (stages, reached) =
                (random.usize(1..20), Vec::from_iter((0..size[0] * size[1]).map(|_| AtomicUsize::new(0))));
            let faults = AtomicUsize::new(0);
            tiling.sweep(&cpu, 0..stages, &|stage, [ys, zs]| {
                for (y, z) in zs.flat_map(|z| ys.clone().map(move |y| (y, z))) {
                    let near = |at: usize, axis: usize| at.saturating_sub(REACH)..size[axis].min(at + REACH + 1);
                    let mut around = near(z, 1).flat_map(|z| near(y, 0).map(move |y| y + size[0] * z));
                    let is_ready = around.all(|row| (stage..=stage + 1).contains(&reached[row].load(Relaxed)));
                    let is_next = reached[y + size[0] * z].fetch_add(1, Relaxed) == stage;
                    faults.fetch_add(usize::from(!(is_ready && is_next)), Relaxed);
                }
            });
            assert!(faults.into_inner() == 0 && reached.iter().all(|row| row.load(Relaxed) == stages), "{tiling:?}");
        }
    }
}
