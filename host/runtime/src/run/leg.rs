//! A run whose steps are taken elsewhere, as on a farm. Its results are written in legs, by whichever process is free:
//! each goes on from the checkpoint of the one before, with a solver that tells what happened.

use super::{Deadline, Options, Run};
use crate::decomposition::Decomposition;
use crate::{Machine, Plan, Solver, Summary};
use anyhow::Result;
use std::path::Path;

/// The steps from a folder's last checkpoint to its next.
pub struct Leg<'a> {
    /// The step at which it ends.
    pub until: u64,
    /// The solver has the whole grid, and is asked for a frame in these parts.
    pub pieces: &'a Decomposition,
    /// Makes one that replays those steps.
    pub solver: &'a dyn Fn() -> Box<dyn Solver + 'a>,
    /// Adds what only the caller knows to the summary.
    pub amend: &'a dyn Fn(&mut Summary),
}

/// The caller has one process, has cleared the folder for the plan, and keeps others out. A leg may be repeated.
pub fn run_leg(plan: &Plan, folder: &Path, machine: &Machine, leg: &Leg) -> Result<()> {
    let options = Options { folder: folder.into(), fresh: false, deadline: Deadline::never() };
    let whole = Decomposition::with_parts(plan.problem.grid(), [1; 3]);
    let leg = Leg { until: leg.until, pieces: leg.pieces, solver: &|| (leg.solver)(), amend: leg.amend };
    Run::start(plan, &options, machine.place(&whole), Some(&leg))?.go(&mut |_| {})
}
