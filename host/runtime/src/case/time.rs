//! `[time]`: how long a run is, and when things happen in it.

use super::{positive, rounded};
use crate::steadiness::Steady;
use rheon_case::Invalid;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

const MOST_STEPS: u64 = 1 << 40;
/// Long enough for a few checks.
const SHORTEST_WINDOW: u64 = 1024;

/// The length of the run, and how it is sampled.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Time {
    /// The length of the run, in seconds.
    end: Option<f64>,
    /// The length in steps, in place of `end`.
    steps: Option<u64>,
    /// The time step, in seconds. By default the solver chooses it.
    dt: Option<f64>,
    /// Seconds between rows of the CSV files. By default a 20th of a crossing of the smallest body or side.
    sample_every: Option<f64>,
    /// Stops the run once it varies by less than this share, such as 1e-4.
    steady: Option<f64>,
    /// When the summary's statistics start, in seconds. By default halfway.
    average_from: Option<f64>,
    /// The seconds over which a flow's time step is chosen. By default the whole run.
    planned_for: Option<f64>,
}

/// A checked `[time]`.
#[derive(Clone, Debug)]
pub struct Clock {
    /// Whether all steps have one length.
    pub pace: Pace,
    /// Seconds in a step. Where the solver chooses them, it is an estimate.
    pub dt: f64,
    /// Likewise, for a run to a time.
    pub steps: u64,
    /// When the CSV files get a row.
    pub samples: Schedule,
    /// If the run is to stop once it no longer changes.
    pub steady: Option<Steady>,
    /// When the statistics in the summary start, if not halfway.
    pub average_from: Option<f64>,
    /// The seconds over which the time step was chosen.
    planned_for: f64,
}

/// How the lengths of steps are set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// Every step is as long as the clock's `dt`.
    Fixed,
    /// The solver chooses each step's length, and shortens the last to end at this time, if there is one.
    Chosen {
        /// In seconds.
        end: Option<f64>,
    },
}

/// How far a run has got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// The steps done.
    pub step: u64,
    /// In seconds.
    pub time: f64,
    /// The times of the step before and of the next.
    pub neighbours: [f64; 2],
    /// The length that the next step has unless it is the last.
    pub dt: f64,
}

/// The steps nearest to the multiples of a period.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Schedule {
    /// In steps.
    period: f64,
    /// The period, if it is a time and steps vary. The other is then an estimate.
    seconds: Option<f64>,
}

impl Time {
    /// The time step, if the case sets it.
    pub fn dt(&self) -> Result<Option<f64>, Invalid> {
        self.dt.map(|dt| positive("time.dt", dt)).transpose()
    }

    /// The seconds over which the time step is to be chosen, if not the run's. A resumed run keeps its first.
    pub fn planned_for(&self) -> Option<f64> {
        self.planned_for
    }

    /// The seconds that the run lasts with this time step.
    pub fn duration(&self, dt: f64) -> Result<f64, Invalid> {
        if self.planned_for.is_some_and(|seconds| seconds < 0.) {
            return Err(Invalid::new("time.planned_for", "cannot be negative"));
        }
        match (self.end, self.steps) {
            (Some(end), None) if end >= 0. => Ok(end),
            (Some(end), None) => Err(Invalid::new("time.end", format!("cannot be negative, as {end} is"))),
            (None, Some(steps)) => Ok(steps as f64 * dt),
            (Some(_), Some(_)) => Err(Invalid::new("time.steps", "`end` is set too")
                .help("keep one of the two; `--set time.end=` removes that one")),
            (None, None) => {
                Err(Invalid::new("time", "the length of the run is missing").help("add `end` in seconds, or `steps`"))
            }
        }
    }

    /// `sample_every` is the solver's default, in seconds. In `response` steps a change can cross the domain and return.
    pub fn clock(&self, dt: f64, planned_for: f64, sample_every: f64, response: u64) -> Result<Clock, Invalid> {
        let duration = self.duration(dt)?;
        let steps = self.steps.unwrap_or(((duration / dt).round() as u64).max((duration > 0.).into()));
        if steps > MOST_STEPS {
            let (count, dt) = (rounded(duration / dt, 3), rounded(dt, 3));
            return Err(Invalid::new("time", format!("takes {count} steps of {dt} s; the limit is 2^40"))
                .help("check the units: times are in seconds, lengths in metres"));
        }
        let every = self.sample_every.map_or(Ok(sample_every), |every| positive("time.sample_every", every))?;
        let tolerance = self.steady.map(|tolerance| positive("time.steady", tolerance)).transpose()?;
        let steady = tolerance.map(|tolerance| Steady { tolerance, shortest_window: response.max(SHORTEST_WINDOW) });
        if self.average_from.is_some_and(|from| !(0.0..=duration).contains(&from)) {
            return Err(Invalid::new("time.average_from", "is not within the run"));
        }
        Ok(Clock {
            pace: Pace::Fixed,
            dt,
            steps,
            samples: Schedule::every(every / dt),
            steady,
            average_from: self.average_from,
            planned_for,
        })
    }

