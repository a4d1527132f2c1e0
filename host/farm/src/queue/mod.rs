//! A farm's database: making it, finding it, and staying in touch with it.

mod control;
mod heartbeat;
mod status;
mod tasks;

pub use heartbeat::{Hand, Identity, Pulse};
pub use status::{Failure, Headway, State, Status, WorkerStatus};
pub use tasks::Claim;

use crate::database::sqlite::Sqlite;
use crate::database::{Connection, Outage, Outlives, Transaction, postgres, transact};
use crate::home::{VERSION, check_version, is_id};
use crate::{Address, Home, Mirror, Setting, Task};
use anyhow::{Context, Result, bail, ensure};
use rheon_runtime::{BadInput, Deadline};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Times are in milliseconds. A task is `waiting`, `running`, `done` or `failed`, and can start once `unmet` is 0.
const SCHEMA: [&str; 8] = [
    "CREATE TABLE farm (format_version BIGINT, folder TEXT, revision BIGINT, job TEXT, note TEXT DEFAULT 'null', \
     paused BIGINT DEFAULT 0, retries BIGINT DEFAULT 3, time_limit BIGINT DEFAULT 3600000, lease BIGINT DEFAULT 30000, \
     added BIGINT DEFAULT 0, done BIGINT DEFAULT 0, busy BIGINT DEFAULT 0, last_done BIGINT DEFAULT 0)",
    "CREATE TABLE tasks (name TEXT PRIMARY KEY, batch TEXT, place BIGINT, gathers BIGINT, input TEXT, unmet BIGINT, \
     state TEXT DEFAULT 'waiting', not_before BIGINT DEFAULT 0, attempt BIGINT DEFAULT 0, worker TEXT DEFAULT '', \
     started BIGINT DEFAULT 0, failures BIGINT DEFAULT 0, losses BIGINT DEFAULT 0, is_bad_input BIGINT DEFAULT 0, \
     error TEXT DEFAULT '', output TEXT DEFAULT 'null')",
    "CREATE INDEX tasks_in_order ON tasks (state, unmet, gathers, place)",
    "CREATE INDEX tasks_by_batch ON tasks (batch)",
    "CREATE TABLE needs (task TEXT, needed TEXT)",
    "CREATE INDEX needs_by_task ON needs (task)",
    "CREATE INDEX needs_by_needed ON needs (needed)",
    "CREATE TABLE workers (name TEXT PRIMARY KEY, host TEXT, kernel TEXT, pid BIGINT, role BIGINT, seen BIGINT, \
     leaving BIGINT DEFAULT 0)",
];

/// How long an outage may last at the first contact, and later.
const FIRST_PATIENCE: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(1800);
/// A shorter outage is not worth a warning, and is waited out even after a signal.
const HICCUP: Duration = Duration::from_secs(3);
/// What a worker is assumed to need to finish what it holds.
const WINDING_DOWN: Duration = Duration::from_secs(30);

/// A process's connection to a queue of tasks.
pub struct Farm {
    /// Where its files are.
    pub home: Home,
    link: Link,
    /// That of the job as it was when this was opened.
    revision: u64,
    job: String,
}

/// A connection that waits for its database to come back.
struct Link {
    connection: Mutex<Box<dyn Connection>>,
    name: String,
    deadline: Deadline,
    patience: Duration,
}

impl Link {
    fn to(home: &Home, address: Option<&Address>, create: bool, deadline: &Deadline) -> Result<Self> {
        match (address, &home.database) {
            (Some(address), Some(_)) => Self::to_server(address, &home.schema(), deadline),
            (None, Some(stored)) => Self::to_server(&Address::parse(stored)?, &home.schema(), deadline),
            (None, None) => Ok(Self::new(Box::new(Sqlite::open(&home.files(), create)?), "SQLite".into(), deadline)),
            (Some(_), None) => bail!(BadInput(format!(
                "the farm in {} is on SQLite\nhelp: leave out the URL to go on, or add --fresh to replace it",
                home.folder.display()
            ))),
        }
    }

    fn to_server(address: &Address, schema: &str, deadline: &Deadline) -> Result<Self> {
        Ok(Self::new(postgres::open(address, schema)?, address.to_string(), deadline))
    }

    fn new(connection: Box<dyn Connection>, name: String, deadline: &Deadline) -> Self {
        Self { connection: Mutex::new(connection), name, deadline: deadline.clone(), patience: FIRST_PATIENCE }
    }

