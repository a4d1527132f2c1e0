//! Tasks, the attempts at them, and how those end.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Of the tasks that can start, the one that was added first does.
#[derive(Default)]
pub struct Task {
    /// No other task of the farm ever has it.
    pub name: String,
    /// The tasks of a batch are forgotten together.
    pub batch: String,
    /// The tasks that must be done first, each once. One that has been forgotten counts as done.
    pub needs: Vec<String>,
    /// What an attempt at it is told; the farm does not look inside.
    pub input: Value,
    /// Whether it is left to a [`Role::Gatherer`](crate::Role) while one is alive.
    pub gathers: bool,
}

/// A worker's hold on a task. Other attempts may run at the same time, so its files must have its number in their names.
pub struct Attempt {
    /// The task's.
    pub name: String,
    /// From 1.
    pub number: u64,
    pub(crate) input: Value,
    pub(crate) needed: HashMap<String, Value>,
    pub(crate) lost: Arc<AtomicBool>,
}

impl Attempt {
    /// The task's, as the job's own type.
    pub fn input<'a, I: Deserialize<'a>>(&'a self) -> Result<I> {
        I::deserialize(&self.input).with_context(|| format!("the input of {} is damaged", self.name))
    }

    /// That of a task that this one needs.
    pub fn output_of<'a, O: Deserialize<'a>>(&'a self, task: &str) -> Result<O> {
        O::deserialize(self.needed.get(task).unwrap_or_default()).with_context(|| format!("{task} left no output"))
    }

    /// Whether the last heartbeat found that it no longer counts, so that it may as well stop.
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }
}

/// How an attempt ended, if not with an error.
pub enum Outcome {
    /// The task is complete.
    Done(Done),
    /// It could not be done now, which is no failure.
    Later,
}

/// All of this happens at once, and only if the attempt still holds its task.
#[derive(Default)]
pub struct Done {
    /// For the tasks that need this one.
    pub output: Value,
    /// Batches to remove. Attempts at their tasks are lost, and no other task may be waiting for them.
    pub forget: Vec<String>,
    /// New tasks, which are added after the forgetting.
    pub add: Vec<Task>,
    /// How far the job has got, in its own terms.
    pub note: Option<Value>,
}