    /// As `clock`, for a solver that chooses its steps unless the case fixes them.
    pub fn clock_or_chosen(&self, estimate: f64, sample_every: f64, response: u64) -> Result<Clock, Invalid> {
        let Some(dt) = self.dt()? else {
            let clock =
                Clock { pace: Pace::Chosen { end: self.end }, ..self.clock(estimate, 0., sample_every, response)? };
            return Ok(Clock { samples: clock.every(self.sample_every.unwrap_or(sample_every)), ..clock });
        };
        self.clock(dt, 0., sample_every, response)
    }

    /// In seconds, if the case gives it so.
    pub fn end(&self) -> Option<f64> {
        self.end
    }
}

impl Clock {
    /// At a fixed pace.
    pub fn moment(&self, step: u64) -> Moment {
        Moment {
            step,
            time: self.time(step),
            neighbours: [step.saturating_sub(1), step + 1].map(|step| self.time(step)),
            dt: self.dt,
        }
    }

    /// Whether a run has reached its end, has passed it, or has not.
    pub fn compare_with_end(&self, moment: Moment) -> std::cmp::Ordering {
        match self.pace {
            Pace::Chosen { end: Some(end) } => moment.time.total_cmp(&end),
            _ => moment.step.cmp(&self.steps),
        }
    }

    /// The steps of the whole run, as they look from a point in it.
    pub fn expected_steps(&self, step: u64, time: f64, dt: f64) -> u64 {
        match self.pace {
            Pace::Chosen { end: Some(end) } => step.saturating_add(((end - time) / dt).ceil() as u64),
            _ => self.steps,
        }
    }

    fn every(&self, seconds: f64) -> Schedule {
        Schedule { seconds: (self.pace != Pace::Fixed).then_some(seconds), ..Schedule::every(seconds / self.dt) }
    }

    /// A schedule's period.
    pub fn seconds(&self, schedule: Schedule) -> f64 {
        schedule.seconds.unwrap_or(schedule.period * self.dt)
    }

    /// The seconds after so many steps, at a fixed pace.
    pub fn time(&self, step: u64) -> f64 {
        step as f64 * self.dt
    }

    /// From the keys `every` and `every_steps` of a table.
    pub fn schedule(&self, key: &str, every: Option<f64>, every_steps: Option<u64>) -> Result<Schedule, Invalid> {
        match (every, every_steps) {
            (Some(every), None) => Ok(self.every(positive(format!("{key}.every"), every)?)),
            (None, Some(steps)) => Ok(Schedule::every(positive(format!("{key}.every_steps"), steps as f64)?)),
            (None, None) => Ok(Schedule::NEVER),
            (Some(_), Some(_)) => {
                Err(Invalid::new(format!("{key}.every_steps"), "`every` is set too").help("keep one of the two"))
            }
        }
    }

    /// As `[time]` would be written in full.
    pub fn resolved(&self) -> serde_json::Value {
        let fixed = |value: f64| (self.pace == Pace::Fixed).then_some(value);
        let (end, steps) = match self.pace {
            Pace::Chosen { end: Some(end) } => (Some(end), None),
            _ => (fixed(self.time(self.steps)), Some(self.steps)),
        };
        json!({ "end": end, "steps": steps, "dt": fixed(self.dt), "sample_every": self.seconds(self.samples),
            "steady": self.steady.map(|steady| steady.tolerance), "average_from": self.average_from,
            "planned_for": fixed(self.planned_for) })
    }
}

impl Schedule {
    /// Due at step 0, and at no other within the limit of steps.
    pub const NEVER: Self = Self { period: 2. * MOST_STEPS as f64, seconds: None };

    /// A period under one step counts as one.
    pub fn every(steps: f64) -> Self {
        Self { period: steps.clamp(1., Self::NEVER.period), seconds: None }
    }

    /// In steps, and perhaps not whole.
    pub fn period(self) -> f64 {
        self.period
    }

    /// The first step after `step`.
    pub fn after(self, step: u64) -> u64 {
        let passed = (step as f64 / self.period) as u64;
        (passed..).map(|count| (count as f64 * self.period).round() as u64).find(|&due| due > step).expect("endless")
    }

    /// Step 0 always is.
    pub fn is_due(self, step: u64) -> bool {
        step == 0 || self.after(step - 1) == step
    }

    /// As `is_due`, but by the time where steps vary.
    pub fn is_due_at(self, Moment { step, time, neighbours, .. }: Moment) -> bool {
        let Some(seconds) = self.seconds.filter(|_| step > 0) else { return self.is_due(step) };
        let [since, until] = neighbours.map(|other| (time.midpoint(other) / seconds).ceil());
        since < until
    }

    /// How many steps up to `last` are due, if the last counts as due.
    pub fn count(self, last: u64) -> u64 {
        ((last as f64 - 0.5) / self.period).ceil().max(0.) as u64 + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_falls_on_the_nearest_steps_without_drift() {
        let due = |period: f64, last| (0..=last).filter(|&n| Schedule::every(period).is_due(n)).collect::<Vec<_>>();
        assert_eq!(due(2.6, 13), [0, 3, 5, 8, 10, 13]);
        assert_eq!(due(0.1, 3), [0, 1, 2, 3]);

        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let (period, last) = (1. + 20. * random.f64(), random.u64(0..200));
            let before_last = due(period, last).iter().filter(|&&step| step < last).count() as u64;
            assert_eq!(Schedule::every(period).count(last), before_last + 1);
        }
    }
}
