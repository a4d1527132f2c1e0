//! What a survey's tasks are told, and what they report.

use super::Parcel;
use crate::inversion::History;
use crate::shot::{Effort, Misfit};
use anyhow::{Result, ensure};
use rheon_farm::Task;
use rheon_runtime::BadInput;
use rheon_runtime::case::rounded;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::ops::Range;

/// Of these records and of the parcels.
const VERSION: u64 = 1;
/// The batch of the last task, whose output is the ledger.
pub const CLOSING: &str = "closing";

#[derive(Serialize, Deserialize)]
pub enum Order {
    Shoot(ShotOrder),
    Merge(Box<Ledger>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ShotOrder {
    pub round: u64,
    pub shot: usize,
    pub trial: Option<Trial>,
}

/// A model whose misfit an inversion wants, up to a frequency.
#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    pub speeds: Parcel,
    pub band: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    /// The values, or why the shot is bad.
    pub result: Result<Parcel, String>,
    pub misfit: Misfit,
    pub effort: Effort,
    /// What the summary says of the worker.
    pub hardware: Value,
}

/// The shots that have been merged since the first.
#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    pub sum: Option<Parcel>,
    pub misfit: Misfit,
    pub failures: Vec<(usize, String)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    format_version: u64,
    pub round: u64,
    /// This round's, and how often any has had to be done again.
    pub shots: Range<usize>,
    pub repeats: BTreeMap<usize, u64>,
    pub trial: Option<Trial>,
    pub tally: Tally,
    /// The good shots of a run that has failed, which need not be done again when it goes on.
    pub kept: BTreeMap<usize, Report>,
    pub history: History,
    pub effort: Effort,
    pub hardware: Value,
    /// Whether all that is left is to remove files.
    pub is_closing: bool,
}

/// How far a survey had got at its last merge.
#[derive(Serialize, Deserialize)]
pub struct Progress {
    /// Shots, or an inversion's iterations.
    pub(super) done: u64,
    /// How many of those are planned.
    pub all: u64,
    /// The farm's tasks that were done by then.
    pub(super) tasks: u64,
    pub(super) iterates: bool,
    pub(super) misfit: Option<f64>,
}

impl Progress {
    /// What is counted, how many are done now that the farm has done so many tasks, and what else there is to say.
    pub fn standing(&self, tasks: u64) -> (&'static str, u64, String) {
        let misfit = self.misfit.map(|misfit| format!("misfit {}, ", rounded(misfit, 3))).unwrap_or_default();
        match self.iterates {
            true => ("iteration", self.done, misfit),
            false => ("shot", (self.done + tasks.saturating_sub(self.tasks)).min(self.all), misfit),
        }
    }
}

impl Ledger {
    pub fn new() -> Self {
        Self { format_version: VERSION, ..Self::default() }
    }

    pub fn read(value: Value) -> Result<Self> {
        serde_json::from_value::<Self>(value)?.checked()
    }

    pub fn checked(self) -> Result<Self> {
        let version = self.format_version;
        ensure!(
            version == VERSION,
            BadInput(format!("this survey has format version {version}; use the Rheon that made it"))
        );
        Ok(self)
    }

    /// That of the next round, which has these shots.
    pub fn next(self, shots: Range<usize>) -> Self {
        Self { round: self.round + 1, shots, repeats: BTreeMap::new(), ..self }
    }

    pub fn closed(self) -> Self {
        Self { is_closing: true, trial: None, tally: Tally::default(), ..self.next(0..0) }
    }

    pub fn reopened(self) -> Self {
        Self { is_closing: false, ..self.next(0..0) }
    }

    pub fn batch(&self) -> String {
        if self.is_closing { CLOSING.into() } else { format!("round-{}", self.round) }
    }

    pub fn task_of(&self, shot: usize) -> String {
        let repeat = self.repeats.get(&shot).map(|count| format!("-again-{count}"));
        format!("shot-{}-of-round-{}{}", shot + 1, self.round, repeat.unwrap_or_default())
    }

    fn wanted(&self) -> impl Iterator<Item = usize> {
        self.shots.clone().filter(|shot| !self.kept.contains_key(shot))
    }

    /// All the tasks of its round.
    pub fn tasks(self) -> Vec<Task> {
        let shots = Vec::from_iter(self.wanted());
        self.tasks_for(&shots)
    }

    /// Those of some shots, and then the one that merges all of the round's.
    pub fn tasks_for(self, shots: &[usize]) -> Vec<Task> {
        let shoot = |&shot: &usize| {
            let input = json!(Order::Shoot(ShotOrder { round: self.round, shot, trial: self.trial.clone() }));
            Task { name: self.task_of(shot), batch: self.batch(), input, ..Task::default() }
        };
        let mut tasks = Vec::from_iter(shots.iter().map(shoot));
        let repeat =
            Some(self.repeats.values().sum::<u64>()).filter(|&count| count > 0).map(|count| format!("-again-{count}"));
        let (name, batch) = (format!("merge-round-{}{}", self.round, repeat.unwrap_or_default()), self.batch());
        let needs = self.wanted().map(|shot| self.task_of(shot)).collect();
        tasks.push(Task { name, batch, needs, input: json!(Order::Merge(self.into())), gathers: true });
        tasks
    }

    /// Those of earlier rounds that are still needed.
    pub fn parcels(&self) -> impl Iterator<Item = &Parcel> {
        self.history
            .parcels()
            .chain(self.kept.values().flat_map(|report| &report.result))
            .chain(&self.tally.sum)
            .chain(self.trial.iter().map(|trial| &trial.speeds))
    }
}
