//! Filling a block with the gas at time 0.

use super::GasBlock;
use super::pace::Stride;
use crate::case::Gas;
use anyhow::Result;
use rayon::prelude::*;
use rheon_case::Invalid;
use rheon_kernels::gas::Ideal;
use rheon_kernels::grid::Region;
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;
use rheon_runtime::{Agreement, BadInput};

/// The host holds about this many cells at a time.
const SLAB_CELLS: usize = 1 << 17;

impl<T: Float> GasBlock<'_, T> {
    /// Collective.
    pub fn fill(&mut self) -> Result<()> {
        let (world, device, slabs) =
            (self.place.world, self.place.device, Region::whole(self.layout.size).slabs(SLAB_CELLS));
        let arrays =
            Buffer::zeroed(device, self.gas.arrays() * slabs.clone().map(|slab| slab.cells()).max().unwrap_or(0))?;
        world.agree(slabs.into_iter().try_for_each(|slab| {
            arrays.write(device, &self.first_values(slab).map_err(|invalid| BadInput(invalid.to_string()))?)?;
            // SAFETY: the buffer holds the slab's state; the next write, or its end, waits for the copy.
            unsafe { self.transfer(slab, arrays.pointer(), true) }
        }))?;
        // SAFETY: the state is this block's.
        unsafe { self.forces.stir_first(self.now())? };
        let inflow = world.all_gather(&[self.ghosts.prepare(0.)?]).into_iter().fold(0., f64::max);
        self.fastest = inflow.max(self.survey()?.signal * self.gas.units.speed);
        self.stride = Stride::first(self.gas, self.fastest);
        Ok(())
    }

    /// One array after another.
    fn first_values(&self, slab: Region) -> Result<Vec<T>, Invalid> {
        let (Gas { grid, initial, units, table, .. }, start) = (self.gas, self.ghosts.block.region.start);
        let coordinate = |axis: usize, cell: usize| grid.coordinate(axis, (start[axis] + cell) as f64);
        let (xs, gas): (Vec<_>, _) =
            (slab.range(0).map(|x| coordinate(0, x)).collect(), Ideal::<f64>::new(table.gamma));
        let mut cells = vec![[T::of(0.); 6]; slab.cells()];
        let fill_row = |(row, cells): (usize, &mut [[T; 6]])| {
            let [_, y, z] = slab.cell(row * xs.len());
            let states = initial.along(grid, &xs, [coordinate(1, y), coordinate(2, z)]);
            cells
                .iter_mut()
                .zip(states)
                .try_for_each(|(cell, state)| state.map(|state| *cell = gas.conserved(units.scaled(state)).map(T::of)))
                .err()
        };
        let first_error =
            self.place.device.host().install(|| cells.par_chunks_mut(xs.len()).enumerate().find_map_first(fill_row));
        let mut values = Vec::with_capacity(self.gas.arrays() * cells.len());
        (0..self.gas.arrays()).for_each(|array| values.extend(cells.iter().map(|cell| cell[array])));
        first_error.map_or(Ok(values), Err)
    }
}
