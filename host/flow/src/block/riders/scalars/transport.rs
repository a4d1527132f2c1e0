//! One scalar's step, in the pieces that the runtime's schedules ask for.

use super::super::super::list::{Here, Runner};
use super::boundaries::Boundaries;
use super::currents::Currents;
use super::medium::Medium;
use super::streaming::Streaming;
use crate::Flow;
use crate::case::Scalar;
use anyhow::Result;
use rheon_kernels::Real;
use rheon_kernels::arrays::CopyBox;
use rheon_kernels::flow::{Arrive, Carried, Depart, Diffuse, Lift, Locals};
use rheon_kernels::grid::{Cells, Region};
use rheon_kernels::rows::{Over, Rowwise};
use rheon_runtime::device::simd::{self, Float, Task};
use rheon_runtime::device::{Device, Queue};
use rheon_runtime::step::{Part, Stencil, Way, copy_box};
use std::ops::Range;

pub struct Transport<'a, T> {
    pub flow: &'a Flow,
    pub device: &'a Device,
    pub scalar: &'a Scalar,
    pub streaming: Streaming<'a, T>,
    pub medium: Medium<'a, T>,
    pub boundaries: Boundaries<'a, T>,
}

impl<T: Float> Transport<'_, T> {
    #[inline(always)]
    pub fn at(&self, step: u64) -> Carried<T> {
        self.medium.filled_with(self.streaming.at(step))
    }

    /// Takes some steps in the same currents; step 0 makes the first state. Its buoyancy replaces the forces, or
    /// `adds` to them. Collective.
    ///
    /// # Safety
    /// The currents and the locals must be the block's.
    pub unsafe fn advance(
        &self,
        mut steps: Range<u64>,
        currents: &Currents<T>,
        locals: &Locals<T>,
        adds: bool,
    ) -> Result<()> {
        let Self { flow, device, scalar, medium, boundaries, .. } = self;
        let slope = -scalar.table.expansion.unwrap_or(0.) * flow.units.dt / flow.units.velocity();
        let (slopes, (taus, tau)) = (flow.fluid.gravity.unwrap_or_default().map(|part| slope * part), medium.taus());
        let lift = Lift {
            forces: [0, 1, 2].map(|axis| if slopes[axis] == 0. { Cells::NONE } else { locals.forces[axis] }),
            slopes: slopes.map(T::from_f64),
            offsets: slopes.map(|slope| T::from_f64(slope * (scalar.level - scalar.reference))),
            adds,
        };
        let diffuse = Diffuse {
            scalar: self.at(0),
            currents: currents.faces.vector().map(|array| array.first),
            weight: T::from_f64(scalar.weight),
            taus,
            tau,
            eddies: currents.eddies.get(0),
            mixing: T::from_f64(1. / (6. * scalar.weight * scalar.turbulent_schmidt)),
            lift,
            first: false,
        };
        let diffuse = [diffuse, Diffuse { scalar: self.at(1), ..diffuse }];
        let stepping = Stepping { transport: self, currents, diffuse };
        if medium.is_steady() && boundaries.terms.is_steady() {
            return self.streaming.stepper.advance(&stepping, steps);
        }
        steps.try_for_each(|step| {
            boundaries.terms.set_time(device, (flow.clock.time(step) - 0.5 * flow.clock.dt).max(0.))?;
            medium.set_time(device, flow.clock.time(step))?;
            self.streaming.stepper.advance(&stepping, step..step + 1)
        })
    }

    #[inline(always)]
    fn departure(&self, step: u64, currents: &Currents<T>) -> Depart<T> {
        let (values, links) = (self.streaming.arrays.values.pointer(), self.boundaries.links.pointer());
        Depart { values, currents: currents.faces.values.pointer(), links, parity: step as usize }
    }

    /// Shows the boundaries what left in a step. It can be repeated, as it must be in new currents.
    pub fn depart(&self, step: u64, currents: &Currents<T>) -> Result<()> {
        // SAFETY: the links were made for these populations and currents.
        unsafe { self.device.for_each(Queue::Main, self.departure(step, currents), 0..self.boundaries.links.len()) }
    }

    fn turn(&self, step: u64) -> Result<()> {
        let mut turns = self.streaming.turns(step, Region::whole(self.streaming.arrays.layout.size));
        // SAFETY: the slots are the block's, and none is in use.
        turns.try_for_each(|([from, to], size)| unsafe { copy_box(self.device, from, to, size) })
    }

    /// Sends on what a checkpoint holds as leaving in a step. Collective.
    pub fn refresh(&self, step: u64, currents: &Currents<T>) -> Result<()> {
        self.depart(step, currents)?;
        self.turn(step)?;
        self.streaming.stepper.exchange.at_once(Streaming::<T>::way(step))
    }
}

