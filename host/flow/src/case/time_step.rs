//! The time step, and with it the lattice's units.

use super::passage::Passage;
use super::{Body, Boundary, CollisionKind, Face, FaceKind, Fluid, Initial, Scalar};
use rheon_case::{Expr, Invalid};
use rheon_kernels::grid::Region;
use rheon_runtime::case::{Grid, Time, rounded};
use std::array::from_fn;

const MACH: f64 = 0.1;
/// Here the default collision puts a flat wall exactly halfway between cells.
const TAU: f64 = 0.875;
/// The fourth-order collision's parameters grow without bound as tau nears 1.
const FOURTH_ORDER_TAU: f64 = 0.56;
const MOST_FOURTH_ORDER_TAU: f64 = 0.7;
/// Pressure differences, as a share of rho c^2.
const COMPRESSION: f64 = 0.01;
/// A run may be extended until its speeds are this many times those that it was planned for.
const OUTGROWN: f64 = 1.5;
/// Where bodies narrow the way, the flow may be this much faster than `MACH`.
const SQUEEZE: f64 = 1.5;
/// An initial pressure this many times further from the outlets' than the flow can explain has another zero.
const ANOTHER_LEVEL: f64 = 100.;
/// Past this Mach number no result means anything.
pub const MOST_MACH: f64 = 0.5;
/// Expressions are tried at this many points along an axis, and at `TIMES` times.
const POINTS: usize = 49;
const TIMES: usize = 257;

pub struct Units {
    /// Metres in a cell.
    pub dx: f64,
    /// Seconds in a step.
    pub dt: f64,
    /// What set `dt`.
    pub limit: Limit,
    pub density: f64,
    /// The pressure at density 1, in Pa.
    pub ambient_pressure: f64,
    pub reference_velocity: f64,
    /// The fastest speed that the case prescribes, in m/s.
    pub prescribed_speed: f64,
    /// That or the reference velocity.
    pub top_speed: f64,
    /// The strongest, on the lattice.
    pub acceleration: f64,
    /// About the speed at which the inlets' flow leaves the outlets, in m/s.
    pub outflow_speed: f64,
    pub tau: f64,
    /// The imposed or estimated pressure differences, as a share of rho c^2.
    pub compression: f64,
    /// The seconds over which all this holds.
    pub planned_for: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Mach,
    Tau,
    Pressure,
    Diffusion,
    /// `time.dt`.
    Case,
}

impl Limit {
    pub fn describe(self) -> String {
        match self {
            Self::Mach => format!("keeps the Mach number at {MACH}"),
            Self::Tau => "keeps the relaxation time low".into(),
            Self::Pressure => format!("keeps pressure differences at {}% of rho c^2", 100. * COMPRESSION),
            Self::Diffusion => "keeps the scalars' relaxation times low".into(),
            Self::Case => "set by time.dt".into(),
        }
    }
}

impl Units {
    /// In lattice units.
    pub const SOUND_SPEED: f64 = 0.577_350_269_189_625_8;

    /// The lattice's unit of velocity, in m/s.
    pub fn velocity(&self) -> f64 {
        self.dx / self.dt
    }

    /// The pressure of a unit of excess density, in Pa.
    pub fn pressure(&self) -> f64 {
        self.density * self.velocity().powi(2) / 3.
    }

    pub fn mach(&self, speed: f64) -> f64 {
        speed / (Self::SOUND_SPEED * self.velocity())
    }
}

/// What the time step depends on.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub grid: &'a Grid,
    pub fluid: &'a Fluid,
    pub boundary: &'a Boundary,
    pub initial: &'a Initial,
    pub bodies: &'a [Body],
    pub passage: Passage,
    pub scalars: &'a [Scalar],
}

/// The least and greatest of some values.
#[derive(Clone, Copy)]
pub struct Span(pub f64, pub f64);

impl Span {
    const EMPTY: Self = Self(f64::INFINITY, f64::NEG_INFINITY);

