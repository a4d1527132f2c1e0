//! `[[tracer]]`: points that move with the fluid, and where and when they are released.

use super::shapes::{BoxTable, Canvas, SphereTable};
use super::{Boundary, Face};
use rheon_case::{Invalid, closest};
use rheon_geometry::{Bounds, Point};
use rheon_kernels::flow::TRACER_STEPS;
use rheon_runtime::case::{Clock, Grid, check_count, check_names, positive};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::path::Path;

const MOST_SETS: usize = 256;
const MOST_AT_ONCE: u64 = 1 << 27;
/// An id is a tracer's number in its set, under the set's own.
pub const NUMBER_BITS: u32 = 40;
/// Places keep this far inside the domain, in cells.
const MARGIN: f64 = 1e-3;

/// Points that move with the fluid. They are released in one of `box`, `sphere` and `inlet`.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TracerTable {
    /// Its own among the sets of tracers.
    pub name: String,
    /// How many each release puts in the region's fluid.
    pub count: u64,
    /// The region, which may be flat, a line or a point.
    #[serde(rename = "box")]
    cuboid: Option<BoxTable>,
    /// A round region.
    sphere: Option<SphereTable>,
    /// The name of an opening, as the region.
    inlet: Option<String>,
    /// The time of the first release, in seconds. Default 0.
    #[serde(default)]
    from: f64,
    /// Seconds between releases. Without it there is one.
    every: Option<f64>,
    /// The time of the last release, in seconds. By default they go on.
    until: Option<f64>,
}

pub struct TracerSet {
    pub table: TracerTable,
    /// Of its region within the domain, in cells.
    bounds: Bounds,
    /// The centre and radius, if the region is round.
    ball: Option<(Point, f64)>,
    /// In tracers' steps.
    first: f64,
    period: f64,
    releases: u64,
}

pub fn check(
    tables: Vec<TracerTable>,
    grid: &Grid,
    boundary: &Boundary,
    clock: &Clock,
) -> Result<Vec<TracerSet>, Invalid> {
    check_count("tracer", tables.len(), MOST_SETS)?;
    check_names("tracer", tables.iter().map(|table| table.name.as_str()))?;
    let check =
        |(number, table): (usize, TracerTable)| table.check(&format!("tracer[{number}]"), grid, boundary, clock);
    tables.into_iter().enumerate().map(check).collect()
}

impl TracerTable {
    fn check(self, key: &str, grid: &Grid, boundary: &Boundary, clock: &Clock) -> Result<TracerSet, Invalid> {
        let (part, seconds) = (|name: &str| format!("{key}.{name}"), TRACER_STEPS as f64 * clock.dt);
        let (bounds, ball) = self.region(key, grid, boundary)?;
        let inside = |at: Point| {
            from_fn(|axis| {
                if axis < grid.dimensions {
                    at[axis].clamp(MARGIN - 0.5, grid.cells[axis] as f64 - 0.5 - MARGIN)
                } else {
                    0.
                }
            })
        };
        if (0..grid.dimensions)
            .any(|axis| bounds.max[axis] < -0.501 || bounds.min[axis] > grid.cells[axis] as f64 - 0.499)
        {
            return Err(Invalid::new(key, "misses the domain").help("lengths are in metres"));
        } else if !(1..=MOST_AT_ONCE).contains(&self.count) {
            return Err(Invalid::new(part("count"), format!("must be from 1 to {MOST_AT_ONCE}")));
        } else if self.from < 0. {
            return Err(Invalid::new(part("from"), "cannot be negative"));
        }
        let most = (1 << NUMBER_BITS) / self.count;
        let (period, releases) = match (self.every, self.until) {
            (None, None) => (1., 1),
            (None, Some(_)) => return Err(Invalid::new(part("until"), "means nothing without `every`")),
            (Some(_), Some(until)) if until < self.from => return Err(Invalid::new(part("until"), "is before `from`")),
            (Some(every), until) => {
                let every = positive(part("every"), every)?;
                (every / seconds, until.map_or(u64::MAX, |until| ((until - self.from) / every + 1.000_001) as u64))
            }
        };
        let bounds = Bounds { min: inside(bounds.min), max: inside(bounds.max) };
        let set =
            TracerSet { bounds, ball, first: self.from / seconds, period, releases: releases.min(most), table: self };
        let in_a_step = set.table.count as f64 * (1. / period).min(releases as f64);
        if in_a_step > MOST_AT_ONCE as f64 || (releases > most && set.released_by(clock.steps) == most) {
            let limits = format!("the limits are {MOST_AT_ONCE} in {TRACER_STEPS} steps, and 2^{NUMBER_BITS} in all");
            return Err(Invalid::new(part("every"), format!("releases too many tracers; {limits}")));
        }
        Ok(set)
    }

