//! Bodies that move through the grid, and `[immersed]`: the method that carries them.

use super::shapes::Canvas;
use super::time_step::Scene;
use super::{Body, Fluid, vector_field};
use nalgebra::{Quaternion, UnitQuaternion, Vector3};
use rheon_case::{Expr, Invalid};
use rheon_geometry::{Markers, Point, Shape};
use rheon_kernels::flow::Delta;
use rheon_runtime::case::{AXES, Grid, positive, rounded};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_ITERATIONS: usize = 1000;
/// Of a body's box, in cells.
const MOST_VOLUME: f64 = (1u64 << 28) as f64;
/// A path is tried at this many times.
const TIMES: usize = 1025;

/// How bodies move through the grid.
#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Method {
    /// The delta kernel. Default `roma`.
    kernel: Kernel,
    /// Of the velocity correction; more leave less slip. Default 5.
    pub iterations: usize,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kernel {
    /// Over 2 cells.
    Hat,
    /// Over 3 cells.
    Roma,
    /// Over 4 cells, with the smoothest forces.
    Peskin,
}

impl Default for Method {
    fn default() -> Self {
        Self { kernel: Kernel::Roma, iterations: 5 }
    }
}

impl Method {
    pub fn check(self) -> Result<Self, Invalid> {
        match self.iterations {
            1..=MOST_ITERATIONS => Ok(self),
            _ => Err(Invalid::new("immersed.iterations", format!("must be from 1 to {MOST_ITERATIONS}"))),
        }
    }

    pub fn delta(self) -> Delta {
        [Delta::Hat, Delta::Roma, Delta::Peskin][self.kernel as usize]
    }

    /// A kernel's width makes a body act this much larger, in cells, so its markers lie this deep (Breugem 2012).
    pub fn depth(self) -> f64 {
        [0.3, 0.4, 0.55][self.kernel as usize]
    }
}

/// A path by expressions of `t`, from where the case draws the body.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MotionTable {
    /// In metres. Default 0.
    translation: Option<Vec<Expr>>,
    /// The axis through `center`, times the angle in radians. Default 0.
    rotation: Option<[Expr; 3]>,
}

pub struct Immersed {
    pub markers: Markers,
    pub movement: Movement,
}

pub enum Movement {
    /// The translation and the rotation.
    Prescribed(Box<[[Expr; 3]; 2]>),
    /// Its density over the fluid's.
    Free(f64),
}

/// In SI units.
pub struct Waypoint {
    pub moved: Vector3<f64>,
    pub turned: UnitQuaternion<f64>,
    pub velocity: Vector3<f64>,
    pub spin: Vector3<f64>,
}

/// The rotation about a vector, by its length. nalgebra's own would take the platform's sine.
pub fn turn(vector: Vector3<f64>) -> UnitQuaternion<f64> {
    let (sin, cos) = libm::sincos(0.5 * vector.norm());
    UnitQuaternion::new_unchecked(Quaternion::from_parts(cos, vector.try_normalize(0.).unwrap_or_default() * sin))
}

impl Immersed {
    pub fn new(body: &Body, shape: &dyn Shape, canvas: Canvas, fluid: &Fluid, method: Method) -> Result<Self, Invalid> {
        let (Canvas { key, grid, .. }, table) = (canvas, &body.table);
        let volume: f64 = (0..grid.dimensions).map(|axis| body.bounds.max[axis] - body.bounds.min[axis] + 4.).product();
        if volume > MOST_VOLUME {
            return Err(Invalid::new(key, "is too large to be immersed: its box may hold 2^28 cells"));
        }
        // Laying its markers would take minutes.
        if volume > MOST_VOLUME / 16. && volume > 64. * grid.total() as f64 {
            return Err(
                Invalid::new(key, "is far larger than the domain").help("check the units: lengths are in metres")
            );
        }
        let overlaps = |axis: usize| body.bounds.max[axis] - body.bounds.min[axis] > grid.cells[axis] as f64 + 0.01;
        if let Some(axis) = (0..grid.dimensions).find(|&axis| grid.periodic[axis] && overlaps(axis)) {
            return Err(Invalid::new(
                key,
                format!("is longer than the periodic axis {}, and so would overlap itself", AXES[axis]),
            )
            .help(format!("make it at most {} m long there", rounded(grid.length(axis), 6))));
        }
        let markers = shape.markers(grid.dimensions, method.depth()).filter(|_| !table.container);
        let markers = markers.ok_or_else(|| Invalid::new(key, "a container or a voxel image cannot be immersed"))?;
        let steady = |rates: Point| rates.map(|rate| format!("{rate:?} * t").parse().expect("a product"));
        let movement = match (&table.motion, table.density) {
            _ if markers.surface.is_empty() => return Err(Invalid::new(key, "has no surface in the plane z = 0")),
            (Some(_), Some(_)) => {
                return Err(Invalid::new(
                    format!("{key}.density"),
                    "makes the body free, but `motion` prescribes its path",
                ));
            }
            (Some(_), None) if body.velocity != [0.; 3] || body.spin != [0.; 3] => {
                return Err(Invalid::new(format!("{key}.motion"), "gives the velocities, which are set here too"));
            }
            (Some(motion), None) => motion.check(&format!("{key}.motion"), grid)?,
            (None, None) => Movement::Prescribed([body.velocity, body.spin].map(steady).into()),
            (None, Some(_)) if markers.volume < 1. => {
                return Err(
                    Invalid::new(key, "fills less than a cell, so it cannot be free").help("a mesh must be closed")
                );
            }
            (None, Some(_)) if table.center.is_some() => {
                return Err(Invalid::new(format!("{key}.center"), "a free body turns about its centre of mass")
                    .help("remove this"));
            }
            (None, Some(density)) => Movement::Free(positive(format!("{key}.density"), density)? / fluid.density),
        };
        Ok(Self { markers, movement })
    }

