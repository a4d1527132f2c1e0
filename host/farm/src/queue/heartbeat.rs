//! Workers telling that they are alive, and taking the tasks of those that are not.

use super::Farm;
use super::tasks::{Setback, set_back};
use crate::database::{Outlives, Transaction};
use crate::process::Process;
use crate::{Attempt, Role};
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// Heartbeats thin out as workers join, so that the database gets about one in this time.
const BEAT_SPACING: Duration = Duration::from_millis(25);
const QUICKEST_BEAT: Duration = Duration::from_millis(200);
const BEATS_PER_LEASE: u32 = 5;

pub struct Identity {
    pub name: String,
    pub role: Role,
    process: Process,
}

impl Identity {
    pub fn new(role: Role) -> Self {
        let process = Process::own();
        Self { name: format!("{}-{}-{:04x}", process.host, process.pid, fastrand::u16(..)), role, process }
    }
}

struct Held {
    lost: Arc<AtomicBool>,
    since: Instant,
    beats_since_lost: u32,
}

/// The attempts that a worker has begun and not yet reported, by task and number.
#[derive(Default)]
pub struct Hand {
    held: Mutex<HashMap<(String, u64), Held>>,
    emptied: Condvar,
    claiming: Mutex<()>,
}

impl Hand {
    fn held(&self) -> MutexGuard<'_, HashMap<(String, u64), Held>> {
        self.held.lock().expect("no holder panics")
    }

    pub(super) fn claiming(&self) -> MutexGuard<'_, ()> {
        self.claiming.lock().expect("no holder panics")
    }

    pub(super) fn take(&self, attempt: &Attempt) {
        let held = Held { lost: Arc::clone(&attempt.lost), since: Instant::now(), beats_since_lost: 0 };
        self.held().insert((attempt.name.clone(), attempt.number), held);
    }

    pub fn give_up(&self, attempt: &Attempt) {
        self.held().remove(&(attempt.name.clone(), attempt.number));
        self.emptied.notify_all();
    }

    pub fn lose_all(&self) {
        self.held().values().for_each(|held| held.lost.store(true, Ordering::Relaxed));
    }

    pub fn len(&self) -> usize {
        self.held().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Waits until it holds fewer than `count`, but no longer than `most`. Returns whether it does.
    pub fn wait_for_fewer(&self, count: usize, most: Duration) -> bool {
        let waited = self.emptied.wait_timeout_while(self.held(), most, |held| held.len() >= count);
        waited.expect("no holder panics").0.len() < count
    }
}

/// What a heartbeat finds.
pub struct Pulse {
    /// Until the next.
    pub pause: Duration,
    pub lease: Duration,
    /// A task that the worker is still at, long after it ran out of time.
    pub stuck_in: Option<String>,
}

impl Farm {
    /// Only a worker that was lately `in_touch` itself judges the silence of others, as an outage silences all.
    pub(crate) fn beat(&self, worker: &Identity, hand: &Hand, in_touch: Option<Instant>) -> Result<Pulse> {
        let (_claiming, Process { host, kernel, pid }) = (hand.claiming(), &worker.process);
        let (own, workers, [lease, limit]) = self.link.transact(Outlives::Workers, |database| {
            database.run(
                "INSERT INTO workers (name, host, kernel, pid, role, seen) VALUES ($1, $2, $3, $4, $5, $6) \
                 ON CONFLICT (name) DO UPDATE SET seen = $6",
                (&worker.name, host, kernel, pid, worker.role as u8, database.now),
            )?;
            let [lease, limit]: [u64; 2] = database.row("SELECT lease, time_limit FROM farm", ())?;
            let judges = in_touch.is_some_and(|last| last.elapsed() <= Duration::from_millis(lease / 2));
            let alive = survivors(database, worker, if judges { lease } else { u64::MAX })?;
            let own = review_attempts(database, worker, hand, &alive, Duration::from_millis(limit))?;
            Ok((own, alive.len() as u32, [lease, limit].map(Duration::from_millis)))
        })?;
        let (pause, mut stuck_in) = ((BEAT_SPACING * workers).max(QUICKEST_BEAT).min(lease / BEATS_PER_LEASE), None);
        for (attempt, held) in hand.held().iter_mut().filter(|(attempt, _)| !own.contains(attempt)) {
            held.lost.store(true, Ordering::Relaxed);
            held.beats_since_lost += 1;
            // Beats are counted, as a frozen worker's clock runs on.
            if held.since.elapsed() > limit && pause * held.beats_since_lost > lease.max(limit) {
                stuck_in = Some(attempt.0.clone());
            }
        }
        Ok(Pulse { pause, lease, stuck_in })
    }

    pub(crate) fn leave(&self, worker: &Identity) -> Result<()> {
        self.transact(|database| database.run("DELETE FROM workers WHERE name = $1", (&worker.name,)))
    }
}

/// Strikes off the workers that are dead, or have been silent for longer than `lease`.
fn survivors(database: &mut Transaction, judge: &Identity, lease: u64) -> Result<HashSet<String>> {
    let mut alive = HashSet::new();
    for (name, host, kernel, pid, seen) in
        database.rows::<(String, _, _, _, u64)>("SELECT name, host, kernel, pid, seen FROM workers", ())?
    {
        if database.now.saturating_sub(seen) > lease || (Process { host, kernel, pid }).is_known_dead(&judge.process) {
            database.run("DELETE FROM workers WHERE name = $1", (&name,))?;
        } else {
            alive.insert(name);
        }
    }
    Ok(alive)
}

/// Ends the attempts that have no worker or no time left, and returns those that `worker` still holds.
fn review_attempts(
    database: &mut Transaction,
    worker: &Identity,
    hand: &Hand,
    alive: &HashSet<String>,
    limit: Duration,
) -> Result<HashSet<(String, u64)>> {
    let (sql, mut own) = ("SELECT name, attempt, worker, started FROM tasks WHERE state = 'running'", HashSet::new());
    for (name, number, holder, started) in database.rows::<(String, u64, String, u64)>(sql, ())? {
        let attempt = (name.clone(), number);
        if !alive.contains(&holder) {
            set_back(database, &name, Setback::WorkerLost(&format!("its worker {holder} died or fell silent")))?;
        } else if Duration::from_millis(database.now.saturating_sub(started)) > limit {
            let error = format!("it ran past the time_limit of {}", humantime::format_duration(limit));
            set_back(database, &name, Setback::Error(&error))?;
        } else if holder == worker.name && !hand.held().contains_key(&attempt) {
            // The claim was committed, but the answer was lost.
            set_back(database, &name, Setback::Later)?;
        } else if holder == worker.name {
            own.insert(attempt);
        }
    }
    Ok(own)
}
