//! Filling the ghosts along an axis, from other ranks and from the domain's faces.

use crate::case::{Gas, Given};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use rheon_kernels::Array;
use rheon_kernels::gas::{Face, FillGhosts, GHOSTS, Ideal, State, Values};
use rheon_kernels::grid::{Layout, Region};
use rheon_runtime::case::AXES;
use rheon_runtime::decomposition::{Block, Side};
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::step::{Exchange, Neighbour, Piece, Way};
use rheon_runtime::{Agreement, BadInput, Place};
use std::array::from_fn;

pub struct Ghosts<'a, T> {
    gas: &'a Gas,
    place: Place<'a>,
    /// A brick's may count on past the end of a periodic grid.
    pub block: Block,
    /// For each axis, that of each copy of the state.
    exchanges: Vec<[Exchange<'a, T>; 2]>,
    /// Those that the block touches.
    inlets: Vec<Inlet<'a, T>>,
    /// The time of their values, and their fastest signal in m/s.
    prepared: Option<(f64, f64)>,
}

struct Inlet<'a, T> {
    axis: usize,
    side: usize,
    given: &'a Given,
    cells: Region,
    values: Buffer<Values<T>>,
}

impl<'a, T: Float> Ghosts<'a, T> {
    /// # Safety
    /// The values must be device memory with this layout, and outlive the ghosts.
    pub unsafe fn new(gas: &'a Gas, place: Place<'a>, block: Block, values: *mut T, layout: Layout) -> Result<Self> {
        let (split, count) = (place.decomposition, gas.arrays());
        let exchanges = |axis: usize| {
            let thinnest = split.blocks().map(|block| block.region.size[axis]).min().unwrap_or(0);
            let problem = format!(
                "the ranks' blocks are as thin as {thinnest} cells along {}, and a gas needs {GHOSTS}",
                AXES[axis]
            );
            ensure!(
                split.parts[axis] == 1 || thinnest >= GHOSTS,
                BadInput(format!("{problem}; use fewer ranks, or more cells"))
            );
            let of_copy = |copy: usize| {
                let neighbours = Neighbour::deep(split, place.world.rank(), GHOSTS, |way, layers| {
                    let is_across = (0..3).all(|other| other == axis || way[other] == 0);
                    (copy * count..(copy + 1) * count)
                        .filter(|_| is_across)
                        .map(|array| Piece { array, ..layers })
                        .collect()
                });
                // SAFETY: the caller's promise.
                unsafe { Exchange::new(place, values, layout, &neighbours) }
            };
            Ok([of_copy(0)?, of_copy(1)?])
        };
        let inlets = gas.boundary.inlets().filter(|&(axis, side, _)| block.sides[axis][side] == Side::Closed);
        let inlet = |(axis, side, given)| {
            let cells = block.region.with_range(axis, 0..1);
            Buffer::zeroed(place.device, cells.cells()).map(|values| Inlet { axis, side, given, cells, values })
        };
        let (exchanges, inlets) = (
            (0..gas.grid.dimensions).map(exchanges).collect::<Result<_>>()?,
            inlets.map(inlet).collect::<Result<_>>()?,
        );
        Ok(Self { gas, place, block, exchanges, inlets, prepared: None })
    }

    /// Gives the inlets their values at a time, and returns the fastest signal in this block's. Collective.
    pub fn prepare(&mut self, time: f64) -> Result<f64> {
        let varies = self.gas.boundary.varies();
        if let Some((_, signal)) = self.prepared.filter(|&(prepared, _)| !varies || prepared == time) {
            return Ok(signal);
        }
        let signals = self.inlets.iter().try_fold(0f64, |most, inlet| Ok(self.evaluate(inlet, time)?.max(most)));
        Ok(self.prepared.insert((time, self.place.world.agree(signals)?)).1)
    }

    fn evaluate(&self, inlet: &Inlet<T>, time: f64) -> Result<f64> {
        let (&Inlet { axis, side, given, cells, .. }, Gas { grid, units, table, .. }) = (inlet, self.gas);
        let wrapped = |cell: [usize; 3]| from_fn(|axis| cell[axis] % grid.cells[axis]);
        let at = |cell| given.at(grid, Gas::point(grid, wrapped(cells.cell(cell)), Some((axis, side))), time);
        let states: Result<Vec<_>, _> =
            self.place.device.host().install(|| (0..cells.cells()).into_par_iter().map(at).collect());
        let (states, gas) = (states.map_err(|invalid| BadInput(invalid.to_string()))?, Ideal::<f64>::new(table.gamma));
        let in_pencil = |&state: &Values<f64>| {
            let mut values = gas.conserved(units.scaled(state)).map(T::of);
            values[1..=1 + axis].rotate_right(1);
            values
        };
        inlet.values.write(self.place.device, &states.iter().map(in_pencil).collect::<Vec<_>>())?;
        Ok(states.into_iter().map(|state| gas.signal(state)).fold(0., f64::max))
    }

    /// Collective.
    ///
    /// # Safety
    /// The state must be that copy of the values.
    pub unsafe fn fill(&self, state: &State<T>, copy: usize, axis: usize) -> Result<()> {
        self.exchanges[axis][copy].at_once(Way::Fill)?;
        let (_span, sides) = (tracing::debug_span!("ghosts").entered(), self.block.sides[axis]);
        let inlet = |side| self.inlets.iter().find(|inlet| (inlet.axis, inlet.side) == (axis, side));
        let kernel = FillGhosts {
            pencils: state.along(axis),
            faces: from_fn(
                |side| if sides[side] == Side::Remote { Face::Remote } else { self.gas.boundary.face(axis, side) },
            ),
            inlets: from_fn(|side| inlet(side).map_or(Array::ABSENT, |inlet| inlet.values.array())),
        };
        // SAFETY: the caller's promise, and each inlet has values for each pencil.
        unsafe { self.place.device.for_each(Queue::Main, kernel, 0..kernel.pencils.count()) }
    }
}
