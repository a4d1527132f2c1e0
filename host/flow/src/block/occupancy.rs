//! Finding the stretches of a block's rows that hold fluid. A step skips the rest.

use super::Setup;
use anyhow::Result;
use rheon_kernels::MOST_LANES;
use rheon_kernels::occupancy::Occupancy;
use rheon_runtime::device::Buffer;

/// Skipping costs a little in every row, so it is done only if it spares this share of them.
const WORTH_SKIPPING: f64 = 0.05;

pub struct Stretches {
    /// For each row. Empty if nothing is skipped.
    masks: Vec<u64>,
    on_device: Buffer<u64>,
    length: usize,
    /// The cells in a stretch.
    width: usize,
}

impl Stretches {
    pub fn new(setup: &Setup) -> Result<Self> {
        let length = setup.layout.size[0];
        let width = length.div_ceil(u64::BITS as usize).max(MOST_LANES).next_power_of_two();
        let mask = |row: &[u16]| {
            row.chunks(width).enumerate().map(|(bit, owners)| u64::from(owners.contains(&0)) << bit).sum()
        };
        let mut masks: Vec<u64> = setup.voxels.owners.chunks(length).map(mask).collect();
        let used: usize = masks.iter().map(|mask| mask.count_ones() as usize).sum();
        if used as f64 > (1. - WORTH_SKIPPING) * (masks.len() * length.div_ceil(width)) as f64 {
            masks = Vec::new();
        }
        Ok(Self { on_device: Buffer::from_slice(setup.place.device, &masks)?, masks, length, width })
    }

    #[inline(always)]
    pub fn arguments(&self) -> Occupancy {
        let masks = if self.masks.is_empty() { std::ptr::null() } else { self.on_device.pointer().cast_const() };
        Occupancy { masks, shift: self.width.trailing_zeros() }
    }

    /// About how many cells of a row are stepped.
    pub fn cells(&self, row: usize) -> usize {
        self.masks.get(row).map_or(self.length, |mask| mask.count_ones() as usize * self.width)
    }
}
