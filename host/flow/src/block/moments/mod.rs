//! Moment storage. The grid is stepped by `sweeps` on a CPU and by `marches` on a GPU, and its boundaries by a skin.

mod arrangement;
mod cell_set;
mod marches;
mod patches;
mod skin;
mod skin_plan;
mod sweeps;
mod trial;

pub use arrangement::Arrangement;
pub use skin_plan::SkinPlan;
pub use sweeps::working_values;

use super::conditions::Conditions;
use super::{Setup, Store};
use anyhow::Result;
use marches::Marching;
use rheon_kernels::flow::{Lattice, MomentGrid, MomentStep, Populations, State};
use rheon_kernels::grid::{Layout, signed};
use rheon_runtime::Place;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device, Queue};
use rheon_runtime::step::{Exchange, Neighbour, Piece};
use skin::BlockSkin;
use std::marker::PhantomData;
use std::ops::Range;
use sweeps::Sweeping;

pub struct MomentStore<'a, L, T> {
    walk: Walk<'a, T>,
    moments: Stored<'a, L, T>,
}

enum Walk<'a, T> {
    Cpu(Box<Sweeping<'a, T>>),
    Gpu(Marching<'a, T>),
}

/// What both walks work on.
struct Stored<'a, L, T> {
    place: Place<'a>,
    arrangement: Arrangement,
    values: Buffer<T>,
    skin: BlockSkin<L, T>,
}

impl<'a, L: Lattice, T: Float> MomentStore<'a, L, T> {
    pub fn new(setup: &Setup, place: Place<'a>, plan: &SkinPlan, conditions: &Conditions<T>) -> Result<Self> {
        let slab = place.tuning.gpu_tile.and_then(|tile| tile.slab);
        let arrangement = Arrangement::new(setup.flow, &place.block(), place.device.is_gpu(), slab);
        let values = Buffer::zeroed(place.device, arrangement.layout.length)?;
        let moments = Stored { place, arrangement, values, skin: BlockSkin::new(setup, plan)? };
        let walk = match place.device {
            Device::Cpu(cpu) => Walk::Cpu(Box::new(Sweeping::new(cpu, &moments, conditions)?)),
            Device::Gpu(gpu, _) => Walk::Gpu(Marching::new(gpu, &moments, conditions)?),
        };
        Ok(Self { walk, moments })
    }
}

impl<'a, L: Lattice, T: Float> Stored<'a, L, T> {
    fn grid(&self, step: u64) -> MomentGrid<T> {
        self.arrangement.grid(self.values.pointer(), step)
    }

    fn arguments(&self, conditions: &Conditions<T>, step: u64) -> MomentStep<T> {
        MomentStep {
            from: self.grid(step),
            to: self.grid(step + 1),
            size: signed(self.arrangement.layout.size),
            beyond: self.arrangement.beyond,
            physics: conditions.physics(step),
            locals: conditions.locals.arguments(),
            occupancy: conditions.stretches.arguments(),
            dither: conditions.dither(step),
        }
    }

    /// For the state at `step`. `part` picks from each layer of ghosts, given the way to its owner.
    fn exchange(&self, step: u64, part: impl Fn([isize; 3], Piece) -> Piece) -> Result<Exchange<'a, T>> {
        let Self { place, arrangement, values, .. } = self;
        let neighbours = Neighbour::around(place.decomposition, place.world.rank(), |way, layer| {
            arrangement.pieces(part(way, layer))
        });
        // SAFETY: the values have this layout, and outlive the walk.
        unsafe { Exchange::new(*place, values.pointer(), arrangement.layout_at(step), &neighbours) }
    }

    fn wrap(&self, step: u64) -> Result<()> {
        let Some(lead) = self.arrangement.wrapping_lead else { return Ok(()) };
        let Layout { origin, plane_stride, size, .. } = self.arrangement.layout_at(step);
        let (device, first) = (self.place.device, self.values.pointer().wrapping_add(origin - lead));
        // SAFETY: such an arrangement has ghost planes, which only the main queue uses.
        unsafe {
            device.copy(Queue::Main, first, first.add(size[2] * plane_stride), plane_stride)?;
            device.copy(Queue::Main, first.add((size[2] - 1) * plane_stride), first.sub(plane_stride), plane_stride)
        }
    }
}

impl<L: Lattice, T: Float> Store<L, T> for MomentStore<'_, L, T> {
    fn lead(&self) -> u64 {
        1
    }

    fn state(&self, step: u64) -> State<L, T> {
        let (moments, layout) = (self.moments.grid(step), self.moments.arrangement.layout);
        State { populations: Populations::NONE, moments, layout, lattice: PhantomData }
    }

    fn arrivals(&self, _: u64) -> Populations<T> {
        self.moments.skin.arrivals()
    }

    fn refresh(&self, step: u64) -> Result<()> {
        match &self.walk {
            Walk::Cpu(sweeping) => sweeping.fill_ghosts()?,
            Walk::Gpu(marching) => marching.fill_ghosts(step)?,
        }
        self.moments.wrap(step)?;
        // SAFETY: the grid is the block's.
        unsafe { self.moments.skin.recall((self.moments.place.device, Queue::Main), self.moments.grid(step)) }
    }

    fn greet(&self, conditions: &Conditions<T>) -> Result<()> {
        // SAFETY: the conditions were made for this skin.
        unsafe { self.moments.skin.greet(conditions) }
    }

    fn advance(&self, conditions: &Conditions<T>, mut steps: Range<u64>) -> Result<()> {
        match &self.walk {
            Walk::Cpu(sweeping) => sweeping.advance(&self.moments, conditions, steps),
            Walk::Gpu(marching) => steps.try_for_each(|step| marching.step(&self.moments, conditions, step)),
        }
    }
}
