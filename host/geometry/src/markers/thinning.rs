//! Picking evenly spread markers from dense samples of a surface.

use crate::Point;
use crate::vector::{along, dot, minus};
use foldhash::HashMap;
use rayon::prelude::*;

/// How far apart the first picks are at least, which sets the density. On a curve, then on a surface.
const APART: [f64; 2] = [0.85, 0.76];
/// No sample is left farther than this from a marker.
const COVER: [f64; 2] = [0.6, 0.68];
/// Of Lloyd's iteration, which moves each pick to the middle of the samples that are nearest to it.
const ROUNDS: usize = 12;

pub fn thin(mut samples: Vec<Point>, dimensions: usize) -> Vec<Point> {
    // A sweep packs the picks alike whatever the order of the triangles.
    samples.par_sort_by_key(|&sample| cube(sample));
    let mut picks = Picks::default();
    picks.cover(&samples, APART[dimensions - 2]);
    let owners = |picks: &Picks| samples.par_iter().map(|&sample| picks.nearest(sample)).collect::<Vec<_>>();
    for _ in 0..ROUNDS {
        let mut sums = vec![([0.; 3], 0.); picks.points.len()];
        for (&sample, owner) in samples.iter().zip(owners(&picks)) {
            if let Some((_, pick)) = owner {
                sums[pick] = (along(sums[pick].0, sample, 1.), sums[pick].1 + 1.);
            }
        }
        picks = Picks::of(sums.into_iter().filter(|sum| sum.1 > 0.).map(|(sum, count)| sum.map(|part| part / count)));
    }

    // A mean lies off a curved surface, so the nearest sample takes its place.
    let mut nearest = vec![(f64::INFINITY, None); picks.points.len()];
    for (&sample, owner) in samples.iter().zip(owners(&picks)) {
        if let Some((squared, pick)) = owner.filter(|&(squared, pick)| squared < nearest[pick].0) {
            nearest[pick] = (squared, Some(sample));
        }
    }
    picks = Picks::of(nearest.into_iter().filter_map(|(_, sample)| sample));
    picks.cover(&samples, COVER[dimensions - 2]);
    picks.points
}

fn cube(point: Point) -> [i64; 3] {
    point.map(|at| at.floor() as i64)
}

#[derive(Default)]
struct Picks {
    points: Vec<Point>,
    /// Those in each unit cube and in the cubes around it.
    near: HashMap<[i64; 3], Vec<u32>>,
}

impl Picks {
    fn of(points: impl Iterator<Item = Point>) -> Self {
        let mut picks = Self::default();
        points.for_each(|point| picks.add(point));
        picks
    }

    fn add(&mut self, point: Point) {
        let [x, y, z] = cube(point);
        for step in 0..27 {
            let cube = [x + step % 3 - 1, y + step / 3 % 3 - 1, z + step / 9 - 1];
            self.near.entry(cube).or_default().push(self.points.len() as u32);
        }
        self.points.push(point);
    }

    /// The square of its distance, and its index. One that is over a cell away may be missed.
    fn nearest(&self, point: Point) -> Option<(f64, usize)> {
        let measure = |&pick: &u32| {
            let offset = minus(self.points[pick as usize], point);
            (dot(offset, offset), pick as usize)
        };
        self.near.get(&cube(point))?.iter().map(measure).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Picks each sample that has no pick within `reach`.
    fn cover(&mut self, samples: &[Point], reach: f64) {
        for &sample in samples {
            if self.nearest(sample).is_none_or(|(squared, _)| squared > reach * reach) {
                self.add(sample);
            }
        }
    }
}
