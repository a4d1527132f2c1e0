//! The wall that is nearest to a cell.

use super::Setup;
use crate::case::{Face, FaceKind};
use crate::voxelise::Cut;
use rheon_geometry::Point;
use rheon_kernels::flow::{Lattice, cross};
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
        let curved = setup.voxels.cuts_of(number).iter().min_by_key(|cut| rank(cut));
        flat.chain(curved.map(|cut| Self::across(setup, cell, cut, L::C[cut.arriving()])))
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// The surface that cuts a link, from two more links just beside it.
    fn across(setup: &Setup, cell: [usize; 3], cut: &Cut, velocity: [isize; 3]) -> Self {
        const BESIDE: f64 = 1e-3;
        let (flow, outward) = (setup.flow, velocity.map(|part| part as f64));
        let (shape, axis) =
            (&flow.bodies.solids[cut.solid()].shape, velocity.iter().position(|&part| part != 0).unwrap_or(0));
        let tangent = |turn: usize| -> Point {
            let aside = |a: usize| if a == (axis + turn) % 3 { BESIDE } else { 0. };
            let along = |distance: f64| from_fn(|a| cell[a] as f64 + aside(a) - distance * outward[a]);
            let hit = shape.first_hit(along(cut.distance - 0.05), along(cut.distance + 0.05)).unwrap_or(0.5);
            from_fn(|a| aside(a) - 0.1 * (hit - 0.5) * outward[a])
        };
        let normal = cross(tangent(1), tangent(2));
        let scale = outward[axis] / normal.iter().map(|part| part * part).sum::<f64>().sqrt();
        let normal = normal.map(|part| part * scale);
        let distance = cut.distance * (0..3).map(|a| normal[a] * outward[a]).sum::<f64>().abs();
        let motion = flow.bodies.motion(cut.solid(), flow.units.dt, flow.units.dx);
        Self { normal, distance, velocity: motion.at(from_fn(|a| cell[a] as f64 - distance * normal[a])) }
    }

    /// The part along its link of the normal where a link along an axis is cut.
    pub fn facing(setup: &Setup, cell: [usize; 3], cut: &Cut, velocity: [isize; 3]) -> f64 {
        let normal = Self::across(setup, cell, cut, velocity).normal;
        (0..3).map(|axis| normal[axis] * velocity[axis] as f64).sum()
    }
}
