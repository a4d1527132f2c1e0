//! `rheon run --farm`: making a farm in the output folder, or going on with the one that is there.

use super::job::{GasCase, Job, Kind};
use super::report::{finish, set_status};
use super::supervise::supervise;
use crate::arguments::Run;
use crate::commands::resolved;
use anyhow::{Context, Result, bail, ensure};
use rheon_case::Source;
use rheon_comm::World;
use rheon_farm::sweep::{self, Sweep};
use rheon_farm::{Address, Farm, Home, Mirror, ResultsLock, Setting, State, Task};
use rheon_gas::farm::Budget;
use rheon_runtime::{BadInput, Deadline, Folder, Lock, Status, Summary, check_same_case};
use rheon_wave::Wave;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tracing::{info, warn};

/// A whole run or a shot is given longer than a brick.
const LONG_TIME_LIMIT: Setting = Setting::TimeLimit(Duration::from_secs(7 * 86_400));

/// A checked job, and what it takes in its folder.
pub struct Proposal {
    pub job: Job,
    course: Course,
    resolved: Value,
    entries: BTreeSet<String>,
    tasks: Vec<Task>,
}

/// How a job can go on after its end.
enum Course {
    /// To a later end.
    Gas(Box<GasCase>),
    /// With more iterations.
    Inversion,
    /// It cannot: a sweep, or shots that are taken once.
    Fixed,
}

impl Course {
    fn gas(&self) -> Option<&GasCase> {
        if let Self::Gas(case) = self { Some(case) } else { None }
    }
}

impl Proposal {
    pub fn of_survey(Run { case, farming, .. }: &Run, source: &Source, wave: &Wave, folder: &Path) -> Result<Self> {
        let is_for_bricks = !farming.brick.is_empty() || farming.memory.is_some() || farming.mirror.is_some();
        ensure!(
            !is_for_bricks,
            BadInput("--brick, --memory and --mirror are for a gas; a shot's budget is wave.memory".into())
        );
        let mut inputs = wave.inputs().into_iter().filter_map(|path| path.canonicalize().ok());
        let is_result =
            |path: &PathBuf| path.parent() == folder.canonicalize().ok().as_deref() && Wave::may_write(path);
        if let Some(input) = inputs.find(is_result) {
            let problem = format!("the case reads {}, which its run would replace", input.display());
            bail!(BadInput(format!(
                "{problem}\nhelp: choose another --out, or move that file out of {}",
                folder.display()
            )));
        }
        let (resolved, entries) = (Wave::essence(&wave.resolved()), wave.entries());
        let job = Job::new(case, source, Kind::Survey(wave.resolved()))?;
        wave.warnings().iter().for_each(|warning| warn!("{warning}"));
        let course = if wave.iterates() { Course::Inversion } else { Course::Fixed };
        Ok(Self { job, course, resolved, entries, tasks: Wave::first_tasks() })
    }
}

/// The farm in a folder whose results are about to be removed. Its workers write none meanwhile.
pub struct Replaced {
    home: Option<Home>,
    _lock: ResultsLock,
}

impl Replaced {
    pub fn in_folder(folder: &Path) -> Result<Option<Self>> {
        let Some(home) = Home::read(folder).transpose() else { return Ok(None) };
        // One whose record is damaged can be replaced all the same.
        Ok(Some(Self { home: home.ok(), _lock: ResultsLock::take_to_replace(folder)? }))
    }

    /// Once the results are gone, so may be its mirror and its schema.
    pub fn discard(self, address: Option<&Address>, deadline: &Deadline) {
        self.home.iter().for_each(|home| Farm::discard(home, address, deadline));
    }
}

pub fn launch(arguments: &Run, path: &Path, deadline: &Deadline, world: &World) -> Result<Status> {
    let help = "start this command once, and `rheon farm worker` on the other nodes";
    ensure!(world.size() == 1, BadInput(format!("a farm has no ranks; {help}")));
    let (address, mut proposal) = (address(arguments)?, propose(arguments, path)?);
    let _lock = Lock::take(path, world)?;
    let farm = open(arguments, path, &mut proposal, deadline)?;
    let Proposal { job, course, .. } = proposal;
    let ending = supervise(arguments, &farm, &job, course.gas(), address.as_ref(), deadline)?;
    finish(&farm, &job, ending, &arguments.report, path)
}

