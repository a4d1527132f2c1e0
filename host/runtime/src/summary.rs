//! `summary.json`: how a run went.

use crate::checkpoint::Progress;
use crate::{Place, Plan};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::time::Instant;

pub const FILE: &str = "summary.json";

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Under way; or killed before it could say otherwise.
    Running,
    /// At its end, or at a steady state.
    Finished,
    /// Early, with a checkpoint.
    Stopped,
    /// The solver found its state unsound.
    Diverged,
    /// By an error, such as a full disk.
    Failed,
}

/// A run so far, as the root rank sees it.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// Of this file's layout.
    pub format_version: u32,
    /// Where the run stands.
    pub status: Status,
    /// Why the run did not finish.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whether it stopped at a steady state, if the case asks for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steady: Option<bool>,
    /// The step of the checkpoint that this job began at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumed_from: Option<u64>,
    /// Taken so far, by all its jobs.
    pub steps: u64,
    /// Simulated so far, in seconds.
    pub time: f64,
    /// In seconds; the latest, if the solver chooses it.
    pub dt: f64,
    /// In the whole grid, solid ones too.
    pub cells: usize,
    /// The cells along each of the case's axes.
    pub grid: Vec<usize>,
    /// Of this job.
    pub ranks: usize,
    /// Along x, y and z.
    pub blocks: [usize; 3],
    /// The heaviest rank's work over the mean, as estimated for the split.
    pub imbalance: f64,
    /// Of the root rank.
    pub threads: usize,
    /// "cpu" or "gpu".
    pub device: &'static str,
    /// The model of the root's GPU or processor.
    pub device_name: String,
    /// Million cell updates a second, over the time in `seconds.stepping`.
    pub mlups: f64,
    /// Where the wall time went.
    pub seconds: Seconds,
    /// The solver's own.
    #[serde(flatten)]
    pub findings: serde_json::Map<String, Value>,
    /// As [`versions`] gives them.
    pub versions: Value,
    /// With every default filled in.
    pub case: Value,
}

impl Summary {
    /// Its name in the output folder.
    pub const FILE: &str = FILE;

    pub(crate) fn new(plan: &Plan, place: Place, progress: &Progress) -> Self {
        let (grid, clock) = (plan.problem.grid(), plan.problem.clock());
        let mut summary = Self {
            format_version: 1,
            status: Status::Running,
            reason: None,
            steady: None,
            resumed_from: (!progress.case.is_null()).then_some(progress.step),
            steps: progress.step,
            time: clock.time(progress.step),
            dt: clock.dt,
            cells: grid.total(),
            grid: grid.cells[..grid.dimensions].into(),
            ranks: place.world.size(),
            blocks: place.decomposition.parts,
            imbalance: place.decomposition.imbalance,
            threads: place.device.host().threads(),
            device: place.device.kind(),
            device_name: place.device.name(),
            mlups: 0.,
            seconds: progress.seconds,
            findings: Default::default(),
            versions: versions(),
            case: plan.resolved(),
        };
        summary.update_rate();
        summary
    }

    pub(crate) fn update_rate(&mut self) {
        self.mlups = self.steps as f64 * self.cells as f64 / 1e6 / self.seconds.stepping.max(f64::MIN_POSITIVE);
    }

    /// That of the run in a folder.
    pub fn status_in(folder: &std::path::Path) -> Option<Status> {
        let summary: Value = serde_json::from_slice(&std::fs::read(folder.join(FILE)).ok()?).ok()?;
        Status::deserialize(&summary["status"]).ok()
    }
}

/// The root rank's wall time by phase, over all the jobs of a run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Seconds {
    /// From the start of each job, so more than the phases' sum.
    pub total: f64,
    /// Before the first step.
    pub setup: f64,
    /// Steps and samples, with the exchange.
    pub stepping: f64,
    /// The part of that in which MPI moved halos, or waited for a slower rank.
    pub exchange: f64,
    /// Deriving frames and analyses, and handing them to the writer.
    pub snapshot: f64,
    /// Held up because the writer had no room, or had yet to finish.
    pub waiting_for_writer: f64,
    /// Saving the state, and waiting for the disk.
    pub checkpoints: f64,
    /// Drawing the last state and the plots.
    pub pictures: f64,
}

/// Does `work` inside a span, and adds its seconds to `total`.
pub fn timed<R>(span: tracing::Span, total: &mut f64, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = span.in_scope(work);
    *total += start.elapsed().as_secs_f64();
    result
}

/// Rheon's version and those of its libraries; null for one that is not built in.
pub fn versions() -> Value {
    json!({
        "rheon": env!("CARGO_PKG_VERSION"),
        "mpi": rheon_comm::library_version(),
        "adios2": rheon_io::adios2_version(),
        "hdf5": rheon_io::hdf5_version(),
    })
}
