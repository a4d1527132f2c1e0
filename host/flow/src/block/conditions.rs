//! All that a step needs besides the state, whichever way that is stored: the boundaries, and what varies in time.

use super::Setup;
use super::drives::{self, Term};
use super::list::{ALL_GROUPS, Runner};
use super::locals::LocalArrays;
use super::occupancy::Stretches;
use super::outlets::OpenFaces;
use super::walls::BodyWalls;
use crate::Flow;
use crate::case::Precision;
use anyhow::Result;
use rheon_kernels::flow::{Capture, Lattice, Listen, MomentRow, Outflow, Physics, Populations, Reflect};
use rheon_kernels::grid::flatten;
use rheon_kernels::half::Dither;
use rheon_kernels::{AHEAD, Put, Scalar};
use rheon_runtime::Place;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device, Queue};
use std::ops::Range;

pub struct Conditions<'a, T> {
    pub flow: &'a Flow,
    pub device: &'a Device,
    pub terms: Vec<Term<T>>,
    pub outlets: OpenFaces<T>,
    pub walls: BodyWalls<T>,
    pub locals: LocalArrays<'a, T>,
    pub stretches: Stretches,
    /// The last step whose arriving populations were completed before it began.
    pub settled: u64,
    /// The first step that `prepare` was given.
    first: u64,
    /// For each prepared step.
    physics: Vec<Physics<T>>,
    /// For each prepared step, in the bits of these numbers.
    seeds: Buffer<[f32; AHEAD]>,
    first_cell: usize,
}

impl<'a, T: Float> Conditions<'a, T> {
    pub fn new<L: Lattice>(flow: &'a Flow, place: Place<'a>, setup: &Setup, walls: BodyWalls<T>) -> Result<Self> {
        Ok(Self {
            flow,
            device: place.device,
            terms: drives::terms::<L, T>(setup)?,
            outlets: OpenFaces::new::<L>(setup)?,
            walls,
            locals: LocalArrays::new(flow, place)?,
            stretches: Stretches::new(setup)?,
            settled: 0,
            first: 0,
            physics: vec![flow.physics(0)],
            seeds: Buffer::zeroed(place.device, 1)?,
            first_cell: flatten(setup.start, flow.grid.cells),
        })
    }

    /// Works out what varies in time, for as many of `steps` as it can, and returns those. Their drives act on
    /// what arrives `lead` steps later.
    pub fn prepare(&mut self, steps: Range<u64>, lead: u64) -> Result<Range<u64>> {
        let steps = steps.start..steps.end.min(steps.start + AHEAD as u64);
        (self.first, self.physics) = (steps.start, steps.clone().map(|step| self.flow.physics(step)).collect());
        self.terms
            .iter_mut()
            .try_for_each(|term| term.prepare(self.flow, self.device, steps.start + lead..steps.end + lead))?;
        if self.flow.fluid.precision == Precision::F16 {
            let values = std::array::from_fn(|ahead| f32::with_bits(Dither::seed(steps.start + ahead as u64).into()));
            // SAFETY: the buffer holds them, and steps before this read it on the same queue.
            unsafe { self.device.for_each(Queue::Main, Put { values, to: self.seeds.pointer() }, 0..1)? };
        }
        Ok(steps)
    }

    #[inline(always)]
    fn ahead(&self, step: u64) -> usize {
        (step - self.first) as usize
    }

    #[inline(always)]
    pub fn physics(&self, step: u64) -> Physics<T> {
        self.physics[self.ahead(step)]
    }

    pub fn dither(&self, step: u64) -> Dither {
        let [length, rows, _] = self.flow.grid.cells;
        let seed = self.seeds.pointer().cast::<u32>().wrapping_add(self.ahead(step));
        Dither { seed, first: self.first_cell as u32, strides: [length as u32, (length * rows) as u32] }
    }

    /// Gives the boundaries their memory of the first state, as if it had always been so.
    ///
    /// # Safety
    /// The slots, and the `copies` unless null, must hold that state for this block's lists.
    pub unsafe fn greet<L: Lattice>(&self, slots: Populations<T>, copies: MomentRow<T>) -> Result<()> {
        let runner = (self.device, Queue::Main);
        // SAFETY: the caller's promise; the main queue has the block to itself.
        unsafe {
            runner.run(
                Capture { walls: self.walls.arguments(slots), collided: false },
                self.walls.cells.groups(ALL_GROUPS),
            )?;
            runner.run(Listen { first: true, ..self.listen::<L>(slots, copies) }, self.outlets.cells.all())
        }
    }

    /// Acts on what leaves some wall cells and some outlet cells.
    ///
    /// # Safety
    /// The slots must be this block's, and those of the cells in use by nothing else.
    #[inline(always)]
    pub unsafe fn depart<L: Lattice>(
        &self,
        runner: impl Runner,
        slots: Populations<T>,
        [walls, outlets]: [Range<usize>; 2],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            runner.run(Capture { walls: self.walls.arguments(slots), collided: true }, walls)?;
            runner.run(Outflow::<L, T>(self.outlets.arguments(slots)), outlets)
        }
    }

    /// Completes what arrives at some groups of cells, with the drives of a prepared step.
    ///
    /// # Safety
    /// As for [`Self::depart`].
    #[inline(always)]
    pub unsafe fn arrive(
        &self,
        runner: impl Runner,
        slots: Populations<T>,
        step: u64,
        groups: Range<usize>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            for term in &self.terms {
                runner.run(term.kernel(slots, self.ahead(step)), term.links.groups(groups.clone()))?;
            }
            runner.run(Reflect(self.walls.arguments(slots)), self.walls.cells.groups(groups))
        }
    }

    #[inline(always)]
    pub fn listen<L: Lattice>(&self, slots: Populations<T>, copies: MomentRow<T>) -> Listen<L, T> {
        Listen { outlets: self.outlets.arguments(slots), copies, first: false }
    }
}
