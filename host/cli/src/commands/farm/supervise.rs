//! While a farmed run's command lasts, it keeps its own workers going, gathers the results and shows the progress.

use super::job::{GasCase, Job, Kind, ourselves};
use crate::arguments::{DeviceChoice, Run};
use crate::progress::{Progress, Reached};
use anyhow::Result;
use clap::ValueEnum;
use rheon_comm::World;
use rheon_farm::{Address, Crew, Ending, Farm, Headway, PASSWORD_VARIABLE, Role, State};
use rheon_runtime::device::{Choice, Device, NoGpu, gpu_names};
use rheon_runtime::{BadInput, Deadline};
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use tracing::info;
use tracing::level_filters::LevelFilter;

const BETWEEN_LOOKS: Duration = Duration::from_millis(250);
/// For workers that have nothing left to do, and for those that may have a checkpoint to write.
const GRACE: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(25)];

pub fn supervise(
    arguments: &Run,
    farm: &Farm,
    job: &Job,
    gas: Option<&GasCase>,
    address: Option<&Address>,
    deadline: &Deadline,
) -> Result<Ending> {
    if farm.headway()?.state == State::Finished {
        return Ok(Ending::Finished);
    }
    let cores = Device::open(Choice::Cpu, arguments.hardware.processors.threads.map(usize::from), &World::alone())?;
    let (count, folder) = (arguments.farming.workers(), farm.home.folder.display());
    match (&job.kind, gas) {
        (Kind::Bricks([x, y, z]), Some(gas)) => {
            info!("{} cells, in {x} x {y} x {z} bricks", gas.plan.problem.grid().describe())
        }
        (Kind::Sweep(sweep), _) => info!("a sweep of {} runs", sweep.runs()),
        (Kind::Survey(_), _) => info!("a survey, shot by shot"),
        _ => {}
    }
    info!("workers here: {count}; `rheon farm worker {folder}` adds one");
    let mut crew = Crew::start(workers(arguments, farm, address, cores.host().threads())?.into_iter())?;

    let tend = |tasks_done| crew.tend(tasks_done).inspect_err(|_| deadline.trip());
    // Where memory is short, it is better spent on larger bricks.
    let role = if arguments.farming.memory.is_some() { Role::Watcher } else { Role::Gatherer };
    let ending = watched(farm, (job, gas), tend, || job.serve(farm, cores, &World::alone(), role));
    if let Ok(Ending::Drained) = ending {
        crew.wait(|| farm.reason_to_stop().is_some());
    }
    crew.dismiss(GRACE[usize::from(!matches!(ending, Ok(Ending::Finished | Ending::Failed)))]);
    ending
}

/// Shows the progress while this thread serves. `tend` gets the count of tasks that are done, while there are more.
pub fn watched(
    farm: &Farm,
    (job, gas): (&Job, Option<&GasCase>),
    mut tend: impl FnMut(u64) -> Result<()> + Send,
    serve: impl FnOnce() -> Result<Ending>,
) -> Result<Ending> {
    std::thread::scope(|scope| {
        let (alive, ended) = channel::<()>();
        let watcher = scope.spawn(move || {
            let mut progress = Progress::new();
            while ended.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
                // The server reports a database that has failed.
                let Ok(headway) = farm.headway() else { continue };
                show(&mut progress, &headway, job, gas);
                if matches!(headway.state, State::Running | State::Paused) {
                    tend(headway.tasks_done)?;
                }
            }
            anyhow::Ok(())
        });
        let ending = serve();
        drop(alive);
        watcher.join().expect("it does not panic").and(ending)
    })
}

/// They share this machine's cores, and take its GPUs in turn.
fn workers(arguments: &Run, farm: &Farm, address: Option<&Address>, cores: usize) -> Result<Vec<Command>> {
    const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
    let (processors, count) = (&arguments.hardware.processors, arguments.farming.workers());
    let threads = processors.threads.map_or((cores / count.max(1)).max(1), usize::from).to_string();
    let gpus = match processors.device {
        DeviceChoice::Cpu => 0,
        DeviceChoice::Auto => gpu_names()?.map_or(0, |gpus| gpus.len()),
        DeviceChoice::Gpu => {
            gpu_names()?.map_err(|NoGpu(why)| BadInput(format!("--device gpu was asked for, but {why}")))?.len()
        }
    };
    let gpus: Vec<String> = match std::env::var(VISIBLE) {
        Ok(list) => list.split(',').take(gpus).map(String::from).collect(),
        Err(_) => (0..gpus).map(|gpu| gpu.to_string()).collect(),
    };
    let device = processors.device.to_possible_value().expect("none is hidden");
    // What they would say at the usual level, this command says once.
    let log = Some(crate::logging::level()).filter(|&level| level != LevelFilter::INFO).unwrap_or(LevelFilter::WARN);
    let worker = |number: usize| {
        let mut command = ourselves()?;
        command.args(["farm", "worker", "--launched", "--device", device.get_name(), "--threads", &threads]);
        command.arg(format!("--log={log}")).arg(&farm.home.folder).stdin(Stdio::null()).stdout(Stdio::null());
        // Unlike its arguments, a process's environment is hidden from other users.
        command.envs(address.and_then(Address::password).map(|password| (PASSWORD_VARIABLE, password)));
        command.envs((gpus.len() > 1).then(|| (VISIBLE, &gpus[number % gpus.len()])));
        Ok(command)
    };
    (0..count).map(worker).collect()
}

fn show(progress: &mut Progress, headway: &Headway, job: &Job, gas: Option<&GasCase>) {
    if let Kind::Sweep(sweep) = &job.kind {
        progress.count("run", headway.tasks_done, sweep.runs() as u64, |left| format!("{left} left"));
    } else if let Ok(note) = serde_json::from_value::<rheon_wave::Progress>(headway.progress.clone()) {
        let (thing, done, misfit) = note.standing(headway.tasks_done);
        progress.count(thing, done, note.all, |left| format!("{misfit}{left} left"));
    } else if let Some((gas, now)) = gas.zip(serde_json::from_value(headway.progress.clone()).ok()) {
        let (rheon_gas::farm::Progress { steps, time, dt, .. }, problem) = (now, &gas.plan.problem);
        let mlups = steps as f64 * problem.grid().total() as f64 / 1e6 / headway.busy_seconds.max(1e-3);
        progress.report(Reached { steps, time, dt, mlups, may_end_early: false }, problem.clock());
    }
}
