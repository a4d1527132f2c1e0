//! One step of a block, in the pieces that the runtime's schedules ask for.

use super::drives::{STEPS_AHEAD, Term};
use super::outlets::OpenFaces;
use super::slots::WARP;
use super::walls::BodyWalls;
use crate::Flow;
use anyhow::Result;
use rheon_kernels::flow::{
    Capture, Collide, Collision, Lattice, Listen, Offsets, Outflow, Physics, Populations, Reflect, Transfer,
};
use rheon_kernels::grid::{Layout, Region};
use rheon_kernels::{Kernel, Real};
use rheon_runtime::device::simd::{self, Float, Task};
use rheon_runtime::device::{Buffer, Device, Queue};
use rheon_runtime::step::{Part, Stencil, Way};
use std::marker::PhantomData;
use std::ops::Range;

/// The populations of a block, and its boundaries.
pub struct State<'a, L, T> {
    pub flow: &'a Flow,
    pub device: &'a Device,
    pub layout: Layout,
    pub values: Buffer<T>,
    pub table: Buffer<Offsets>,
    /// Each cell's relaxation rate, if they differ.
    pub rates: Option<Buffer<T>>,
    pub terms: Vec<Term<T>>,
    pub outlets: OpenFaces<T>,
    pub walls: BodyWalls<T>,
    /// The last step whose arriving populations the boundaries have completed.
    pub settled: u64,
    /// The first step that `prepare` was given, and the physics of each.
    pub prepared: (u64, Vec<Physics<T>>),
    pub lattice: PhantomData<L>,
}

impl<L: Lattice, T: Float> State<'_, L, T> {
    #[inline(always)]
    pub fn populations(&self, step: u64) -> Populations<T> {
        Populations { values: self.values.pointer(), table: self.table.pointer(), parity: (step % 2) as usize }
    }

    #[inline(always)]
    pub fn rates(&self) -> *mut T {
        self.rates.as_ref().map_or(std::ptr::null_mut(), Buffer::pointer)
    }

    #[inline(always)]
    fn listen(&self, step: u64, first: bool) -> Listen<L, T> {
        Listen { outlets: self.outlets.arguments(self.populations(step)), first }
    }

    /// Gives the boundaries their memory of the first state, as if it had always been so.
    pub fn greet(&self) -> Result<()> {
        // SAFETY: the lists were made for this block, and the main queue has it to itself.
        unsafe {
            self.device.for_each(
                Queue::Main,
                Capture { walls: self.walls.arguments(self.populations(0)), collided: false },
                self.walls.cells.all(),
            )?;
            self.device.for_each(Queue::Main, self.listen(0, true), self.outlets.cells.all())
        }
    }

    /// # Safety
    /// `arrays` must be device memory for the region's state.
    pub unsafe fn transfer(&self, step: u64, region: Region, arrays: *mut T, import: bool) -> Result<()> {
        let (populations, rates) = (self.populations(step), self.rates());
        let kernel = Transfer { populations, directions: L::Q, rates, layout: self.layout, region, arrays, import };
        // SAFETY: the caller's promise.
        unsafe { self.device.for_each(Queue::Main, kernel, 0..region.cells()) }
    }

    /// Works out what varies in time, for as many of `steps` as it can, and returns those.
    pub fn prepare(&mut self, steps: Range<u64>) -> Result<Range<u64>> {
        let steps = steps.start..steps.end.min(steps.start + STEPS_AHEAD as u64);
        self.prepared = (steps.start, steps.clone().map(|step| self.flow.physics(step)).collect());
        self.terms.iter_mut().try_for_each(|term| term.prepare(self.flow, self.device, steps.clone()))?;
        Ok(steps)
    }

    /// Completes the populations that arrive at `step`, so that they can be looked at.
    pub fn settle(&mut self, step: u64) -> Result<()> {
        if self.settled != step {
            self.prepare(step..step + 1)?;
            self.arrive(step)?;
            self.settled = step;
        }
        Ok(())
    }

    fn arrive(&self, step: u64) -> Result<()> {
        let (populations, ahead) = (self.populations(step), (step - self.prepared.0) as usize);
        // SAFETY: the lists were made for this block, and the main queue has it to itself.
        unsafe {
            for term in &self.terms {
                self.device.for_each(Queue::Main, term.kernel(populations, ahead), term.links.all())?;
            }
            self.device.for_each(Queue::Main, Reflect(self.walls.arguments(populations)), self.walls.cells.all())?;
            self.device.for_each(Queue::Main, self.listen(step, false), self.outlets.cells.all())
        }
    }
}

