//! Lattice Boltzmann flow, in lattice units. A population is stored minus its rest weight, which keeps the digits
//! of slow flows in `f32`.
//!
//! A step is [`Collide`] on every cell, then [`Capture`] and [`Outflow`] on what leaves boundary cells, the halo
//! exchange, and [`Drive`] and [`Reflect`] on what arrives at them.

mod collide;
mod cumulant;
mod faces;
mod initialise;
mod lattice;
mod moments;
mod observe;
mod slots;
mod survey;
mod two_rates;
mod walls;

pub use collide::{Collide, Collision, Physics};
pub use cumulant::Cumulant;
pub use faces::{Drive, DrivenLink, Outflow, OutletCell, OutletMemory};
pub use initialise::Initialise;
pub use lattice::{D2Q9, D3Q19, D3Q27, Lattice, MAX_Q, direction, directions_in, opposite};
pub use moments::Moments;
pub use observe::{BodyMotion, Observe, Scales, View};
pub use slots::{CLASSES, Offsets, Populations, SLOT_TABLE, Site};
pub use survey::{Inspect, Survey};
pub use two_rates::TwoRates;
pub use walls::{Capture, Reflect, WallCell, WallLink, Walls};

/// The compiled kernels; empty without the `ptx` feature.
pub const PTX: &str = cfg_select! {
    feature = "ptx" => { include_str!(concat!(env!("OUT_DIR"), "/flow.ptx")) }
    _ => { "" }
};
