//! What every solver shares: devices, the grid and its decomposition, halo exchange, the time loop and results.
//!
//! It knows no physics. A solver plugs in as a [`Problem`], which makes a [`Solver`] for each rank's block.

pub mod case;
pub mod decomposition;
pub mod device;
mod machine;
mod needs;
pub mod reduction;
mod results;
mod run;
mod solver;
pub mod step;
mod summary;
mod plan;

pub use machine::{Machine, Place};
pub use needs::Needs;
pub use plan::Plan;
pub use run::{Options, run};
pub use summary::{Seconds, Status, Summary, versions};
pub use solver::{Fact, Field, Problem, Row, Sample, Shape, Solver, Table, Target, Verdict};

/// A request that cannot be met as it stands, but not because of one line of the case file.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);
