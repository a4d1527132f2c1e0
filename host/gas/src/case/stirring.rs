//! Random fields without divergence, made of the waves that fit one or two times in the domain.

use rheon_case::Invalid;
use rheon_kernels::gas::{MOST_WAVES, Mode};
use rheon_kernels::grid::Region;
use rheon_runtime::case::{Grid, positive};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::f64::consts::{FRAC_PI_2, TAU};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The draw that the first state is stirred with.
const FIRST_STATE: u64 = u64::MAX;

/// A random force without divergence.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stirring {
    /// The root mean square, in m/s^2.
    pub acceleration: f64,
    /// The seconds in which one random field turns into the next.
    pub correlation_time: f64,
    /// When it stops, in seconds. By default it goes on.
    pub until: Option<f64>,
}

pub fn check_strength(key: &str, strength: f64, grid: &Grid) -> Result<f64, Invalid> {
    match (0..grid.dimensions).filter(|&axis| grid.cells[axis] > 2 * MOST_WAVES).count() {
        2.. => positive(key, strength),
        _ => Err(Invalid::new(key, "needs two axes of 5 cells or more, as it makes eddies")),
    }
}

impl Stirring {
    pub fn check(&self, grid: &Grid) -> Result<(), Invalid> {
        check_strength("gas.stirring.acceleration", self.acceleration, grid)?;
        positive("gas.stirring.correlation_time", self.correlation_time).map(drop)
    }

    /// The acceleration at a time, times `scale`; none once it has stopped. It depends on the time alone.
    pub fn modes(&self, grid: &Grid, seed: u64, time: f64, scale: f64) -> Option<Vec<Mode>> {
        let turns = time / self.correlation_time;
        let (later, earlier) = libm::sincos(FRAC_PI_2 * turns.fract());
        let draws = [(turns as u64, earlier), ((turns as u64).wrapping_add(1), later)];
        self.until.is_none_or(|until| time < until).then(|| modes(grid, seed, &draws, self.acceleration * scale))
    }

    pub fn first_modes(grid: &Grid, seed: u64, strength: f64) -> Vec<Mode> {
        modes(grid, seed, &[(FIRST_STATE, 1.)], strength)
    }
}

/// A weighted sum of draws, with `strength` as its root mean square.
fn modes(grid: &Grid, seed: u64, draws: &[(u64, f64)], strength: f64) -> Vec<Mode> {
    let most = MOST_WAVES as i32;
    let has_waves = |axis: usize| axis < grid.dimensions && grid.cells[axis] > 2 * MOST_WAVES;
    let all = Region::whole([2 * MOST_WAVES + 1; 3]).iter().map(|place| place.map(|place| place as i32 - most));
    let fits = |waves: &[i32; 3]| {
        let is_long = waves.iter().map(|count| count * count).sum::<i32>() <= most * most;
        is_long && *waves > [0; 3] && (0..3).all(|axis| waves[axis] == 0 || has_waves(axis))
    };
    let mode = |waves: [i32; 3]| {
        let drawn = |axis: usize, part: u64| {
            let key = |draw: u64| [draw, waves[0] as u64, waves[1] as u64, waves[2] as u64, axis as u64, part];
            draws
                .iter()
                .filter(|_| has_waves(axis))
                .map(|&(draw, weight)| weight * normal(seed, key(draw)))
                .sum::<f64>()
        };
        let number: [f64; 3] = from_fn(|axis| f64::from(waves[axis]) / grid.length(axis));
        let dot = |vector: [f64; 3]| (0..3).map(|axis| vector[axis] * number[axis]).sum::<f64>();
        let [real, imaginary] = [0, 1].map(|part| {
            let vector = from_fn(|axis| drawn(axis, part));
            from_fn::<_, 3, _>(|axis| vector[axis] - number[axis] * dot(vector) / dot(number))
        });
        Mode { waves, amplitudes: from_fn(|axis| [real[axis], imaginary[axis]]) }
    };
    let mut modes: Vec<_> = all.filter(fits).map(mode).collect();
    let mean_square =
        0.5 * modes.iter().flat_map(|mode| mode.amplitudes.as_flattened()).map(|part| part * part).sum::<f64>();
    modes
        .iter_mut()
        .flat_map(|mode| mode.amplitudes.as_flattened_mut())
        .for_each(|part| *part *= strength / mean_square.sqrt());
    modes
}

/// By Box and Muller's transform.
fn normal(seed: u64, key: [u64; 6]) -> f64 {
    let bits = xxh3_64_with_seed(key.map(u64::to_le_bytes).as_flattened(), seed);
    let [radius, angle] = [bits >> 32, bits & 0xffff_ffff].map(|bits| (bits as f64 + 0.5) / (1u64 << 32) as f64);
    (-2. * libm::log(radius)).sqrt() * libm::cos(TAU * angle)
}
