//! Picking the shape of a GPU's tiles. A model ranks the shapes, and the best few are timed. All give the same bits.

use anyhow::Result;
use rheon_kernels::flow::Marches;
use rheon_runtime::device::Capacity;
use rheon_runtime::step::GpuTile;
use std::time::{Duration, Instant};

const CANDIDATES: usize = 12;
const ROUNDS: usize = 3;
/// No launch of a trial starts later than this.
const PATIENCE: Duration = Duration::from_millis(250);
const MOST_MARCHES: usize = 16;
const MOST_BLOCKS_ALONG_Y: usize = 65535;
/// A multiprocessor with fewer warps than this waits for memory, and so is no sooner done.
const BUSY_WARPS: usize = 12;

/// What a kernel allows in a block.
#[derive(Clone, Copy)]
pub struct Limits {
    pub warps: usize,
    /// For so many warps.
    pub shared_bytes: fn(usize) -> usize,
}

/// How many cover a slab along each axis.
pub fn tiles(tile: GpuTile, [length, rows, planes]: [usize; 3]) -> [usize; 3] {
    [length.div_ceil(Marches::WIDTH), rows.div_ceil(tile.rows - 2), planes.div_ceil(tile.planes)]
}

/// Those worth trying on a slab, the likeliest first; or the one asked for, as far as the GPU allows.
pub fn shapes(
    limits: Limits,
    capacity: Capacity,
    slab: [usize; 3],
    dimensions: usize,
    asked: Option<GpuTile>,
) -> Vec<GpuTile> {
    let warps =
        (2..=limits.warps).rev().find(|&warps| (limits.shared_bytes)(warps) <= capacity.shared_bytes).unwrap_or(2);
    if let Some(tile) = asked {
        return vec![GpuTile {
            rows: tile.rows.min(2 * warps),
            planes: tile.planes.max(slab[2].div_ceil(MOST_BLOCKS_ALONG_Y)),
            ..tile
        }];
    }
    let mut lengths: Vec<_> = (1..=MOST_MARCHES).map(|marches| slab[2].div_ceil(marches)).collect();
    lengths.dedup();
    let heights = (2..=warps.min(slab[1].div_ceil(2) + 1)).map(|warps| 2 * warps);
    let mut shapes: Vec<_> =
        heights.flat_map(|rows| lengths.iter().map(move |&planes| GpuTile { rows, planes, slab: None })).collect();
    shapes.sort_by_key(|&tile| {
        // Starting a march takes about as long as a plane.
        let ([along_x, along_y, marches], planes) = (tiles(tile, slab), tile.planes + 2 * (dimensions - 2) + 1);
        let (blocks, at_once) =
            ((along_x * along_y * marches).div_ceil(capacity.multiprocessors), limits.warps / (tile.rows / 2));
        let wave = |blocks: usize| if blocks == 0 { 0 } else { (blocks * tile.rows / 2).max(BUSY_WARPS) };
        let busiest = blocks / at_once * wave(at_once) + wave(blocks % at_once);
        // The busiest multiprocessor and the memory that all share count alike.
        (busiest * capacity.multiprocessors + along_x * (slab[1] / 2 + along_y) * marches) * planes
    });
    shapes.truncate(CANDIDATES);
    shapes
}

/// `run` launches with a shape, and waits.
pub fn fastest(shapes: &[GpuTile], mut run: impl FnMut(GpuTile) -> Result<()>) -> Result<GpuTile> {
    let (start, mut best) = (Instant::now(), (Duration::MAX, shapes[0]));
    let launches = if shapes.len() > 1 { ROUNDS * shapes.len() } else { 0 };
    for &tile in shapes.iter().cycle().take(launches).take_while(|_| start.elapsed() < PATIENCE) {
        let launch = Instant::now();
        run(tile)?;
        let time = launch.elapsed();
        tracing::trace!("tiles of {} rows and {} planes took {time:?}", tile.rows, tile.planes);
        best = std::cmp::min_by_key(best, (time, tile), |(time, _)| *time);
    }
    Ok(best.1)
}
