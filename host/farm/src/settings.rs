//! What `rheon farm set` changes.

use rheon_runtime::case::wall_time;
use std::time::Duration;

const LEASES: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(86_400)];
const LONGEST_LIMIT: Duration = Duration::from_secs(365 * 86_400);
const MOST_RETRIES: u64 = 1000;

/// A rule of a farm that can change while it runs, parsed from `KEY=VALUE`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    /// How often a task is tried again after an error.
    Retries(u64),
    /// For an attempt.
    TimeLimit(Duration),
    /// How long a worker may be silent before its tasks go to others.
    Lease(Duration),
}

impl Setting {
    /// Its column, and the value there.
    pub(crate) fn stored(self) -> (&'static str, u64) {
        match self {
            Self::Retries(count) => ("retries", count),
            Self::TimeLimit(time) => ("time_limit", time.as_millis() as u64),
            Self::Lease(time) => ("lease", time.as_millis() as u64),
        }
    }
}

impl std::str::FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = |text: &str, [least, most]: [Duration; 2]| match wall_time(text)? {
            time if (least..=most).contains(&time) => Ok(time),
            _ => Err(format!(
                "it must lie between {} and {}",
                humantime::Duration::from(least),
                humantime::Duration::from(most)
            )),
        };
        match text.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
            Some(("retries", count)) => (count.parse().ok().filter(|&count| count <= MOST_RETRIES).map(Self::Retries))
                .ok_or(format!("it must be a whole number from 0 to {MOST_RETRIES}")),
            Some(("time_limit", limit)) => time(limit, [LEASES[0], LONGEST_LIMIT]).map(Self::TimeLimit),
            Some(("lease", lease)) => time(lease, LEASES).map(Self::Lease),
            _ => Err("the settings are written as retries=3, time_limit=2h and lease=30s".into()),
        }
    }
}
