//! A bar on a terminal, and plain lines in a batch log.

use indicatif::{ProgressBar, ProgressStyle};
use rheon_runtime::Summary;
use rheon_runtime::case::{Clock, rounded};
use std::time::{Duration, Instant};

/// A log gets its first line early, and later ones further and further apart.
const FIRST_LINE: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// How far a run has got.
pub struct Reached {
    pub steps: u64,
    pub time: f64,
    pub dt: f64,
    pub mlups: f64,
    pub may_end_early: bool,
}

impl From<&Summary> for Reached {
    fn from(&Summary { steps, time, dt, mlups, steady, .. }: &Summary) -> Self {
        Self { steps, time, dt, mlups, may_end_early: steady.is_some() }
    }
}

pub struct Progress {
    bar: ProgressBar,
    /// The time and count of the first report.
    start: Option<(Instant, u64)>,
    next_line: Duration,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}%  {wide_msg}").expect("a valid template");
        let bar =
            if tracing::enabled!(tracing::Level::INFO) { ProgressBar::no_length() } else { ProgressBar::hidden() };
        Self { bar: bar.with_style(style), start: None, next_line: FIRST_LINE }
    }

    pub fn report(&mut self, Reached { steps, time, dt, mlups, may_end_early }: Reached, clock: &Clock) {
        let most = if may_end_early { "at most " } else { "" };
        self.count("step", steps, clock.expected_steps(steps, time, dt), |left| {
            format!("t = {} s, {} MLUPS, {most}{left} left", rounded(time, 4), rounded(mlups, 3))
        });
    }

    /// Shows that so many things of `all` are done. The message is made from the time that is left.
    pub fn count(&mut self, thing: &str, count: u64, all: u64, message: impl Fn(humantime::Duration) -> String) {
        let (started, first) = *self.start.get_or_insert((Instant::now(), count));
        let (elapsed, done) = (started.elapsed(), count.saturating_sub(first));
        if done == 0 || (self.bar.is_hidden() && elapsed < self.next_line) {
            return;
        }
        let left = elapsed.as_secs_f64() * all.saturating_sub(count) as f64 / done as f64;
        let message = message(Duration::from_secs(left as u64).into());
        if self.bar.is_hidden() {
            tracing::info!("{thing} {count} of {all}, {message}");
            self.next_line = elapsed + elapsed.min(LONGEST_SILENCE);
        } else {
            self.bar.set_length(all);
            self.bar.set_position(count);
            self.bar.set_message(message);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
