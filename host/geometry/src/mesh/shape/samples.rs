//! Dense points on a mesh, as many to the unit area whatever the size of its triangles.

use super::clip::Polygon;
use crate::Point;
use crate::mesh::{Mesh, Triangle};
use crate::vector::{along, cross, dot, length, minus, unit};
use foldhash::HashMap;

/// One sample is kept in each cube of this width. On a curve, then on a surface.
const WIDTH: [f64; 2] = [0.1, 0.25];

/// The triangle, or in two dimensions the ends of its section z = 0, if it has one.
pub fn facet(triangle @ [a, b, c]: Triangle, dimensions: usize) -> Polygon {
    if dimensions == 3 {
        return triangle.into_iter().collect();
    }
    let cut = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| (from[2] < 0.) != (to[2] < 0.));
    cut.map(|(from, to)| along(from, minus(to, from), from[2] / (from[2] - to[2])))
        .map(|[x, y, _]| [x, y, 0.])
        .collect()
}

/// To either side. Not a number if the triangle has no area.
pub fn normal([a, b, c]: Triangle, dimensions: usize) -> Point {
    let [x, y, z] = cross(minus(b, a), minus(c, a));
    unit([x, y, if dimensions == 3 { z } else { 0. }])
}

/// Each sample and its face. None lies on an edge.
pub fn of(mesh: &Mesh, dimensions: usize) -> Vec<(Point, usize)> {
    let width = WIDTH[dimensions - 2];
    let (mut samples, mut kept) = (Vec::new(), HashMap::default());
    let middles = |length: f64| {
        let count = (length / (0.6 * width)).ceil();
        (0..count as usize).map(move |at| (at as f64 + 0.5) / count)
    };
    for face in (0..mesh.faces.len()).filter(|&face| normal(mesh.triangle(face), dimensions)[0].is_finite()) {
        let mut row = |from: Point, to: Point| {
            for point in middles(length(minus(to, from))).map(|share| along(from, minus(to, from), share)) {
                let cube = point.map(|at| (at / width).round());
                let aside = along(point, cube, -width);
                let (index, least) = kept.entry(cube.map(|at| at as i64)).or_insert_with(|| {
                    samples.push((point, face));
                    (samples.len() - 1, f64::INFINITY)
                });
                if dot(aside, aside) < *least {
                    (samples[*index], *least) = ((point, face), dot(aside, aside));
                }
            }
        };
        match facet(mesh.triangle(face), dimensions)[..] {
            [from, to] => row(from, to),
            [a, b, c] => {
                // Rows along the shortest side reach into the tip of a sliver.
                let base = |[_, b, c]: &Triangle| length(minus(*c, *b));
                let turns = [[a, b, c], [b, c, a], [c, a, b]].into_iter();
                let [tip, b, c] = turns.min_by(|one, other| base(one).total_cmp(&base(other))).unwrap();
                let (left, right) = (minus(b, tip), minus(c, tip));
                middles(length(left).max(length(right)))
                    .for_each(|at| row(along(tip, left, at), along(tip, right, at)));
            }
            _ => (),
        }
    }
    samples
}