    pub fn is_free(&self) -> bool {
        matches!(self.movement, Movement::Free(_))
    }

    /// The distance of its furthest marker from its centre, in cells.
    pub fn reach(&self, body: &Body) -> f64 {
        let arm = |&point: &Point| (Vector3::from(point) - Vector3::from(body.centre)).norm();
        self.markers.surface.iter().map(arm).fold(0., f64::max)
    }

    /// Where a prescribed path has taken the body. The rates are those over the `span` of seconds around that time.
    pub fn path(&self, time: f64, span: f64) -> Option<Waypoint> {
        let Movement::Prescribed(path) = &self.movement else { return None };
        let [translation, rotation] = &**path;
        let at = |parts: &[Expr; 3], time: f64| Vector3::from(parts.each_ref().map(|part| part.eval([0.; 3], time)));
        let (before, after) = ((time - 0.5 * span).max(0.), time + 0.5 * span);
        let turned = turn(at(rotation, after)) * turn(at(rotation, before)).inverse();
        let changes =
            [at(translation, after) - at(translation, before), turned.imag() * 2f64.copysign(turned.scalar())];
        let [velocity, spin] = changes.map(|change| change / (after - before));
        Some(Waypoint { moved: at(translation, time), turned: turn(at(rotation, time)), velocity, spin })
    }

    /// The fastest that its surface moves on a prescribed path.
    pub fn path_speed(&self, key: &str, body: &Body, grid: &Grid, duration: f64) -> Result<f64, Invalid> {
        let reach = self.reach(body) * grid.cell_size;
        let mut fastest = 0f64;
        // An irrational warp keeps the times from all falling on the same phase.
        for time in
            (0..TIMES).map(|number| number as f64 / (TIMES - 1) as f64).map(|share| duration * share * share.sqrt())
        {
            let Some(Waypoint { velocity, spin, .. }) = self.path(time, (1e-7 * duration).max(1e-12)) else { break };
            match velocity.norm() + reach * spin.norm() {
                speed if speed.is_finite() => fastest = fastest.max(speed),
                _ => {
                    return Err(Invalid::new(
                        format!("{key}.motion"),
                        format!("is not a finite number at t = {time} s"),
                    ));
                }
            }
        }
        // The differences are not exact, and a longer run must get the same time step.
        Ok(rounded(fastest, 4).parse().expect("a float parses back"))
    }

    /// About the speed at which a free body settles, by Stokes's drag and Newton's.
    pub fn settling_speed(&self, body: &Body, &Scene { grid, fluid, .. }: &Scene) -> f64 {
        let Movement::Free(density) = self.movement else { return 0. };
        let pull = Vector3::from(fluid.acceleration.each_ref().map(|part| part.eval([0.; 3], 0.)));
        let (gravity, dimensions) =
            ((pull + Vector3::from(fluid.gravity.unwrap_or_default())).norm(), grid.dimensions as i32);
        let weight = (density - 1.).abs() * gravity * self.markers.volume * grid.cell_size.powi(dimensions);
        let viscous = 3. * std::f64::consts::PI * fluid.viscosity * body.reference_length.powi(dimensions - 2);
        let inertial = if dimensions == 2 { 0.5 } else { 0.17 * body.reference_length } * body.reference_length;
        2. * weight / (viscous + (viscous * viscous + 4. * inertial * weight).sqrt())
    }
}

impl MotionTable {
    fn check(&self, key: &str, grid: &Grid) -> Result<Movement, Invalid> {
        let translation = vector_field(grid, &format!("{key}.translation"), self.translation.as_deref())?;
        let rotation = self.rotation.clone().unwrap_or([0.; 3].map(Expr::from));
        if translation.iter().chain(&rotation).any(|part| (0..3).any(|axis| part.uses_axis(axis))) {
            return Err(Invalid::new(key, "may vary with t, but not with x, y or z"));
        } else if grid.dimensions == 2 && rotation[..2].iter().any(|part| part.as_constant() != Some(0.)) {
            return Err(Invalid::new(format!("{key}.rotation"), "turns out of the plane of a 2-D flow")
                .help("write [0, 0, angle]"));
        }
        Ok(Movement::Prescribed([translation, rotation].into()))
    }
}
