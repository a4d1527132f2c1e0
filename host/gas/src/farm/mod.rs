//! A gas on a task farm, after Woodward et al.: a task takes one brick through a round of two steps.
//!
//! A *settling* task follows each round, accepts it or rolls it back, and plans the round after next. *Gathering*
//! tasks write the results of the rounds that were accepted.

mod ledger;
mod orders;
mod replay;
mod sizing;
mod stepping;

pub use orders::Progress;
pub use sizing::Budget;

use crate::Gas;
use crate::case::Precision;
use anyhow::{Context, Result, ensure};
use ledger::{Ledger, Planner};
use orders::{Order, Report, brick_task, gather_task};
use rheon_case::Invalid;
use rheon_farm::bricks::{Borrowed, BrickFiles, Bricks, Shelf, Version};
use rheon_farm::{Attempt, Done, Ending, Farm, Loaded, Outcome, Role, Task, Work};
use rheon_io::Format;
use rheon_kernels::gas::GHOSTS;
use rheon_runtime::device::simd::Float;
use rheon_runtime::{BadInput, Machine, Plan};
use serde_json::json;
use stepping::Stepper;

const STEPS_PER_ROUND: usize = 2;
const DEPTH: usize = STEPS_PER_ROUND * GHOSTS;

/// A case, and its grid's parts along each axis.
#[derive(Clone, Copy)]
pub struct Farmed<'a> {
    /// The physics.
    pub gas: &'a Gas,
    /// Its outputs and analyses.
    pub plan: &'a Plan,
    /// How many bricks lie along x, y and z.
    pub parts: [usize; 3],
}

/// Refuses what only an ordinary run can do.
pub fn check(plan: &Plan) -> Result<(), Invalid> {
    let refuse =
        |key: &str, why: String, help: &str| Err(Invalid::new(key, why).help(format!("{help}, or run without --farm")));
    if plan.problem.clock().steady.is_some() {
        return refuse(
            "time.steady",
            "a farm runs ahead of its samples, so it cannot stop for them".into(),
            "remove it",
        );
    }
    for output in &plan.outputs {
        match (output.format.unwrap_or_default(), output.settings.compression, &output.name) {
            (Format::Sst, _, name) => {
                return refuse("output", format!("a farm cannot stream `{name}`"), "write it to a file");
            }
            (Format::Bp5, Some(_), name) => {
                return refuse("output", format!("a farm cannot compress `{name}` as BP5"), r#"compress it as "vtk""#);
            }
            _ => {}
        }
    }
    Ok(())
}

impl<'a> Farmed<'a> {
    fn bricks(self) -> Bricks {
        Bricks::new(&self.gas.grid, self.parts, DEPTH)
    }

    fn planner(self, ledger: Ledger) -> Planner<'a> {
        Planner::new(self.gas, self.plan, self.bricks(), ledger)
    }

    /// Those that a new farm starts with. They plan all later ones.
    pub fn first_tasks(self) -> Vec<Task> {
        self.planner(Ledger::default()).begin().add
    }

    /// The tasks that take a finished farm on to this case's end.
    pub fn further_tasks(self, farm: &Farm) -> Result<Vec<Task>> {
        let progress: Progress = serde_json::from_value(farm.headway()?.progress)?;
        let last = gather_task(progress.gathers.saturating_sub(1));
        let ledger: Ledger =
            serde_json::from_value(farm.outputs(&last)?.remove(&last).context("the farm has no end")?)?;
        let folder = &farm.home.folder;
        ensure!(
            !ledger.has_diverged,
            BadInput(format!("the run in {} has diverged; --fresh replaces it", folder.display()))
        );
        rheon_runtime::check_not_past(folder, &self.gas.clock, ledger.settled().moment(&self.gas.clock))?;
        Ok(self.planner(ledger).extend().add)
    }

    /// Works on the farm's tasks, as [`rheon_farm::serve`] does.
    pub fn serve(self, farm: &Farm, machine: &Machine, role: Role) -> Result<Ending> {
        let cell_bytes = self.gas.arrays() * self.gas.table.precision.element().bytes();
        let files = BrickFiles::new(&farm.home, self.bricks(), cell_bytes);
        let worker = Worker { case: self, farm, files, shelves: Default::default() };
        match self.gas.table.precision {
            Precision::F32 => worker.serve::<f32>(machine, role),
            Precision::F64 => worker.serve::<f64>(machine, role),
        }
    }
}

struct Worker<'a> {
    case: Farmed<'a>,
    farm: &'a Farm,
    files: BrickFiles,
    /// For the brick that is being read, and the one that is being written.
    shelves: [Shelf; 2],
}

enum Computed<'a> {
    Brick(Version, Borrowed<'a>, Report),
    Gathered(Outcome),
}

impl Worker<'_> {
    fn serve<T: Float>(&self, machine: &Machine, role: Role) -> Result<Ending> {
        let mut stepper = Stepper::<T>::new(self.case.gas, &self.files, machine);
        rheon_farm::serve(self.farm, role, &self, |attempt, (order, parcel)| match order {
            Order::Brick(round, brick) => {
                let (parcel, report) = stepper.advance(&round, brick, parcel, &self.shelves[1])?;
                let version = Version { round: round.serial, brick, attempt: attempt.number };
                Ok(Computed::Brick(version, parcel, Report { attempt: attempt.number, ..report }))
            }
            Order::Gather(gathering) => {
                stepper.free_memory();
                replay::gather::<T>(self, attempt, &gathering, machine).map(Computed::Gathered)
            }
            Order::Settle(_) => unreachable!("it has nothing to compute"),
        })
    }

    fn settle(&self, attempt: &Attempt, ledger: Ledger) -> Result<Done> {
        let serial = ledger.next_round()?.serial;
        let reports = (0..self.files.bricks.count()).map(|brick| attempt.output_of(&brick_task(serial, brick)));
        let (done, is_dead) = self.case.planner(ledger).settle(&reports.collect::<Result<Vec<_>>>()?);
        // Every attempt at this task finds the same rounds dead, so this need not wait for one to count.
        self.files.remove_rounds(is_dead);
        Ok(done)
    }
}

impl<'a> Work for &'a Worker<'_> {
    type Input = (Order, Option<Borrowed<'a>>);
    type Output = Computed<'a>;
    const READS_AHEAD: bool = true;

    fn load(&self, attempt: &Attempt) -> Result<Loaded<Self::Input>> {
        let _span = tracing::debug_span!("load").entered();
        Ok(match attempt.input()? {
            Order::Settle(ledger) => Loaded::Already(Outcome::Done(self.settle(attempt, *ledger)?)),
            Order::Brick(round, brick) if round.source.is_some() => {
                let (source, mut parcel) = (round.source.unwrap_or_default(), self.shelves[0].borrow());
                let attempt_at = |brick| Ok(attempt.output_of::<Report>(&brick_task(source, brick))?.attempt);
                self.files.read(&mut parcel, (source, brick), true, attempt_at)?;
                Loaded::Input((Order::Brick(round, brick), Some(parcel)))
            }
            order => Loaded::Input((order, None)),
        })
    }

    fn store(&self, _: &Attempt, computed: Computed) -> Result<Outcome> {
        let _span = tracing::debug_span!("store").entered();
        match computed {
            Computed::Brick(version, parcel, report) => {
                self.files.write(version, &parcel)?;
                Ok(Outcome::Done(Done { output: json!(report), ..Done::default() }))
            }
            Computed::Gathered(outcome) => Ok(outcome),
        }
    }
}
