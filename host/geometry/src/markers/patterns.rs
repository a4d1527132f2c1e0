//! Markers on the primitives, about the origin. Each pattern is its own mirror image along every axis.

use crate::Point;
use std::f64::consts::{PI, TAU};

/// A square pattern of this spacing has 1.23 points to the unit area, and holes 1.27 wide.
const SPACING: f64 = 0.9;

/// Into how many steps a length is cut: none, if its ends would be nearly the same marker.
fn steps(length: f64) -> usize {
    (length / SPACING - 0.3).ceil() as usize
}

/// Each point from `-half` to `half`, and whether it is at an end.
fn row(half: f64) -> impl Iterator<Item = (f64, bool)> {
    let last = steps(2. * half);
    (0..=last).map(move |at| (half * (2. * at as f64 - last as f64) / last.max(1) as f64, at == 0 || at == last))
}

fn ring(radius: f64) -> impl Iterator<Item = [f64; 2]> {
    let (radius, count) = if steps(radius) == 0 { (0., 1) } else { (radius, 2 * steps(PI * radius)) };
    (0..count).map(move |at| {
        let (sin, cos) = libm::sincos(TAU * at as f64 / count as f64);
        [radius * cos, radius * sin]
    })
}

pub fn sphere(radius: f64, dimensions: usize) -> Vec<Point> {
    if dimensions == 2 || steps(radius) == 0 {
        return ring(radius).map(|[x, y]| [x, y, 0.]).collect();
    }
    let parallel = |(arc, _)| {
        let (sin, cos) = libm::sincos(arc / radius);
        ring(radius * cos).map(move |[x, y]| [x, y, radius * sin])
    };
    row(0.5 * PI * radius).flat_map(parallel).collect()
}

pub fn cuboid(half: Point, dimensions: usize) -> Vec<Point> {
    let whole: Vec<_> = row(half[0]).collect();
    let ends: Vec<_> = row(half[0]).filter(|&(_, is_end)| is_end).collect();
    let mut points = Vec::new();
    for (z, is_lid) in row(half[2]) {
        for (y, is_side) in row(half[1]) {
            let xs = if is_side || (is_lid && dimensions == 3) { &whole } else { &ends };
            points.extend(xs.iter().map(|&(x, _)| [x, y, z]));
        }
    }
    points
}

/// Along x.
pub fn cylinder(half_length: f64, radius: f64) -> Vec<Point> {
    let slice = |(x, is_end)| {
        let inner = if is_end { steps(radius) } else { 0 };
        let radii = (0..inner).map(move |at| radius * at as f64 / inner as f64).chain([radius]);
        radii.flat_map(ring).map(move |[y, z]| [x, y, z])
    };
    row(half_length).flat_map(slice).collect()
}
