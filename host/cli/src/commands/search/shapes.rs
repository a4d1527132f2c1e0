//! The searches among triangles and spheres. Every rank holds the shapes, and takes a share of the queries.

use super::input::Part;
use super::{Job, Outcome, Search, rays};
use anyhow::{Result, ensure};
use rheon_runtime::{Agreement, BadInput};
use rheon_search::{Index, Predicate, Shape, Sphere, Triangle};
use std::path::Path;

pub fn near_triangles(job: Job) -> Result<Outcome> {
    let triangles = read_triangles(job)?;
    let centres = job.read_queries()?.expect("the arguments need them").coordinates.into_f64();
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
        let triangles = read_triangles(job)?;
        let rays = rays::read(job, rays, triangles.iter().flat_map(|triangle| &triangle.0))?;
        return ask(job, "triangles", &triangles, &rays, k, None);
    };
    refuse_period(job)?;
    ensure!(radius.is_finite(), BadInput("--radius must be finite".into()));
    let centres = job.read_points(&job.search.common().points, Part::Whole, &[])?.coordinates.into_f64();
    let spheres: Vec<_> = centres.into_iter().map(|centre| Sphere { centre, radius }).collect();
    ask(job, "spheres", &spheres, &rays::read(job, rays, spheres.iter().map(|sphere| &sphere.centre))?, k, None)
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
    let facts = vec![(kind, shapes.len().into()), ("queries", job.world.total(queries.len()).into())];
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
