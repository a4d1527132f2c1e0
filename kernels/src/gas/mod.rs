//! Compressible flow of an ideal gas by the piecewise parabolic method, one axis at a time (Colella and Woodward, 1984).
//!
//! A cell stores its density, momentum, total energy, and the density of a passive material. In a sweep, the first
//! component of a vector is the one along its axis.

/// Repeats `$body` for each of a cell's values.
macro_rules! each_value {
    ($index:ident $body:block) => { unroll!($index in [0, 1, 2, 3, 4, 5] $body) };
}

mod ghosts;
mod kick;
mod observe;
mod parabola;
mod riemann;
mod state;
mod survey;
mod sweep;
mod tracing;

pub use ghosts::{Face, FillGhosts};
pub use kick::{Kick, MOST_WAVES, Mode, ROW_TERMS, StirRows};
pub use observe::Observe;
pub use state::{DENSITY, ENERGY, Ideal, MATERIAL, PRESSURE, Pencils, State, VALUES, Values};
pub use survey::{Inspect, Survey};
pub use sweep::{GHOSTS, Sweep};

/// The compiled kernels; empty without the `ptx` feature.
pub const PTX: &str = cfg_select! {
    feature = "ptx" => { include_str!(concat!(env!("OUT_DIR"), "/gas.ptx")) }
    _ => { "" }
};
