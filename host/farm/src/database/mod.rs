//! The same SQL on SQLite and on PostgreSQL. A farm's transactions take turns, so each sees all of those before it.

#[cfg_attr(not(feature = "postgres"), path = "no_postgres.rs")]
pub mod postgres;
pub mod sqlite;
mod turns;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Rows in one `INSERT`, well within both databases' limits on parameters.
const ROWS_AT_ONCE: usize = 256;

/// The database cannot be reached for now.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Outage(pub String);

/// What a commit must survive.
#[derive(Clone, Copy, PartialEq)]
pub enum Outlives {
    /// It may be lost only together with every worker.
    Workers,
    Everything,
}

/// Values are whole numbers and texts, and parameters are written `$1`.
pub trait Connection: Send {
    /// Waits for its turn, and returns the database's time in milliseconds.
    fn begin(&mut self, outlives: Outlives) -> Result<u64>;

    /// Each row is an array.
    fn run(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Value>>;

    fn commit(&mut self) -> Result<()>;

    fn abandon(&mut self);
}

pub struct Transaction<'a> {
    connection: &'a mut dyn Connection,
    /// In milliseconds. All workers go by this one clock.
    pub now: u64,
}

pub fn transact<R>(
    connection: &mut dyn Connection,
    outlives: Outlives,
    work: impl FnOnce(&mut Transaction) -> Result<R>,
) -> Result<R> {
    let result = connection.begin(outlives).and_then(|now| work(&mut Transaction { connection, now }));
    result.and_then(|value| connection.commit().map(|()| value)).inspect_err(|_| connection.abandon())
}

fn values(tuple: impl Serialize) -> Result<Vec<Value>> {
    Ok(serde_json::from_value::<Option<_>>(serde_json::to_value(tuple)?)?.unwrap_or_default())
}

/// Parameters and rows are tuples.
impl Transaction<'_> {
    pub fn rows<R: DeserializeOwned>(&mut self, sql: &str, parameters: impl Serialize) -> Result<Vec<R>> {
        let rows = self.connection.run(sql, &values(parameters)?)?;
        rows.into_iter().map(|row| serde_json::from_value(row).context("the farm's database is damaged")).collect()
    }

    pub fn row<R: DeserializeOwned>(&mut self, sql: &str, parameters: impl Serialize) -> Result<R> {
        self.rows(sql, parameters)?.pop().context("the farm's database is damaged: a row is missing")
    }

    pub fn run(&mut self, sql: &str, parameters: impl Serialize) -> Result<()> {
        self.connection.run(sql, &values(parameters)?).map(drop)
    }

    /// Whether any row is in `TABLE WHERE ...`.
    pub fn any(&mut self, rows: &str, parameters: impl Serialize) -> Result<bool> {
        let sql = format!("SELECT CAST(1 AS BIGINT) FROM {rows} LIMIT 1");
        Ok(!self.connection.run(&sql, &values(parameters)?)?.is_empty())
    }

    /// Into `TABLE (COLUMN, ...)`.
    pub fn insert(&mut self, columns: &str, rows: impl Iterator<Item = impl Serialize>) -> Result<()> {
        let (width, mut rows) = (columns.split(',').count(), rows.map(values).peekable());
        while rows.peek().is_some() {
            let parameters = rows.by_ref().take(ROWS_AT_ONCE).collect::<Result<Vec<_>>>()?.concat();
            let marks: Vec<_> = (1..=parameters.len()).map(|number| format!("${number}")).collect();
            let tuples: Vec<_> = marks.chunks(width).map(|row| row.join(",")).collect();
            self.connection.run(&format!("INSERT INTO {columns} VALUES ({})", tuples.join("),(")), &parameters)?;
        }
        Ok(())
    }
}
