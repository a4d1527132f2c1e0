//! Compressible flow of an ideal gas, as a [`Problem`](rheon_runtime::Problem) of the runtime.

mod block;
mod case;
pub mod farm;
mod problem;
mod report;

pub use case::Gas;
