//! `heat CASE.toml DIR [KEY=VALUE]...`: a solver of your own, with the runtime's ranks, outputs and checkpoints.

mod block;
mod problem;

use anyhow::{Result, bail};
use rheon_case::Source;
use rheon_comm::{Session, World};
use rheon_runtime::device::{Choice, Device};
use rheon_runtime::{Deadline, Machine, Options, Plan, Status};
use std::process::ExitCode;

fn main() -> Result<ExitCode> {
    let (deadline, session) = (Deadline::start(None)?, Session::start()?);
    let Err(error) = run(deadline, &session.world()) else { return Ok(ExitCode::SUCCESS) };
    // A rank that only returned would leave the others waiting.
    session.fail(1, || eprintln!("error: {error:#}"));
    Ok(ExitCode::FAILURE)
}

fn run(deadline: Deadline, world: &World) -> Result<()> {
    let arguments: Vec<_> = std::env::args().collect();
    let [_, case, folder, overrides @ ..] = &arguments[..] else { bail!("usage: heat CASE.toml DIR [KEY=VALUE]...") };
    let source = Source::read(case.as_ref(), overrides)?;
    let plan = Plan::new(&source, Box::new(problem::Heat::read(&source)?))?;

    let device = Device::open(if cfg!(feature = "cuda") { Choice::Auto } else { Choice::Cpu }, None, world)?;
    let machine = Machine { world, device, tuning: Default::default(), exchange_time: Default::default() };
    let summary =
        rheon_runtime::run(&plan, &Options { folder: folder.into(), fresh: false, deadline }, &machine, &mut |_| ())?;
    match summary.status {
        Status::Finished => Ok(()),
        _ => bail!("stopped at step {}: {}", summary.steps, summary.reason.unwrap_or_default()),
    }
}
