//! A bar on a terminal, and plain lines in a batch log.

use indicatif::{ProgressBar, ProgressStyle};
use rheon_runtime::Summary;
use rheon_runtime::case::{Clock, rounded};
use std::time::{Duration, Instant};

/// A log gets its first line early, and later ones further and further apart.
const FIRST_LINE: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

pub struct Progress {
    bar: ProgressBar,
    /// The time and step of the first report.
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

    pub fn report(&mut self, summary: &Summary, clock: &Clock) {
        let steps = clock.expected_steps(summary.steps, summary.time, summary.dt);
        let (started, first) = *self.start.get_or_insert((Instant::now(), summary.steps));
        let (elapsed, done) = (started.elapsed(), summary.steps - first);
        if done == 0 || (self.bar.is_hidden() && elapsed < self.next_line) {
            return;
        }
        let left = Duration::from_secs((elapsed.as_secs_f64() * (steps - summary.steps) as f64 / done as f64) as u64);
        let (time, left) = (rounded(summary.time, 4), humantime::format_duration(left));
        let most = if summary.steady.is_some() { "at most " } else { "" };
        let message = format!("t = {time} s, {} MLUPS, {most}{left} left", rounded(summary.mlups, 3));
        if self.bar.is_hidden() {
            tracing::info!("step {} of {}, {message}", summary.steps, steps);
            self.next_line = elapsed + elapsed.min(LONGEST_SILENCE);
        } else {
            self.bar.set_length(steps);
            self.bar.set_position(summary.steps);
            self.bar.set_message(message);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
