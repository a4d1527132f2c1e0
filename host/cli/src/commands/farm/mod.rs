//! `rheon farm`, and `rheon run --farm`.

mod arguments;
mod job;
mod launch;
mod report;
mod supervise;
mod survey;

pub use arguments::{FarmCommand, Farming};
pub use launch::{Replaced, launch};
pub use survey::run_survey;

use super::{open_device, print};
use anyhow::{Result, bail, ensure};
use arguments::Which;
use job::Job;
use rheon_comm::World;
use rheon_farm::{Address, Ending, Farm, Home, Role};
use rheon_runtime::{Agreement, BadInput, Deadline, Status};
use serde_json::json;
use std::time::{Duration, Instant};

/// A worker may be started together with the command that makes its farm.
const HEAD_START: Duration = Duration::from_secs(10);

pub fn farm(command: &FarmCommand, world: &World) -> Result<Status> {
    let control = |which: &Which, act: &dyn Fn(&Farm) -> Result<String>| {
        let farm = find(which, Duration::ZERO, &Deadline::never())?;
        let said = act(&farm)?;
        match which.report.json {
            true => print(format_args!("{:#}", json!(farm.status()?))),
            false => print(said),
        }
        .map(|()| Status::Finished)
    };
    match command {
        FarmCommand::Worker { which, wall_time, launched, processors, .. } => {
            let deadline = Deadline::start(*wall_time)?;
            let found = world.on_root(|| {
                let farm = find(which, HEAD_START, &deadline)?;
                farm.home.check_settled()?;
                Ok((farm.job::<Job>()?, farm))
            })?;
            let (job, farm) = found.unzip();
            let (job, device): (Job, _) = (world.share(job)?, open_device(processors, world)?);
            let Some(farm) = farm else { return job.follow(device, world).map(|()| Status::Finished) };
            let ending = job.serve(&farm, device, world, Role::Worker)?;
            // Whoever sees the end gathers a sweep's table, as the command that began it may be gone.
            if !matches!(ending, Ending::Stopped(_)) {
                job.conclude(&farm)?;
            }
            if which.report.json {
                print(format_args!("{:#}", json!(farm.status()?)))?;
            }
            let (status, why) = match ending {
                Ending::Failed if *launched => (Status::Finished, "the farm has failed".into()),
                Ending::Failed => return Err(report::failure(&farm)?),
                Ending::Finished => (Status::Finished, "the farm has finished".into()),
                Ending::Drained => (Status::Finished, "it was drained".into()),
                Ending::Stopped(reason) => (Status::Stopped, format!("of {reason}")),
            };
            tracing::info!("the worker has left, because {why}");
            Ok(status)
        }
        FarmCommand::Status(which) => control(which, &report::describe),
        FarmCommand::Pause(which) => control(which, &|farm| farm.pause(true).map(|()| "paused".into())),
        FarmCommand::Resume(which) => control(which, &|farm| farm.pause(false).map(|()| "resumed".into())),
        FarmCommand::Drain { which, worker } => control(which, &|farm| {
            let count = farm.drain(worker.as_deref())?;
            ensure!(
                count > 0 || worker.is_none(),
                BadInput("no worker has that name or host; `rheon farm status` lists them".into())
            );
            Ok(format!("workers that will leave: {count}"))
        }),
        FarmCommand::Retry(which) => control(which, &|farm| Ok(format!("tasks queued again: {}", farm.retry()?))),
        FarmCommand::Set { which, settings } => {
            control(which, &|farm| farm.set(settings).and_then(|()| Ok(report::settings(&farm.status()?))))
        }
    }
}

fn find(Which { place, .. }: &Which, patience: Duration, deadline: &Deadline) -> Result<Farm> {
    let (text, start) = (place.to_string_lossy(), Instant::now());
    let address = (Address::resembles(&text) && !place.is_dir()).then(|| Address::parse(&text)).transpose()?;
    loop {
        let farm = match &address {
            Some(address) => Farm::find(address, deadline)?,
            None => Home::read(place)?
                .filter(|home| home.is_ready)
                .map(|home| Farm::open(home, None, deadline))
                .transpose()?,
        };
        if let Some(farm) = farm {
            return Ok(farm);
        } else if start.elapsed() >= patience || deadline.is_due(Duration::ZERO).is_some() {
            let shown = address.map_or(text.into(), |address| address.to_string());
            bail!(BadInput(format!("there is no farm in {shown}\nhelp: `rheon run CASE.toml --farm` makes one")));
        }
        std::thread::sleep(HEAD_START / 100);
    }
}
