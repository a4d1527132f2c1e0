//! `[[probe]]`: points and lines at which the flow is sampled, as weights on the cells around them.

use super::{Scalar, Surface};
use crate::voxelise::{Scenery, Voxelised};
use nalgebra::{SMatrix, SVector};
use rayon::prelude::*;
use rheon_case::Invalid;
use rheon_geometry::Point;
use rheon_kernels::grid::Region;
use rheon_runtime::case::{check_count, check_names};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::array::from_fn;

const MOST_POINTS: usize = 100_000;
const POINTS_ON_A_LINE: usize = 101;
/// The radius, in cells, of the fit that serves near a wall or a face.
const FIT_RADIUS: f64 = 3.2;

/// A point or a line at which the flow is sampled.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProbeTable {
    /// Its label in `probes.csv`.
    name: String,
    /// A point, in metres.
    at: Option<Vec<f64>>,
    /// The start of a line, in metres, in place of `at`.
    from: Option<Vec<f64>>,
    /// The end of the line, in metres.
    to: Option<Vec<f64>>,
    /// The points on the line. Default 101.
    count: Option<usize>,
}

pub struct Probe {
    pub name: String,
    pub at: Point,
    /// Cells of the whole grid. Empty for a point of a line that lies in a body.
    pub weights: Weights,
    /// The body that it lies in, and cells of that; if some scalar is conducted.
    in_body: Option<(usize, Weights)>,
}

type Weights = Vec<([usize; 3], f64)>;

impl Probe {
    /// The cells that give a scalar's value, if it lies in a body that conducts that.
    pub fn in_conductor(&self, scalar: &Scalar) -> Option<&Weights> {
        let (body, weights) = self.in_body.as_ref()?;
        scalar.of_body(*body)?.conducts().then_some(weights)
    }
}

pub fn check(tables: &[ProbeTable], scenery: Scenery, scalars: &[Scalar]) -> Result<Vec<Probe>, Invalid> {
    check_count("probe", tables.len(), MOST_POINTS)?;
    check_names("probe", tables.iter().map(|table| table.name.as_str()))?;
    let (grid, mut probes) = (scenery.grid, Vec::new());
    let is_conductor = |body: usize| scalars.iter().any(|scalar| scalar.of_body(body).is_some_and(Surface::conducts));
    let conducted = scalars.iter().any(Scalar::conducts);
    for (number, table) in tables.iter().enumerate() {
        let key = format!("probe[{number}]");
        let point = |name: &str, values: &[f64]| -> Result<Point, Invalid> {
            let (key, mut point) = (format!("{key}.{name}"), [0.; 3]);
            point[..grid.dimensions].copy_from_slice(&grid.vector(&key, values)?[..grid.dimensions]);
            (0..grid.dimensions).try_for_each(|axis| grid.check_inside(&key, axis, point[axis])).map(|()| point)
        };
        let (from, to, count) = match (&table.at, &table.from, &table.to, table.count) {
            (Some(at), None, None, None) => (point("at", at)?, point("at", at)?, 1),
            (None, Some(from), Some(to), count @ (None | Some(2..))) => {
                (point("from", from)?, point("to", to)?, count.unwrap_or(POINTS_ON_A_LINE))
            }
            _ => return Err(Invalid::new(key, "needs `at`; or `from`, `to` and a `count` of at least 2")),
        };
        if count > MOST_POINTS - probes.len() {
            return Err(Invalid::new(key, format!("brings the probes to more than {MOST_POINTS} points")));
        }
        let first = probes.len();
        probes.par_extend((0..count).into_par_iter().map(|n| {
            let share = n as f64 / (count - 1).max(1) as f64;
            let at = from_fn(|axis| from[axis] + share * (to[axis] - from[axis]));
            let place = from_fn(|axis| if grid.cells[axis] == 1 { 0. } else { grid.place(axis, at[axis]) });
            let in_body = conducted.then(|| in_body(scenery, place)).flatten().filter(|&(body, _)| is_conductor(body));
            Probe { name: table.name.clone(), at, weights: weights(scenery, place), in_body }
        }));
        if probes[first..].iter().all(|probe| probe.weights.is_empty() && probe.in_body.is_none()) {
            return Err(Invalid::new(key, "lies inside a body").help("move it into the fluid, or onto the surface"));
        }
    }
    Ok(probes)
}

