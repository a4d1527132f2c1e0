//! The wall that is nearest to a cell.

use super::Setup;
use crate::case::{Face, FaceKind};
use crate::voxelise::Cut;
use nalgebra::Vector3;
use rheon_geometry::Point;
use rheon_kernels::flow::Lattice;
use std::array::from_fn;

/// In lattice units.
pub struct NearestWall {
    /// Into the fluid.
    pub normal: Point,
    pub distance: f64,
    pub velocity: Point,
}

/// The faces of type wall that a cell of the whole grid lies on.
pub fn flat_walls<'a>(setup: &Setup<'a>, cell: [usize; 3]) -> impl Iterator<Item = &'a Face> {
    let (boundary, grid) = (&setup.flow.boundary, &setup.flow.grid);
    boundary.faces().filter(move |face| matches!(face.kind, FaceKind::Wall { .. }) && face.layer(grid).contains(cell))
}

impl NearestWall {
    /// Of a cell, by its number in the block. A wall across a link along an axis goes before any other.
    pub fn of<L: Lattice>(setup: &Setup, number: usize) -> Option<Self> {
        let (flow, cell) = (setup.flow, setup.place.block().region.cell(number));
        let flat = flat_walls(setup, cell).map(|face| Self {
            normal: from_fn(|axis| if axis == face.axis { 1. - 2. * face.side as f64 } else { 0. }),
            distance: 0.5,
            velocity: face
                .velocity()
                .expect("a wall")
                .each_ref()
                .map(|part| part.eval(flow.grid.centre(cell), 0.) / flow.units.velocity()),
        });
        let rank = |cut: &Cut| (cut.arriving() > 2 * L::DIMENSIONS, cut.distance.to_bits());
        let cuts = setup.voxels.cuts_of(number);
        let curved = cuts.iter().min_by_key(|cut| rank(cut)).map(|cut| {
            let velocity = L::C[cut.arriving()];
            let slides_on_steps = flow.fluid.wall_function && flow.bodies.has_halfway_walls(cut.solid());
            let of_steps = slides_on_steps.then(|| staircase_normal::<L>(cuts)).flatten();
            let normal = of_steps.unwrap_or_else(|| surface_normal(setup, cell, cut, velocity));
            let distance = cut.distance * along(normal, velocity).abs();
            let motion = flow.bodies.motion(cut.solid(), flow.units.dt, flow.units.dx);
            Self { normal, distance, velocity: motion.at(from_fn(|a| cell[a] as f64 - distance * normal[a])) }
        });
        flat.chain(curved).min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The part along its link of the normal where a link along an axis is cut.
    pub fn facing(setup: &Setup, cell: [usize; 3], cut: &Cut, velocity: [isize; 3]) -> f64 {
        along(surface_normal(setup, cell, cut, velocity), velocity)
    }
}

fn along(normal: Point, velocity: [isize; 3]) -> f64 {
    (0..3).map(|axis| normal[axis] * velocity[axis] as f64).sum()
}

/// Sliding at right angles to this pushes no mass through a cell's cut links. A gap has none.
fn staircase_normal<L: Lattice>(cuts: &[Cut]) -> Option<Point> {
    let weighted = |cut: &Cut| Vector3::from(L::C[cut.arriving()].map(|part| part as f64)) * L::W[cut.arriving()];
    cuts.iter().map(weighted).sum::<Vector3<f64>>().try_normalize(1e-9).map(Into::into)
}

/// Of the surface that cuts a link, from two more links just beside it.
fn surface_normal(setup: &Setup, cell: [usize; 3], cut: &Cut, velocity: [isize; 3]) -> Point {
    const BESIDE: f64 = 1e-3;
    let (shape, outward) = (&setup.flow.bodies.solids[cut.solid()].shape, velocity.map(|part| part as f64));
    let axis = velocity.iter().position(|&part| part != 0).unwrap_or(0);
    // A link that crosses a periodic face may meet its solid on the far side of the domain.
    let upstream = setup.flow.upstream(cell, velocity).cell;
    let starts: [Point; 2] = [cell.map(|part| part as f64), from_fn(|a| upstream[a] as f64 + outward[a])];
    let tangent = |turn: usize| {
        let aside = |a: usize| if a == (axis + turn) % 3 { BESIDE } else { 0. };
        let hit = starts.iter().find_map(|start| {
            let at = |distance: f64| from_fn(|a| start[a] + aside(a) - distance * outward[a]);
            shape.first_hit(at(cut.distance - 0.05), at(cut.distance + 0.05))
        });
        Vector3::from_fn(|a, _| aside(a) - 0.1 * (hit.unwrap_or(0.5) - 0.5) * outward[a])
    };
    (tangent(1).cross(&tangent(2)).normalize() * outward[axis]).into()
}