    /// After an outage `work` is done again, even if its commit had arrived.
    fn transact<R>(&self, outlives: Outlives, mut work: impl FnMut(&mut Transaction) -> Result<R>) -> Result<R> {
        let (mut since, mut has_warned) = (None, false);
        loop {
            let result = transact(&mut **self.connection.lock().expect("no holder panics"), outlives, &mut work);
            let Some(why) = result.as_ref().err().and_then(|error| error.downcast_ref::<Outage>()) else {
                return result;
            };
            let waited = since.get_or_insert_with(Instant::now).elapsed();
            if waited > self.patience || (waited > HICCUP && self.deadline.is_due(WINDING_DOWN).is_some()) {
                bail!("cannot reach the farm's database ({}): {why}", self.name);
            } else if waited > HICCUP && !std::mem::replace(&mut has_warned, true) {
                tracing::warn!("waiting for the farm's database ({}): {why}", self.name);
            }
            std::thread::sleep((waited / 4).clamp(Duration::from_millis(20), HICCUP));
        }
    }

    /// The ids of the farms on a server, the oldest first.
    fn ids(&self) -> Result<Vec<String>> {
        let sql = "SELECT CAST(nspname AS TEXT) FROM pg_namespace WHERE has_schema_privilege(oid, 'USAGE') ORDER BY 1";
        let schemas = self.transact(Outlives::Workers, |database| database.rows::<(String,)>(sql, ()))?;
        let ids = schemas.iter().filter_map(|(name,)| name.strip_prefix("rheon_"));
        Ok(ids.filter(|id| is_id(id)).map(String::from).collect())
    }
}

impl Farm {
    /// Fills a new home's database. Every worker can read the `job`.
    pub fn create(
        mut home: Home,
        address: Option<&Address>,
        (job, tasks): (&impl Serialize, &[Task]),
        settings: &[Setting],
        deadline: &Deadline,
    ) -> Result<Self> {
        let (link, job) = (Link::to(&home, address, true, deadline)?, serde_json::to_string(job)?);
        link.transact(Outlives::Everything, |database| {
            if home.database.is_some() {
                database.run(&format!("DROP SCHEMA IF EXISTS {} CASCADE", home.schema()), ())?;
                database.run(&format!("CREATE SCHEMA {}", home.schema()), ())?;
            }
            SCHEMA.iter().try_for_each(|sql| database.run(sql, ()))?;
            database
                .insert("farm (format_version, folder, revision, job)", [(VERSION, &home.folder, 0, &job)].iter())?;
            control::set(database, settings)?;
            tasks::add(database, tasks)
        })?;
        home.is_ready = true;
        home.save()?;
        Self::over(home, link)
    }

    /// An `address` takes the place of the one that the home has.
    pub fn open(home: Home, address: Option<&Address>, deadline: &Deadline) -> Result<Self> {
        let link = Link::to(&home, address, false, deadline)?;
        if home.database.is_some() && !link.ids()?.contains(&home.id) {
            let problem = format!("{} does not hold the farm of {}", link.name, home.folder.display());
            bail!(BadInput(format!("{problem}\nhelp: check the URL, or run the case with --fresh to start again")));
        }
        Self::over(home, link)
    }

    fn over(home: Home, link: Link) -> Result<Self> {
        let (revision, job) = link.transact(Outlives::Workers, |database| {
            check_version(database.row::<(u64,)>("SELECT format_version FROM farm", ())?.0)?;
            database.row("SELECT revision, job FROM farm", ())
        })?;
        Ok(Self { home, link: Link { patience: PATIENCE, ..link }, revision, job })
    }

    /// Makes sure that a server can be used.
    pub fn reach(address: &Address, deadline: &Deadline) -> Result<()> {
        Link::to_server(address, "pg_catalog", deadline)?.ids().map(drop)
    }

    /// The one farm on a server that is unfinished, or else the latest.
    pub fn find(address: &Address, deadline: &Deadline) -> Result<Option<Self>> {
        let (mut unfinished, mut latest) = (Vec::new(), None);
        for id in Link::to_server(address, "pg_catalog", deadline)?.ids()? {
            let mut farm = Self::open(Home::elsewhere(&id, Default::default(), address), Some(address), deadline)?;
            farm.home.folder = farm.stored_folder()?;
            // One whose folder was removed or reused is only a leftover.
            let home = Home::read(&farm.home.folder).ok().flatten().filter(|home| home.id == id);
            if let Some(home) = &home {
                farm.home = home.clone();
            }
            unfinished.extend(home.filter(|_| farm.headway().is_ok_and(|headway| headway.state != State::Finished)));
            latest = Some(farm);
        }
        let folders: Vec<_> = unfinished.iter().map(|home| home.folder.display().to_string()).collect();
        let several =
            format!("{address} holds several unfinished farms; name one's folder:\n  {}", folders.join("\n  "));
        ensure!(folders.len() <= 1, BadInput(several));
        unfinished.pop().map_or(Ok(latest), |home| Self::open(home, Some(address), deadline).map(Some))
    }

