//! A shape's moments and the quadrature of its volume, from the stretches of lines that lie inside it.

use super::{Frame, Markers};
use crate::Point;
use crate::vector::{along, cross, dot, minus};
use rayon::prelude::*;
use std::array::from_fn;
use std::collections::BTreeMap;

/// Bricks shrink until their centroids have this share of the moment of inertia about every axis,
const INERTIA_KEPT: f64 = 0.97;
/// or until they are narrower than this and than a sixteenth of the body.
const NARROWEST: f64 = 0.6;
/// A shorter stretch is a sheet, or rounding.
const SHORTEST: f64 = 1e-5;

type Matrix = [Point; 3];

impl Markers {
    /// `solid` gives the stretches inside the shape of the line through a point along the frame's first axis.
    pub(crate) fn new(
        surface: Vec<Point>,
        frame: Frame,
        dimensions: usize,
        solid: impl Fn(Point) -> Vec<[f64; 2]> + Sync,
    ) -> Self {
        let narrowest = NARROWEST.min(frame.half.into_iter().fold(0., f64::max) / 8.);
        let mut width = 2.;
        loop {
            let (bricks, whole) = scan(frame, dimensions, width, &solid);
            if bricks.is_empty() {
                return Self { surface, centroid: frame.centre, ..Self::default() };
            }
            let mut lumped = Moments::default();
            bricks.iter().for_each(|&(point, volume)| lumped.add(point, volume));
            let (inertia, kept) = (whole.inertia(), lumped.inertia());
            let spare: Matrix = from_fn(|row| along(kept[row], inertia[row], -INERTIA_KEPT));
            if width < narrowest || if dimensions == 2 { spare[2][2] > 0. } else { is_positive(spare) } {
                let place = |offset| along(frame.centre, offset, 1.);
                let interior = bricks.into_iter().map(|(offset, volume)| (place(offset), volume)).collect();
                return Self { surface, interior, volume: whole.volume, centroid: place(whole.centroid()), inertia };
            }
            width *= 0.8;
        }
    }
}

/// Cuts the frame into bricks at most `width` wide. Returns the centroid and volume of the solid in each, and the
/// moments of it all, from the frame's centre.
fn scan(
    frame: Frame,
    dimensions: usize,
    width: f64,
    solid: &(impl Fn(Point) -> Vec<[f64; 2]> + Sync),
) -> (Vec<(Point, f64)>, Moments) {
    if !frame.half[..dimensions].iter().all(|&half| half > SHORTEST) {
        return Default::default();
    }
    let counts = frame.half.map(|half| (half / width).ceil().max(1.));
    let size: Point = from_fn(|axis| frame.half[axis] / counts[axis]);
    // The lines through a column of bricks form a Fibonacci lattice. No two share a coordinate, so a face that lies
    // along them is placed to one part in `lines` of a brick. A wide body needs fewer.
    let (lines, stride) = if counts[1].min(counts[2]) < 8. { (144, 89) } else { (34, 21) };
    let share = size[1..dimensions].iter().product::<f64>() / lines as f64;
    // A column's distance from the centre and its side: the lines of one side mirror those of the other.
    let columns = |axis: usize| {
        let sides = if axis < dimensions { &[-1., 1.][..] } else { &[0.] };
        (0..counts[axis] as usize).flat_map(move |at| sides.iter().map(move |&side| (at as f64, side)))
    };
    let scan_column = |column: [(f64, f64); 2]| {
        let (mut bricks, mut whole) = (BTreeMap::<i64, (Point, f64)>::new(), Moments::default());
        for line in 0..lines {
            let within = [line, line * stride % lines].map(|at| (at as f64 + 0.5) / lines as f64);
            let [y, z] = from_fn(|axis| column[axis].1 * (column[axis].0 + within[axis]) * size[axis + 1]);
            for [enter, leave] in solid(frame.place([0., y, z])) {
                for brick in (enter / size[0]).floor() as i64..(leave / size[0]).ceil() as i64 {
                    let (from, to) = (enter.max(brick as f64 * size[0]), leave.min((brick + 1) as f64 * size[0]));
                    if to - from > SHORTEST {
                        let (middle, volume) = (frame.turn([0.5 * (from + to), y, z]), share * (to - from));
                        let sums = bricks.entry(brick).or_default();
                        *sums = (along(sums.0, middle, volume), sums.1 + volume);
                        whole.add(middle, volume);
                        whole.spread(frame.axes[0], volume * (to - from) * (to - from) / 12.);
                    }
                }
            }
        }
        (bricks.into_values().map(|(first, volume)| (first.map(|part| part / volume), volume)).collect(), whole)
    };
    let columns: Vec<_> = columns(2).flat_map(|z| columns(1).map(move |y| [y, z])).collect();
    let (bricks, parts): (Vec<Vec<_>>, Vec<_>) = columns.into_par_iter().map(scan_column).unzip();
    (bricks.concat(), parts.into_iter().fold(Moments::default(), Moments::plus))
}

#[derive(Default)]
struct Moments {
    volume: f64,
    first: Point,
    second: Matrix,
}

impl Moments {
    fn add(&mut self, point: Point, volume: f64) {
        (self.volume, self.first) = (self.volume + volume, along(self.first, point, volume));
        self.spread(point, volume);
    }

    fn spread(&mut self, arm: Point, weight: f64) {
        self.second = from_fn(|row| along(self.second[row], arm.map(|part| part * arm[row]), weight));
    }

    fn plus(self, other: Self) -> Self {
        let second = from_fn(|row| along(self.second[row], other.second[row], 1.));
        Self { volume: self.volume + other.volume, first: along(self.first, other.first, 1.), second }
    }

    fn centroid(&self) -> Point {
        self.first.map(|part| part / self.volume)
    }

    fn inertia(&self) -> Matrix {
        let central: Matrix =
            from_fn(|row| minus(self.second[row], self.first.map(|part| part * self.first[row] / self.volume)));
        let trace = central[0][0] + central[1][1] + central[2][2];
        from_fn(|row| from_fn(|column| f64::from(row == column) * trace - central[row][column]))
    }
}

/// Sylvester's criterion.
fn is_positive([a, b, c]: Matrix) -> bool {
    a[0] > 0. && cross(a, b)[2] > 0. && dot(cross(a, b), c) > 0.
}
