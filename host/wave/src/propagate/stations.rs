//! The cells that a source drives and a receiver reads. The first is the transpose of the second, times the medium.

use super::Medium;
use super::medium::{Cell, moved};
use crate::case::{Component, Station};
use crate::signal::sinc_weights;
use anyhow::Result;
use rayon::prelude::*;
use rheon_kernels::Array;
use rheon_kernels::grid::Region;
use rheon_kernels::wave::{DEPTH, Mix, Slots, Sum};
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device};
use std::array::from_fn;
use std::ops::Range;

/// A term of a sum, with the row of the block in whose turn the sum is taken.
struct Term<T> {
    row: usize,
    place: usize,
    index: usize,
    weight: T,
}

/// Sums in the order of their rows.
pub struct Sums<T> {
    sums: Buffer<Sum>,
    indices: Buffer<usize>,
    weights: Buffer<T>,
    /// Each sum's.
    rows: Vec<usize>,
}

impl<T: Float> Sums<T> {
    fn new(device: &Device, mut terms: Vec<Term<T>>) -> Result<Self> {
        // Stable, so that each sum has its order on any number of ranks.
        terms.par_sort_by_key(|term| (term.row, term.place));
        let (mut sums, mut rows, mut first) = (Vec::new(), Vec::new(), 0);
        for sum in terms.chunk_by(|a, b| a.place == b.place) {
            sums.push(Sum { place: sum[0].place, terms: [first, first + sum.len()] });
            rows.push(sum[0].row);
            first += sum.len();
        }
        let indices = Buffer::from_slice(device, &Vec::from_iter(terms.iter().map(|term| term.index)))?;
        let weights = Buffer::from_slice(device, &Vec::from_iter(terms.iter().map(|term| term.weight)))?;
        Ok(Self { sums: Buffer::from_slice(device, &sums)?, indices, weights, rows })
    }

    pub fn mix(&self, from: *mut T, to: *mut T, adds: bool) -> Mix<T> {
        Mix {
            from: Array(from),
            to: Array(to),
            sums: self.sums.array(),
            indices: self.indices.array(),
            weights: self.weights.array(),
            adds,
        }
    }

    /// The sums of some rows, which are counted along y first.
    pub fn of_rows(&self, rows: Range<usize>) -> Range<usize> {
        self.rows.partition_point(|&row| row < rows.start)..self.rows.partition_point(|&row| row < rows.end)
    }
}

/// A cell, and its weight in each normal stress or else in the one field.
type Tap = (Cell, [f64; 3]);

