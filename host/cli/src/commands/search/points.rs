//! The searches among points.

use super::arguments::Interpolate;
use super::arrays::{Array, Real};
use super::input::Part;
use super::{Job, Outcome, Search};
use anyhow::{Result, ensure};
use rheon_points::{Coordinates, Points};
use rheon_runtime::{Agreement, BadInput};
use rheon_search::{Cloud, Fit, NO_ID, NONE, OPEN, Sides, SpanningTree, Spread};

const DEFAULT_CLUSTER_SIZE: u32 = 5;
/// Their neighbours and shares take half a gigabyte.
const INTERPOLATED_AT_ONCE: usize = 1 << 20;

/// What is searched, in the precision chosen.
struct Input<'a, T> {
    points: &'a [[T; 3]],
    queries: Option<&'a [[T; 3]]>,
    sides: Sides,
    dimensions: usize,
    /// The columns that were read with the points.
    values: Vec<f64>,
    width: usize,
}

pub fn search(job: Job) -> Result<Outcome> {
    let (part, columns) = match job.search {
        Search::Interpolate(interpolate) => (Part::Whole, &interpolate.fields[..]),
        _ => (Part::Share, &[][..]),
    };
    let (points, queries) = (job.read_points(&job.search.common().points, part, columns)?, job.read_queries()?);
    queries.as_ref().map(|queries| job.check_alike(&points, queries)).transpose()?;
    let (sides, Points { dimensions, coordinates, values, names }) = (job.sides(&points)?, points);
    let count = if part == Part::Whole { coordinates.len() } else { job.world.total(coordinates.len()) };
    let queries = queries.map(|queries| queries.coordinates);
    let mut facts = vec![("points", count.into())];
    facts.extend(queries.as_ref().map(|queries| ("queries", job.world.total(queries.len()).into())));

    // Across a periodic face, single precision would lose most of a short distance's digits.
    let is_single = sides == OPEN && [&coordinates].into_iter().chain(&queries).all(|set| job.suits_single(set));
    let width = names.len();
    let mut outcome = match (coordinates, queries) {
        (Coordinates::F32(points), queries) if is_single => {
            let queries = if let Some(Coordinates::F32(queries)) = &queries { Some(&queries[..]) } else { None };
            in_precision(job, Input { points: &points, queries, sides, dimensions, values, width }, count)?
        }
        (points, queries) => {
            let (points, queries) = (points.into_f64(), queries.map(Coordinates::into_f64));
            in_precision(
                job,
                Input { points: &points, queries: queries.as_deref(), sides, dimensions, values, width },
                count,
            )?
        }
    };
    outcome.facts.splice(..0, facts);
    Ok(outcome)
}

fn in_precision<T: Real>(job: Job, input: Input<T>, count: usize) -> Result<Outcome> {
    match job.search {
        Search::Interpolate(arguments) => interpolate(job, arguments, input),
        _ if job.world.size() > 1 => on_ranks(job, &input, count),
        _ => alone(job, &input),
    }
}

fn alone<T: Real>(job: Job, input: &Input<T>) -> Result<Outcome> {
    let cloud = Cloud::periodic(job.device, input.points, input.sides)?;
    let of_rows = |rows, columns| Outcome { arrays: job.arrays_of_rows(rows, columns), facts: Vec::new() };
    Ok(match (job.search, input.queries) {
        (&Search::Knn { k, .. }, None) => of_rows(cloud.nearest(k as usize)?, Some(k as usize)),
        (&Search::Knn { k, .. }, Some(queries)) => of_rows(cloud.nearest_to(queries, k as usize)?, Some(k as usize)),
        (&Search::Radius { radius, .. }, None) => of_rows(cloud.within(radius)?, None),
        (&Search::Radius { radius, .. }, Some(queries)) => of_rows(cloud.within_of(queries, radius)?, None),
        (&Search::Dbscan { eps, min_points, .. }, _) => {
            let labels = cloud.dbscan(eps, min_points)?;
            Outcome { facts: census(job, &labels, NONE), arrays: vec![Array::of::<i32, _>(labels, None)] }
        }
        (&Search::Hdbscan { min_cluster_size, min_points, .. }, _) => {
            let size = min_cluster_size.or(min_points).unwrap_or(DEFAULT_CLUSTER_SIZE).max(2);
            let (labels, tree) = cloud.hdbscan(size as usize, min_points.unwrap_or(size) as usize)?;
            let (facts, mut arrays) = (census(job, &labels, NONE), of_tree(tree).arrays);
            arrays.insert(0, Array::of::<i32, _>(labels, None));
            Outcome { arrays, facts }
        }
        _ => of_tree(cloud.spanning_tree()?),
    })
}

