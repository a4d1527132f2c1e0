//! The benchmark's cases. Cells are 1 m across.

use crate::arguments::Geometry;
use rheon_runtime::case::AXES;
use std::f64::consts::{LN_2, PI};

const SPEED: f64 = 0.5;
/// The spheres of a packing are this many radii to the shortest edge, but no smaller than cells resolve.
const RADII_PER_EDGE: f64 = 16.;
const LEAST_RADIUS: f64 = 2.;
/// Larger packings get larger spheres, to stay within the bodies that a case can have.
const MOST_SPHERES: f64 = 20_000.;
const PIPE_FLUID_FRACTION: f64 = 0.15;
/// Where the pipe's axis enters and leaves, as shares of the edges.
const PIPE_ENDS: [[f64; 3]; 2] = [[0., 0.3, 0.3], [1., 0.7, 0.7]];

/// A periodic grid of `size` cells, stirred at the speed of sound.
pub fn gas(size: &[usize]) -> String {
    let faces: String = AXES[..size.len()].iter().map(|axis| format!("{axis} = 'periodic'\n")).collect();
    format!(
        "[domain]\nsize = {size:?}\ncell_size = 1\n[time]\nsteps = 1000000\n[gas]\ngamma = 1.4\n\
         [initial]\ndensity = 1\npressure = '1 / 1.4'\nstirring = 1\n[boundary]\n{faces}"
    )
}

/// A grid of `size` cells. Pores keep the width that they have in one of `unit` cells.
pub fn flow(geometry: Geometry, size: &[usize], unit: &[usize]) -> String {
    let edges: Vec<_> = size.iter().map(|&cells| cells as f64).collect();
    let shortest = |size: &[usize]| size.iter().copied().fold(usize::MAX, usize::min) as f64;
    let across = |kind: &str| format!("y = '{kind}'\nz = '{}'", if size.len() == 3 { kind } else { "periodic" });
    let periodic = format!("[boundary]\nx = 'periodic'\n{}", across("periodic"));
    let fed = |velocity: &[f64]| {
        format!(
            "[initial]\nvelocity = {velocity:?}\n\
             [boundary]\nx_min = {{ type = 'inlet', velocity = {velocity:?} }}\nx_max = 'outlet'\n{}",
            across("wall")
        )
    };
    let setting = match geometry {
        Geometry::Box => {
            format!("[initial]\nvelocity = ['{SPEED} * sin(2 * pi * y / {})', 0, 0]\n{periodic}", edges[1])
        }
        Geometry::Channel => {
            let (centre, radius) = (point(&edges, [0.3, 0.5, 0.5]), shortest(size) / 8.);
            format!("{}\n[[body]]\nsphere = {{ center = {centre:?}, radius = {radius:?} }}", fed(&[SPEED, 0., 0.]))
        }
        Geometry::Porous => {
            let (radius, spheres) = packing(&edges, shortest(unit) / RADII_PER_EDGE);
            // Permeability goes with the radius squared, so the speed is about the same at any size.
            format!("acceleration = [{:?}, 0, 0]\n{periodic}\n{spheres}", SPEED / (radius * radius))
        }
        Geometry::Pipe => {
            let (direction, body) = pipe(&edges);
            format!("{}\n{body}", fed(&direction.into_iter().map(|part| SPEED * part).collect::<Vec<_>>()))
        }
    };
    format!(
        "[domain]\nsize = {size:?}\ncell_size = 1\n[time]\nsteps = 1000000\n\
         [flow]\nviscosity = 0.5\ndensity = 1\nreference_velocity = 1\n{setting}"
    )
}

fn point(edges: &[f64], shares: [f64; 3]) -> Vec<f64> {
    edges.iter().zip(shares).map(|(edge, share)| share * edge).collect()
}

/// The radius and tables of overlapping spheres. Randomly placed, n of volume v leave exp(-n v / V) of V open.
fn packing(edges: &[f64], radius: f64) -> (f64, String) {
    let (dimensions, unit_ball) = (edges.len() as f64, if edges.len() == 3 { 4. / 3. * PI } else { PI });
    let of_unit_radius = LN_2 * edges.iter().product::<f64>() / unit_ball;
    let radius = radius.max(LEAST_RADIUS).max((of_unit_radius / MOST_SPHERES).powf(dimensions.recip()));
    let mut random = fastrand::Rng::with_seed(1);
    let sphere = |_| {
        let centre = point(edges, [(); 3].map(|()| random.f64()));
        format!("[[body]]\nwalls = 'halfway'\nsphere = {{ center = {centre:?}, radius = {radius:?} }}\n")
    };
    (radius, (0..(of_unit_radius / radius.powf(dimensions)).round() as usize).map(sphere).collect())
}

/// The direction and table of a tilted container.
fn pipe(edges: &[f64]) -> (Vec<f64>, String) {
    let along = |share: f64| {
        let [first, last] = PIPE_ENDS;
        point(edges, std::array::from_fn(|axis| first[axis] + share * (last[axis] - first[axis])))
    };
    let span: Vec<_> = along(1.).into_iter().zip(along(0.)).map(|(to, from)| to - from).collect();
    let length = span.iter().map(|part| part * part).sum::<f64>().sqrt();
    let section = PIPE_FLUID_FRACTION * edges.iter().product::<f64>() / length;
    let radius = if edges.len() == 3 { (section / PI).sqrt() } else { section / 2. };
    // Its ends lie well outside the domain.
    let (from, to) = (along(-1.), along(2.));
    (
        span.into_iter().map(|part| part / length).collect(),
        format!("[[body]]\ncontainer = true\ncylinder = {{ from = {from:?}, to = {to:?}, radius = {radius:?} }}"),
    )
}
