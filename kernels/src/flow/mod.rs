//! Lattice Boltzmann flow, in lattice units. A population is stored minus its rest weight, which keeps the digits
//! of slow flows in `f32`.
//!
//! A step is [`Collide`] on every cell, then [`Capture`] and [`Outflow`] on what leaves boundary cells, the halo
//! exchange, and [`Drive`], [`Reflect`] and [`Listen`] on what arrives at them. `moment_storage` takes the same
//! step on a state of ten moments.

mod bgk;
mod collide;
mod cumulant;
mod drive;
mod entropic;
mod fourth_order;
mod gauges;
mod gradients;
mod immersed;
mod initialise;
mod lattice;
mod leaks;
mod moment_storage;
mod moments;
mod multi_rate;
mod observe;
mod outlets;
mod pass;
mod physics;
mod rates;
mod scalars;
mod show;
mod slots;
mod state;
mod statistics;
mod survey;
mod tracers;
mod transfer;
mod view;
mod wall_function;
mod walls;

pub use bgk::{Srt, Trt};
pub use collide::{Collide, Collision};
pub use cumulant::Cumulant;
pub use drive::{Drive, DrivenLink};
pub use entropic::Kbc;
pub use fourth_order::{FourthOrder, Tuned};
pub use gauges::{GaugeCell, Gauges, Reading};
pub use gradients::{Derive, Motion, WallPatch};
pub use immersed::*;
pub use initialise::Initialise;
pub use lattice::{D2Q9, D3Q19, D3Q27, Lattice, MAX_Q, direction, directions_in, opposite};
pub use leaks::{Allow, Leak};
pub use moment_storage::*;
pub use moments::Moments;
pub use multi_rate::{Central, Kept, Mrt};
pub use observe::{Observe, Scales};
pub use outlets::{Listen, Outflow, OutletCell, OutletMemory, Outlets};
pub use pass::{CellWork, Pass};
pub use physics::{Locals, Physics};
pub use rates::{SetRates, Sponge};
pub use scalars::*;
pub use show::Show;
pub use slots::{CLASSES, Offsets, Populations, SLOT_TABLE, Site};
pub use state::{State, StateRow};
pub use statistics::{AverageFlow, AverageScalar, Means};
pub use survey::{Inspect, Survey};
pub use tracers::{Advect, Barrier, StoreVelocity, TRACER_STEPS, Tracer};
pub use transfer::Transfer;
pub use view::{BodyMotion, View};
pub use wall_function::{ModelWalls, ModelledCell, Slide, SlidingLink};
pub use walls::{Capture, LoadedLink, Loads, Reflect, WallCell, WallLink, WallMass, Walls};

/// The right-handed vector product.
#[inline(always)]
pub fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    triple!(N => a[(N + 1) % 3] * b[(N + 2) % 3] - a[(N + 2) % 3] * b[(N + 1) % 3])
}

/// The compiled kernels; empty without the `ptx` feature.
pub const PTX: &str = cfg_select! {
    feature = "ptx" => { include_str!(concat!(env!("OUT_DIR"), "/flow.ptx")) }
    _ => { "" }
};
