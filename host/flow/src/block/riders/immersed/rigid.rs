//! How an immersed body moves, in lattice units.
//!
//! The fluid's load on a body is what the fluid inside it gains, less what its markers give (Suzuki and Inamuro 2011).
//! A free body's velocity is solved for together with what its markers will give at that velocity, which keeps it
//! stable however light it is.

use crate::Flow;
use crate::case::{Body, Immersed, Movement, Waypoint, turn};
use nalgebra::{Matrix3, Matrix6, Quaternion, UnitQuaternion, Vector3, Vector6};
use rheon_kernels::flow::{Pose, Sensed, WHOLE_WEIGHT};
use rheon_search::{Aabb, Bvh};
use std::ops::Range;

/// A force and its torque, or a velocity and a spin.
pub type Screw = Vector6<f64>;

/// A force, with its torque on an arm.
pub fn acting(force: Vector3<f64>, arm: Vector3<f64>) -> Screw {
    Screw::from_iterator(force.iter().chain(&arm.cross(&force)).copied())
}

pub struct Rigid<'a> {
    pub body: &'a Body,
    pub immersed: &'a Immersed,
    /// Its markers on the surface, and inside.
    pub surface: Range<usize>,
    pub interior: Range<usize>,
    /// The distance of the furthest from its centre.
    pub reach: f64,
    /// Over its markers on the surface, as they are drawn; if any body is free.
    pub tree: Bvh,
    pub centre: Vector3<f64>,
    pub orientation: UnitQuaternion<f64>,
    pub velocity: Screw,
    /// A free body's, which the fluid's load changes exactly. Its velocity follows closely.
    momentum: Screw,
    /// That of the fluid inside it.
    inner: Screw,
    /// In the step before.
    before: Pose,
    /// The fluid's, in the last step.
    pub load: Screw,
}

impl<'a> Rigid<'a> {
    /// How many triples a checkpoint holds.
    pub const TRIPLES: usize = 9;

    pub fn new(flow: &Flow, body: &'a Body, immersed: &'a Immersed, [surface, interior]: [Range<usize>; 2]) -> Self {
        let (centre, units) = (Vector3::from(body.centre), &flow.units);
        let speeds =
            body.velocity.map(|part| part / units.velocity()).into_iter().chain(body.spin.map(|part| part * units.dt));
        let may_touch = flow.bodies.immersed().any(|(.., own)| own.is_free());
        let tree = Bvh::new(&Vec::from_iter(
            immersed.markers.surface.iter().filter(|_| may_touch).map(|&point| Aabb::point(point)),
        ));
        let (orientation, velocity, none) = (UnitQuaternion::identity(), Screw::from_iterator(speeds), Screw::zeros());
        let rigid = Self {
            body,
            immersed,
            surface,
            interior,
            reach: immersed.reach(body),
            centre,
            orientation,
            velocity,
            momentum: none,
            inner: none,
            before: Pose::default(),
            tree,
            load: none,
        };
        Self { momentum: rigid.inertia() * velocity, ..rigid }
    }

    /// Zero unless it is free.
    pub fn mass(&self) -> f64 {
        if let Movement::Free(density) = self.immersed.movement { density * self.immersed.markers.volume } else { 0. }
    }

    fn inertia(&self) -> Matrix6<f64> {
        let (markers, rotation) = (&self.immersed.markers, self.orientation.to_rotation_matrix().into_inner());
        let turning =
            rotation * Matrix3::from(markers.inertia) * rotation.transpose() * (self.mass() / markers.volume.max(1.));
        let mut inertia = Matrix6::from_diagonal_element(self.mass());
        inertia.fixed_view_mut::<3, 3>(3, 3).copy_from(&turning);
        inertia
    }

    pub fn pose(&self) -> Pose {
        let [u, v, w, a, b, c] = self.velocity.into();
        let rotation = self.orientation.to_rotation_matrix().into_inner().transpose().into();
        Pose { centre: self.centre.into(), rotation, velocity: [u, v, w], spin: [a, b, c] }
    }

    /// Takes it to where it is at a step.
    pub fn advance(&mut self, flow: &Flow, step: u64) {
        let units = &flow.units;
        self.before = self.pose();
        if let Some(Waypoint { moved, turned, velocity, spin }) = self.immersed.path(flow.clock.time(step), units.dt) {
            (self.centre, self.orientation) = (Vector3::from(self.body.centre) + moved / units.dx, turned);
            self.velocity =
                Screw::from_iterator((velocity / units.velocity()).iter().chain(&(spin * units.dt)).copied());
        } else if step > 0 {
            self.centre += self.velocity.xyz();
            self.orientation =
                UnitQuaternion::new_normalize(*(turn(self.velocity.fixed_rows::<3>(3).into()) * self.orientation));
        }
    }

