//! Filling a block with the flow at time 0.

use super::Setup;
use super::earlier_run::{EarlierRun, Neighbourhood};
use crate::Flow;
use crate::case::not_finite;
use anyhow::Result;
use rayon::prelude::*;
use rheon_case::Expr;
use rheon_kernels::flow::{Initialise, Lattice, State};
use rheon_kernels::grid::Region;
use rheon_kernels::half::Dither;
use rheon_runtime::BadInput;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};

/// The host holds about this many cells at a time.
const SLAB_CELLS: usize = 1 << 20;

/// # Safety
/// The state and the dither must be the block's.
pub unsafe fn fill<L: Lattice, T: Float>(setup: &Setup, state: State<L, T>, dither: Dither) -> Result<()> {
    let (device, layout) = (setup.place.device, setup.layout);
    let slabs = Region::whole(layout.size).slabs(SLAB_CELLS);
    let mut states = Vec::new();
    let on_device = Buffer::zeroed(device, slabs.clone().map(|slab| slab.cells()).max().unwrap_or(0))?;
    let mut earlier =
        setup.flow.initial.earlier_run.as_ref().map(|path| EarlierRun::open(path, &setup.flow.grid)).transpose()?;
    for region in slabs {
        let cells = Region { start: setup.global(region.start), ..region };
        let around = earlier.as_mut().map(|earlier| earlier.around(&setup.flow.grid, cells)).transpose()?;
        states.resize(region.cells(), [T::of(0.); 4]);
        let rows = states.par_chunks_mut(region.size[0]).enumerate();
        device.host().install(|| {
            rows.try_for_each(|(row, out)| fill_row(setup, around.as_ref(), region.cell(row * region.size[0]), out))
        })?;
        on_device.write(device, &states)?;
        let kernel = Initialise { state, dither, region, states: on_device.pointer() };
        // SAFETY: the caller's promise; the next write, or the buffer's end, waits for the kernel.
        unsafe { device.for_each(Queue::Main, kernel, 0..region.cells())? };
    }
    Ok(())
}

fn fill_row<T: Float>(
    &Setup { flow, voxels, start, .. }: &Setup,
    earlier: Option<&Neighbourhood>,
    first: [usize; 3],
    out: &mut [[T; 4]],
) -> Result<(), BadInput> {
    let (grid, units) = (&flow.grid, &flow.units);
    let along = |axis: usize, count: usize| -> Vec<f64> {
        (0..count).map(|n| grid.coordinate(axis, (start[axis] + first[axis] + n) as f64)).collect()
    };
    let row = Row([along(0, out.len()), along(1, 1), along(2, 1)]);
    let point = |x: usize| [row.0[0][x], row.0[1][0], row.0[2][0]];
    let (mut pressure, mut velocity) =
        (row.pressure(flow), flow.initial.velocity.each_ref().map(|part| row.values(part)));
    for (x, [above, u, v, w]) in
        earlier.into_iter().flat_map(|earlier| (0..out.len()).map(move |x| (x, earlier.at(point(x)))))
    {
        pressure[x] = units.ambient_pressure + above;
        (velocity[0][x], velocity[1][x], velocity[2][x]) = (u, v, if grid.dimensions == 3 { w } else { 0. });
    }
    // What is stored is momentum over density, which is half a step of the force behind the fluid's velocity.
    let lag = flow.acceleration(0).map(|part| 0.5 * part);

    for (x, state) in out.iter_mut().enumerate() {
        let [u, v, w] = [0, 1, 2].map(|axis| velocity[axis][x] / units.velocity() - lag[axis]);
        let values = [(pressure[x] - units.ambient_pressure) / units.pressure(), u, v, w];
        let fluid = voxels.is_fluid([first[0] + x, first[1], first[2]]);
        if let Some(part) = values.iter().position(|value| fluid && !value.is_finite()) {
            let key = if earlier.is_some() { "from" } else { ["pressure", "velocity"][part.min(1)] };
            return Err(BadInput(format!("initial.{key} {}", not_finite(grid, point(x), 0.))));
        }
        *state = values.map(|value| T::from_f64(if fluid { value } else { 0. }));
    }
    Ok(())
}

/// The coordinates of a row's cells.
#[derive(Clone)]
struct Row([Vec<f64>; 3]);

impl Row {
    fn values(&self, expression: &Expr) -> Vec<f64> {
        let mut values = vec![0.; self.0[0].len()];
        expression.eval_many(&self.0[0], &self.0[1], &self.0[2], 0., &mut values);
        values
    }

    fn coordinate(&self, axis: usize, x: usize) -> f64 {
        self.0[axis][if axis == 0 { x } else { 0 }]
    }

    /// A uniform pressure would ring with sound until it matched the outlets and the weight of the fluid, so it
    /// is taken to mean the pressure that matches them at once.
    fn pressure(&self, flow: &Flow) -> Vec<f64> {
        let (grid, mut pressure) = (&flow.grid, self.values(&flow.initial.pressure));
        if (0..3).any(|axis| flow.initial.pressure.uses_axis(axis)) {
            return pressure;
        }
        let weight = flow.fluid.acceleration.each_ref().map(|part| flow.fluid.density * part.eval([0.; 3], 0.));
        let mut blend = vec![(0., 0.); pressure.len()];
        for (face, outlet) in flow.boundary.faces().filter_map(|face| Some((face, face.pressure()?))) {
            let mut on_face = self.clone();
            on_face.0[face.axis].fill(face.coordinate(grid));
            for (x, value) in on_face.values(outlet).into_iter().enumerate().filter(|(_, value)| value.is_finite()) {
                let depth = self.coordinate(face.axis, x) - face.coordinate(grid);
                blend[x].0 += (value - flow.units.ambient_pressure + weight[face.axis] * depth) / depth.abs();
                blend[x].1 += 1. / depth.abs();
            }
        }
        for (x, (pressure, (sum, nearness))) in pressure.iter_mut().zip(blend).enumerate() {
            let height = |axis: usize| self.coordinate(axis, x) - grid.origin[axis] - 0.5 * grid.length(axis);
            let closed = (0..3).filter(|&axis| !grid.periodic[axis]);
            let rise =
                if nearness > 0. { sum / nearness } else { closed.map(|axis| weight[axis] * height(axis)).sum() };
            *pressure = flow.units.ambient_pressure + rise;
        }
        pressure
    }
}
