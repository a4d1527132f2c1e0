//! A worker: one thread reads the next task's data and another writes the last one's, while the caller's computes.

use crate::queue::{Claim, Hand, Identity, Pulse};
use crate::{Attempt, Farm, Outcome, State};
use anyhow::{Result, anyhow};
use rheon_runtime::BadInput;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, channel, sync_channel};
use std::thread::Builder;
use std::time::{Duration, Instant};

/// An idle worker asks again after an eighth of the time that it has waited, within these bounds.
const POLLS: [Duration; 2] = [Duration::from_millis(2), Duration::from_millis(400)];

/// What a job does before and after a task is computed. An error fails the attempt, for good if it is `BadInput`.
pub trait Work: Sync {
    /// What the reading thread hands to the computing one.
    type Input: Send;
    /// What that hands to the writing thread.
    type Output: Send;

    /// Whether a worker takes its next task while it is busy, which suits tasks that are short and read much.
    const READS_AHEAD: bool;

    /// Reads what a task needs, perhaps while the one before is computed.
    fn load(&self, attempt: &Attempt) -> Result<Loaded<Self::Input>>;

    /// Whatever the outcome counts on must be on the disk when this returns.
    fn store(&self, attempt: &Attempt, output: Self::Output) -> Result<Outcome>;
}

/// What [`Work::load`] found.
pub enum Loaded<I> {
    /// To be computed.
    Input(I),
    /// There was nothing to compute.
    Already(Outcome),
}

/// Its number is stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It takes any task that is not left to a gatherer.
    Worker = 0,
    /// It takes only the tasks that gather.
    Gatherer = 1,
    /// It takes none, and so needs no memory for them.
    Watcher = 2,
}

/// Why a worker left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// Every task is done.
    Finished,
    /// All that is left has failed for good, or needs what has.
    Failed,
    /// It was told to, or the job was replaced.
    Drained,
    /// For this signal or limit of time.
    Stopped(&'static str),
}

struct Worker<'a, W> {
    farm: &'a Farm,
    work: &'a W,
    identity: Identity,
    hand: Hand,
    failure: Mutex<Option<anyhow::Error>>,
}

/// Works until the farm is at rest, or this worker is drained or has to stop. It first finishes what it holds.
pub fn serve<W: Work>(
    farm: &Farm,
    role: Role,
    work: &W,
    mut compute: impl FnMut(&Attempt, W::Input) -> Result<W::Output>,
) -> Result<Ending> {
    let worker =
        &Worker { farm, work, identity: Identity::new(role), hand: Hand::default(), failure: Mutex::default() };
    let pulse = farm.beat(&worker.identity, &worker.hand, Some(Instant::now()))?;
    let ending = std::thread::scope(|scope| {
        let ((loaded, inputs), (computed, outputs), (alive, ended)) = (sync_channel(0), sync_channel(0), channel());
        let named = |name: &str| Builder::new().name(name.into());
        named("heartbeat").spawn_scoped(scope, move || worker.keep_beating(pulse, &ended))?;
        let reader = named("reader").spawn_scoped(scope, move || worker.read(&loaded))?;
        let writer = named("writer").spawn_scoped(scope, move || worker.write(outputs))?;
        for (attempt, input) in inputs {
            let output = guarded(|| compute(&attempt, input));
            computed.send((attempt, output)).map_err(|_| bug())?;
        }
        drop(computed);
        let ending = writer.join().and(reader.join()).map_err(|_| bug());
        drop(alive);
        ending
    })?;
    match (worker.failure.lock().expect("no holder panics").take(), ending) {
        (None, Some(ending)) => farm.leave(&worker.identity).map(|()| ending),
        (failure, _) => Err(failure.unwrap_or_else(bug)),
    }
}

fn bug() -> anyhow::Error {
    anyhow!("this is a bug in Rheon; please report it")
}

fn guarded<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(bug()))
}

impl<W: Work> Worker<'_, W> {
    /// Keeps the database's first error, which ends the worker.
    fn checked<R>(&self, result: Result<R>) -> Option<R> {
        result.map_err(|error| _ = self.failure.lock().expect("no holder panics").get_or_insert(error)).ok()
    }

    fn keep_beating(&self, mut pulse: Pulse, ended: &Receiver<()>) {
        let (mut last, mut judges_from) = (Instant::now(), Instant::now());
        while ended.recv_timeout(pulse.pause) == Err(RecvTimeoutError::Timeout) {
            let judges = Instant::now() >= judges_from;
            let Some(next) = self.checked(self.farm.beat(&self.identity, &self.hand, judges.then_some(last))) else {
                return self.hand.lose_all();
            };
            if last.elapsed() > next.lease / 2 {
                judges_from = Instant::now() + next.lease / 2;
            }
            if let Some(task) = &next.stuck_in {
                // Nothing else can end a thread that hangs.
                tracing::error!("the worker {} hangs in {task}, and ends itself", self.identity.name);
                std::process::exit(1);
            }
            (last, pulse) = (Instant::now(), next);
        }
    }

    /// None after a failure.
    fn read(&self, loaded: &SyncSender<(Attempt, W::Input)>) -> Option<Ending> {
        let mut idle_since = Instant::now();
        while self.failure.lock().expect("no holder panics").is_none() {
            if let Some(reason) = self.farm.reason_to_stop() {
                return Some(Ending::Stopped(reason));
            } else if !W::READS_AHEAD && !self.hand.wait_for_fewer(1, POLLS[1]) {
                continue;
            }
            let held = self.hand.len();
            match self.checked(self.farm.claim(&self.identity, &self.hand))? {
                Claim::Task(attempt) => match guarded(|| self.work.load(&attempt)) {
                    Ok(Loaded::Input(input)) => loaded.send((attempt, input)).ok()?,
                    Ok(Loaded::Already(outcome)) => self.report(&attempt, Ok(outcome)),
                    Err(error) => self.report(&attempt, Err(error)),
                },
                // What this worker completes may well let the next task start.
                Claim::NotYet
                    if self.hand.wait_for_fewer(held, (idle_since.elapsed() / 8).clamp(POLLS[0], POLLS[1])) => {}
                Claim::NotYet => continue,
                Claim::Dismissed => return Some(Ending::Drained),
                Claim::AtRest(State::Finished) => return Some(Ending::Finished),
                Claim::AtRest(_) => return Some(Ending::Failed),
            }
            idle_since = Instant::now();
        }
        None
    }

    fn write(&self, outputs: Receiver<(Attempt, Result<W::Output>)>) {
        for (attempt, output) in outputs {
            self.report(&attempt, output.and_then(|output| guarded(|| self.work.store(&attempt, output))));
        }
    }

    fn report(&self, attempt: &Attempt, outcome: Result<Outcome>) {
        match (self.checked(self.farm.report(attempt, &outcome)), outcome) {
            // Bad input is reported once, with the tasks that have failed for good.
            (Some(true), Err(error)) if !error.is::<BadInput>() => {
                tracing::warn!("attempt {} at {} failed: {error:#}", attempt.number, attempt.name);
            }
            (Some(false), _) => tracing::debug!("attempt {} at {} no longer counts", attempt.number, attempt.name),
            _ => {}
        }
        self.hand.give_up(attempt);
    }
}
