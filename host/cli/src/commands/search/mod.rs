//! `rheon search`.

mod arguments;
mod arrays;
mod folder;
mod input;
mod points;
mod rays;
mod shapes;

pub use arguments::Search;

use super::{open_device, print};
use anyhow::Result;
use arrays::Array;
use folder::Folder;
use rheon_comm::World;
use rheon_runtime::Agreement;
use rheon_runtime::case::rounded;
use rheon_runtime::device::Device;
use serde_json::{Value, json};
use std::time::Instant;

/// What a search runs on.
#[derive(Clone, Copy)]
struct Job<'a> {
    search: &'a Search,
    world: &'a World,
    device: &'a Device,
}

/// This rank's rows of each of the search's outputs, in their order, and what the report says of them.
struct Outcome {
    arrays: Vec<Array>,
    facts: Vec<(&'static str, Value)>,
}

pub fn search(search: &Search, world: &World) -> Result<()> {
    let (common, start) = (search.common(), Instant::now());
    let device = open_device(&common.processors, world)?;
    let folder = Folder::new(search);
    world.on_root(|| folder.check())?;
    let job = Job { search, world, device: &device };
    let outcome = match search {
        Search::Knn { targets, .. } | Search::Radius { targets, .. } if targets.triangles => {
            shapes::near_triangles(job)?
        }
        Search::Rays { queries, radius, all, .. } => shapes::cast_rays(job, queries, *radius, *all)?,
        Search::Emst(_) | Search::Hdbscan { .. } if world.size() > 1 => {
            let alone = Job { world: &World::alone(), ..job };
            let outcome = world.is_root().then(|| {
                tracing::warn!("a spanning tree is not spread over ranks, so the first works alone");
                finish(alone, &folder, start, points::search(alone)?)
            });
            world.sleep_until_all_arrive();
            return world.agree(outcome.unwrap_or(Ok(())));
        }
        _ => points::search(job)?,
    };
    finish(job, &folder, start, outcome)
}

fn finish(job: Job, folder: &Folder, start: Instant, outcome: Outcome) -> Result<()> {
    let searched = start.elapsed().as_secs_f64();
    folder.write(job, &outcome.arrays)?;
    if !job.world.is_root() {
        return Ok(());
    }
    let (total, shown) = (start.elapsed().as_secs_f64(), folder.path().display());
    let facts: Vec<_> = outcome.facts.iter().map(|(name, value)| format!("{name} {value}")).collect();
    tracing::info!("{}; in {} s; wrote {} in {shown}", facts.join(", "), rounded(total, 3), folder.files().join(", "));
    if !job.search.common().report.json {
        return Ok(());
    }
    let mut report: Value = outcome.facts.into_iter().collect();
    report["folder"] = shown.to_string().into();
    report["files"] = folder.files().into();
    report["device"] = job.device.kind().into();
    report["ranks"] = job.world.size().into();
    report["seconds"] = json!({ "total": total, "writing": total - searched });
    print(format_args!("{report:#}"))
}
