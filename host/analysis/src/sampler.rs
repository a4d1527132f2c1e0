//! From cells to a sample's points. Each rank sends the root its fluid cells near them, and the root fits a plane to
//! each point's nearest. So a point on a wall gets the value at the wall, whatever the ranks.

use crate::sample::Samples;
use anyhow::Result;
use rayon::prelude::*;
use rheon_kernels::grid::{self, Region, flatten, unflatten};
use rheon_runtime::case::Grid;
use rheon_runtime::{Agreement, Field, Observed, Place, Points, Solver};
use rheon_search::{Cloud, Fit, Interpolator};
use std::array::from_fn;

/// In cells. It takes in a fit's neighbours even where a wall hides half of them.
const REACH: f64 = 2.5;
/// A point with no fluid cell this near is inside a body.
const FARTHEST_CELL: f64 = 1.8;

pub struct Sampler<'a> {
    samples: &'a Samples,
    place: Place<'a>,
    /// The box of this rank's cells, and which of its samples they are.
    region: grid::Samples,
    cells: Vec<usize>,
    /// On the root.
    fits: Option<Fits<'a>>,
}

struct Fits<'a> {
    /// The cells as they come from the ranks, in the order of the grid.
    order: Vec<usize>,
    /// The points that get values.
    points: Vec<usize>,
    planes: Interpolator<'a>,
    /// For the fields that only the cells at walls have.
    means: Option<Interpolator<'a>>,
}

impl<'a> Sampler<'a> {
    /// Collective.
    pub fn new(samples: &'a Samples, place: Place<'a>, solver: &mut dyn Solver) -> Result<Self> {
        let (block, grid) = (place.block().region, &samples.grid);
        let mut is_near = vec![false; block.cells()];
        for point in samples.places().flatten() {
            cells_near(grid, block, point, |cell| is_near[flatten(block.relative(cell), block.size)] = true);
        }
        let near: Vec<_> =
            (0..block.cells()).filter(|&cell| is_near[cell]).map(|cell| unflatten(cell, block.size)).collect();
        let hull = near
            .iter()
            .map(|&start| Region { start, size: [1; 3] })
            .reduce(Region::hull)
            .unwrap_or(Region::whole([0; 3]));
        let region = grid::Samples { first: hull.start, count: hull.size, stride: 1 };
        let types = Observed::new(solver, place.device, &samples.observed[samples.observed.len() - 1..], region)?;
        let cells = near.into_iter().map(|cell| flatten(hull.relative(cell), hull.size));
        let cells: Vec<_> = cells.filter(|&cell| types.value(0, cell) == 0.).collect();

        let number = |&cell: &usize| flatten(from_fn(|axis| block.start[axis] + hull.cell(cell)[axis]), grid.cells);
        let numbers = place.world.gather(&cells.iter().map(number).collect::<Vec<_>>()).concat();
        let fits = place.world.on_root(|| Fits::new(samples, place, &numbers))?;
        Ok(Self { samples, place, region, cells, fits })
    }

    /// All the points on the root, and none on the other ranks. Collective.
    pub fn take(&self, solver: &mut dyn Solver) -> Result<Points> {
        let (_span, fields) =
            (tracing::debug_span!("sample").entered(), &self.samples.observed[..self.samples.observed.len() - 1]);
        let observed = &Observed::new(solver, self.place.device, fields, self.region)?;
        let own =
            self.cells.iter().flat_map(|&cell| (0..observed.arrays()).map(move |array| observed.value(array, cell)));
        let all = self.place.world.gather(&own.collect::<Vec<_>>()).concat();
        let Some(fits) = &self.fits else { return Ok(Points::default()) };
        let positions = self.samples.positions.clone();
        Ok(Points {
            ids: (0..positions.len() as u64).collect(),
            values: fits.apply(fields, &all, positions.len())?,
            positions,
        })
    }
}