    fn stored_folder(&self) -> Result<PathBuf> {
        Ok(self.transact(|database| database.row::<(_,)>("SELECT folder FROM farm", ()))?.0)
    }

    /// Makes the folder and the database name each other, after either has moved, and the farm's `mirror` that in this
    /// folder. Returns whether workers must start again.
    pub fn settle_in(&mut self, address: Option<&Address>, mirror: Option<&Path>) -> Result<bool> {
        // Unlike this folder's record, the database knows where the original has gone since.
        let (original, earlier, home) = (self.stored_folder()?, self.home.clone(), &mut self.home);
        let problem = format!("{} is a copy of {}", home.folder.display(), original.display());
        ensure!(
            home.database.is_none() || !home.is_also_in(&original),
            BadInput(format!("{problem}, and they cannot share one farm\nhelp: go on in that folder, or remove it"))
        );
        let is_in_place =
            |kept: &Mirror| mirror.is_some_and(|path| path.canonicalize().is_ok_and(|path| path == kept.parent));
        let keeps_mirror = !home.has_moved() && home.mirror.as_ref().map_or(mirror.is_none(), is_in_place);
        if keeps_mirror {
            home.mirror.iter().try_for_each(Mirror::make)?;
        } else {
            // A folder that has moved may have copies, and no two may share a mirror.
            home.mirror = mirror.map(Mirror::create).transpose()?;
            if let Some(old) =
                earlier.mirror.as_ref().map(Mirror::path).filter(|old| old.exists() && !earlier.is_copy())
                && home.mirror.as_ref().is_none_or(|new| std::fs::rename(&old, new.path()).is_err())
            {
                tracing::warn!("the farm no longer uses {}, which may be removed", old.display());
            }
        }
        home.database = address.map(Address::to_string).or(home.database.take());
        home.settled_in = home.folder.clone();
        self.transact(|database| database.run("UPDATE farm SET folder = $1", (&self.home.folder,)))?;
        self.home.save().map(|()| !keeps_mirror)
    }

    /// Removes what a farm has outside its output folder, unless that folder is only a copy. A failure is only told.
    pub fn discard(home: &Home, address: Option<&Address>, deadline: &Deadline) {
        let remove = |path: PathBuf| std::fs::remove_dir_all(&path).with_context(|| path.display().to_string());
        let drop_schema = |stored: &String| {
            let link = Link::to(home, address.filter(|address| address.to_string() == *stored), false, deadline)?;
            if !link.ids()?.contains(&home.id) {
                return Ok(());
            }
            let farm = Self::over(home.clone(), link)?;
            if home.is_also_in(&farm.stored_folder()?) {
                return Ok(());
            }
            let sql = format!("DROP SCHEMA IF EXISTS {} CASCADE", home.schema());
            farm.transact(|database| database.run(&sql, ())).with_context(|| home.schema())
        };
        let mirror = home.mirror.iter().map(Mirror::path).filter(|path| path.exists()).map(remove);
        if !home.is_copy() {
            for error in mirror.chain(home.database.iter().map(drop_schema)).filter_map(Result::err) {
                tracing::warn!("cannot remove a part of the earlier farm: {error:#}");
            }
        }
    }

    /// As it was stored when this was opened, or last revised through it.
    pub fn job<J: DeserializeOwned>(&self) -> Result<J> {
        serde_json::from_str(&self.job).context("the farm's job is damaged, or is from another version of Rheon")
    }

    /// Replaces the job and adds tasks. Workers that read the old job leave.
    pub fn revise(&mut self, job: &impl Serialize, tasks: &[Task]) -> Result<()> {
        let (job, revision) = (serde_json::to_string(job)?, self.revision + 1);
        self.transact(|database| match database.any("farm WHERE revision = $1", (revision,))? {
            true => Ok(()),
            false => {
                database.run("UPDATE farm SET job = $1, revision = $2", (&job, revision))?;
                tasks::add(database, tasks)
            }
        })?;
        (self.job, self.revision) = (job, revision);
        Ok(())
    }

    /// Why this process should stop, if it should.
    pub fn reason_to_stop(&self) -> Option<&'static str> {
        self.link.deadline.is_due(WINDING_DOWN)
    }

    /// Gives this process a reason to stop.
    pub fn stop(&self) {
        self.link.deadline.trip();
    }

    fn transact<R>(&self, work: impl FnMut(&mut Transaction) -> Result<R>) -> Result<R> {
        self.link.transact(Outlives::Everything, work)
    }
}
