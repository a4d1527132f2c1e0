//! A farm in one file, for the processes of one machine.

use super::turns::Turns;
use super::{Connection, Outage, Outlives};
use anyhow::{Context, Result};
use rusqlite::types::{Value as Cell, ValueRef};
use rusqlite::{ErrorCode, OpenFlags};
use serde_json::Value;
use std::path::Path;
use std::time::SystemTime;

const FILE: &str = "tasks.sqlite";

pub struct Sqlite {
    /// Closed while the machine's claim in `turns` still stands.
    database: rusqlite::Connection,
    turns: Turns,
}

impl Sqlite {
    pub fn open(folder: &Path, create: bool) -> Result<Self> {
        let (path, turns) = (folder.join(FILE), Turns::open(folder)?);
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let open = || {
            let database = rusqlite::Connection::open_with_flags(
                &path,
                if create { flags | OpenFlags::SQLITE_OPEN_CREATE } else { flags },
            )?;
            database.set_prepared_statement_cache_capacity(64);
            if create {
                database.pragma_update(None, "journal_mode", "wal")?;
            }
            Ok::<_, rusqlite::Error>(database)
        };
        Ok(Self { database: open().with_context(|| format!("cannot open {}", path.display()))?, turns })
    }
}

fn classify(error: rusqlite::Error) -> anyhow::Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => Outage(error.to_string()).into(),
        _ => anyhow::anyhow!("the farm's database failed: {error}"),
    }
}

impl Connection for Sqlite {
    fn begin(&mut self, outlives: Outlives) -> Result<u64> {
        self.turns.take()?;
        // With a write-ahead log, NORMAL loses commits only if the machine stops.
        let level = if outlives == Outlives::Everything { "FULL" } else { "NORMAL" };
        self.database.execute_batch(&format!("PRAGMA synchronous = {level}; BEGIN IMMEDIATE")).map_err(classify)?;
        Ok(SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as u64)
    }

    fn run(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Value>> {
        let cell = |value: &Value| match value {
            Value::String(text) => Cell::Text(text.clone()),
            other => other.as_i64().into(),
        };
        let value = |cell: ValueRef| cell.as_i64().map_or_else(|_| cell.as_str().ok().into(), Value::from);
        let run = || {
            let mut statement = self.database.prepare_cached(&sql.replace('$', "?"))?;
            let columns = statement.column_count();
            let row = |row: &rusqlite::Row| (0..columns).map(|column| row.get_ref(column).map(value)).collect();
            statement.query_map(rusqlite::params_from_iter(parameters.iter().map(cell)), row)?.collect::<Result<_, _>>()
        };
        run().map_err(classify)
    }

    fn commit(&mut self) -> Result<()> {
        self.database.execute_batch("COMMIT").map_err(classify).map(|()| self.turns.pass())
    }

    fn abandon(&mut self) {
        // It fails if the error has ended the transaction already.
        let _ = self.database.execute_batch("ROLLBACK");
        self.turns.pass();
    }
}
