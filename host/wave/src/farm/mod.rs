//! A survey as a farm's tasks.
//!
//! A *shot* task leaves its result in a file. A *merging* task needs a batch of those, takes them in order, writes what
//! is due, and plans the next batch and the next merging task. All that it knows is a ledger from the one before.

mod ledger;
mod merging;
mod parcels;
mod shooting;

pub use ledger::Progress;
pub use parcels::{Parcel, Shelf, checksum};

use crate::case::{Kind, Wave};
use anyhow::{Context, Result};
use ledger::{Ledger, Order};
use rheon_comm::World;
use rheon_farm::{Attempt, Ending, Farm, Loaded, Outcome, Role, Task, Work};
use rheon_runtime::device::{Cpu, Device};
use rheon_runtime::{Agreement, Machine, Needs};
use shooting::Shooter;

/// Threads do better with a shot each, up to this many cells.
const MOST_CELLS_SIDE_BY_SIDE: usize = 1 << 22;

/// All the work is in computing.
struct Computing;

impl Work for Computing {
    type Input = Order;
    type Output = Outcome;
    const READS_AHEAD: bool = false;

    fn load(&self, attempt: &Attempt) -> Result<Loaded<Order>> {
        attempt.input().map(Loaded::Input)
    }

    fn store(&self, _: &Attempt, outcome: Outcome) -> Result<Outcome> {
        Ok(outcome)
    }
}

impl Wave {
    /// Those of a new farm.
    pub fn first_tasks() -> Vec<Task> {
        Ledger::new().tasks()
    }

    /// Those that let a finished farm go on: to try its bad shots again, or by a case that asks for more.
    pub fn further_tasks(farm: &Farm) -> Result<Vec<Task>> {
        let last = farm
            .outputs(ledger::CLOSING)?
            .into_values()
            .next()
            .context("the farm has lost its ledger; --fresh starts again")?;
        Ok(Ledger::read(last)?.reopened().tasks())
    }

    /// Whether the case is an inversion.
    pub fn iterates(&self) -> bool {
        matches!(&self.0, Kind::Seismic(case) if case.inversion.is_some())
    }

    /// Works on the farm until it is at rest. The machine's other ranks must [`follow`](Self::follow).
    pub fn serve(&self, farm: &Farm, machine: &Machine, role: Role) -> Result<Ending> {
        let workers = if role == Role::Worker { self.side_by_side(machine)? } else { 1 };
        if workers == 1 {
            return self.work(farm, machine, role, 1.);
        }
        let tuning = machine.tuning;
        let work = move || {
            let machine = Machine {
                world: &World::alone(),
                device: Device::Cpu(Cpu::new(1)?),
                tuning,
                exchange_time: Default::default(),
            };
            self.work(farm, &machine, role, 1. / workers as f64)
        };
        std::thread::scope(|scope| {
            let threads = Vec::from_iter((0..workers).map(|_| scope.spawn(work)));
            let endings = threads.into_iter().map(|thread| thread.join().expect("a worker catches its panics"));
            endings.reduce(Result::and).expect("there are several")
        })
    }

    /// How many shots the machine takes at once, each on a thread of its own.
    fn side_by_side(&self, Machine { world, device, .. }: &Machine) -> Result<usize> {
        let (threads, shots) = (device.host().threads(), self.good_shots().count());
        let is_small =
            matches!(&self.0, Kind::Seismic(case) if case.mesh(self.largest_shot()).cells() <= MOST_CELLS_SIDE_BY_SIDE);
        let keeps_busy = 4 * shots >= 3 * shots.next_multiple_of(threads);
        if world.size() > 1 || device.is_gpu() || !is_small || !keeps_busy {
            return Ok(1);
        }
        Ok(if self.needs(1, false)?.0.host * threads as u64 <= Needs::host_available() / 2 { threads } else { 1 })
    }

    fn work(&self, farm: &Farm, machine: &Machine, role: Role, share: f64) -> Result<Ending> {
        let (world, mut shooter, mut failure) = (machine.world, Shooter::new(self, machine, share), None);
        let ending = rheon_farm::serve(farm, role, &Computing, |attempt, order| match order {
            Order::Merge(ledger) => merging::merge(self, farm, attempt, *ledger),
            Order::Shoot(_) if failure.is_some() => Ok(Outcome::Later),
            Order::Shoot(order) => {
                let shelf = Shelf::of(farm, order.round, attempt)?;
                world.sleep_until_all_arrive();
                world.share(Some(Some((order.clone(), shelf.clone()))))?;
                let outcome = shooter.shoot(&order, &shelf, &|| attempt.is_lost() || farm.reason_to_stop().is_some());
                // The other ranks may be anywhere in the shot, so only the end of the job can free them.
                if let (Err(error), true) = (&outcome, world.size() > 1) {
                    failure = Some(anyhow::anyhow!("{error:#}"));
                    farm.stop();
                }
                outcome
            }
        });
        if let Some(failure) = failure {
            return Err(failure);
        }
        world.sleep_until_all_arrive();
        world.share(Some(None::<()>))?;
        ending
    }

    /// Takes this rank's part of each shot that the root serves, until that leaves.
    pub fn follow(&self, machine: &Machine) -> Result<()> {
        let mut shooter = Shooter::new(self, machine, 1.);
        loop {
            machine.world.sleep_until_all_arrive();
            let Some((order, shelf)) = machine.world.share(None)? else { return Ok(()) };
            shooter.shoot(&order, &shelf, &|| false)?;
        }
    }
}
