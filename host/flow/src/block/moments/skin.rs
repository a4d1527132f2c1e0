//! A block's skin on its device, and its part in a step.

use super::super::Setup;
use super::super::conditions::Conditions;
use super::super::list::{ALL_GROUPS, List, Runner};
use super::skin_plan::{SkinPlan, pitch};
use anyhow::Result;
use rheon_kernels::flow::*;
use rheon_kernels::strides::prefetch_line;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use std::marker::PhantomData;
use std::ops::Range;

pub struct BlockSkin<L, T> {
    /// The plain cells, and the slotted ones.
    pub layers: [Layer<L, T>; 2],
}

pub struct Layer<L, T> {
    /// Its extras are the ghosts, and then padding.
    pub cells: List<SkinCell>,
    /// Ghosts included.
    pub count: usize,
    copies: Buffer<T>,
    slots: Option<Slots<T>>,
    lattice: PhantomData<L>,
}

struct Slots<T> {
    values: Buffer<T>,
    table: Buffer<Offsets>,
    classes: Buffer<u32>,
}

impl<L: Lattice, T: Float> Layer<L, T> {
    fn new(setup: &Setup, cells: &[SkinCell], own: usize, slots: Option<Slots<T>>) -> Result<Self> {
        let (count, room) = (cells.len(), pitch(cells.len()));
        let entries = cells[..own].iter().map(|&entry| (entry.cell.map(|at| at as usize), entry));
        let extras = cells[own..].iter().copied().chain(std::iter::repeat_n(SkinCell::default(), room - count));
        let copies = Buffer::zeroed(setup.place.device, stored_words(L::DIMENSIONS, false) * room)?;
        Ok(Self { cells: List::with_extras(setup, entries, extras)?, count, copies, slots, lattice: PhantomData })
    }

    #[inline(always)]
    pub fn has_slots(&self) -> bool {
        self.slots.is_some()
    }

    #[inline(always)]
    fn arguments(&self) -> Skin<L, T> {
        let copies = MomentRow { start: self.copies.pointer(), pitch: self.cells.items.len() as isize, half: false };
        let (slots, classes) = match &self.slots {
            Some(Slots { values, table, classes }) => {
                (Populations { values: values.pointer(), table: table.pointer(), parity: 1 }, classes.pointer())
            }
            None => (Populations::NONE, std::ptr::null_mut()),
        };
        Skin { cells: self.cells.items.pointer(), copies, slots, classes, lattice: PhantomData }
    }

    #[inline(always)]
    pub fn emit(&self, conditions: &Conditions<T>, step: u64) -> Emit<L, T> {
        Emit {
            skin: self.arguments(),
            physics: conditions.physics(step),
            locals: conditions.locals.arguments(),
            collide: true,
        }
    }

    /// Asks a CPU for what mending will need in the rows above this one, which lie `rows` apart.
    #[inline(always)]
    pub fn prefetch(&self, row: usize, rows: usize) {
        let Some(first) = self.cells.prefetch(row + rows, row + 2 * rows) else { return };
        for word in 0..stored_words(L::DIMENSIONS, false) {
            prefetch_line::<false, T>(self.copies.pointer().wrapping_add(word * self.cells.items.len() + first));
        }
    }

    #[inline(always)]
    pub fn mend(&self, step: &MomentStep<T>) -> Mend<L, T> {
        Mend { recall: Recall { skin: self.arguments(), grid: step.to }, dither: step.dither }
    }
}

impl<L: Lattice, T: Float> BlockSkin<L, T> {
    pub fn new(setup: &Setup, plan: &SkinPlan) -> Result<Self> {
        let device = setup.place.device;
        let slots = Slots {
            values: Buffer::zeroed(device, L::Q * pitch(plan.slotted.len()))?,
            table: Buffer::from_slice(device, &plan.table)?,
            classes: Buffer::from_slice(device, &plan.classes)?,
        };
        let plain = Layer::new(setup, &plan.plain, plan.plain.len(), None)?;
        Ok(Self { layers: [plain, Layer::new(setup, &plan.slotted, plan.own(), Some(slots))?] })
    }

    #[inline(always)]
    fn slotted(&self) -> Skin<L, T> {
        self.layers[1].arguments()
    }

    /// The slots of what leaves the slotted cells.
    #[inline(always)]
    pub fn departures(&self) -> Populations<T> {
        Populations { parity: 0, ..self.arrivals() }
    }

    #[inline(always)]
    pub fn arrivals(&self) -> Populations<T> {
        self.slotted().slots
    }

    /// Copies every cell's moments from the grid.
    ///
    /// # Safety
    /// The grid must be the block's, here and below, and the lists of the conditions made for this skin.
    pub unsafe fn recall(&self, runner: impl Runner, grid: MomentGrid<T>) -> Result<()> {
        // SAFETY: the caller's promise.
        self.layers
            .iter()
            .try_for_each(|layer| unsafe { runner.run(Recall { skin: layer.arguments(), grid }, 0..layer.count) })
    }

    pub unsafe fn greet(&self, conditions: &Conditions<T>) -> Result<()> {
        let emit = Emit { collide: false, ..self.layers[1].emit(conditions, 0) };
        // SAFETY: the caller's promise.
        unsafe {
            (conditions.device, Queue::Main).run(emit, 0..self.layers[1].count)?;
            conditions.greet::<L>(self.departures(), self.slotted().copies)
        }
    }

    /// What comes before the grid's step.
    pub unsafe fn depart(&self, runner: impl Runner, conditions: &Conditions<T>, step: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.layers.iter().try_for_each(|layer| runner.run(layer.emit(conditions, step), 0..layer.count))?;
            let items = [conditions.walls.cells.groups(ALL_GROUPS), conditions.outlets.cells.all()];
            conditions.depart::<L>(runner, self.departures(), items)
        }
    }

    /// On a CPU, works out what the boundaries send to some rows, once every cell has departed.
    #[inline(always)]
    pub unsafe fn receive(
        &self,
        runner: impl Runner,
        conditions: &Conditions<T>,
        step: u64,
        rows: Range<usize>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            conditions.arrive(runner, self.arrivals(), step, rows.clone())?;
            runner.run(Receive(self.slotted()), self.layers[1].cells.groups(rows))
        }
    }

    /// What comes after some groups of cells have been mended.
    #[inline(always)]
    pub unsafe fn listen(&self, runner: impl Runner, conditions: &Conditions<T>, rows: Range<usize>) -> Result<()> {
        let listen = conditions.listen::<L>(self.arrivals(), self.slotted().copies);
        // SAFETY: the caller's promise.
        unsafe { runner.run(listen, conditions.outlets.cells.groups(rows)) }
    }

    /// What comes after the ghosts have their new moments.
    pub unsafe fn follow_ghosts(
        &self,
        runner: impl Runner,
        conditions: &Conditions<T>,
        grid: MomentGrid<T>,
    ) -> Result<()> {
        let (layer, skin) = (&self.layers[1], self.slotted());
        // SAFETY: the caller's promise.
        unsafe {
            runner.run(Recall { skin, grid }, layer.cells.extras().start..layer.count)?;
            runner.run(conditions.listen::<L>(skin.slots, skin.copies), conditions.outlets.cells.extras())
        }
    }
}
