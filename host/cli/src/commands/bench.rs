//! `rheon bench`: the same solver as `rheon run`, with nothing written.

use super::{describe, open_machine, plan, print};
use crate::arguments::{Bench, Geometry};
use anyhow::{Result, bail};
use rheon_case::Source;
use rheon_comm::World;
use rheon_runtime::{BadInput, Machine, Plan, Verdict};
use serde_json::json;
use std::time::{Duration, Instant};

/// The fewest steps that are timed together, which fill a time tile.
const SHORTEST_BURST: u64 = 12;

pub fn bench(arguments: &Bench, world: &World) -> Result<()> {
    let machine = open_machine(&arguments.hardware, world)?;
    let flat =
        arguments.size.len() == 2 || arguments.lattice.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("D2Q9"));
    let size = match arguments.size[..] {
        [edge] => vec![edge; if flat { 2 } else { 3 }],
        [_, _] | [_, _, _] => arguments.size.clone(),
        _ => return Err(BadInput("--size takes one, two or three numbers".into()).into()),
    };
    let methods = match (arguments.lattice.as_deref(), arguments.collision.as_deref()) {
        (None, None) if !flat => vec![("D3Q19", "srt"), ("D3Q27", "cumulant")],
        (lattice, collision) => {
            vec![(lattice.unwrap_or(if flat { "D2Q9" } else { "D3Q27" }), collision.unwrap_or("cumulant"))]
        }
    };
    let say = |line: String| if world.is_root() && !arguments.report.json { print(line) } else { Ok(()) };

    say(describe(&machine))?;
    let mut rows = Vec::new();
    for (lattice, collision) in methods {
        for &geometry in &arguments.geometry {
            let precision = &arguments.precision;
            let method = [("lattice", lattice), ("collision", collision), ("precision", precision)];
            let overrides = method.map(|(key, value)| format!("flow.{key}={value}"));
            let plan = plan(&Source::from_text("benchmark", &case(geometry, &size), &overrides)?)?;
            let mlups = measure(&plan, &machine, *arguments.duration)?;
            let (grid, geometry) = (plan.problem.grid().describe(), format!("{geometry:?}").to_lowercase());
            say(format!("{lattice:<6} {collision:<9} {precision}  {grid}  {geometry:<8} {mlups:8.1} MLUPS"))?;
            rows.push(json!({
                "lattice": lattice, "collision": collision, "precision": precision,
                "grid": size, "geometry": geometry, "mlups": mlups,
            }));
        }
    }
    if world.is_root() && arguments.report.json {
        let Machine { device, .. } = &machine;
        let report = json!({
            "device": device.kind(), "device_name": device.name(), "ranks": world.size(),
            "threads": device.host().threads(), "rows": rows,
        });
        print(format_args!("{report:#}"))?;
    }
    Ok(())
}

/// Cells are 1 m across.
fn case(geometry: Geometry, size: &[u32]) -> String {
    let (width, third) = (f64::from(size[1]), size.len() == 3);
    let across = |kind: &str| format!("y = '{kind}'\nz = '{}'", if third { kind } else { "periodic" });
    let setting = match geometry {
        Geometry::Box => format!(
            "[initial]\nvelocity = ['0.5 * sin(2 * pi * y / {width})', 0, 0]\n[boundary]\nx = 'periodic'\n{}",
            across("periodic")
        ),
        Geometry::Channel => {
            let centre: Vec<_> =
                size.iter().zip([0.3, 0.5, 0.5]).map(|(&cells, share)| share * f64::from(cells)).collect();
            let radius = f64::from(size.iter().copied().fold(u32::MAX, u32::min)) / 8.;
            format!(
                "[initial]\nvelocity = [0.5, 0, 0]\n[[body]]\nsphere = {{ center = {centre:?}, radius = {radius:?} }}\n\
                 [boundary]\nx_min = {{ type = 'inlet', velocity = [0.5, 0, 0] }}\nx_max = 'outlet'\n{}",
                across("wall")
            )
        }
    };
    format!(
        "[domain]\nsize = {size:?}\ncell_size = 1\n[flow]\nviscosity = 0.5\ndensity = 1\nreference_velocity = 1\n\
         [time]\nsteps = 1000000\n{setting}"
    )
}

/// Million cell updates a second, over bursts of steps that last `duration` together.
fn measure(plan: &Plan, machine: &Machine, duration: Duration) -> Result<f64> {
    let decomposition = machine.split(plan)?;
    let mut solver = plan.problem.start(machine.place(&decomposition), &[], true)?;
    let mut burst = |steps: u64| -> Result<f64> {
        machine.world.barrier();
        let start = Instant::now();
        solver.advance(steps)?;
        machine.device.finish()?;
        machine.world.barrier();
        Ok(machine.world.broadcast(start.elapsed().as_secs_f64()))
    };
    // The first burst loads the kernels and warms the caches.
    burst(2)?;
    let (mut steps, mut seconds) = (SHORTEST_BURST, burst(SHORTEST_BURST)?);
    while seconds < 0.9 * duration.as_secs_f64() {
        let more = ((duration.as_secs_f64() / seconds - 1.).min(8.) * steps as f64) as u64;
        let more = more.max(1).next_multiple_of(SHORTEST_BURST);
        (steps, seconds) = (steps + more, seconds + burst(more)?);
    }

    solver.sample()?;
    if let Some(Verdict::Diverged(why)) = solver.collect()?.pop().map(|sample| sample.verdict) {
        bail!("the benchmark diverged: {why}");
    }
    Ok(plan.problem.grid().total() as f64 * steps as f64 / seconds / 1e6)
}