fn address(arguments: &Run) -> Result<Option<Address>> {
    Ok(arguments.farming.farm.as_ref().and_then(Option::as_deref).map(Address::parse).transpose()?)
}

/// Makes the proposal's farm in a folder that is locked, or goes on with the one that is there.
pub fn open(arguments: &Run, path: &Path, proposal: &mut Proposal, deadline: &Deadline) -> Result<Farm> {
    let (address, mut folder, tasks) = (address(arguments)?, Folder::open(path)?, std::mem::take(&mut proposal.tasks));
    let address = address.as_ref();
    proposal.entries.insert(Home::ENTRY.into());
    let earlier = if arguments.fresh { None } else { Home::read(path)? };
    if let Some(stored) = folder.case().filter(|_| !arguments.fresh) {
        check_same_case(path, stored, &proposal.resolved)?;
    }
    Ok(match earlier {
        Some(home) if home.is_ready => {
            let mut farm = Farm::open(home, address, deadline)?;
            go_on(arguments, address, &mut farm, &mut folder, proposal)?;
            farm
        }
        _ => {
            let problem = format!("{} holds results, but not their farm; --fresh replaces them", path.display());
            ensure!(
                arguments.fresh || !path.join("history.csv").exists() || folder.case().is_none(),
                BadInput(problem)
            );
            // Nothing is removed for a database or a mirror that cannot be used.
            address.map(|address| Farm::reach(address, deadline)).transpose()?;
            let replaced = Replaced::in_folder(path)?;
            let mirror = arguments.farming.mirror.as_deref().map(Mirror::create).transpose()?;
            folder.claim(proposal.entries.clone(), &proposal.resolved, true)?;
            replaced.into_iter().for_each(|replaced| replaced.discard(address, deadline));
            let home = Home::create(path, address, mirror)?;
            let usual = proposal.course.gas().is_none().then_some(LONG_TIME_LIMIT);
            let settings: Vec<_> = usual.into_iter().chain(arguments.farming.farm_set.iter().copied()).collect();
            Farm::create(home, address, (&proposal.job, &tasks), &settings, deadline)?
        }
    })
}

fn propose(arguments @ Run { case, farming, .. }: &Run, folder: &Path) -> Result<Proposal> {
    let source = Source::read(&case.path, &case.overrides)?;
    Ok(if farming.sweep.is_empty() && source.has("wave") {
        Proposal::of_survey(arguments, &source, &Wave::read(&source)?, folder)?
    } else if farming.sweep.is_empty() {
        let gas = GasCase::read(&source)?;
        let budget = match (&farming.brick[..], farming.memory) {
            ([], None) => Budget::Default,
            ([], Some(bytes)) => Budget::Memory(bytes.0, farming.workers()),
            (&[edge], _) => Budget::Cells([edge; 3]),
            (edges, _) if edges.len() == gas.plan.problem.grid().dimensions => {
                Budget::Cells(std::array::from_fn(|axis| edges.get(axis).copied().unwrap_or(1)))
            }
            _ => bail!(BadInput("--brick takes one number, or one for each of the grid's axes".into())),
        };
        let parts = budget.parts(&gas.gas, &gas.plan)?;
        let (resolved, entries, tasks) =
            (gas.plan.resolved(), rheon_runtime::entries(&gas.plan), gas.cut(parts).first_tasks());
        Proposal {
            job: Job::new(case, &source, Kind::Bricks(parts))?,
            course: Course::Gas(Box::new(gas)),
            resolved,
            entries,
            tasks,
        }
    } else {
        let sweep = Sweep::new(farming.sweep.clone())?;
        // A mistake in the last run is found before the first starts.
        let resolve = |run| -> Result<Value> {
            let overrides: Vec<_> = case.overrides.iter().cloned().chain(sweep.overrides(run)).collect();
            let checked = Source::read(&case.path, &overrides).and_then(|source| resolved(&source));
            let values = || format!("with {}", Vec::from_iter(sweep.overrides(run)).join(", "));
            checked.with_context(values)
        };
        (1..sweep.runs()).try_for_each(|run| resolve(run).map(drop))?;
        let (resolved, tasks) = (json!({ "sweep": sweep, "first_run": resolve(0)? }), sweep.tasks());
        let entries = sweep::ENTRIES.map(String::from).into();
        Proposal { job: Job::new(case, &source, Kind::Sweep(sweep))?, course: Course::Fixed, resolved, entries, tasks }
    })
}

