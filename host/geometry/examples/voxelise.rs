//! Times each stage from a mesh file to the links of a 256^3 grid.
//!
//!     cargo run --release -p rheon-geometry --example voxelise [MESH]
//!
//! Without a file, it writes a sphere of a million triangles.

#[path = "../tests/common/mod.rs"]
mod common;

use rayon::prelude::*;
use rheon_geometry::{Mesh, Shape};
use rheon_kernels::grid::Region;
use std::array::from_fn;
use std::path::PathBuf;
use std::time::Instant;

const CELLS: usize = 256;

fn timed<T>(stage: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    eprintln!("{stage:>10} {:.3} s", start.elapsed().as_secs_f64());
    result
}

fn voxelise(path: PathBuf) -> Result<(), rheon_geometry::Error> {
    let mesh = timed("read", || Mesh::read(path))?;
    let (triangles, bounds) = (mesh.triangles(), mesh.bounds());
    let scale = (CELLS - 16) as f64 / (0..3).map(|axis| bounds.max[axis] - bounds.min[axis]).fold(0., f64::max);
    let onto_grid = |point: [f64; 3]| from_fn(|axis| 8.3 + scale * (point[axis] - bounds.min[axis]));
    let shape = timed("build", || mesh.transformed(onto_grid).into_shape());

    let grid = Region::whole([CELLS; 3]);
    let marks = timed("classify", || shape.classify(grid));
    let hits_from = |index| {
        let from = grid.cell(index).map(|at| at as f64);
        common::links().filter_map(|step| shape.first_hit(from, from_fn(|axis| from[axis] + step[axis]))).count()
    };
    let near: Vec<_> = (0..marks.len()).filter(|&index| marks[index].near && !marks[index].inside).collect();
    let hits: usize = timed("links", || near.par_iter().copied().map(hits_from).sum());

    let inside = marks.iter().filter(|mark| mark.inside).count();
    println!("{triangles} triangles, {inside} cells inside, {} near outside, {hits} links cut", near.len());
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let sphere = folder.path().join("sphere.stl");
    let given = std::env::args_os().nth(1).map(PathBuf::from);
    if given.is_none() {
        std::fs::write(&sphere, common::binary_stl(&common::sphere([0.; 3], 1., 501)))?;
    }
    Ok(timed("in all", || voxelise(given.unwrap_or(sphere))).map_err(|error| error.to_string())?)
}
