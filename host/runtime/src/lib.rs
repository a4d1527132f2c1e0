//! What every solver shares: devices, the grid and its decomposition, halo exchange, the time loop and results.
//!
//! It knows no physics. A solver plugs in as a [`Problem`], which makes a [`Solver`] for each rank's block.

mod agreement;
mod analysis;
mod balance;
mod bandwidth;
pub mod case;
mod checkpoint;
pub mod decomposition;
pub mod device;
mod machine;
mod needs;
mod plan;
pub mod reduction;
mod results;
mod run;
mod solver;
mod steadiness;
pub mod step;
mod summary;

pub use agreement::Agreement;
pub use analysis::{Analysis, Analyst};
pub use balance::Balance;
pub use machine::{Machine, Place};
pub use needs::Needs;
pub use plan::{Plan, without_nulls};
pub use results::{Folder, Lock, Observed, Records, Series, as_text, replace_file, write_durably};
pub use run::{
    Deadline, Leg, Options, check_may_go_on, check_not_past, check_same_case, entries, run, run_leg, stored_case,
};
pub use solver::{
    CellCosts, Fact, Field, PointSet, Points, Problem, Record, Row, Sample, Shape, Solver, StateShape, Table, Target,
    Verdict,
};
pub use steadiness::Signal;
pub use summary::{Seconds, Status, Summary, versions};

/// A request that cannot be met as it stands, but not because of one line of the case file.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);
