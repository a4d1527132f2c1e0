//! Acoustic and elastic waves by finite differences, of eighth order in space and second in time.
//!
//! Lengths are in cells and times in steps. The last axis is depth, and a 2-D grid is one cell thick along y. Each scheme
//! is symmetric, with its layers and its free surface, so an adjoint field is the same steps with its sources reversed.

/// Repeats `$body` for each axis of a grid that has `$axes` of them.
macro_rules! each_axis {
    ($axis:ident of $axes:ident $body:block) => { thrice!($axis { if const { $axis != 1 || $axes == 3 } $body }) };
}

mod acoustic;
mod correlate;
mod elastic;
mod layers;
mod mix;
mod relaxation;
mod stage;
mod volume;

pub use acoustic::{Pressure, SECOND_DERIVATIVE};
pub use correlate::Correlate;
pub use elastic::{FIRST_DERIVATIVE, Slots, Stresses, Velocities};
pub use layers::Layer;
pub use mix::{Mix, Sum};
pub use relaxation::{MECHANISMS, Mechanism};
pub use stage::{Columns, Stage};
pub use volume::{DEPTH, REACH, Volume};

/// The compiled kernels; empty without the `ptx` feature.
pub const PTX: &str = cfg_select! {
    feature = "ptx" => { include_str!(concat!(env!("OUT_DIR"), "/wave.ptx")) }
    _ => { "" }
};
