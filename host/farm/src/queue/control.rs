//! What a user can do to a farm while it runs.

use super::Farm;
use crate::Setting;
use crate::database::Transaction;
use anyhow::Result;

pub(super) fn set(database: &mut Transaction, settings: &[Setting]) -> Result<()> {
    let mut stored = settings.iter().map(|setting| setting.stored());
    stored.try_for_each(|(column, value)| database.run(&format!("UPDATE farm SET {column} = $1"), (value,)))
}

impl Farm {
    /// They hold for every worker, those that are running too.
    pub fn set(&self, settings: &[Setting]) -> Result<()> {
        self.transact(|database| set(database, settings))
    }

    /// While it is paused no task starts, and the workers stay.
    pub fn pause(&self, paused: bool) -> Result<()> {
        self.transact(|database| database.run("UPDATE farm SET paused = $1", (u8::from(paused),)))
    }

    /// Has workers finish what they hold and leave: all, or those with this name or on this host. Returns how many.
    pub fn drain(&self, only: Option<&str>) -> Result<usize> {
        let sql = "UPDATE workers SET leaving = 1 WHERE $1 = 0 OR name = $2 OR host = $2 RETURNING pid";
        self.count(sql, (u8::from(only.is_some()), only.unwrap_or_default()))
    }

    /// Gives the tasks that failed for good all their tries again. Returns how many.
    pub fn retry(&self) -> Result<usize> {
        let sql = "UPDATE tasks SET state = 'waiting', failures = 0, losses = 0, not_before = 0 WHERE state = 'failed' \
                   RETURNING place";
        self.count(sql, ())
    }

    fn count(&self, sql: &str, parameters: impl serde::Serialize) -> Result<usize> {
        Ok(self.transact(|database| database.rows::<(u64,)>(sql, &parameters))?.len())
    }
}
