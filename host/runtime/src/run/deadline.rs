//! Reasons to stop early: a signal, the wall time, or the end of a Slurm job.

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM, SIGUSR1};
use signal_hook::flag;
use std::env;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant, SystemTime};

const SIGNALS: [(i32, &str); 3] = [(SIGTERM, "SIGTERM"), (SIGUSR1, "SIGUSR1"), (SIGINT, "Ctrl-C")];
/// The shell's status for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;
/// Kept in hand before a job ends, for the job script to requeue it.
const JOB_MARGIN: Duration = Duration::from_secs(10);

/// Tells when to stop early. Its copies see the same signals.
#[derive(Clone)]
pub struct Deadline {
    /// One more than the last signal's place in `SIGNALS`.
    signal: Arc<AtomicUsize>,
    /// Its limits count from here.
    pub started: Instant,
    wall_time: Option<Duration>,
    job_time: Option<Duration>,
}

impl Deadline {
    /// Starts the clock, and from now on takes the signals as requests to stop. A second Ctrl-C ends the process.
    pub fn start(wall_time: Option<Duration>) -> Result<Self> {
        let (signal, interrupted) = (Arc::default(), Arc::default());
        flag::register_conditional_shutdown(SIGINT, INTERRUPTED, Arc::clone(&interrupted))?;
        flag::register(SIGINT, interrupted)?;
        for (number, (code, _)) in SIGNALS.into_iter().enumerate() {
            flag::register_usize(code, Arc::clone(&signal), number + 1)?;
        }
        let job_time = rheon_comm::launched_as_first().then(job_time_left).flatten();
        Ok(Self {
            signal,
            started: Instant::now(),
            wall_time,
            job_time: job_time.map(|left| left.saturating_sub(JOB_MARGIN)),
        })
    }

    /// With no limit and deaf to signals. Only [`Self::trip`] makes it due.
    pub fn never() -> Self {
        Self { signal: Arc::default(), started: Instant::now(), wall_time: None, job_time: None }
    }

    /// Stops whoever has a copy of this, as SIGTERM does.
    pub fn trip(&self) {
        self.signal.store(1, Ordering::Relaxed);
    }

    /// As `reason`, in words.
    pub fn is_due(&self, needed: Duration) -> Option<&'static str> {
        Some(self.reason(needed)).filter(|&reason| reason > 0).map(Self::describe)
    }

    /// Why to stop now, if going on would take `needed` more before the run could end in order. 0 for no reason.
    pub(super) fn reason(&self, needed: Duration) -> u64 {
        // However short the limit, most of it goes to stepping.
        let due = |limit: Option<Duration>| {
            limit.is_some_and(|limit| self.started.elapsed() + needed.min(limit / 3) >= limit)
        };
        match self.signal.load(Ordering::Relaxed) {
            0 if due(self.wall_time) => SIGNALS.len() as u64 + 1,
            0 if due(self.job_time) => SIGNALS.len() as u64 + 2,
            signal => signal as u64,
        }
    }

    pub(super) fn describe(reason: u64) -> &'static str {
        let names = SIGNALS.map(|(_, name)| name).into_iter();
        names.chain(["the wall time", "the end of the Slurm job"]).nth(reason as usize - 1).expect("a reason")
    }
}

/// Slurm sets the variable from version 23.02 on. Before that, only `squeue` knows.
fn job_time_left() -> Option<Duration> {
    let asked = || {
        let mut squeue = Command::new("squeue");
        squeue
            .args(["--noheader", "--format=%e", "--jobs"])
            .arg(env::var("SLURM_JOB_ID").ok()?)
            .env("SLURM_TIME_FORMAT", "%s");
        String::from_utf8(squeue.output().ok()?.stdout).ok()
    };
    let end = env::var("SLURM_JOB_END_TIME").ok().or_else(asked)?.lines().next()?.trim().parse().ok()?;
    Some(
        SystemTime::UNIX_EPOCH
            .checked_add(Duration::from_secs(end))?
            .duration_since(SystemTime::now())
            .unwrap_or_default(),
    )
}
