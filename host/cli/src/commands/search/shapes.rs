//! The searches among triangles and spheres. Every rank holds the shapes, and takes a share of the queries.

use super::input::Part;
use super::{Job, Outcome, Search};
use anyhow::{Result, ensure};
use rheon_runtime::{Agreement, BadInput};
use rheon_search::{Index, Predicate, Ray, Shape, Sphere, Triangle};
use std::path::Path;

pub fn near_triangles(job: Job) -> Result<Outcome> {
    let triangles = read_triangles(job)?;
    let centres = job.read_queries(None)?.expect("the arguments need them").coordinates.into_f64();
    let (radius, k) = match *job.search {
        Search::Knn { k, .. } => (f64::INFINITY, Some(k as usize)),
        Search::Radius { radius, .. } => (radius, None),
        _ => unreachable!("only these take triangles"),
    };
    let spheres: Vec<_> = centres.into_iter().map(|centre| Sphere { centre, radius }).collect();
    ask(job, "triangles", &triangles, &spheres, k, k)
}

pub fn cast_rays(job: Job, rays: &Path, radius: Option<f64>, all: bool) -> Result<Outcome> {
    let k = (!all).then_some(1);
    let Some(radius) = radius else {
        return ask(job, "triangles", &read_triangles(job)?, &read_rays(job, rays)?, k, None);
    };
    refuse_period(job)?;
    ensure!(radius.is_finite(), BadInput("--radius must be finite".into()));
    let centres = job.read_points(&job.search.common().points, Part::Whole, &[])?.coordinates.into_f64();
    let spheres: Vec<_> = centres.into_iter().map(|centre| Sphere { centre, radius }).collect();
    ask(job, "spheres", &spheres, &read_rays(job, rays)?, k, None)
}

fn ask<S: Shape<Scalar = f64>>(
    job: Job,
    kind: &'static str,
    shapes: &[S],
    queries: &[impl Predicate<f64> + Sync],
    k: Option<usize>,
    columns: Option<usize>,
) -> Result<Outcome> {
    let index = Index::new(job.device, shapes);
    let rows =
        job.world.agree(index.and_then(|index| k.map_or_else(|| index.all(queries), |k| index.nearest(queries, k))))?;
    let facts = vec![(kind, shapes.len().into()), ("queries", job.total(queries.len()).into())];
    Ok(Outcome { arrays: job.arrays_of_rows(rows, columns), facts })
}

fn refuse_period(job: Job) -> Result<()> {
    ensure!(job.search.common().period.is_empty(), BadInput("--period is for points, not rays or triangles".into()));
    Ok(())
}

fn read_triangles(job: Job) -> Result<Vec<Triangle>> {
    refuse_period(job)?;
    let path = &job.search.common().points;
    let help = if let Search::Rays { .. } = job.search {
        "\nhelp: --radius makes points into spheres that rays can hit"
    } else {
        ""
    };
    let triangles = job
        .read(Part::Whole, |_| rheon_points::read_triangles(path))
        .map_err(|error| BadInput(format!("{error}{help}")))?;
    ensure!(!triangles.is_empty(), BadInput(format!("{} holds no triangles{help}", path.display())));
    Ok(triangles.into_iter().map(Triangle).collect())
}

/// With directions of length 1, so that `t` is a distance.
fn read_rays(job: Job, path: &Path) -> Result<Vec<Ray>> {
    let (matrix, shown) = (job.read_matrix(path, Part::Share)?, path.display());
    let (width, count) = (matrix.width, matrix.values.len() / matrix.width.max(1));
    let first: usize = job.world.all_gather(&[count])[..job.world.rank()].iter().sum();
    let ray = |(row, numbers): (usize, &[f64])| {
        let problem = || format!("{shown} has {width} columns, but a ray is an origin and a direction, of 2 or 3 each");
        ensure!((4..=7).contains(&width), BadInput(problem()));
        let vector = |start: usize| [0, 1, 2].map(|axis| if axis < width / 2 { numbers[start + axis] } else { 0. });
        let (origin, direction @ [x, y, z]) = (vector(0), vector(width / 2));
        let (length, reach) = (x.hypot(y).hypot(z), numbers.get(width / 2 * 2).copied().unwrap_or(f64::INFINITY));
        let is_sound = length.is_normal() && origin.iter().all(|at| at.is_finite()) && reach >= 0.;
        let problem =
            || format!("{shown}: ray {row}, counted from 0, needs a finite origin, a direction, and no negative reach");
        ensure!(is_sound, BadInput(problem()));
        Ok(Ray::new(origin, direction.map(|part| part / length), reach))
    };
    job.world.agree((first..).zip(matrix.values.chunks(width.max(1))).map(ray).collect())
}