impl<T: Float> Medium<'_, T> {
    /// Where a station lies among the values of its field, and the cell of the block at or before that.
    fn locate(&self, station: &Station) -> ([f64; 3], Cell) {
        let mut place = self.mesh.place(self.case.grid.place(station.at));
        if let Component::Velocity(axis) = station.component {
            place[axis] -= 0.5;
        }
        (place, from_fn(|axis| place[axis].max(0.) as isize - self.block.start[axis] as isize))
    }

    fn own_cell(&self, cell: Cell) -> Option<[usize; 3]> {
        Some(cell.map(|at| at as usize)).filter(|&cell| Region::whole(self.block.size).contains(cell))
    }

    fn row(&self, cell: [usize; 3]) -> usize {
        cell[1] + self.block.size[1] * cell[DEPTH]
    }

    /// Those in cells that are `wanted`. What lies above a free surface is folded down as the field's image is.
    fn taps(&self, station: &Station, wanted: impl Fn(Cell) -> bool) -> Vec<Tap> {
        let ([xs, ys, zs], mut taps) = (self.locate(station).0.map(sinc_weights), Vec::new());
        for ((z, down), (y, across)) in zs.iter().flat_map(|z| ys.iter().map(move |y| (*z, *y))) {
            let is_image = z < 0 && self.mesh.boundary.has_surface();
            let z = if is_image { -z - isize::from(station.component == Component::Velocity(DEPTH)) } else { z };
            for &(x, along) in &xs {
                let cell = from_fn(|axis| [x, y, z][axis] - self.block.start[axis] as isize);
                if !wanted(cell) {
                    continue;
                }
                let odd = if is_image { -1. } else { f64::from(!self.is_on_surface(cell)) };
                // Level stresses and velocities vanish on a fluid's surface, and not on a solid's.
                let level = if self.is_fluid(cell) { odd } else { 1. };
                let weights = match station.component {
                    Component::Velocity(DEPTH) => [1., 0., 0.],
                    Component::Velocity(_) => [level, 0., 0.],
                    Component::Pressure if !self.case.is_elastic() => [odd * self.density(cell).sqrt(), 0., 0.],
                    Component::Pressure => [level, if self.mesh.has(1) { level } else { 0. }, odd]
                        .map(|sign| -sign / self.mesh.axes as f64),
                };
                taps.push((cell, weights.map(|weight| weight * along * across * down)));
            }
        }
        taps
    }

    /// The weights that are not zero, each with its place in the fields.
    fn entries(&self, component: Component, (cell, weights): Tap) -> impl Iterator<Item = (usize, T)> + use<T> {
        let (layout, slots) = (self.arrays.layout, Slots(self.mesh.axes));
        let array = move |axis: usize| {
            if let Component::Velocity(axis) = component { slots.velocity(axis) } else { slots.normal(axis) }
        };
        let entry = move |axis: usize| {
            (layout.origin.strict_add_signed(layout.offset(array(axis), cell)), T::from_f64(weights[axis]))
        };
        (0..3).filter(move |&axis| weights[axis] != 0.).map(entry)
    }

    /// Each receiver is read whole by one rank, from its ghosts too. Only those of the components `wanted` count.
    pub(super) fn receivers(&self, stations: &[Station], wanted: impl Fn(Component) -> bool + Sync) -> Result<Sums<T>> {
        let terms = stations.par_iter().enumerate().flat_map_iter(|(place, station)| {
            let row =
                self.own_cell(self.locate(station).1).filter(|_| wanted(station.component)).map(|cell| self.row(cell));
            row.into_iter().flat_map(move |row| {
                let entries =
                    self.taps(station, |_| true).into_iter().flat_map(|tap| self.entries(station.component, tap));
                entries.map(move |(index, weight)| Term { row, place, index, weight })
            })
        });
        Sums::new(self.place.device, terms.collect())
    }

    pub(super) fn sources(&self, stations: &[Station], wanted: impl Fn(Component) -> bool + Sync) -> Result<Sums<T>> {
        let stations = stations.par_iter().enumerate().filter(|(_, station)| wanted(station.component));
        let terms = stations.flat_map_iter(|(index, station)| {
            self.taps(station, |cell| self.own_cell(cell).is_some()).into_iter().flat_map(move |(cell, weights)| {
                let row = self.row(cell.map(|at| at as usize));
                let entries = self.entries(station.component, (cell, self.response(station.component, cell, weights)));
                entries.map(move |(place, weight)| Term { row, place, index, weight })
            })
        });
        Sums::new(self.place.device, terms.collect())
    }

    /// What a unit source with these weights changes a cell's fields by.
    fn response(&self, component: Component, cell: Cell, weights: [f64; 3]) -> [f64; 3] {
        // Half of a cell on the surface is in the air.
        let share = if self.is_on_surface(cell) && component != Component::Velocity(DEPTH) { 0.5 } else { 1. };
        match component {
            // It goes into the field of the step before, which the stencil subtracts.
            Component::Pressure if !self.case.is_elastic() => {
                weights.map(|weight| -weight * self.courant_squared(cell))
            }
            Component::Pressure => {
                let ([first, rigidity], sum) = (self.moduli(cell, false), weights.iter().sum::<f64>());
                from_fn(
                    |axis| {
                        if self.mesh.has(axis) { -(first * sum + 2. * rigidity * weights[axis]) / share } else { 0. }
                    },
                )
            }
            Component::Velocity(axis) => {
                weights.map(|weight| 2. * weight / share / (self.inertia(cell) + self.inertia(moved(cell, axis, 1))))
            }
        }
    }
}
