//! What a gas's tasks are told, and what they report. Numbers that may not be finite go as their bits, which JSON keeps.

use super::ledger::Ledger;
use crate::block::Stride;
use rheon_kernels::gas::Survey;
use serde::{Deserialize, Serialize};

pub type SurveyBits = [u64; size_of::<Survey>() / size_of::<u64>()];

#[derive(Serialize, Deserialize)]
pub enum Order {
    Brick(Round, usize),
    Settle(Box<Ledger>),
    Gather(Box<Gathering>),
}

/// One or two steps of every brick, all of one length.
#[derive(Clone, Serialize, Deserialize)]
pub struct Round {
    /// A round that is rolled back comes again under another.
    pub serial: u64,
    /// That of the round whose bricks it reads. The first has none, and makes the first state.
    pub source: Option<u64>,
    pub from: Stride,
    /// The states that it makes, each with whether it is surveyed.
    pub to: Vec<(Stride, bool)>,
}

impl Round {
    pub fn end(&self) -> Stride {
        self.to.last().map_or(self.from, |(stride, _)| *stride)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    /// The one that wrote the brick.
    pub attempt: u64,
    /// The fastest of the round, in m/s.
    pub signal: u64,
    /// For each state that the round makes, the repairs on the way to it and any survey.
    pub states: Vec<(u64, Option<SurveyBits>)>,
    /// Only the first brick tells.
    pub hardware: Option<Hardware>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Hardware {
    pub is_gpu: bool,
    pub name: String,
    pub threads: usize,
}

/// An accepted round's files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stored {
    pub serial: u64,
    /// For each brick, the one that counts.
    pub attempts: Vec<u64>,
}

/// An accepted state.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub stride: Stride,
    pub survey: Option<SurveyBits>,
}

/// A leg of the results.
#[derive(Serialize, Deserialize)]
pub struct Gathering {
    /// Every state from the last of the leg before.
    pub journal: Vec<Entry>,
    /// The last of them, if an output needs it.
    pub state: Option<Stored>,
    pub progress: Progress,
    pub hardware: Hardware,
    /// If this is the last leg.
    pub ledger: Option<Ledger>,
}

/// The farm's note of what has been accepted.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Progress {
    /// From the start of the run.
    pub steps: u64,
    /// Simulated, in seconds.
    pub time: f64,
    /// The latest step's length, in seconds.
    pub dt: f64,
    /// How often a round had to be taken again.
    pub rollbacks: u64,
    /// How many legs have been ordered.
    pub gathers: u64,
}

/// Also its batch.
pub fn round_name(serial: u64) -> String {
    format!("round-{serial}")
}

pub fn brick_task(serial: u64, brick: usize) -> String {
    format!("{}/brick-{brick}", round_name(serial))
}

/// Also its batch.
pub fn gather_task(number: u64) -> String {
    format!("gather-{number}")
}
