//! Population storage, and its step in the pieces that the runtime's schedules ask for.

use super::conditions::Conditions;
use super::list::{ALL_GROUPS, Here, Runner};
use super::{Setup, Store, slots};
use crate::case::CollisionKind;
use anyhow::Result;
use rheon_kernels::flow::*;
use rheon_kernels::grid::{Layout, Region};
use rheon_kernels::{Real, WARP};
use rheon_runtime::Place;
use rheon_runtime::device::simd::{self, Float, Task};
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::step::{Exchange, Part, Stencil, Stepper, Way};
use std::marker::PhantomData;
use std::ops::Range;

pub struct PopulationStore<'a, L, T> {
    stepper: Stepper<'a, T>,
    layout: Layout,
    values: Buffer<T>,
    table: Buffer<Offsets>,
    lattice: PhantomData<L>,
}

impl<'a, L: Lattice, T: Float> PopulationStore<'a, L, T> {
    pub fn new(&Setup { flow, layout, .. }: &Setup, place: Place<'a>, table: &[Offsets]) -> Result<Self> {
        let values = Buffer::zeroed(place.device, layout.length)?;
        let neighbours = slots::neighbours::<L>(&flow.boundary, place.decomposition, place.world.rank());
        // SAFETY: the values have this layout, and live as long as the stepper.
        let exchange = unsafe { Exchange::new(place, values.pointer(), layout, &neighbours)? };
        let stepper = Stepper::new(place, exchange, L::Q * layout.row_stride * size_of::<T>());
        Ok(Self { stepper, layout, values, table: Buffer::from_slice(place.device, table)?, lattice: PhantomData })
    }

    /// # Safety
    /// The slots of these groups' cells must be in use by nothing else.
    #[inline(always)]
    unsafe fn arrive(
        &self,
        runner: impl Runner,
        conditions: &Conditions<T>,
        step: u64,
        groups: Range<usize>,
    ) -> Result<()> {
        let slots = self.arrivals(step);
        // SAFETY: the caller's promise; the lists were made for this block.
        unsafe {
            conditions.arrive(runner, slots, step, groups.clone())?;
            runner.run(conditions.listen::<L>(slots, MomentRow::NONE), conditions.outlets.cells.groups(groups))
        }
    }

    /// # Safety
    /// As for [`Self::arrive`].
    #[inline(always)]
    unsafe fn depart(&self, runner: impl Runner, conditions: &Conditions<T>, step: u64, group: usize) -> Result<()> {
        let items =
            [conditions.walls.cells.groups(group..group + 1), conditions.outlets.cells.groups(group..group + 1)];
        // SAFETY: the caller's promise; the lists were made for this block.
        unsafe { conditions.depart::<L>(runner, self.arrivals(step), items) }
    }

    fn advance_with<C: Collision>(&self, conditions: &Conditions<T>, steps: Range<u64>) -> Result<()> {
        self.stepper.advance(&Stepping { store: self, conditions, collision: PhantomData::<C> }, steps)
    }
}

impl<L: Lattice, T: Float> Store<L, T> for PopulationStore<'_, L, T> {
    fn lead(&self) -> u64 {
        0
    }

    fn state(&self, step: u64) -> State<L, T> {
        State { populations: self.arrivals(step), moments: MomentGrid::NONE, layout: self.layout, lattice: PhantomData }
    }

    #[inline(always)]
    fn arrivals(&self, step: u64) -> Populations<T> {
        Populations { values: self.values.pointer(), table: self.table.pointer(), parity: (step % 2) as usize }
    }

    fn greet(&self, conditions: &Conditions<T>) -> Result<()> {
        // SAFETY: these are the block's slots.
        unsafe { conditions.greet::<L>(self.arrivals(0), MomentRow::NONE) }
    }

    fn settle(&self, conditions: &mut Conditions<T>, step: u64) -> Result<()> {
        if conditions.settled != step {
            conditions.prepare(step..step + 1, self.lead())?;
            // SAFETY: the main queue has the block to itself.
            unsafe { self.arrive((conditions.device, Queue::Main), conditions, step, ALL_GROUPS)? };
            conditions.settled = step;
        }
        Ok(())
    }

    fn advance(&self, conditions: &Conditions<T>, steps: Range<u64>) -> Result<()> {
        match conditions.flow.fluid.collision {
            CollisionKind::Cumulant | CollisionKind::Regularised => self.advance_with::<Cumulant>(conditions, steps),
            // The constant spares the compiler the lattices that a case cannot pair it with.
            CollisionKind::Cumulant4 if const { L::Q == 27 } => self.advance_with::<FourthOrder>(conditions, steps),
            CollisionKind::Cumulant4 => unreachable!("refused with the case"),
            CollisionKind::Srt => self.advance_with::<Srt>(conditions, steps),
            CollisionKind::Trt => self.advance_with::<Trt>(conditions, steps),
            CollisionKind::Mrt => self.advance_with::<Mrt>(conditions, steps),
            CollisionKind::Central => self.advance_with::<Central>(conditions, steps),
            CollisionKind::Kbc => self.advance_with::<Kbc>(conditions, steps),
        }
    }
}