struct Stepping<'a, T> {
    transport: &'a Transport<'a, T>,
    currents: &'a Currents<'a, T>,
    /// For an even and an odd step.
    diffuse: [Diffuse<T>; 2],
}

impl<T: Float> Stepping<'_, T> {
    #[inline(always)]
    fn kernels(&self, step: u64) -> (Arrive<T>, Over<Diffuse<T>>) {
        let Transport { streaming: Streaming { arrays, .. }, boundaries, .. } = self.transport;
        let (links, terms) = (boundaries.links.pointer(), boundaries.terms.values.pointer());
        let work = Diffuse { first: step == 0, ..self.diffuse[step as usize % 2] };
        (
            Arrive { values: arrays.values.pointer(), links, terms, parity: step as usize },
            Over { size: arrays.layout.size, work },
        )
    }
}

// SAFETY: threads share only the addresses of arrays, and the stepper keeps their rows apart.
unsafe impl<T> Sync for Stepping<'_, T> {}

impl<T: Float> Stencil for Stepping<'_, T> {
    unsafe fn step_rows(&self, step: u64, ys: Range<usize>, z: usize) {
        simd::run(Rows { stepping: self, step, ys, z });
    }

    /// A GPU takes the whole step here, as a scalar's halo is too small to be worth hiding.
    fn begin(&self, step: u64) -> Result<()> {
        let (transport @ Transport { device, boundaries, .. }, (arrive, diffuse)) =
            (self.transport, self.kernels(step));
        // SAFETY: the promise made to `advance`.
        unsafe {
            device.for_each(Queue::Main, arrive, 0..if step > 0 { boundaries.links.len() } else { 0 })?;
            device.for_each_cell(diffuse)?;
        }
        transport.depart(step, self.currents)?;
        transport.turn(step)
    }

    fn step_part(&self, _: u64, _: Part, _: &[Region]) -> Result<()> {
        Ok(())
    }

    fn way(&self, step: u64) -> Way {
        Streaming::<T>::way(step)
    }
}

/// Rows that may take a step, as `Stencil::step_rows` was promised.
struct Rows<'a, T> {
    stepping: &'a Stepping<'a, T>,
    step: u64,
    ys: Range<usize>,
    z: usize,
}

impl<T: Float> Task<T> for Rows<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<R: Real<Scalar = T>>(self) {
        let Self { stepping: stepping @ &Stepping { transport, currents, .. }, step, ys, z } = self;
        let (arrive, diffuse) = stepping.kernels(step);
        let [length, rows, _] = diffuse.size;
        let links = transport.boundaries.of_rows(ys.start + rows * z..ys.end + rows * z);
        // SAFETY: in this step these rows' slots are theirs alone, and so are those that they turn into.
        unsafe {
            let _ = Here.run(arrive, if step > 0 { links.clone() } else { 0..0 });
            for y in ys.clone() {
                diffuse.row::<R>(y, z);
            }
            let _ = Here.run(transport.departure(step, currents), links);
            let cells = Region { start: [0, ys.start, z], size: [length, ys.len(), 1] };
            for ([from, to], [width, rows, _]) in transport.streaming.turns(step, cells) {
                let _ = Here.run(CopyBox { from, to, size: [1, rows, 1], width }, 0..rows);
            }
        }
    }
}
