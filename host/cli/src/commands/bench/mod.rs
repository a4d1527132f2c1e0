//! `rheon bench`: the same solver as `rheon run`, with nothing written.

mod cases;
mod measure;
mod row;
mod scaling;
mod search;

use super::{describe, open_machine, plan, print};
use crate::arguments::{Bench, Geometry, Scaling};
use anyhow::Result;
use measure::measure;
use rheon_case::Source;
use rheon_comm::World;
use rheon_runtime::{BadInput, Machine};
use row::{Method, Row};
use serde_json::json;
use std::time::Duration;

/// How long the copying is timed, unless rows take less.
const COPYING: Duration = Duration::from_millis(300);

pub fn bench(arguments: &Bench, world: &World) -> Result<()> {
    if let Some(points) = arguments.search {
        return if world.is_root() { search::bench(arguments, points as usize) } else { Ok(()) };
    }
    let (unit, duration) = (size(arguments)?, *arguments.duration);
    let counts = if arguments.scaling.is_some() { scaling::rank_counts(world)? } else { vec![world.size()] };
    let size_on = |ranks: usize| match arguments.scaling {
        Some(Scaling::Weak) => scaling::grown(&unit, ranks),
        Some(Scaling::Strong) | None => unit.clone(),
    };
    let groups: Vec<_> = counts.into_iter().map(|ranks| Group { world, ranks, members: world.first(ranks) }).collect();
    // Opened among all the ranks, so that each keeps its GPU and its number of threads in every group.
    let mut machine = open_machine(&arguments.hardware, world)?;
    let say = |line: String| if world.is_root() && !arguments.report.json { print(line) } else { Ok(()) };
    say(describe(&machine))?;

    let mut bandwidths = Vec::new();
    for group in &groups {
        let cells = size_on(group.ranks).into_iter().fold(1, usize::saturating_mul) / group.ranks;
        bandwidths.push(group.run(&mut machine, |machine| machine.copy_bandwidth(cells, duration.min(COPYING)))?);
    }
    let bandwidth = bandwidths[groups.len() - 1].expect("the last group has every rank");
    say(format!("copy bandwidth: {:.1} GB/s, read plus written", bandwidth / 1e9))?;

    let mut rows = Vec::new();
    for method in methods(arguments, unit.len()) {
        for &kind in if arguments.gas { &[Geometry::Box][..] } else { &arguments.geometry } {
            let (geometry, mut alone) = (&format!("{kind:?}").to_lowercase(), None);
            for (group, &bandwidth) in groups.iter().zip(&bandwidths) {
                let size = size_on(group.ranks);
                let case = if arguments.gas { cases::gas(&size) } else { cases::flow(kind, &size, &unit) };
                let plan = &plan(&Source::from_text("benchmark", &case, &method.overrides())?)?;
                let measured = group.run(&mut machine, |machine| measure(plan, machine, duration))?;
                let Some((measured, bandwidth)) = measured.zip(bandwidth).filter(|_| world.is_root()) else { continue };
                let each = measured.mlups / group.ranks as f64;
                let efficiency = arguments.scaling.map(|_| each / *alone.get_or_insert(each));
                let row = Row { method, geometry, plan, measured, bandwidth, efficiency };
                say(row.as_text())?;
                rows.push(row.as_json());
            }
        }
    }
    if world.is_root() && arguments.report.json {
        let Machine { device, .. } = &machine;
        let report = json!({
            "device": device.kind(), "device_name": device.name(), "ranks": world.size(),
            "threads": device.host().threads(), "copy_bytes_per_second": bandwidth,
            "scaling": arguments.scaling.map(|scaling| format!("{scaling:?}").to_lowercase()), "rows": rows,
        });
        print(format_args!("{report:#}"))?;
    }
    Ok(())
}

/// The first ranks of a world.
struct Group<'a> {
    world: &'a World,
    ranks: usize,
    /// On those ranks.
    members: Option<World>,
}

impl Group<'_> {
    /// Does `work` on the members, while the rest of the world sleeps. Collective over the world.
    fn run<'a, R>(&'a self, machine: &mut Machine<'a>, work: impl FnOnce(&Machine) -> Result<R>) -> Result<Option<R>> {
        let outcome = self.members.as_ref().map(|members| {
            machine.world = members;
            work(machine)
        });
        let outcome = outcome.transpose()?;
        self.world.sleep_until_all_arrive();
        Ok(outcome)
    }
}

fn size(arguments: &Bench) -> Result<Vec<usize>, BadInput> {
    let flat = arguments.lattice.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("D2Q9"));
    match arguments.size[..] {
        [edge] => Ok(vec![edge as usize; if flat { 2 } else { 3 }]),
        [_, _] | [_, _, _] => Ok(arguments.size.iter().map(|&cells| cells as usize).collect()),
        _ => Err(BadInput("--size takes one, two or three numbers".into())),
    }
}

fn methods(arguments: &Bench, dimensions: usize) -> Vec<Method<'_>> {
    let (precision, storage) = (arguments.precision.as_deref(), arguments.storage.as_deref());
    if arguments.gas {
        return vec![Method::Gas { precision: precision.unwrap_or("f64") }];
    }
    let precision = precision.unwrap_or("f32");
    let in_moments =
        precision.eq_ignore_ascii_case("f16") || storage.is_some_and(|name| name.eq_ignore_ascii_case("moments"));
    let method = |lattice, collision| Method::Flow { lattice, collision, precision, storage };
    match (arguments.lattice.as_deref(), arguments.collision.as_deref()) {
        (None, None) if dimensions == 3 && !in_moments => vec![method("D3Q19", "srt"), method("D3Q27", "cumulant")],
        (lattice, collision) => {
            let usual = if dimensions == 2 { "D2Q9" } else { "D3Q27" };
            vec![method(lattice.unwrap_or(usual), collision.unwrap_or("cumulant"))]
        }
    }
}
