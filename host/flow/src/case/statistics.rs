//! `[statistics]`: running means and Reynolds stresses.

use rheon_case::Invalid;
use rheon_runtime::case::{Clock, positive};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Running means and Reynolds stresses.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StatisticsTable {
    /// The time of the first sample, in seconds. Default 0.
    #[serde(default)]
    from: f64,
    /// Steps between samples. Default 1.
    every_steps: Option<u64>,
}

#[derive(Serialize)]
pub struct Statistics {
    pub first_step: u64,
    pub every_steps: u64,
}

impl StatisticsTable {
    pub fn check(&self, clock: &Clock) -> Result<Statistics, Invalid> {
        if self.from < 0. {
            return Err(Invalid::new("statistics.from", "cannot be negative"));
        }
        let every_steps = self.every_steps.unwrap_or(1);
        positive("statistics.every_steps", every_steps as f64)?;
        Ok(Statistics { first_step: (self.from / clock.dt).round() as u64, every_steps })
    }
}

impl Statistics {
    /// How many samples there are up to a step, its own included.
    pub fn samples_by(&self, step: u64) -> u64 {
        step.checked_sub(self.first_step).map_or(0, |since| since / self.every_steps + 1)
    }

    /// The step of the first sample after one.
    pub fn after(&self, step: u64) -> u64 {
        self.samples_by(step).saturating_mul(self.every_steps).saturating_add(self.first_step)
    }
}