/// A state, stepped with collision `C`.
pub struct Stepping<'a, L, C, T>(pub &'a State<'a, L, T>, pub PhantomData<C>);

impl<L: Lattice, C: Collision, T: Float> Stepping<'_, L, C, T> {
    #[inline(always)]
    fn collide(&self, step: u64, region: Region) -> Collide<L, C, T> {
        let state = self.0;
        let warps = if region.size[0] > WARP { region.size[0].next_multiple_of(WARP) } else { region.size[0] };
        Collide {
            populations: state.populations(step),
            layout: state.layout,
            region: region.with_range(0, region.start[0]..region.start[0] + warps),
            row_end: region.end(0),
            physics: state.prepared.1[(step - state.prepared.0) as usize],
            rates: state.rates(),
            method: PhantomData,
        }
    }
}

impl<L: Lattice, C: Collision, T: Float> Stencil for Stepping<'_, L, C, T> {
    unsafe fn step_rows(&self, step: u64, ys: Range<usize>, z: usize) {
        simd::run(Rows { stepping: self, step, ys, z });
    }

    fn begin(&self, step: u64) -> Result<()> {
        if step == self.0.settled { Ok(()) } else { self.0.arrive(step) }
    }

    fn step_part(&self, step: u64, part: Part, regions: &[Region]) -> Result<()> {
        let State { device, walls, outlets, .. } = self.0;
        let (populations, queue) = (self.0.populations(step), part.queue());
        // SAFETY: the parts have no cell in common, and so no slot.
        unsafe {
            for kernel in regions.iter().map(|&region| self.collide(step, region)) {
                device.for_each(queue, kernel, 0..kernel.region.cells())?;
            }
            device.for_each(
                queue,
                Capture { walls: walls.arguments(populations), collided: true },
                walls.cells.part(part),
            )?;
            device.for_each(queue, Outflow::<L, T>(outlets.arguments(populations)), outlets.cells.part(part))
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
        let Self { stepping, step, ys, z } = self;
        let state = stepping.0;
        let (size, populations) = (state.layout.size, state.populations(step));
        let (collide, walls) = (stepping.collide(step, Region::default()), state.walls.arguments(populations));
        // SAFETY: in this step these rows' slots are theirs alone, and the layout pads rows to whole vectors.
        unsafe {
            for y in ys {
                let row = y + size[1] * z..y + size[1] * z + 1;
                if step != state.settled {
                    for term in &state.terms {
                        run_items(
                            term.kernel(populations, (step - state.prepared.0) as usize),
                            term.links.groups(row.clone()),
                        );
                    }
                    run_items(Reflect(walls), state.walls.cells.groups(row.clone()));
                    run_items(state.listen(step, false), state.outlets.cells.groups(row.clone()));
                }
                collide.update_row::<R>(y, z);
                run_items(Capture { walls, collided: true }, state.walls.cells.groups(row.clone()));
                run_items(Outflow::<L, T>(state.outlets.arguments(populations)), state.outlets.cells.groups(row));
            }
        }
    }
}

#[inline(always)]
unsafe fn run_items(kernel: impl Kernel, items: Range<usize>) {
    for item in items {
        // SAFETY: the caller's promise.
        unsafe { kernel.run(item) }
    }
}
