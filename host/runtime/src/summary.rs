//! `summary.json`: how a run went.

use serde::Serialize;
use serde_json::{Value, json};
use std::time::Instant;

pub const FILE: &str = "summary.json";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Running,
    Finished,
    Diverged,
    Failed,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub format_version: u32,
    pub status: Status,
    /// Why the run did not finish.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whether it stopped at a steady state, if the case asks for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steady: Option<bool>,
    pub steps: u64,
    pub time: f64,
    pub dt: f64,
    pub cells: usize,
    pub grid: Vec<usize>,
    pub ranks: usize,
    pub threads: usize,
    /// "cpu" or "gpu".
    pub device: &'static str,
    pub device_name: String,
    /// Million cell updates a second, over the time in `seconds.stepping`.
    pub mlups: f64,
    pub seconds: Seconds,
    /// The solver's own.
    #[serde(flatten)]
    pub findings: serde_json::Map<String, Value>,
    pub versions: Value,
    pub case: Value,
}

/// The root rank's wall time, by phase.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Seconds {
    pub total: f64,
    pub setup: f64,
    /// Steps and samples, with the exchange.
    pub stepping: f64,
    pub snapshot: f64,
    pub waiting_for_writer: f64,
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
    })
}
