//! Fields of a block, on the host.

use super::snapshots::Arrays;
use crate::device::{Buffer, Device, HostArray};
use crate::{Field, Solver};
use anyhow::Result;
use rheon_io::Element;
use rheon_kernels::grid::Samples;
use std::ops::Range;

/// An array for each component of each field, in their order.
pub struct Observed {
    bytes: HostArray<u8>,
    arrays: Vec<(Range<usize>, Element)>,
}

impl Observed {
    /// Derives the fields at some of the block's cells, and waits for them. Collective.
    pub fn new(solver: &mut dyn Solver, device: &Device, fields: &[Field], samples: Samples) -> Result<Self> {
        let arrays = Arrays::new(fields, samples);
        let buffer = Buffer::zeroed(device, arrays.bytes())?;
        // SAFETY: the buffer is as long as the arrays, and `into_host` waits.
        unsafe { arrays.fill(solver, buffer.pointer())? };
        let elements = fields.iter().flat_map(|field| field.arrays().map(|_| field.element));
        Ok(Self { bytes: buffer.into_host(device)?, arrays: arrays.ranges.into_iter().zip(elements).collect() })
    }

    /// How many there are.
    pub fn arrays(&self) -> usize {
        self.arrays.len()
    }

    /// Of each array.
    pub fn bytes(&self) -> Vec<&[u8]> {
        self.arrays.iter().map(|(range, _)| &self.bytes[range.clone()]).collect()
    }

    /// Widened from the array's own type.
    #[inline]
    pub fn value(&self, array: usize, sample: usize) -> f64 {
        let ((Range { start, .. }, element), mut value) = (&self.arrays[array], [0.]);
        element.widen(&self.bytes[start + sample * element.bytes()..][..element.bytes()], &mut value);
        value[0]
    }
}
