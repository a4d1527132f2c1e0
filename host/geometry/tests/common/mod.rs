//! Generated meshes.

#![allow(dead_code, reason = "each test uses its own share")]

use rheon_geometry::Point;
use rheon_kernels::grid::Region;
use std::array::from_fn;
use std::f64::consts::{PI, TAU};

pub type Triangles = Vec<[Point; 3]>;

/// The 26 steps to a cell's neighbours.
pub fn links() -> impl Iterator<Item = Point> {
    Region::whole([3; 3]).iter().filter(|&step| step != [1; 3]).map(|step| step.map(|at| at as f64 - 1.))
}

/// A surface over the unit square, cut into `counts` quadrilaterals.
pub fn patch(counts: [usize; 2], point: impl Fn(f64, f64) -> Point) -> Triangles {
    let quad = |[i, j, _]: [usize; 3]| {
        let corner = |(i, j)| point(i as f64 / counts[0] as f64, j as f64 / counts[1] as f64);
        let [a, b, c, d] = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(corner);
        [[a, b, c], [a, c, d]]
    };
    Region::whole([counts[0], counts[1], 1]).iter().flat_map(quad).collect()
}

/// Two triangles a face: low x, high x, low y, and so on.
pub fn cuboid(min: Point, max: Point) -> Triangles {
    let face = |face: usize| {
        patch([1, 1], |u, v| {
            let place = [(face % 2) as f64, u, v];
            from_fn(|axis| if place[(axis + 3 - face / 2) % 3] == 0. { min[axis] } else { max[axis] })
        })
    };
    (0..6).flat_map(face).collect()
}

pub fn sphere(centre: Point, radius: f64, rings: usize) -> Triangles {
    patch([2 * rings, rings], |u, v| {
        let (across, (sin, cos)) = ((PI * v.min(1. - v)).sin(), (TAU * u.fract()).sin_cos());
        let direction = [across * cos, across * sin, (PI * v).cos()];
        from_fn(|axis| centre[axis] + radius * direction[axis])
    })
}

/// Along z from the origin, with open ends. It goes `turns` of the way round.
pub fn tube(radius: f64, length: f64, turns: f64, sides: usize) -> Triangles {
    patch([sides, 1], |u, v| {
        let (sin, cos) = (TAU * (turns * u).fract()).sin_cos();
        [radius * cos, radius * sin, length * (v - 0.5)]
    })
}

/// A random rotation about the origin, then a move to `centre`.
pub fn placement(random: &mut fastrand::Rng, centre: Point) -> impl Fn(Point) -> Point + Sync + use<> {
    let turns: [_; 3] = from_fn(|_| (TAU * random.f64()).sin_cos());
    move |mut point| {
        for (axis, (sin, cos)) in turns.into_iter().enumerate() {
            let (u, v) = (point[axis], point[(axis + 1) % 3]);
            (point[axis], point[(axis + 1) % 3]) = (cos * u - sin * v, sin * u + cos * v);
        }
        from_fn(|axis| centre[axis] + point[axis])
    }
}

pub fn binary_stl(triangles: &[[Point; 3]]) -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid but binary").into_bytes();
    bytes.extend((triangles.len() as u32).to_le_bytes());
    for triangle in triangles {
        bytes.extend([0; 12]);
        bytes.extend(triangle.as_flattened().iter().flat_map(|&at| (at as f32).to_le_bytes()));
        bytes.extend([0; 2]);
    }
    bytes
}