struct Stepping<'a, L, C, T> {
    store: &'a PopulationStore<'a, L, T>,
    conditions: &'a Conditions<'a, T>,
    collision: PhantomData<C>,
}

impl<L: Lattice, C: Collision, T: Float> Stepping<'_, L, C, T> {
    #[inline(always)]
    fn collide(&self, step: u64, region: Region) -> Collide<L, C, T> {
        let warps = if region.size[0] > WARP { region.size[0].next_multiple_of(WARP) } else { region.size[0] };
        Collide {
            populations: self.store.arrivals(step),
            layout: self.store.layout,
            region: region.with_range(0, region.start[0]..region.start[0] + warps),
            row_end: region.end(0),
            physics: self.conditions.physics(step),
            locals: self.conditions.locals.arguments(),
            occupancy: self.conditions.stretches.arguments(),
            method: PhantomData,
        }
    }
}

impl<L: Lattice, C: Collision, T: Float> Stencil for Stepping<'_, L, C, T> {
    unsafe fn step_rows(&self, step: u64, ys: Range<usize>, z: usize) {
        simd::run(Rows { stepping: self, step, ys, z });
    }

    fn begin(&self, step: u64) -> Result<()> {
        let Self { store, conditions, .. } = *self;
        if step == conditions.settled {
            return Ok(());
        }
        // SAFETY: the main queue has the block to itself.
        unsafe { store.arrive((conditions.device, Queue::Main), conditions, step, ALL_GROUPS) }
    }

    fn step_part(&self, step: u64, part: Part, regions: &[Region]) -> Result<()> {
        let runner = (self.conditions.device, part.queue());
        // SAFETY: the parts have no cell in common, and so no slot.
        unsafe {
            for kernel in regions.iter().map(|&region| self.collide(step, region)) {
                self.conditions.device.for_each(part.queue(), kernel, 0..kernel.region.cells())?;
            }
            self.store.depart(runner, self.conditions, step, part as usize)
        }
    }

    fn way(&self, step: u64) -> Way {
        if step.is_multiple_of(2) { Way::Fill } else { Way::Return }
    }
}

/// Rows that may take a step, as `Stencil::step_rows` was promised.
struct Rows<'a, L, C, T> {
    stepping: &'a Stepping<'a, L, C, T>,
    step: u64,
    ys: Range<usize>,
    z: usize,
}

impl<L: Lattice, C: Collision, T: Float> Task<T> for Rows<'_, L, C, T> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = T>>(self) {
        let Self { stepping: stepping @ &Stepping { store, conditions, .. }, step, ys, z } = self;
        let collide = stepping.collide(step, Region::default());
        // SAFETY: in this step these rows' slots are theirs alone, and the layout pads rows to whole vectors.
        unsafe {
            for y in ys {
                let row = y + store.layout.size[1] * z;
                if step != conditions.settled {
                    let _ = store.arrive(Here, conditions, step, row..row + 1);
                }
                collide.update_row::<R>(y, z);
                let _ = store.depart(Here, conditions, step, row);
            }
        }
    }
}