/// Calls `found` with the block's cells within reach of a point.
fn cells_near(grid: &Grid, block: Region, point: [f64; 3], mut found: impl FnMut([usize; 3])) {
    let along = |axis: usize| {
        let images = (point[axis] - REACH).ceil() as i64..=(point[axis] + REACH).floor() as i64;
        images.filter_map(move |image| {
            let cell = if grid.periodic[axis] { image.rem_euclid(grid.cells[axis] as i64) } else { image };
            let cell = usize::try_from(cell).ok().filter(|cell| block.range(axis).contains(cell))?;
            Some((cell, (image as f64 - point[axis]).powi(2)))
        })
    };
    for ((z, far_z), (y, far_y)) in along(2).flat_map(|z| along(1).map(move |y| (z, y))) {
        along(0).filter(|(_, far_x)| far_x + far_y + far_z <= REACH * REACH).for_each(|(x, _)| found([x, y, z]));
    }
}

impl<'a> Fits<'a> {
    fn new(samples: &Samples, place: Place<'a>, numbers: &[usize]) -> Result<Self> {
        let (grid, mut order) = (&samples.grid, (0..numbers.len()).collect::<Vec<_>>());
        place.device.host().install(|| order.par_sort_by_key(|&cell| numbers[cell]));
        let centres: Vec<_> =
            order.iter().map(|&cell| unflatten(numbers[cell], grid.cells).map(|at| at as f64)).collect();
        let cloud = Cloud::periodic(place.device, &centres, crate::sides(grid))?;

        let (inside, places): (Vec<_>, Vec<_>) =
            samples.places().enumerate().filter_map(|(point, at)| Some((point, at?))).unzip();
        let nearest = cloud.nearest_to(&places, 1)?;
        let wet =
            inside.into_iter().zip(places).zip(nearest.distances.iter()).filter(|(_, gap)| **gap <= FARTHEST_CELL);
        let (points, places): (Vec<_>, Vec<_>) = wet.map(|(point, _)| point).unzip();
        if points.len() < samples.positions.len() {
            let (dry, all) = (samples.positions.len() - points.len(), samples.positions.len());
            tracing::warn!("{dry} of a sample's {all} points lie outside the domain or deep in a body, and get NaN");
        }
        let fit = Fit::of_degree(1, grid.cells.iter().filter(|&&cells| cells > 1).count());
        let means = samples
            .observed
            .iter()
            .any(|field| field.on_walls)
            .then(|| cloud.interpolator(&places, Fit { degree: 0, ..fit }));
        Ok(Self { order, points, planes: cloud.interpolator(&places, fit)?, means: means.transpose()? })
    }

    /// From every component of the fields in each cell, to those at each of `count` points.
    fn apply(&self, fields: &[Field], cells: &[f64], count: usize) -> Result<Vec<f64>> {
        let (width, mut first) = (fields.iter().map(Field::components).sum::<usize>(), 0);
        let mut values = vec![f64::NAN; count * width];
        for field in fields {
            let components = field.components();
            let of_cells = self.order.iter().map(|&cell| &cells[cell * width + first..][..components]);
            let means = self.means.as_ref().filter(|_| field.on_walls);
            // The mean over the cells that have a value is that over all, divided by their share.
            let has_value = |cell: &[f64]| means.map(|_| f64::from(cell.iter().any(|&value| value != 0.)));
            let given: Vec<_> = of_cells.flat_map(|cell| cell.iter().copied().chain(has_value(cell))).collect();
            let columns = components + usize::from(means.is_some());
            for (point, fitted) in
                self.points.iter().zip(means.unwrap_or(&self.planes).apply(&given, columns)?.chunks(columns))
            {
                let share = fitted.get(components).map_or(1., |share| share.max(f64::MIN_POSITIVE));
                (0..components)
                    .for_each(|component| values[point * width + first + component] = fitted[component] / share);
            }
            first += components;
        }
        Ok(values)
    }
}
