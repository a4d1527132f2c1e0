//! The field of an electric dipole in a conducting earth, at one frequency.
//!
//! z is depth, the axes are right-handed, time goes as `exp(+iωt)`, and there is no displacement current.
//!
//! The earth is split into flat layers and an anomaly. On a staggered, stretched grid the layers have a direct
//! solver, which gives the primary field and preconditions the Krylov iteration for the anomaly's secondary field.

mod anomaly;
mod background;
mod cocg;
mod depths;
mod earth;
mod error;
mod experiment;
mod green;
mod interfaces;
mod layered;
mod mesh;
mod modes;
mod plan;
mod probe;
mod solve;
mod stencil;
mod survey;
mod svd;
mod zones;

pub use earth::Earth;
pub use error::Error;
pub use num_complex::Complex64;
pub use plan::{Plan, plan};
pub use solve::{Settings, Solution, solve};
pub use survey::Dipole;

use std::ops::Range;

/// The part of `0..count` that belongs to `rank`.
fn share(count: usize, rank: usize, ranks: usize) -> Range<usize> {
    count * rank / ranks..count * (rank + 1) / ranks
}