/// Makes the proposal the job of a farm that is there.
fn go_on(
    Run { farming, .. }: &Run,
    address: Option<&Address>,
    farm: &mut Farm,
    folder: &mut Folder,
    proposal: &mut Proposal,
) -> Result<()> {
    let kept = farm.home.mirror.as_ref().filter(|_| !farming.no_mirror).map(|mirror| mirror.parent.clone());
    let has_changed = farm.settle_in(address, farming.mirror.clone().or(kept).as_deref())?;
    let (mut stored, shown) = (farm.job::<Job>()?, folder.path().display().to_string());
    // The files that the case names have moved with it.
    let has_moved = std::mem::replace(&mut stored.path, proposal.job.path.clone()) != proposal.job.path;
    let (mut tasks, state) = (Vec::new(), farm.headway()?.state);
    match (&stored.kind, &mut proposal.job.kind, proposal.course.gas()) {
        (Kind::Bricks(parts), Kind::Bricks(wanted), Some(case)) => {
            if std::mem::replace(wanted, *parts) != *parts && (farming.memory.is_some() || !farming.brick.is_empty()) {
                warn!("a farm keeps the bricks that it began with; only --fresh changes them");
            }
            let began = GasCase::read(&stored.source()?)?.plan.resolved();
            check_same_case(folder.path(), &began, &proposal.resolved)?;
            if began != proposal.resolved {
                let problem = match state {
                    State::Failed => "has failed with another end or other outputs\nhelp: undo the change",
                    _ => "is under way with another end or other outputs\nhelp: undo the change until it has finished",
                };
                ensure!(
                    state == State::Finished,
                    BadInput(format!("the farm in {shown} {problem}, or add --fresh to replace it"))
                );
                rheon_runtime::check_may_go_on(&case.plan, folder.path())?;
                tasks = case.cut(*parts).further_tasks(farm)?;
                folder.claim(proposal.entries.clone(), &proposal.resolved, false)?;
            }
        }
        (Kind::Sweep(sweep), Kind::Sweep(wanted), _) if sweep == wanted => {}
        (Kind::Survey(began), Kind::Survey(wanted), _) => {
            check_same_case(folder.path(), &Wave::essence(began), &Wave::essence(wanted))?;
            let is_whole = proposal.entries.iter().all(|entry| folder.path().join(entry).exists());
            let has_more = matches!(proposal.course, Course::Inversion)
                || !is_whole
                || Summary::status_in(folder.path()) != Some(Status::Finished);
            if has_more && state == State::Finished {
                tasks = Wave::further_tasks(farm)?;
            }
            folder.claim(proposal.entries.clone(), &proposal.resolved, false)?;
        }
        _ => bail!(BadInput(format!("{shown} holds another farm; add --fresh to replace it, or choose another --out"))),
    }
    // A sweep reads its file for each run, so it must take up an edit that has changed nothing.
    if has_changed
        || has_moved
        || !tasks.is_empty()
        || (proposal.course.gas().is_none() && json!(stored) != json!(proposal.job))
    {
        farm.revise(&proposal.job, &tasks)?;
    }
    farm.set(&farming.farm_set)?;
    if let count @ 1.. = farm.retry()? {
        info!("tasks that had failed, and are queued again: {count}");
    }
    match farm.headway()?.state {
        State::Finished => return Ok(()),
        State::Paused => info!("the farm is paused; `rheon farm resume {shown}` lets it go on"),
        _ => info!("going on with the farm in {shown}"),
    }
    set_status(farm, Status::Running, None).map(drop)
}