    /// The momentum that its inner markers would have at a pose, of the share of each that is outside the fluid.
    fn outside(&self, pose: &Pose, sensed: &[Sensed]) -> Screw {
        let share = |(marker, &(point, volume)): (usize, &([f64; 3], f64))| {
            let missing = Some(1. - sensed[marker].weight as f64 / WHOLE_WEIGHT).filter(|&share| share > 1e-4)?;
            let arm = pose.arm(std::array::from_fn(|axis| point[axis] - self.body.centre[axis]));
            Some(acting(Vector3::from(pose.velocity_at(arm)) * (volume * missing), arm.into()))
        };
        self.interior.clone().zip(&self.immersed.markers.interior).filter_map(share).sum()
    }

    /// Starts a step's load with what the fluid inside has gained, but for its own weight and buoyancy. `arms` and
    /// `sensed` are every marker's.
    pub fn sense_interior(&mut self, flow: &Flow, step: u64, arms: &[Vector3<f64>], sensed: &[Sensed], quanta: f64) {
        let (pull, mut inner, mut pulled) = (Vector3::from(flow.acceleration(step)), Screw::zeros(), Screw::zeros());
        for (marker, &(_, volume)) in self.interior.clone().zip(&self.immersed.markers.interior) {
            let (Sensed { momentum, weight, lift, .. }, in_units) = (sensed[marker], |part: i64| part as f64 / quanta);
            inner += acting(Vector3::from(momentum.map(in_units)) * volume, arms[marker]);
            let acceleration =
                pull * (weight as f64 / WHOLE_WEIGHT) + Vector3::from(lift.map(in_units)) / Sensed::FINER;
            pulled += acting(acceleration * volume, arms[marker]);
        }
        // What is outside counts as moving as it did, so that it is no gain or loss when it crosses a face.
        let gained = inner + self.outside(&self.before, sensed) - self.inner;
        (self.load, self.inner) = (if step > 0 { gained - pulled } else { Screw::zeros() }, inner);
    }

    /// Finds a free body's velocity in this step, under the `push` of what it touches.
    pub fn respond(
        &mut self,
        flow: &Flow,
        step: u64,
        push: Screw,
        arms: &[Vector3<f64>],
        sensed: &[Sensed],
        quanta: f64,
    ) {
        // One that has left the domain coasts.
        if self.mass() == 0. || sensed[self.surface.clone()].iter().all(|sensed| sensed.weight == 0) {
            return;
        }
        let gravity = Vector3::from(flow.fluid.gravity.unwrap_or_default()) * (flow.units.dt / flow.units.velocity());
        let weight = gravity * (self.mass() - self.immersed.markers.volume)
            + Vector3::from(flow.acceleration(step)) * self.mass();
        self.momentum += acting(weight, Vector3::zeros()) + push;

        let (mut inertia, mut momentum) = (self.inertia(), self.momentum + self.load);
        for (arm, sensed) in self.surface.clone().map(|marker| (arms[marker], sensed[marker])) {
            let gain = 2. * sensed.share() * sensed.weight as f64 / WHOLE_WEIGHT;
            momentum += acting(Vector3::from(sensed.momentum.map(|part| gain * part as f64 / quanta)), arm);
            for way in [Vector3::x(), Vector3::y(), Vector3::z()].map(|axis| acting(axis, arm)) {
                inertia.ger(gain * sensed.mass as f64 / WHOLE_WEIGHT, &way, &way, 1.);
            }
        }
        self.velocity = inertia.cholesky().map_or(self.velocity, |factors| factors.solve(&momentum));
    }

    /// Completes a step's load with the force on its markers.
    pub fn bear(&mut self, on_markers: Screw, sensed: &[Sensed]) {
        self.inner += self.outside(&self.pose(), sensed);
        self.load += on_markers;
        self.momentum += self.load;
    }

    /// Part of the checkpoint format.
    pub fn state(&self) -> Vec<f64> {
        let parts: [&[f64]; 6] = [
            self.centre.as_slice(),
            self.orientation.coords.as_slice(),
            self.velocity.as_slice(),
            self.momentum.as_slice(),
            self.inner.as_slice(),
            &[0.; 2],
        ];
        parts.concat()
    }

    pub fn restore(&mut self, state: &[f64]) {
        self.centre = Vector3::from_column_slice(&state[..3]);
        self.orientation = UnitQuaternion::new_unchecked(Quaternion::new(state[6], state[3], state[4], state[5]));
        [self.velocity, self.momentum, self.inner] =
            [7, 13, 19].map(|first| Screw::from_column_slice(&state[first..first + 6]));
    }
}
