//! One file for each command, and what they share.

mod bench;
mod check;
mod completions;
mod farm;
mod info;
mod new;
mod run;
mod schema;
mod search;
mod select;
mod view;

pub use bench::bench;
pub use check::check;
pub use completions::completions;
pub use farm::{FarmCommand, Farming, farm};
pub use info::info;
pub use new::new;
pub use run::run;
pub use schema::schema;
pub use search::{Search, search};
pub use select::{Select, select};
pub use view::view;

use crate::arguments::{DeviceChoice, ExchangeRoute, Hardware, Processors, Report};
use anyhow::Result;
use rheon_case::{CaseError, Source};
use rheon_comm::World;
use rheon_flow::Flow;
use rheon_gas::Gas;
use rheon_runtime::device::{Choice, Device};
use rheon_runtime::step::{Route, Tuning};
use rheon_runtime::{Fact, Machine, Plan, Problem};
use rheon_wave::Wave;
use std::io::{ErrorKind, Write};

fn plan(source: &Source) -> Result<Plan, CaseError> {
    let problem: Box<dyn Problem> =
        if source.has("gas") { Box::new(Gas::read(source)?) } else { Box::new(Flow::read(source)?) };
    let mut plan = Plan::new(source, problem)?;
    rheon_analysis::add_to(&mut plan, source).map(|()| plan)
}

/// Any solver's case, with every default filled in.
fn resolved(source: &Source) -> Result<serde_json::Value, CaseError> {
    if source.has("wave") {
        Wave::read(source).map(|wave| wave.resolved())
    } else {
        plan(source).map(|plan| plan.resolved())
    }
}

/// Collective.
fn open_device(processors: &Processors, world: &World) -> Result<Device> {
    let choice = match processors.device {
        DeviceChoice::Auto => Choice::Auto,
        DeviceChoice::Cpu => Choice::Cpu,
        DeviceChoice::Gpu => Choice::Gpu,
    };
    Device::open(choice, processors.threads.map(usize::from), world)
}

fn open_machine<'a>(hardware: &Hardware, world: &'a World) -> Result<Machine<'a>> {
    let route = match hardware.exchange {
        ExchangeRoute::Auto => Route::Auto,
        ExchangeRoute::Device => Route::Device,
        ExchangeRoute::Host => Route::Host,
    };
    let device = open_device(&hardware.processors, world)?;
    Ok(Machine {
        world,
        device,
        exchange_time: Default::default(),
        tuning: Tuning { tile_steps: hardware.tile_steps.map(usize::from), route, gpu_tile: hardware.gpu_tile },
    })
}

/// As in "4 ranks, each on NVIDIA H100, with halos through the host".
fn describe(machine: &Machine) -> String {
    let Machine { world, device, tuning, .. } = machine;
    let threads = device.host().threads();
    let place = match device.is_gpu() {
        true => device.name(),
        false => format!("{threads} thread{} of {}", if threads == 1 { "" } else { "s" }, device.name()),
    };
    match (world.size(), device.is_gpu(), tuning.route.is_direct(world)) {
        (1, ..) => place,
        (ranks, false, _) => format!("{ranks} ranks, each on {place}"),
        (ranks, true, true) => format!("{ranks} ranks, each on {place}, with halos straight to MPI"),
        (ranks, true, false) => format!("{ranks} ranks, each on {place}, with halos through the host"),
    }
}

/// A line on standard output. A reader that has gone, such as `head`, is no error.
fn print(text: impl std::fmt::Display) -> Result<()> {
    // A long write reaches Open MPI's `mpirun` in pieces, and it sometimes drops the part of a line that ends one.
    match text.to_string().split('\n').try_for_each(|line| std::io::stdout().write_all(format!("{line}\n").as_bytes()))
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn print_facts(facts: Vec<Fact>, report: &Report) -> Result<()> {
    if report.json {
        return print(format_args!(
            "{:#}",
            facts.into_iter().map(|fact| (fact.key, fact.value)).collect::<serde_json::Value>()
        ));
    }
    let mut lines = facts.into_iter().flat_map(|fact| fact.lines);
    lines.try_for_each(|(heading, text)| print(format_args!("{heading:<18}{text}")))
}
