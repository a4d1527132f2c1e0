//! A block as a brick of a farm. Nothing fills its ghosts between sweeps: they start deep, and each sweep uses some up.

use super::{GasBlock, Stride};
use anyhow::Result;
use rheon_farm::bricks::Parcel;
use rheon_kernels::gas::{GHOSTS, Survey};
use rheon_kernels::grid::Region;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Lent, Queue};
use std::array::from_fn;

/// What a step found.
pub struct Stepped {
    /// The fastest, in m/s. It may be that of a ghost, which has its owner's value.
    pub signal: f64,
    pub repairs: u64,
}

impl<T: Float> GasBlock<'_, T> {
    pub fn into_values(self) -> Buffer<T> {
        self.values
    }

    /// Of the first state, once the block is filled.
    pub fn first_signal(&self) -> f64 {
        self.fastest
    }

    /// Takes the state that a stride has reached.
    ///
    /// # Safety
    /// The parcel's parts must be boxes of this block's state.
    pub unsafe fn unpack(&mut self, parcel: &Parcel, stride: Stride) -> Result<()> {
        let (device, bytes) = (self.place.device, Lent::new(self.place.device, parcel.bytes())?);
        for (region, range) in &parcel.parts {
            // SAFETY: the caller's promise, and the bytes outlive the wait.
            unsafe { self.transfer(*region, bytes.array().at(range.start).cast(), true)? };
        }
        self.stride = stride;
        device.finish()
    }

    /// # Safety
    /// As for [`Self::unpack`].
    pub unsafe fn pack(&self, parcel: &mut Parcel) -> Result<()> {
        let (device, length, host) = (self.place.device, parcel.bytes().len(), parcel.bytes_mut().as_mut_ptr());
        let staging = device.is_gpu().then(|| Buffer::<u8>::zeroed(device, length)).transpose()?;
        let packed = staging.as_ref().map_or(host, Buffer::pointer);
        // SAFETY: the caller's promise; both hold the parcel, and outlive the wait.
        unsafe {
            for (region, range) in parcel.parts.iter().filter(|(region, _)| region.cells() > 0) {
                self.transfer(*region, packed.add(range.start).cast(), false)?;
            }
            device.copy(Queue::Main, packed, host, staging.as_ref().map_or(0, Buffer::len))?;
        }
        device.finish()
    }

    pub fn survey_of(&mut self, cells: Region) -> Result<Survey> {
        self.window = cells;
        self.survey()
    }

    /// A step with the bits of `step`, which leaves the `owned` cells and the ghosts for `steps_left` more.
    pub fn step_brick(&mut self, stride: Stride, owned: Region, steps_left: usize) -> Result<Stepped> {
        let (whole, mut depths) = (Region::whole(self.layout.size), [GHOSTS * (steps_left + 1); 3]);
        let mut stepped = Stepped { signal: self.coming_inflow(stride)?.unwrap_or(0.), repairs: 0 };
        let inflow = self.split_step(stride, |block, axis, dt, is_last| {
            depths[axis] -= GHOSTS;
            let start = from_fn(|axis| owned.start[axis].saturating_sub(depths[axis]));
            let window = Region { start, size: from_fn(|axis| owned.end(axis) + depths[axis] - start[axis]) };
            let [signal, mut repairs] = block.sweep_window(window.intersection(whole), axis, dt, is_last)?;
            if repairs > 0 {
                // Some may be a neighbour's. The sweep's input is still there, so its own cells can be swept again.
                block.current = 1 - block.current;
                repairs = block.sweep_window(owned, axis, dt, false)?[1];
            }
            stepped.signal = stepped.signal.max(f64::from_bits(signal) * block.gas.units.speed);
            stepped.repairs += repairs;
            Ok(())
        })?;
        Ok(Stepped { signal: stepped.signal.max(inflow), ..stepped })
    }

    /// Returns the sweep's reports.
    fn sweep_window(&mut self, window: Region, axis: usize, dt: f64, is_last: bool) -> Result<[u64; 2]> {
        self.window = window;
        self.sweep(axis, dt, is_last).and_then(|()| self.take_reports())
    }
}