fn on_ranks<T: Real>(job: Job, input: &Input<T>, count: usize) -> Result<Outcome> {
    let spread = Spread::new(job.world, job.device, input.points, None, input.sides)?;
    let of_found = |found, columns| Outcome { arrays: job.arrays_of_found(found, count, columns), facts: Vec::new() };
    let mut outcome = match (job.search, input.queries) {
        (&Search::Knn { k, .. }, None) => of_found(spread.nearest(k as usize)?, Some(k as usize)),
        (&Search::Knn { k, .. }, Some(queries)) => of_found(spread.nearest_to(queries, k as usize)?, Some(k as usize)),
        (&Search::Radius { radius, .. }, None) => of_found(spread.within(radius)?, None),
        (&Search::Radius { radius, .. }, Some(queries)) => of_found(spread.within_of(queries, radius)?, None),
        (&Search::Dbscan { eps, min_points, .. }, _) => {
            let labels = spread.dbscan(eps, min_points)?;
            Outcome { facts: census(job, &labels, NO_ID), arrays: vec![Array::of_ids(labels, count, None)] }
        }
        _ => unreachable!("the other searches are not spread"),
    };
    outcome.facts.push(("largest_part", job.world.greatest(spread.part_len()).into()));
    Ok(outcome)
}

/// Collective.
fn census<L: Copy + PartialEq + Into<u64>>(job: Job, labels: &[L], none: L) -> Vec<(&'static str, serde_json::Value)> {
    let own = labels.iter().map(|&label| if label == none { 0 } else { label.into() + 1 }).max().unwrap_or(0);
    let (clusters, noise) = (job.world.greatest(own), labels.iter().filter(|&&label| label == none));
    vec![("clusters", clusters.into()), ("noise", job.world.total(noise.count()).into())]
}

fn of_tree<T: Real>(SpanningTree { edges, weights }: SpanningTree<T>) -> Outcome {
    let facts = vec![("weight", weights.iter().fold(0., |sum, weight| sum + weight.to_f64()).into())];
    Outcome { facts, arrays: vec![Array::of::<i32, _>(edges, Some(2)), Array::of::<T, _>(weights, None)] }
}

/// Every rank holds the points, and takes a share of the queries.
fn interpolate<T: Real>(job: Job, arguments: &Interpolate, input: Input<T>) -> Result<Outcome> {
    let (mut values, mut width, count) = (input.values, input.width, input.points.len());
    if let Some(path) = &arguments.values {
        let matrix = job.read_matrix(path, Part::Whole)?;
        (values, width) = (matrix.values, matrix.width);
        let (rows, points) = (values.len() / width.max(1), arguments.common.points.display());
        ensure!(
            rows == count,
            BadInput(format!("{} has {rows} rows, but {points} has {count} points", path.display()))
        );
    }
    let usual = Fit::of_degree(arguments.degree.into(), input.dimensions);
    let fit = Fit { neighbours: arguments.k.map_or(usual.neighbours, usize::from), ..usual };
    let (cloud, mut results) = (Cloud::periodic(job.device, input.points, input.sides)?, Vec::new());
    let interpolated = input.queries.unwrap_or_default().chunks(INTERPOLATED_AT_ONCE).try_for_each(|queries| {
        cloud.interpolator(queries, fit)?.apply(&values, width).map(|batch| results.extend_from_slice(&batch))
    });
    job.world.agree(interpolated)?;
    Ok(Outcome { arrays: vec![Array::of::<f64, _>(results, (width > 1).then_some(width))], facts: Vec::new() })
}
