//! `rheon check`.

use super::{plan, print_facts};
use crate::arguments::Check;
use anyhow::Result;
use bytesize::ByteSize;
use rheon_case::Source;
use rheon_comm::World;
use rheon_runtime::case::{Pace, rounded};
use rheon_runtime::decomposition::Decomposition;
use rheon_runtime::device::{Choice, Device};
use rheon_runtime::{Balance, Fact, Needs};
use std::path::Path;

pub fn check(arguments: &Check, world: &World) -> Result<()> {
    let source = Source::read(&arguments.case.path, &arguments.case.overrides)?;
    let ranks = arguments.ranks.map_or(world.size(), |ranks| ranks as usize);
    if source.has("wave") {
        let wave = rheon_wave::Wave::read(&source)?;
        wave.warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
        return print_facts(wave.facts(ranks)?, &arguments.report);
    }
    let plan = plan(&source)?;
    let (grid, clock) = (plan.problem.grid(), plan.problem.clock());
    let cores = Device::open(Choice::Cpu, None, &World::alone())?;
    let balance = Balance::measure(&*plan.problem, ranks, cores.host(), &World::alone());
    let (cpu_split, gpu_split) = (balance.best(false, cores.host())?, balance.best(true, cores.host())?);
    let (cpu, gpu) = (Needs::most(&plan, &cpu_split, false), Needs::most(&plan, &gpu_split, true));
    let (disk, end) = (Needs::disk(&plan), clock.time(clock.steps));
    let (end, steps) = match clock.pace {
        Pace::Fixed => (end, format!("{}, to t = {} s", clock.steps, rounded(end, 4))),
        Pace::Chosen { end: Some(end) } => (end, format!("about {}, to t = {end} s", clock.steps)),
        Pace::Chosen { end: None } => (end, format!("{}, to about t = {} s", clock.steps, rounded(end, 2))),
    };

    // A login node checks cases that only the cluster can hold, so this is no error here.
    let free = Needs::host_available();
    if ranks == 1 && cpu.host > free {
        tracing::warn!(
            "this machine has {} of memory free, and would refuse to run the case; --ranks N shows what each of N ranks needs",
            ByteSize(free)
        );
    }

    let cells = format!("{} = {}, of {} m", grid.describe(), grid.total(), rounded(grid.cell_size, 4));
    let mut facts = vec![
        Fact::new("cells", grid.total()).shown("cells", cells),
        Fact::new("grid", &grid.cells[..grid.dimensions]),
        Fact::new("cell_size", grid.cell_size),
        Fact::new("steps", clock.steps).shown("steps", steps),
        Fact::new("end", end),
    ];
    facts.extend(plan.problem.facts());
    let blocks = match [&cpu_split, &gpu_split].map(describe_blocks) {
        [on_cpus, on_gpus] if on_cpus == on_gpus => on_cpus,
        [on_cpus, on_gpus] => format!("{on_cpus} on CPUs; or {on_gpus} on GPUs"),
    };
    let memory = format!(
        "{} on a CPU; or {} on a GPU and {} on its host",
        ByteSize(cpu.host),
        ByteSize(gpu.gpu),
        ByteSize(gpu.host)
    );
    facts.extend([
        Fact::new("ranks", ranks).shown("ranks", format!("{ranks}, as {blocks}")),
        Fact::new("blocks", &cpu_split.parts[..]),
        Fact::new("gpu_blocks", &gpu_split.parts[..]),
        Fact::new("imbalance", cpu_split.imbalance),
        Fact::new("gpu_imbalance", gpu_split.imbalance),
        Fact::new("memory_bytes", cpu.host).shown("memory per rank", memory),
        Fact::new("gpu_memory_bytes", gpu.gpu),
        Fact::new("disk_bytes", disk).shown("disk", ByteSize(disk).to_string()),
        Fact::new("case", plan.resolved()),
    ]);
    let beside_us = || Path::new(arguments.case.path.file_name().unwrap_or_default()).with_extension("geometry.png");
    let picture = arguments.picture.clone().unwrap_or_else(beside_us);
    match plan.problem.preview(&picture) {
        Ok(true) => {
            facts.push(Fact::new("picture", picture.to_string_lossy()).shown("picture", picture.to_string_lossy()))
        }
        Ok(false) => {}
        // The plan is still worth having in a folder that cannot be written to.
        Err(error) if error.is::<rheon_io::Error>() && arguments.picture.is_none() => tracing::warn!("{error:#}"),
        Err(error) => return Err(error),
    }
    print_facts(facts, &arguments.report)
}

fn describe_blocks(split: &Decomposition) -> String {
    match (100. * (split.imbalance - 1.)).round() {
        0. => format!("{} blocks", split.describe()),
        excess => format!("{} blocks (the heaviest {excess}% over the mean)", split.describe()),
    }
}
