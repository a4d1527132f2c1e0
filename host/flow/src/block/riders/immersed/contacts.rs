//! Keeping free bodies out of walls and of each other, by a soft push with no friction.

use super::rigid::{Rigid, Screw, acting};
use crate::Flow;
use nalgebra::Vector3;
use rheon_kernels::flow::{Sensed, WHOLE_WEIGHT};
use rheon_search::{Aabb, Bvh};

/// The push for an overlap of one cell, over the mass of the body and of the fluid at its markers.
const STIFFNESS: f64 = 0.02;
/// A marker's shelter grows by about this for each cell that it comes nearer to a wall.
const SHELTER_PER_CELL: f64 = 0.6;
/// Below this it is clear of the wall.
const LEAST_SHELTER: f64 = 0.03;
/// Two bodies' markers touch at this distance, besides their depths. It must bridge the gaps between markers.
const CLEARANCE: f64 = 0.5;

/// The points at which a body touches one thing.
#[derive(Default)]
struct Contact {
    /// The sum of a push of each overlap.
    push: Screw,
    overlaps: f64,
    deepest: f64,
}

impl Contact {
    fn add(&mut self, overlap: f64, direction: Vector3<f64>, arm: Vector3<f64>) {
        if overlap > 0. {
            self.push += acting(direction * overlap, arm);
            (self.overlaps, self.deepest) = (self.overlaps + overlap, self.deepest.max(overlap));
        }
    }

    /// The deepest overlap sets its strength, so that a flat side is no stiffer than a corner.
    fn push(&self, mass: f64) -> Screw {
        self.push * (STIFFNESS * mass * self.deepest / self.overlaps.max(f64::MIN_POSITIVE))
    }
}

/// The push on each body. `arms` and `sensed` are every marker's.
pub fn pushes(flow: &Flow, bodies: &[Rigid], arms: &[Vector3<f64>], sensed: &[Sensed]) -> Vec<Screw> {
    let (grid, touching) = (&flow.grid, CLEARANCE + flow.immersion.map_or(0., |method| 2. * method.depth()));
    let heft = |body: &Rigid| if body.mass() > 0. { body.mass() + body.surface.len() as f64 } else { f64::INFINITY };
    let period = |axis: usize| if grid.periodic[axis] { grid.cells[axis] as f64 } else { 0. };
    let wrapped = |at: Vector3<f64>| {
        Vector3::from_fn(|axis, _| if grid.periodic[axis] { at[axis].rem_euclid(period(axis)) } else { at[axis] })
    };
    let around = |centre: Vector3<f64>, reach: f64| Aabb::point(centre.into()).grown(reach + 0.5 * touching);
    let tree = Bvh::new(&bodies.iter().map(|body| around(wrapped(body.centre), body.reach)).collect::<Vec<_>>());
    let turns =
        |axis: usize| [0., -period(axis), period(axis)].into_iter().take(if grid.periodic[axis] { 3 } else { 1 });
    let images: Vec<_> =
        turns(0).flat_map(|x| turns(1).flat_map(move |y| turns(2).map(move |z| Vector3::new(x, y, z)))).collect();

    let push = |(number, body): (usize, &Rigid)| {
        if body.mass() == 0. {
            return Screw::zeros();
        }
        let (mut push, mut near) = (against_walls(flow, body, arms, sensed).push(heft(body)), Vec::new());
        for centre in images.iter().map(|image| wrapped(body.centre) + image) {
            tree.for_each(&around(centre, body.reach), |other| {
                near.extend((other != number).then(|| (&bodies[other], centre - wrapped(bodies[other].centre))))
            });
        }
        for (other, apart) in near {
            // The smaller body's markers look for the larger's.
            let is_smaller = body.surface.len() <= other.surface.len();
            let (small, large, sign) = if is_smaller { (body, other, 1.) } else { (other, body, -1.) };
            let (mut contact, between) = (Contact::default(), apart * sign);
            for arm in arms[small.surface.clone()].iter().filter(|&arm| (arm + between).norm() < large.reach + touching)
            {
                let as_drawn =
                    large.orientation.inverse_transform_vector(&(arm + between)) + Vector3::from(large.body.centre);
                large.tree.for_each(&Aabb::point(as_drawn.into()).grown(touching), |marker| {
                    let gap = arm + between - arms[large.surface.start + marker];
                    // Both bodies take the same point, so their torques balance.
                    let middle = arm - 0.5 * gap + if is_smaller { Vector3::zeros() } else { between };
                    contact.add(touching - gap.norm(), gap.try_normalize(0.).unwrap_or_default() * sign, middle);
                });
            }
            push += contact.push(heft(body).min(heft(other)));
        }
        push
    };
    bodies.iter().enumerate().map(push).collect()
}

/// With faces that are walls, and bodies that are not immersed.
fn against_walls(flow: &Flow, body: &Rigid, arms: &[Vector3<f64>], sensed: &[Sensed]) -> Contact {
    let mut contact = Contact::default();
    for marker in body.surface.clone() {
        let mut shelter = Vector3::from(sensed[marker].shelter.map(|part| part as f64 / WHOLE_WEIGHT));
        if shelter.norm() > LEAST_SHELTER {
            for face in flow.boundary.faces().filter(|face| face.is_opening()) {
                let place = (body.centre + arms[marker])[face.axis];
                if (place - (face.side * flow.grid.cells[face.axis]) as f64 + 0.5).abs() < 2. {
                    shelter[face.axis] = 0.;
                }
            }
            contact.add((shelter.norm() - LEAST_SHELTER) / SHELTER_PER_CELL, shelter.normalize(), arms[marker]);
        }
    }
    contact
}
