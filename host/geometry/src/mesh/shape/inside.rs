//! Which cells are solid, by counting crossings along lines through their centres.

use super::MeshShape;
use super::line::Line;
use crate::vector::{along, length, minus};
use crate::{Mark, Point};
use rayon::prelude::*;
use rheon_kernels::grid::{Region, flatten};
use rheon_search::{Aabb, Ray};
use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Directions of the lines that vote on a cell. The first is enough without slits. The others are skew, because a
/// line along an axis often lies in a slit on both sides of a body, and then sees no body at all.
const SCANS: [[isize; 3]; 3] = [[1, 0, 0], [1, 2, 3], [1, -3, 2]];

/// Directions of the rays that settle a disputed point: an odd number, spread out, and in no plane of the grid.
const RAYS: [Point; 9] = [
    [1., 0.013, 0.029],
    [-0.97, 0.19, -0.11],
    [0.23, 0.95, -0.17],
    [-0.07, -0.89, 0.41],
    [-0.37, 0.31, 0.83],
    [0.13, -0.43, -0.91],
    [0.59, -0.47, 0.67],
    [-0.53, 0.61, -0.71],
    [-0.73, -0.64, -0.27],
];

/// What a line adds to the tally of a cell. A vote for empty adds nothing.
const SOLID: u8 = 1;
const ABSTAIN: u8 = 16;

impl MeshShape {
    pub(super) fn mark_inside(&self, region: Region, marks: &mut [Mark]) {
        let leaky = self.shells.iter().any(|shell| shell.leaky && shell.weight != 0);
        let scans = if leaky { &SCANS[..] } else { &SCANS[..1] };
        let tallies: Vec<_> = marks.iter().map(|_| AtomicU8::new(0)).collect();
        scans.iter().for_each(|&step| self.scan(region, step, &tallies));

        let voters = scans.len() as u8;
        marks.par_iter_mut().zip(tallies).enumerate().with_min_len(4096).for_each(|(index, (mark, tally))| {
            let tally = tally.into_inner();
            let (solid, cast) = (tally % ABSTAIN, voters - tally / ABSTAIN);
            let agreed = 2 * cast > voters && (solid == 0 || solid == cast);
            mark.inside = if agreed { solid > 0 } else { self.is_solid(region.cell(index).map(|at| at as f64)) };
        });
    }

    /// Lets the lines along `step` vote on every cell of the region.
    fn scan(&self, region: Region, step: [isize; 3], tallies: &[AtomicU8]) {
        let moved = |cell: [usize; 3], steps: isize| from_fn(|axis| cell[axis].wrapping_add_signed(steps * step[axis]));
        let direction = step.map(|part| part as f64);
        let scan_from = |first: [usize; 3]| {
            // From x = 0, so that the rounding is the same in every region.
            let origin = along(first.map(|at| at as f64), direction, -(first[0] as f64));
            for (stretch, vote) in self.votes(origin, direction) {
                let [start, end] =
                    [stretch.start, stretch.end].map(|x| (x.ceil() as usize).clamp(first[0], region.end(0)));
                let cells = (start..end).map(|x| moved(first, (x - first[0]) as isize));
                for cell in cells.take_while(|&cell| region.contains(cell)) {
                    // No other line of this scan passes the cell.
                    let tally = &tallies[flatten(from_fn(|axis| cell[axis] - region.start[axis]), region.size)];
                    tally.store(tally.load(Relaxed) + vote, Relaxed);
                }
            }
        };
        let rows = region.with_range(0, region.start[0]..region.start[0] + 1);
        (0..rows.cells()).into_par_iter().for_each(|row| {
            let [x, y, z] = rows.cell(row);
            let entries = (x..region.end(0)).map(|x| [x, y, z]).take_while(|&cell| !region.contains(moved(cell, -1)));
            entries.for_each(scan_from);
        });
    }

    /// The stretches of x over which a line does not vote for empty. Its parameter must be x.
    fn votes(&self, origin: Point, direction: Point) -> Vec<(Range<f64>, u8)> {
        let Aabb { min, max } = self.shell_tree.bounds().grown(1.);
        let stretch = Ray::new(along(origin, direction, min[0]), direction, max[0] - min[0]);
        let crossings = self.face_tree.crossings(&self.mesh, &Line::new(origin, direction), &stretch);
        let mut crossings: Vec<_> = crossings.into_iter().map(|(face, x)| (self.shell_of[face], x)).collect();
        crossings.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));

        // At which x the weight changes, and the number of shells that the line is unsure of.
        let mut changes = Vec::new();
        for own in crossings.chunk_by(|a, b| a.0 == b.0) {
            let shell = &self.shells[own[0].0 as usize];
            match own.as_chunks() {
                _ if shell.weight == 0 => (),
                (pairs, []) => changes.extend(
                    pairs
                        .iter()
                        .flat_map(|[(_, enter), (_, leave)]| [(*enter, shell.weight, 0), (*leave, -shell.weight, 0)]),
                ),
                _ => changes.extend([(shell.bounds.min[0], 0, 1), (shell.bounds.max[0], 0, -1)]),
            }
        }
        changes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let (mut weight, mut doubts) = (0, 0);
        let vote = |&[(start, weight_change, doubt_change), (end, ..)]: &[(f64, i32, i32); 2]| {
            (weight, doubts) = (weight + weight_change, doubts + doubt_change);
            (doubts > 0 || weight > 0).then_some((start..end, if doubts > 0 { ABSTAIN } else { SOLID }))
        };
        changes.array_windows().filter_map(vote).collect()
    }

    /// The solid stretches of the line along x, from `origin`. The mesh must end within `reach` of it.
    pub(super) fn solid_stretches(&self, origin: Point, reach: f64) -> Vec<[f64; 2]> {
        let direction = [1., 0., 0.];
        let stretch = Ray::new(along(origin, direction, -reach), direction, 2. * reach);
        let crossings = self.face_tree.crossings(&self.mesh, &Line::new(origin, direction), &stretch);
        let mut ends: Vec<_> = crossings.into_iter().map(|(_, at)| at).collect();
        ends.sort_unstable_by(f64::total_cmp);
        let is_solid = |[from, to]: &[f64; 2]| self.is_solid(along(origin, direction, 0.5 * (from + to)));
        ends.array_windows().copied().filter(is_solid).collect()
    }

    pub(super) fn is_solid(&self, point: Point) -> bool {
        let mut weight = 0;
        self.shell_tree.for_each(&Aabb::point(point), |shell| {
            weight += self.shells[shell].weight * i32::from(self.encloses(shell, point));
        });
        weight > 0
    }

    /// Whether most rays from a point in the shell's box cross it an odd number of times.
    pub(super) fn encloses(&self, index: usize, point: Point) -> bool {
        let shell = &self.shells[index];
        let diagonal = length(minus(shell.bounds.max, shell.bounds.min));
        let is_odd = |&&direction: &&Point| {
            let stretch = Ray::new(point, direction, diagonal / length(direction));
            let crossings = self.face_tree.crossings(&self.mesh, &Line::new(point, direction), &stretch);
            crossings.iter().filter(|&&(face, at)| self.shell_of[face] as usize == index && at > 0.).count() % 2 == 1
        };
        let rays = if shell.leaky { &RAYS[..] } else { &RAYS[..1] };
        shell.weight != 0 && rays.iter().filter(is_odd).nth(rays.len() / 2).is_some()
    }
}