    fn region(&self, key: &str, grid: &Grid, boundary: &Boundary) -> Result<(Bounds, Option<(Point, f64)>), Invalid> {
        let keys = ["box", "sphere", "inlet"].map(|name| format!("{key}.{name}"));
        let canvas = |key| Canvas { key, grid, folder: Path::new(""), flow_axis: 0, shift: [0.; 3] };
        match (&self.cuboid, &self.sphere, &self.inlet) {
            (Some(table), None, None) => Ok((table.corners(canvas(&keys[0]))?, None)),
            (None, Some(table), None) => {
                let bounds = table.draw(canvas(&keys[1]))?.shape.bounds();
                Ok((bounds, Some((bounds.centre(), 0.5 * (bounds.max[0] - bounds.min[0])))))
            }
            (None, None, Some(name)) => {
                let openings = || boundary.faces().filter(|face| face.is_opening());
                let is_meant =
                    |face: &&Face| [&face.label, &face.name()].iter().any(|own| own.eq_ignore_ascii_case(name));
                let face = openings().find(is_meant).ok_or_else(|| {
                    let near = closest(name, openings().map(|face| face.label.as_str()));
                    Invalid::new(&keys[2], format!("there is no inlet `{name}`")).help(
                        near.map_or("name a face, such as x_min, that is one".into(), |near| {
                            format!("did you mean `{near}`?")
                        }),
                    )
                })?;
                let mut bounds = Bounds::EVERYWHERE;
                let at = (face.side * grid.cells[face.axis]) as f64 - 0.5;
                (bounds.min[face.axis], bounds.max[face.axis]) = (at, at);
                Ok((bounds, None))
            }
            _ => Err(Invalid::new(key, "needs exactly one of `box`, `sphere` and `inlet`")),
        }
    }
}

impl TracerSet {
    /// The step of a release: the nearest at which tracers move.
    pub fn step_of(&self, release: u64) -> u64 {
        TRACER_STEPS.saturating_mul((self.first + release as f64 * self.period).round() as u64)
    }

    /// How many releases there are up to a step, its own included.
    pub fn released_by(&self, step: u64) -> u64 {
        let guess = (((step / TRACER_STEPS) as f64 + 0.5 - self.first) / self.period) as u64;
        (guess.saturating_sub(1).min(self.releases)..self.releases)
            .find(|&release| self.step_of(release) > step)
            .unwrap_or(self.releases)
    }

    /// An endless row of places that cover the region's box evenly, each unless it is outside the region.
    ///
    /// They follow Roberts's sequence, whose strides are the powers of 1/g for the root of g^(d+1) = g + 1.
    pub fn places(&self, release: u64) -> impl Iterator<Item = Option<Point>> {
        let Bounds { min, max } = self.bounds;
        let axes: Vec<_> = (0..3).filter(|&axis| max[axis] > min[axis]).collect();
        let root = [2., std::f64::consts::GOLDEN_RATIO, 1.324_717_957_244_746, 1.220_744_084_605_759_5][axes.len()];
        let (mut strides, mut power) = ([0; 3], 2f64.powi(64));
        for axis in axes {
            power /= root;
            strides[axis] = power as u64;
        }
        let first = xxhash_rust::xxh3::xxh3_64_with_seed(self.table.name.as_bytes(), release);
        (0..).map(move |number| {
            let share = |axis: usize| strides[axis].wrapping_mul(first.wrapping_add(number)) as f64 / 2f64.powi(64);
            let place: Point = from_fn(|axis| min[axis] + share(axis) * (max[axis] - min[axis]));
            let is_within = |(centre, radius): (Point, f64)| {
                (0..3).map(|axis| (place[axis] - centre[axis]).powi(2)).sum::<f64>() <= radius * radius
            };
            self.ball.is_none_or(is_within).then_some(place)
        })
    }
}
