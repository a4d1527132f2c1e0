//! The computing of a brick's task.

use super::orders::{Hardware, Report, Round};
use crate::Gas;
use crate::block::{GasBlock, Stepped, layout};
use anyhow::Result;
use rheon_farm::bricks::{Borrowed, BrickFiles, Shelf};
use rheon_runtime::Machine;
use rheon_runtime::decomposition::Decomposition;
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;

pub struct Stepper<'a, T> {
    gas: &'a Gas,
    files: &'a BrickFiles,
    machine: &'a Machine<'a>,
    /// Its one block has no ranks to exchange with.
    alone: Decomposition,
    hardware: Hardware,
    /// Kept from brick to brick.
    values: Option<Buffer<T>>,
}

impl<'a, T: Float> Stepper<'a, T> {
    pub fn new(gas: &'a Gas, files: &'a BrickFiles, machine: &'a Machine<'a>) -> Self {
        let device = &machine.device;
        let hardware = Hardware { is_gpu: device.is_gpu(), name: device.name(), threads: device.host().threads() };
        Self { gas, files, machine, alone: Decomposition::with_parts(&gas.grid, [1; 3]), hardware, values: None }
    }

    pub fn free_memory(&mut self) {
        self.values = None;
    }

    /// From the padded brick that was read, or from nothing in the first round, to a parcel from the `shelf`.
    pub fn advance<'s>(
        &mut self,
        round: &Round,
        brick: usize,
        read: Option<Borrowed>,
        shelf: &'s Shelf,
    ) -> Result<(Borrowed<'s>, Report)> {
        let (padded, place) = (self.files.bricks.padded(brick, read.is_some()), self.machine.place(&self.alone));
        let length = layout(self.gas, padded.block.region.size, size_of::<T>()).length;
        let values = self.values.take().filter(|values| values.len() >= length);
        let values = values.map_or_else(|| Buffer::zeroed(place.device, length), Ok)?;
        // SAFETY: the values are long enough.
        let mut block = unsafe { GasBlock::over(self.gas, place, padded.block, values)? };
        // The parcel goes back at once, for the next brick to be read into.
        match read {
            // SAFETY: it was read for this padded brick.
            Some(parcel) => unsafe { block.unpack(&parcel, round.from)? },
            None => block.fill()?,
        }

        let (mut from, mut signal, mut states) = (round.from, 0f64, Vec::new());
        for (steps_left, &(to, is_surveyed)) in (0..round.to.len()).rev().zip(&round.to) {
            let stepped = match round.source {
                Some(_) => block.step_brick(from, padded.owned, steps_left)?,
                None => Stepped { signal: block.first_signal(), repairs: 0 },
            };
            let survey = is_surveyed.then(|| block.survey_of(padded.owned)).transpose()?;
            states.push((stepped.repairs, survey.map(bytemuck::cast)));
            (from, signal) = (to, signal.max(stepped.signal));
        }

        let mut parcel = shelf.borrow();
        self.files.prepare(&mut parcel, brick, padded);
        // SAFETY: it was just prepared for this padded brick.
        unsafe { block.pack(&mut parcel)? };
        self.values = Some(block.into_values());
        let hardware = (brick == 0).then(|| self.hardware.clone());
        Ok((parcel, Report { attempt: 0, signal: signal.to_bits(), states, hardware }))
    }
}