    pub fn join(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    pub fn middle(self) -> f64 {
        0.5 * (self.0 + self.1)
    }

    pub fn width(self) -> f64 {
        (self.1 - self.0).max(0.)
    }
}

impl Scene<'_> {
    pub fn units(&self, time: &Time) -> Result<Units, Invalid> {
        // A run given in steps lasts longer the longer its step, so what holds at its start bounds its length.
        let at_start = self.units_over(0., time.dt()?)?;
        let ramps = self.boundary.faces().filter_map(|face| face.ramp);
        let planned_for = time.planned_for().unwrap_or(ramps.fold(time.duration(at_start.dt)?, f64::max));
        let units = self.units_over(planned_for, time.dt()?)?;
        if units.top_speed == 0. {
            return Err(Invalid::new("flow", "nothing in the case gives a speed, which the time step needs")
                .help("add `reference_velocity`: about the fastest speed that you expect, in m/s"));
        }
        let duration = time.duration(units.dt)?;
        let later_speed = if duration > planned_for { self.units_over(duration, None)?.top_speed } else { 0. };
        if later_speed > OUTGROWN * units.top_speed && units.mach(later_speed) > OUTGROWN * MACH {
            let [then, now] = [units.top_speed, later_speed].map(|speed| rounded(speed, 3));
            return Err(Invalid::new(
                "time",
                format!("goes on to {now} m/s, but the run's time step was chosen for {then} m/s"),
            )
            .help("start again with --fresh, or start a new run from this one's fields with `initial.from`"));
        }
        let mach = units.mach(units.top_speed);
        if mach > MOST_MACH {
            let (speed, mach, dt) = (rounded(units.top_speed, 3), rounded(mach, 3), rounded(units.dt * MACH / mach, 3));
            return Err(Invalid::new("time.dt", format!("makes {speed} m/s Mach {mach} on the lattice"))
                .help(format!("remove `dt`, or set it near {dt}, which gives Mach {MACH}")));
        }
        if self.fluid.collision == CollisionKind::Cumulant4 && units.tau > MOST_FOURTH_ORDER_TAU {
            return Err(Invalid::new(
                "time.dt",
                format!("makes the relaxation time {}, too long for cumulant4", rounded(units.tau, 3)),
            )
            .help(r#"remove `dt`, or use collision = "cumulant""#));
        }
        Ok(units)
    }

    fn units_over(&self, duration: f64, dt: Option<f64>) -> Result<Units, Invalid> {
        let (fluid, dx) = (self.fluid, self.grid.cell_size);
        let mut prescribed = self.speed("initial.velocity", &self.initial.velocity, None, 0.)?;
        prescribed = self.bodies.iter().map(|body| body.top_speed(self.grid)).fold(prescribed, f64::max);
        let falling =
            |fastest: f64, scalar: &Scalar| scalar.buoyant_speed(self, duration).map(|speed| speed.max(fastest));
        let buoyant = self.scalars.iter().try_fold(0., falling)?;
        let mut expected = buoyant;
        for (number, body) in self.bodies.iter().enumerate() {
            let Some(immersed) = &body.immersed else { continue };
            prescribed = prescribed.max(immersed.path_speed(&format!("body[{number}]"), body, self.grid, duration)?);
            expected = expected.max(immersed.settling_speed(body, self));
        }
        let (mut inflow, mut squeezed, mut gust) = (0., 0., 0f64);
        let mut outlets = Span::EMPTY;
        let mut lowest_outlet = f64::INFINITY;
        let mut estimated = 0.5 * buoyant * buoyant;
        for face in self.boundary.faces() {
            if let Some(velocity) = face.velocity() {
                let speed = self.speed(&format!("{}.velocity", face.key), velocity, Some(face), duration)?;
                prescribed = prescribed.max(speed);
                gust = gust.max(face.turbulence.map_or(0., |gusts| gusts.peak(speed)));
                let normal = self.span(&face.key, [&velocity[face.axis]], Some(face), duration, |[u]| u.abs())?.1;
                estimated += self.friction(face, normal);
                inflow += normal * face.open_area;
                squeezed += normal * self.passage.narrowing;
            }
            if let Some(pressure) = face.pressure() {
                let over =
                    |duration| self.span(&format!("{}.pressure", face.key), [pressure], Some(face), duration, |[p]| p);
                (outlets, lowest_outlet) = (outlets.join(over(duration)?), lowest_outlet.min(over(0.)?.middle()));
            }
        }
        for axis in (0..3).filter(|&axis| !self.grid.periodic[axis]) {
            let acceleration = [&fluid.acceleration[axis]];
            estimated +=
                self.span("flow.acceleration", acceleration, None, duration, |[a]| a.abs())?.1 * self.grid.length(axis);
        }

        // Only differences of pressure matter, so next to an outlet a uniform initial pressure counts for nothing.
        let initial = self.span("initial.pressure", [&self.initial.pressure], None, 0., |[p]| p)?;
        let has_outlet = self.boundary.faces().any(|face| face.pressure().is_some());
        let imposed = if has_outlet && initial.width() == 0. { outlets } else { outlets.join(initial) };
        let difference = (imposed.width() / fluid.density).max(estimated);

        let top_speed = prescribed.max(fluid.reference_velocity.unwrap_or(expected));
        let scale = initial.width() + outlets.width() + fluid.density * top_speed * top_speed;
        if has_outlet && top_speed > 0. && imposed.width() > ANOTHER_LEVEL * scale {
            let [here, there] = [initial.middle(), lowest_outlet].map(|pressure| rounded(pressure, 6));
            return Err(Invalid::new(
                "initial.pressure",
                format!("is about {here} Pa, but the outlet's is {there} Pa"),
            )
            .help("give both at the same level"));
        }
        // Pressure that only swings about 0, as in a vortex, keeps 0 as its level.
        let swinging = (initial.0..=initial.1).contains(&0.);
        let tau = if fluid.collision == CollisionKind::Cumulant4 { FOURTH_ORDER_TAU } else { TAU };
        let drains: f64 =
            self.boundary.faces().filter(|face| face.pressure().is_some()).map(|face| face.open_area).sum();
        let limits = [
            (MACH * Units::SOUND_SPEED * dx / top_speed.max(squeezed / SQUEEZE).max(gust), Limit::Mach),
            ((tau - 0.5) / 3. * dx * dx / fluid.viscosity, Limit::Tau),
            (Units::SOUND_SPEED * dx * (COMPRESSION / difference).sqrt(), Limit::Pressure),
            (self.scalars.iter().map(|scalar| scalar.longest_step).fold(f64::INFINITY, f64::min), Limit::Diffusion),
        ];
        let (dt, limit) = match dt {
            Some(dt) => (dt, Limit::Case),
            None => limits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("some limits"),
        };
        Ok(Units {
            dx,
            dt,
            limit,
            density: fluid.density,
            ambient_pressure: if has_outlet {
                lowest_outlet
            } else if swinging {
                0.
            } else {
                initial.middle()
            },
            reference_velocity: fluid.reference_velocity.unwrap_or(top_speed),
            prescribed_speed: prescribed,
            top_speed,
            acceleration: self.speed("flow.acceleration", &fluid.acceleration, None, duration)? * dt * dt / dx,
            planned_for: duration,
            outflow_speed: if inflow > 0. { top_speed.min(inflow / drains) } else { top_speed },
            compression: 3. * difference * (dt / dx).powi(2),
            tau: 0.5 + 3. * fluid.viscosity * dt / (dx * dx),
        })
    }

    /// The pressure over density that drives an inlet's flow past walls and bodies, by Poiseuille's law.
    fn friction(&self, face: &Face, speed: f64) -> f64 {
        if !matches!(face.kind, FaceKind::Inlet { .. }) {
            return 0.;
        }
        let resistance = |axis: usize| {
            let walls = self.boundary.0[axis].iter().filter(|face| matches!(face.kind, FaceKind::Wall { .. })).count();
            [0., 3., 12.][walls] / self.grid.length(axis).powi(2)
        };
        let across: f64 = match (self.bodies.iter().any(|body| body.table.container), self.grid.dimensions) {
            (true, 2) => 12. / face.open_area.powi(2),
            (true, _) => 8. * std::f64::consts::PI / face.open_area,
            (false, _) => (0..3).filter(|&axis| axis != face.axis).map(resistance).sum(),
        };
        self.fluid.viscosity * speed * self.passage.resistance.max(self.grid.length(face.axis) * across)
    }

    fn speed(&self, key: &str, velocity: &[Expr; 3], face: Option<&Face>, duration: f64) -> Result<f64, Invalid> {
        Ok(self.span(key, velocity.each_ref(), face, duration, |[u, v, w]| (u * u + v * v + w * w).sqrt())?.1)
    }

    /// The span of a function of some expressions, over a face or else the domain, and over the run.
    pub fn span<const N: usize>(
        &self,
        key: &str,
        expressions: [&Expr; N],
        face: Option<&Face>,
        duration: f64,
        measure: impl Fn([f64; N]) -> f64,
    ) -> Result<Span, Invalid> {
        let spread = |from: f64, to: f64, count: usize| -> Vec<f64> {
            (0..count).map(|n| from + (to - from) * n as f64 / (count - 1).max(1) as f64).collect()
        };
        let [xs, ys, zs] = from_fn(|axis| match face {
            Some(face) if face.axis == axis => vec![face.coordinate(self.grid)],
            _ => {
                let [first, last] = [0, self.grid.cells[axis] - 1].map(|cell| self.grid.coordinate(axis, cell as f64));
                spread(first, last, if expressions.iter().any(|e| e.uses_axis(axis)) { POINTS } else { 1 })
            }
        });
        let unsteady = duration > 0. && expressions.iter().any(|e| e.uses_time());
        let lattice = Region::whole([xs.len(), ys.len(), zs.len()]);
        let points: Vec<_> = lattice.iter().map(|[i, j, k]| [xs[i], ys[j], zs[k]]).collect();
        let [x, y, z] = from_fn(|axis| points.iter().map(|point| point[axis]).collect::<Vec<_>>());

        let (mut span, mut values) = (Span::EMPTY, [(); N].map(|()| vec![0.; points.len()]));
        // An irrational warp keeps the times from all falling on the zeros of a periodic signal.
        let times = spread(0., 1., if unsteady { TIMES } else { 1 }).into_iter().map(|s| duration * s * s.sqrt());
        let peaks = expressions.iter().flat_map(|e| e.curves()).flat_map(|curve| curve.peak_times(duration));
        for time in times.chain(peaks) {
            expressions
                .iter()
                .zip(&mut values)
                .for_each(|(expression, out)| expression.eval_many(&x, &y, &z, time, out));
            for (number, &point) in points.iter().enumerate() {
                match measure(from_fn(|part| values[part][number])) {
                    value if value.is_finite() => span = span.join(Span(value, value)),
                    // It may lie in a body. Setting up checks the points that matter.
                    _ if !self.bodies.is_empty() && points.len() > 1 => {}
                    _ => return Err(Invalid::new(key, not_finite(self.grid, point, time))),
                }
            }
        }
        if span.0 > span.1 { Err(Invalid::new(key, not_finite(self.grid, points[0], 0.))) } else { Ok(span) }
    }
}

pub fn not_finite(grid: &Grid, point: [f64; 3], time: f64) -> String {
    format!("is not a finite number at {} and t = {} s", grid.describe_point(point), rounded(time, 4))
}
