//! What a farm is to do, as every worker reads it from the database.

use crate::arguments::Case;
use crate::commands::plan;
use anyhow::{Context, Result, bail, ensure};
use rheon_case::Source;
use rheon_comm::World;
use rheon_farm::sweep::{self, Runs, Sweep};
use rheon_farm::{Ending, Farm, PASSWORD_VARIABLE, Role};
use rheon_gas::Gas;
use rheon_gas::farm::Farmed;
use rheon_runtime::device::Device;
use rheon_runtime::{Agreement, BadInput, Machine, Plan};
use rheon_wave::Wave;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// Workers of another version might give other bits.
    version: String,
    /// Absolute.
    pub path: PathBuf,
    text: String,
    overrides: Vec<String>,
    pub kind: Kind,
}

#[derive(Serialize, Deserialize)]
pub enum Kind {
    /// A gas, with so many along each axis.
    Bricks([usize; 3]),
    Sweep(Sweep),
    /// The shots of this resolved case.
    Survey(Value),
}

/// A gas's case, read for the farm.
pub struct GasCase {
    pub gas: Gas,
    pub plan: Plan,
}

impl GasCase {
    pub fn read(source: &Source) -> Result<Self> {
        let plan = Plan { is_farmed: true, ..plan(source)? };
        let help = "help: add --sweep KEY=VALUE,VALUE,... to run this case many times, or leave out --farm";
        ensure!(source.has("gas"), BadInput(format!("only a gas can be cut into bricks\n{help}")));
        rheon_gas::farm::check(&plan).map_err(|invalid| source.locate(invalid))?;
        Ok(Self { gas: Gas::read(source)?, plan })
    }

    pub fn cut(&self, parts: [usize; 3]) -> Farmed<'_> {
        Farmed { gas: &self.gas, plan: &self.plan, parts }
    }
}

/// This program again, as one process on its own even if a launcher of ranks started this one.
pub fn ourselves() -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().context("cannot find Rheon's own program")?);
    rheon_comm::start_alone(&mut command);
    Ok(command)
}

fn untuned(device: Device, world: &World) -> Machine<'_> {
    Machine { world, device, tuning: Default::default(), exchange_time: Default::default() }
}

impl Job {
    pub fn new(case: &Case, source: &Source, kind: Kind) -> Result<Self> {
        let (path, overrides) = (std::path::absolute(&case.path)?, case.overrides.clone());
        ensure!(path.to_str().is_some(), BadInput(format!("a farm needs a path in UTF-8, unlike {}", path.display())));
        Ok(Self { version: env!("CARGO_PKG_VERSION").into(), path, text: source.text().into(), overrides, kind })
    }

    pub fn source(&self) -> Result<Source> {
        Ok(Source::from_text(&self.path.to_string_lossy(), &self.text, &self.overrides)?)
    }

    /// A survey's case, if its files are as they were. Collective.
    fn survey(&self, world: &World) -> Result<Wave> {
        let Kind::Survey(resolved) = &self.kind else {
            bail!(BadInput("only a survey's tasks can span ranks; leave out --together".into()))
        };
        let read = || {
            let (wave, problem) =
                (Wave::read(&self.source()?)?, format!("a file that {} names has changed", self.path.display()));
            ensure!(
                wave.resolved() == *resolved,
                BadInput(format!("{problem} since the survey began; undo the change"))
            );
            Ok(wave)
        };
        world.agree(read())
    }

    /// What the ranks do that are not the root of a worker.
    pub fn follow(&self, device: Device, world: &World) -> Result<()> {
        let (wave, machine) = (self.survey(world)?, untuned(device, world));
        wave.check_fit(&machine)?;
        wave.follow(&machine)
    }

    pub fn serve(&self, farm: &Farm, device: Device, world: &World, role: Role) -> Result<Ending> {
        let (version, folder) = (&self.version, &farm.home.folder);
        ensure!(
            version == env!("CARGO_PKG_VERSION"),
            BadInput(format!("this farm is Rheon {version}'s; use that version"))
        );
        let help = "every worker needs the output folder, at the same path";
        ensure!(
            farm.home.files().is_dir(),
            BadInput(format!("the farm's files are not in {}; {help}", folder.display()))
        );
        match &self.kind {
            Kind::Bricks(parts) if world.size() == 1 => {
                GasCase::read(&self.source()?)?.cut(*parts).serve(farm, &untuned(device, world), role)
            }
            Kind::Sweep(sweep) if world.size() == 1 => {
                let (runs, kind, threads) = (Runs { farm, sweep }, device.kind(), device.host().threads().to_string());
                // The runs need the GPU's memory.
                drop(device);
                rheon_farm::serve(farm, role, &runs, |attempt, ()| {
                    let problem = format!("{} has changed since the sweep began", self.path.display());
                    let is_same = Source::read(&self.path, &[])?.text() == self.text;
                    ensure!(is_same, BadInput(format!("{problem}; undo the change, and retry")));
                    let mut command = ourselves()?;
                    command.arg("run").arg(&self.path).args(["--device", kind, "--threads", &threads]);
                    command.args(self.overrides.iter().map(|value| format!("--set={value}")));
                    command.env_remove(PASSWORD_VARIABLE).env_remove("RHEON_LOG");
                    runs.run(attempt, command)
                })
            }
            _ => {
                let (wave, machine) = (self.survey(world)?, untuned(device, world));
                if role == Role::Worker {
                    wave.check_fit(&machine)?;
                }
                wave.serve(farm, &machine, role)
            }
        }
    }

    /// A sweep's summary, if it is at rest. Other jobs' tasks write their own.
    pub fn conclude(&self, farm: &Farm) -> Result<Option<Value>> {
        match &self.kind {
            Kind::Bricks(_) | Kind::Survey(_) => Ok(None),
            Kind::Sweep(sweep) => sweep::conclude(farm, sweep),
        }
    }
}
