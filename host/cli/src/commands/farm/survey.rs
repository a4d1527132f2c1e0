//! `rheon run` of waves. Their shots are always a farm's tasks, and by default the command is its own worker.

use super::launch::{Proposal, open};
use super::report::finish;
use super::supervise::watched;
use crate::arguments::Run;
use crate::commands::{describe, open_machine};
use anyhow::Result;
use rheon_case::Source;
use rheon_comm::World;
use rheon_farm::Role;
use rheon_runtime::{Agreement, Deadline, Lock, Status};
use rheon_wave::Wave;
use std::path::Path;

pub fn run_survey(arguments: &Run, source: &Source, path: &Path, deadline: &Deadline, world: &World) -> Result<Status> {
    anyhow::ensure!(
        arguments.farming.workers.is_none(),
        rheon_runtime::BadInput(
            "these ranks are one worker; leave out --workers, and add others with `rheon farm worker`".into()
        )
    );
    let machine = &open_machine(&arguments.hardware, world)?;
    let wave = Wave::read(source)?;
    wave.check_fit(machine)?;
    let proposal = world.on_root(|| Proposal::of_survey(arguments, source, &wave, path))?;
    let _lock = Lock::take(path, world)?;
    let opened =
        proposal.map(|mut proposal| open(arguments, path, &mut proposal, deadline).map(|farm| (farm, proposal.job)));
    let status = match world.agree(opened.transpose())? {
        None => wave.follow(machine).map(|()| None),
        Some((farm, job)) => {
            tracing::info!("{}, on {}", wave.describe(), describe(machine));
            let ending = watched(&farm, (&job, None), |_| Ok(()), || wave.serve(&farm, machine, Role::Worker))?;
            Ok(Some(finish(&farm, &job, ending, &arguments.report, path)))
        }
    };
    world.share(world.agree(status?.transpose())?)
}