fn around(scenery: Scenery, place: Point, reach: f64) -> Region {
    let range = |axis: usize| {
        (place[axis] - reach).ceil() as usize..scenery.grid.cells[axis].min((place[axis] + reach + 1.) as usize)
    };
    (0..3).fold(Region::default(), |region, axis| region.with_range(axis, range(axis)))
}

fn hat(place: Point, cell: [usize; 3]) -> f64 {
    (0..3).map(|axis| 1. - (cell[axis] as f64 - place[axis]).abs()).product()
}

/// The body of the nearest cell, and a trilinear mean over its cells around.
fn in_body(scenery: Scenery, place: Point) -> Option<(usize, Weights)> {
    let corners = around(scenery, place, 1. - 1e-9);
    let weighted: Vec<_> = corners
        .iter()
        .zip(scenery.owners(corners).owners)
        .map(|(cell, owner)| (cell, hat(place, cell), owner))
        .collect();
    let nearest = weighted.iter().max_by(|a, b| a.1.total_cmp(&b.1))?.2;
    let own = || weighted.iter().filter(|&&(.., owner)| owner == nearest);
    let (body, total) =
        (scenery.bodies.solids[usize::from(nearest).checked_sub(1)?].body, own().map(|own| own.1).sum::<f64>());
    Some((body, own().map(|&(cell, weight, _)| (cell, weight / total)).collect()))
}

/// Trilinear between eight fluid cells. Near a wall or a face, a quadratic fit to the fluid that can be reached.
fn weights(scenery: Scenery, place: Point) -> Weights {
    let offset = |cell: [usize; 3]| -> Point { from_fn(|axis| cell[axis] as f64 - place[axis]) };
    let (region, corners) = (around(scenery, place, FIT_RADIUS), around(scenery, place, 1. - 1e-9));
    let fluid = reachable(scenery, &scenery.voxelise(region), region, |cell| squared(offset(cell)));

    let hat = |cell| hat(place, cell);
    if (corners.iter().filter(|corner| fluid.contains(corner)).map(hat).sum::<f64>() - 1.).abs() < 1e-6 {
        return corners.iter().map(|corner| (corner, hat(corner))).collect();
    }
    let basis = |cell: [usize; 3]| {
        let [x, y, z] = offset(cell);
        SVector::from([1., x, y, z, x * x, y * y, z * z, x * y, y * z, z * x])
    };
    let nearness = |cell: [usize; 3]| (1. - squared(offset(cell)) / (FIT_RADIUS * FIT_RADIUS)).max(0.).powi(2);
    // The ridge drops the terms that a narrow gap or a flat grid cannot tell apart.
    let ridge = SMatrix::from_diagonal(&SVector::from([0., 1e-7, 1e-7, 1e-7, 1e-4, 1e-4, 1e-4, 1e-4, 1e-4, 1e-4]));
    let normal = fluid.iter().fold(ridge, |sum, &cell| sum + basis(cell) * basis(cell).transpose() * nearness(cell));
    let Some(factors) = normal.cholesky() else { return Vec::new() };
    let constant = factors.solve(&SVector::<f64, 10>::ith(0, 1.));
    fluid.into_iter().map(|cell| (cell, nearness(cell) * constant.dot(&basis(cell)))).collect()
}

/// The fluid cells that the nearest one is joined to within the region. None if that is more than a link away.
fn reachable(
    scenery: Scenery,
    voxels: &Voxelised,
    region: Region,
    distance: impl Fn([usize; 3]) -> f64,
) -> Vec<[usize; 3]> {
    let local = |cell: [usize; 3]| from_fn(|axis| cell[axis] - region.start[axis]);
    let fluid = || region.iter().filter(|&cell| voxels.is_fluid(local(cell)));
    if voxels.cuts.is_empty() {
        return fluid().collect();
    }
    let nearest = fluid().min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
    let (mut found, mut next) = (Vec::from_iter(nearest.filter(|&cell| distance(cell) <= 3.)), 0);
    while let Some(&cell) = found.get(next) {
        let cut = voxels.cut_at(local(cell));
        for (arriving, c) in scenery.lattice.velocities().iter().enumerate().take(1 + 2 * scenery.grid.dimensions) {
            let neighbour = from_fn(|axis| cell[axis].wrapping_sub_signed(c[axis]));
            if cut >> arriving & 1 == 0 && region.contains(neighbour) && !found.contains(&neighbour) {
                found.push(neighbour);
            }
        }
        next += 1;
    }
    found
}

fn squared(vector: Point) -> f64 {
    vector.iter().map(|part| part * part).sum()
}
