//! `[checkpoint]`: how often the state is saved.

use super::{Schedule, positive};
use rheon_case::Invalid;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;

const BY_DEFAULT: Duration = Duration::from_secs(600);

/// How often the state is saved.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckpointTable {
    /// Wall time, as in `"1h 30min"` or `"1-12:00:00"`; or `"never"`. Default `"10min"`.
    every: Option<String>,
    /// Steps between checkpoints, in place of `every`.
    every_steps: Option<u64>,
}

/// Unless `Never`, the last state is saved too. A run that has to stop early always saves its state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Checkpoints {
    /// Each time that this much has passed.
    WallTime(Duration),
    /// At these steps.
    Steps(Schedule),
    /// Only on an early stop.
    Never,
}

impl CheckpointTable {
    /// Takes ten minutes if neither key is set.
    pub fn check(&self) -> Result<Checkpoints, Invalid> {
        match (self.every.as_deref(), self.every_steps) {
            (None, None) => Ok(Checkpoints::WallTime(BY_DEFAULT)),
            (Some(text), None) if text.eq_ignore_ascii_case("never") => Ok(Checkpoints::Never),
            (Some(text), None) => {
                wall_time(text).map(Checkpoints::WallTime).map_err(|why| Invalid::new("checkpoint.every", why))
            }
            (None, Some(steps)) => {
                Ok(Checkpoints::Steps(Schedule::every(positive("checkpoint.every_steps", steps as f64)?)))
            }
            (Some(_), Some(_)) => {
                Err(Invalid::new("checkpoint.every_steps", "`every` is set too").help("keep one of the two"))
            }
        }
    }
}

impl Checkpoints {
    /// As the table would be written in full.
    pub fn resolved(self) -> serde_json::Value {
        match self {
            Self::WallTime(time) => json!({ "every": humantime::format_duration(time).to_string() }),
            Self::Steps(schedule) => json!({ "every_steps": schedule.period() as u64 }),
            Self::Never => json!({ "every": "never" }),
        }
    }
}

/// Reads "1h 30min", or Slurm's `[DAYS-]HOURS:MINUTES:SECONDS`. Capitals count as small letters: "10M" is minutes.
pub fn wall_time(text: &str) -> Result<Duration, String> {
    let (days, clock) = text.trim().split_once('-').unwrap_or(("0", text.trim()));
    let spelt = match clock.split(':').collect::<Vec<_>>()[..] {
        [hours, minutes, seconds] => format!("{days}d {hours}h {minutes}m {seconds}s"),
        _ => text.to_lowercase(),
    };
    humantime::parse_duration(&spelt)
        .map_err(|_| format!(r#"{text:?} is no length of time; write it as "10min", "1h 30min" or "1-12:00:00""#))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wall_times_are_read_as_people_and_slurm_write_them() {
        for (text, seconds) in
            [("23h", 82800), ("10M", 600), ("1h 30min", 5400), ("1.5h", 5400), ("00:01:05", 65), ("1-12:00:00", 129600)]
        {
            assert_eq!(wall_time(text), Ok(Duration::from_secs(seconds)));
        }
        for ambiguous in ["10", "1:30", "-5s", ""] {
            assert!(wall_time(ambiguous).is_err(), "{ambiguous}");
        }
    }
}
