//! A mesh's surface, moved into the solid.

use super::line::Line;
use super::{CONTACT, MeshShape, samples};
use crate::Point;
use crate::vector::{along, dot, length, minus, unit};
use rayon::prelude::*;
use rheon_search::{Aabb, Bvh, Ray};
use std::array::from_fn;

/// A point may stay this much short of its depth.
const SLACK: f64 = 0.01;
/// A right-angled corner takes two pushes, and a sharper one more.
const MOST_PUSHES: usize = 8;
/// Samples this close along every axis may lie on the two sides of an edge.
const ACROSS_EDGE: f64 = 0.35;
/// Faces whose normals have a larger cosine leave no gap that matters.
const BLUNT: f64 = 0.9;

pub struct Offset<'a> {
    pub shape: &'a MeshShape,
    pub dimensions: usize,
    pub depth: f64,
}

impl Offset<'_> {
    /// Dense points on it.
    pub fn samples(&self) -> Vec<Point> {
        let inward = |(point, face)| Some((point, self.inward(point, face)?));
        let walls: Vec<_> = samples::of(&self.shape.mesh, self.dimensions).into_par_iter().filter_map(inward).collect();
        let creases = Creases::between(&walls);
        let moved = walls.par_iter().map(|&(point, inward)| self.step(point, inward));
        // At a concave edge the faces move apart, and points that start from the edge itself close the gap.
        let bridges = creases.points.par_iter().map(|&(point, inward)| self.step(point, inward));
        let bridges = bridges.filter(|&point| self.shape.is_solid(point));
        moved.chain(bridges).map(|point| self.settle(point, &creases)).collect()
    }

    /// The normal into the solid at a point of a face: zero on a sheet, and none where the face is no wall.
    fn inward(&self, point: Point, face: usize) -> Option<Point> {
        let normal = samples::normal(self.shape.mesh.triangle(face), self.dimensions);
        match [CONTACT, -CONTACT].map(|side| self.shape.is_solid(along(point, normal, side))) {
            [true, true] => None,
            [true, false] => Some(normal),
            [false, true] => Some(normal.map(|part| -part)),
            [false, false] => (face < self.shape.first_cap).then_some([0.; 3]),
        }
    }

    fn is_buried(&self, point: Point, face: usize) -> bool {
        let shell = self.shape.shell(face);
        (shell.touches || shell.weight == 0) && self.inward(point, face).is_none()
    }

    /// Goes from a wall to the depth, or half way to the next wall.
    fn step(&self, from: Point, inward: Point) -> Point {
        if inward == [0.; 3] {
            return from;
        }
        let (line, stretch) = (Line::new(from, inward), Ray::new(from, inward, 2. * self.depth));
        let crossings = self.shape.face_tree.crossings(&self.shape.mesh, &line, &stretch).into_iter();
        let walls = crossings.filter(|&(face, at)| at > CONTACT && !self.is_buried(along(from, inward, at), face));
        along(from, inward, walls.fold(self.depth, |depth, (_, at)| depth.min(0.5 * at)))
    }

    /// Pushes a point in the solid away from the walls that are too near, as at a convex edge.
    fn settle(&self, mut point: Point, creases: &Creases) -> Point {
        for _ in 0..MOST_PUSHES {
            let Some(wall) = self.nearest_wall(point, creases) else { break };
            let (away, distance) = (minus(point, wall), length(minus(point, wall)));
            let pushed = if distance > 1e-9 { self.step(wall, unit(away)) } else { point };
            if length(minus(pushed, wall)) < distance + 0.1 * SLACK {
                break;
            }
            point = pushed;
        }
        point
    }

    /// If it is nearer than the depth.
    fn nearest_wall(&self, point: Point, creases: &Creases) -> Option<Point> {
        let (mut least, mut nearest) = (self.depth - SLACK, None);
        self.shape.face_tree.for_each_near(Aabb::point(point).grown(least), |face| {
            let triangle = self.shape.mesh.triangle(face);
            // Most small triangles are ruled out by their boxes.
            let Aabb { min, max } = Aabb::around(triangle);
            if length(from_fn(|axis| point[axis] - point[axis].clamp(min[axis], max[axis]))) < least
                && let Some(wall) = closest(&samples::facet(triangle, self.dimensions), point)
                && length(minus(wall, point)) < least
                && !self.is_buried(wall, face)
            {
                (least, nearest) = (length(minus(wall, point)), Some(wall));
            }
        });
        // Where solids cut each other, the nearest point of both faces may be buried.
        creases.tree.for_each(&Aabb::point(point).grown(least), |crease| {
            let (wall, _) = creases.points[crease];
            if length(minus(wall, point)) < least {
                (least, nearest) = (length(minus(wall, point)), Some(wall));
            }
        });
        nearest
    }
}

/// Points on the concave edges, each with the direction into the solid.
struct Creases {
    points: Vec<(Point, Point)>,
    tree: Bvh,
}

impl Creases {
    /// Where the planes of close samples meet, if their inward normals part.
    fn between(walls: &[(Point, Point)]) -> Self {
        let tree_of = |points: &[(Point, Point)]| Bvh::new(&Vec::from_iter(points.iter().map(|at| Aabb::point(at.0))));
        let tree = tree_of(walls);
        let crease = |&(from, first): &(Point, Point)| {
            let (mut cos, mut across) = (BLUNT, None);
            tree.for_each(&Aabb::point(from).grown(ACROSS_EDGE), |other| {
                let (to, second) = walls[other];
                let parts = dot(minus(to, from), second) > 0. && dot(minus(from, to), first) > 0.;
                if parts && dot(first, second) < cos {
                    (cos, across) = (dot(first, second), Some((to, second)));
                }
            });
            let (to, second) = across?;
            let edge = along(from, along(second, first, -cos), dot(minus(to, from), second) / (1. - cos * cos));
            (length(minus(edge, from)) < 1.).then(|| (edge, unit(along(first, second, 1.))))
        };
        let points: Vec<_> = walls.par_iter().filter_map(crease).collect();
        Self { tree: tree_of(&points), points }
    }
}

/// The point of a triangle or a segment that is closest to `point`.
fn closest(corners: &[Point], point: Point) -> Option<Point> {
    let triangle = rheon_search::Triangle([*corners.first()?, *corners.get(1)?, *corners.last()?]);
    Some(along(point, triangle.step_from(point), 1.))
}
