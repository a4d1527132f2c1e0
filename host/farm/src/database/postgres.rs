//! A farm in a schema of its own on a PostgreSQL server.

use super::{Connection, Outage, Outlives};
use crate::Address;
use anyhow::{Context, Result, anyhow};
use postgres::types::{ToSql, Type};
use postgres::{Client, Config, NoTls, SimpleQueryMessage, Statement};
use rheon_runtime::BadInput;
use serde_json::Value;
use std::collections::HashMap;
use std::error::Error as _;
use std::time::Duration;

/// After this long without an answer, a server counts as gone.
const SILENCE: Duration = Duration::from_secs(20);
/// The server ends a frozen worker's transaction, which holds up all the others.
const SESSION: &str = "SET idle_in_transaction_session_timeout = '3s'; SET client_min_messages = error; \
    SET default_transaction_isolation = 'read committed'; SET enable_seqscan = off; SET jit = off";
/// Of SQLSTATE: broken connections, too many of them, that timeout, and a server that is stopping or starting.
const PASSING_STATES: [&str; 6] = ["08", "53300", "25P03", "57P01", "57P02", "57P03"];

struct Postgres {
    config: Config,
    schema: String,
    /// Made when it is next needed.
    session: Option<(Client, HashMap<String, Statement>)>,
}

pub fn is_well_formed(address: &Address) -> Result<bool, BadInput> {
    Ok(address.to_string().parse::<Config>().is_ok_and(|config| !config.get_hosts().is_empty()))
}

/// The schema's name must need no quotes.
pub fn open(address: &Address, schema: &str) -> Result<Box<dyn Connection>> {
    let mut config: Config = address.to_string().parse()?;
    let timeout = config.get_connect_timeout().copied().unwrap_or(SILENCE);
    config.application_name("rheon").connect_timeout(timeout).tcp_user_timeout(SILENCE).keepalives_idle(SILENCE);
    if let Some(password) = address.password() {
        config.password(password);
    }
    Ok(Box::new(Postgres { config, schema: schema.into(), session: None }))
}

fn classify(error: postgres::Error) -> anyhow::Error {
    let text = match (error.as_db_error(), error.source()) {
        (Some(error), _) => error.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    };
    let passes = match error.code() {
        Some(state) => PASSING_STATES.iter().any(|passing| state.code().starts_with(passing)),
        None => error.is_closed() || error.source().is_some_and(|cause| cause.is::<std::io::Error>()),
    };
    if passes { Outage(text).into() } else { anyhow!("PostgreSQL: {text}") }
}

impl Postgres {
    fn session(&mut self) -> Result<&mut (Client, HashMap<String, Statement>)> {
        if self.session.is_none() {
            let mut client =
                self.config.connect(NoTls).map_err(classify).map_err(|error| match error.is::<Outage>() {
                    true => error,
                    false => BadInput(format!("{error}\nhelp: check the URL, and the password in PGPASSWORD")).into(),
                })?;
            client.batch_execute(&format!("{SESSION}; SET search_path = {}", self.schema)).map_err(classify)?;
            self.session = Some((client, HashMap::new()));
        }
        Ok(self.session.as_mut().expect("it was just made"))
    }
}

impl Connection for Postgres {
    fn begin(&mut self, _: Outlives) -> Result<u64> {
        let sql = format!(
            "BEGIN; SELECT pg_advisory_xact_lock({}); SELECT CAST(1000 * extract(epoch FROM clock_timestamp()) AS BIGINT)",
            xxhash_rust::xxh3::xxh3_64(self.schema.as_bytes()) >> 1
        );
        let now =
            self.session()?.0.simple_query(&sql).map_err(classify)?.iter().rev().find_map(|message| match message {
                SimpleQueryMessage::Row(row) => row.get(0)?.parse().ok(),
                _ => None,
            });
        now.context("PostgreSQL did not tell the time")
    }

    fn run(&mut self, sql: &str, parameters: &[Value]) -> Result<Vec<Value>> {
        let (client, statements) = self.session()?;
        let typed = |value: &Value| -> (Box<dyn ToSql + Sync>, Type) {
            match value {
                Value::String(text) => (Box::new(text.clone()), Type::TEXT),
                other => (Box::new(other.as_i64()), Type::INT8),
            }
        };
        let (parameters, types): (Vec<_>, Vec<_>) = parameters.iter().map(typed).unzip();
        if !statements.contains_key(sql) {
            statements.insert(sql.into(), client.prepare_typed(sql, &types).map_err(classify)?);
        }
        let parameters: Vec<_> = parameters.iter().map(|parameter| &**parameter).collect();
        let rows = client.query(&statements[sql], &parameters).map_err(classify)?;
        let value = |row: &postgres::Row, column: usize| match row.try_get::<_, i64>(column) {
            Ok(number) => Value::from(number),
            Err(_) => row.try_get::<_, String>(column).ok().into(),
        };
        Ok(rows.iter().map(|row| (0..row.len()).map(|column| value(row, column)).collect()).collect())
    }

    fn commit(&mut self) -> Result<()> {
        self.session()?.0.batch_execute("COMMIT").map_err(classify)
    }

    fn abandon(&mut self) {
        self.session = None;
    }
}
