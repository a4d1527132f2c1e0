//! `rheon bench --search`: clustering on one device, tree building included.

use crate::arguments::Bench;
use crate::commands::{open_device, print_facts};
use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;
use rheon_comm::World;
use rheon_runtime::Fact;
use rheon_runtime::case::rounded;
use rheon_runtime::device::{Buffer, Device};
use rheon_search::Cloud;
use std::array::from_fn;
use std::f64::consts::TAU;
use std::time::Instant;

const HALOES: f64 = 2000.;
const BACKGROUND: f64 = 0.3;
/// In mean spacings, as cosmologists find haloes.
const LINKING_LENGTH: f64 = 0.168;
/// The first also compiles a GPU's kernels.
const REPEATS: usize = 3;

pub fn bench(arguments: &Bench, count: usize) -> Result<()> {
    let device = &open_device(&arguments.hardware.processors, &World::alone())?;
    let points: Vec<_> = device.host().install(|| (0..count as u64).into_par_iter().map(clustered).collect());
    let (cloud, eps) = (|| Cloud::new(device, &points), LINKING_LENGTH / (count as f64).cbrt());
    let dbscan = best_seconds(|| cloud()?.dbscan(eps, 2).map(drop))?;
    let emst = best_seconds(|| cloud()?.spanning_tree().map(drop))?;
    let copies = [copying(device, &points, 1)?, copying(device, &points, 3)?];
    let shown = |seconds: f64| format!("{} s", rounded(seconds, 3));
    let facts = vec![
        Fact::new("device_name", device.name()).shown("device", device.name()),
        Fact::new("points", count).shown("points", count.to_string()),
        Fact::new("dbscan_seconds", dbscan).shown("DBSCAN", shown(dbscan)),
        Fact::new("dbscan_seconds_without_copies", dbscan - copies[0]),
        Fact::new("emst_seconds", emst).shown("spanning tree", shown(emst)),
        Fact::new("emst_seconds_without_copies", emst - copies[1]),
    ];
    print_facts(facts, &arguments.report)
}

fn best_seconds(work: impl Fn() -> Result<()>) -> Result<f64> {
    (0..REPEATS).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64().min(best))
    })
}

/// The time to bring the points to a GPU, and some words for each back. Published times leave that out.
fn copying(device: &Device, points: &[[f32; 3]], words: usize) -> Result<f64> {
    if !device.is_gpu() {
        return Ok(0.);
    }
    let results = || Buffer::<u32>::zeroed(device, words * points.len())?.into_host(device);
    best_seconds(|| Buffer::from_slice(device, points).and_then(|_| results()).map(drop))
}

/// In the unit cube, where most lie in Plummer spheres whose masses fall as 1, 1/2, 1/3 and so on.
fn clustered(number: u64) -> [f32; 3] {
    let mut random = Rng::with_seed(Rng::with_seed(number).u64(..));
    if random.f64() < BACKGROUND {
        return from_fn(|_| random.f32());
    }
    let halo = (0.5 * (2. * HALOES).powf(random.f64())).round();
    let (mass, mut centre) = (1. / (halo * (2. * HALOES).ln()), Rng::with_seed(halo.to_bits()));
    let radius = 0.02 * mass.cbrt() / ((0.99 * random.f64()).powf(-2. / 3.) - 1.).sqrt();
    let (height, (sin, cos)) = (2. * random.f64() - 1., (TAU * random.f64()).sin_cos());
    let across = (1. - height * height).sqrt();
    [across * cos, across * sin, height].map(|part| (centre.f64() + radius * part).rem_euclid(1.) as f32)
}
