//! The ranks and devices that a command runs on.

use crate::decomposition::{Block, Decomposition};
use crate::device::Device;
use crate::step::Tuning;
use crate::{BadInput, Balance, Needs, Plan};
use anyhow::Result;
use rheon_comm::World;
use std::sync::Mutex;
use std::time::Duration;

/// What a rank computes with, before any grid is split.
pub struct Machine<'a> {
    /// All the ranks that work together.
    pub world: &'a World,
    /// This rank's.
    pub device: Device,
    /// The user's choices for speed.
    pub tuning: Tuning,
    /// Spent in halo messages, and not yet counted.
    pub exchange_time: Mutex<Duration>,
}

/// A machine with a grid spread over it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// All the ranks that have a block.
    pub world: &'a World,
    /// This rank's.
    pub device: &'a Device,
    /// Every rank's block.
    pub decomposition: &'a Decomposition,
    pub(crate) exchange_time: &'a Mutex<Duration>,
    /// The user's choices for speed.
    pub tuning: Tuning,
}

impl Machine<'_> {
    /// Splits a plan's grid over the ranks, and refuses a plan that does not fit their memory. Collective.
    pub fn split(&self, plan: &Plan) -> Result<Decomposition> {
        let (Self { world, device, .. }, on_gpu) = (self, self.device.is_gpu());
        let balance = Balance::measure(&*plan.problem, world.size(), device.host(), world);
        let (best, even) = (balance.best(on_gpu, device.host())?, balance.even(on_gpu)?);
        let fit = |split: &Decomposition| Needs::of(plan, &split.block(world.rank()), on_gpu).check_fit(device, world);
        match fit(&best) {
            // Cells that cost little time still take memory, so a balanced split has larger blocks.
            Err(error) if error.is::<BadInput>() && best.cuts != even.cuts && fit(&even).is_ok() => {
                if world.is_root() {
                    tracing::warn!("blocks of equal work do not fit in memory, so they are of equal size instead");
                }
                Ok(even)
            }
            outcome => outcome.map(|()| best),
        }
    }

    /// The decomposition must have a block for each rank.
    pub fn place<'a>(&'a self, decomposition: &'a Decomposition) -> Place<'a> {
        Place {
            world: self.world,
            device: &self.device,
            decomposition,
            tuning: self.tuning,
            exchange_time: &self.exchange_time,
        }
    }
}

impl Place<'_> {
    /// The time in halo messages since the last call.
    pub fn take_exchange_time(&self) -> Duration {
        std::mem::take(&mut self.exchange_time.lock().expect("no holder panics"))
    }

    /// This rank's.
    pub fn block(&self) -> Block {
        self.decomposition.block(self.world.rank())
    }
}
