//! `[domain]`: the grid of cubic cells.

use super::{positive, rounded};
use rheon_case::Invalid;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use std::array::from_fn;

/// What case files and messages call them.
pub const AXES: [&str; 3] = ["x", "y", "z"];

/// How far from a whole number of cells a side may be, as a share of the side.
const TOLERANCE: f64 = 1e-6;
const MOST_CELLS_ALONG: usize = 1 << 30;
const MOST_CELLS: usize = 1 << 44;
/// In cells.
const FURTHEST_ORIGIN: f64 = 1e11;

/// The grid of cubic cells.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Domain {
    /// Metres along each axis. Two numbers make a 2-D case, and one a 1-D gas.
    size: Vec<f64>,
    /// The side of a cell, in metres. Each side of the domain must be a whole number of them.
    cell_size: Option<f64>,
    /// The count along each axis, in place of `cell_size`.
    cells: Option<Vec<usize>>,
    /// The lower corner, in metres. Default 0.
    origin: Option<Vec<f64>>,
}

/// Axes past `dimensions` have one cell, centred on 0.
#[derive(Clone, Debug)]
pub struct Grid {
    /// From 1 to 3.
    pub dimensions: usize,
    /// The count along each axis.
    pub cells: [usize; 3],
    /// In metres.
    pub cell_size: f64,
    /// The lower corner of the first cell.
    pub origin: [f64; 3],
    /// Whether each axis wraps around.
    pub periodic: [bool; 3],
}

impl Domain {
    /// The grid, with no axis periodic yet.
    pub fn grid(&self) -> Result<Grid, Invalid> {
        let dimensions = self.size.len();
        if !(1..=3).contains(&dimensions) {
            return Err(Invalid::new("domain.size", format!("has {dimensions} numbers"))
                .help("give one length in metres for each axis, as in size = [2.0, 0.5, 0.5]"));
        }
        for (axis, &length) in self.size.iter().enumerate() {
            positive(format!("domain.size[{axis}]"), length)?;
        }
        let cell_size = match (self.cell_size, &self.cells) {
            (Some(cell_size), None) => self.fitting(positive("domain.cell_size", cell_size)?)?,
            (None, Some(cells)) => self.cubic(cells)?,
            (Some(_), Some(_)) => {
                return Err(Invalid::new("domain.cells", "`cell_size` is set too").help("keep one of the two"));
            }
            (None, None) => {
                return Err(Invalid::new("domain", "the resolution is missing")
                    .help("add `cell_size` in metres, or `cells` with a count for each axis"));
            }
        };

        let counts: [f64; 3] = from_fn(|axis| self.size.get(axis).map_or(1., |length| (length / cell_size).round()));
        if counts.iter().any(|&n| n > MOST_CELLS_ALONG as f64) || counts.iter().product::<f64>() > MOST_CELLS as f64 {
            let key = if self.cells.is_some() { "domain.cells" } else { "domain.cell_size" };
            let total = rounded(counts.iter().product(), 3);
            return Err(Invalid::new(key, format!("makes {total} cells; the limits are 2^44, and 2^30 along an axis"))
                .help("lengths are in metres"));
        }
        let cells = counts.map(|count| count as usize);
        let mut grid = Grid { dimensions, cells, cell_size, origin: [-0.5 * cell_size; 3], periodic: [false; 3] };
        let origin = self.origin.as_ref().map_or(Ok([0.; 3]), |origin| grid.vector("domain.origin", origin))?;
        if origin.iter().any(|at| at.abs() > FURTHEST_ORIGIN * cell_size) {
            return Err(Invalid::new("domain.origin", "is so far from 0 that cells cannot be told apart"));
        }
        grid.origin[..dimensions].copy_from_slice(&origin[..dimensions]);
        Ok(grid)
    }

    fn misfit(&self, cell_size: f64) -> Option<usize> {
        let counts = self.size.iter().map(|length| length / cell_size);
        counts.map(|count| (count - count.round()).abs() / count).position(|error| error > TOLERANCE)
    }

    fn fitting(&self, cell_size: f64) -> Result<f64, Invalid> {
        let Some(axis) = self.misfit(cell_size) else { return Ok(cell_size) };
        let shortest = self.size.iter().copied().fold(f64::INFINITY, f64::min);
        let count = (shortest / cell_size).min(MOST_CELLS_ALONG as f64) as usize;
        let fits = |count: usize| Some(shortest / count as f64).filter(|&size| self.misfit(size).is_none());
        let coarser = (1..=count).rev().take(10_000).find_map(fits);
        let finer = (count + 1..).take(10_000).find_map(fits);
        let sizes: Vec<_> = [coarser, finer].into_iter().flatten().map(|size| rounded(size, 8)).collect();
        let cells = rounded(self.size[axis] / cell_size, 8);
        Err(Invalid::new("domain.cell_size", format!("makes {cells} cells along {}, not a whole number", AXES[axis]))
            .help(match sizes.is_empty() {
                true => "make each side a multiple of the cell size".into(),
                false => format!("a cell size of {} fits every side", sizes.join(" or ")),
            }))
    }

    fn cubic(&self, cells: &[usize]) -> Result<f64, Invalid> {
        let invalid = |message: String| Invalid::new("domain.cells", message);
        if cells.len() != self.size.len() || cells.contains(&0) {
            return Err(invalid(format!("needs {} counts, like `size`, each at least 1", self.size.len())));
        }
        let sides: Vec<_> = self.size.iter().zip(cells).map(|(length, &count)| length / count as f64).collect();
        if sides.iter().all(|side| (side / sides[0] - 1.).abs() <= TOLERANCE) {
            return Ok(sides[0]);
        }
        let list = |values: Vec<f64>| values.iter().map(|&value| rounded(value, 8)).collect::<Vec<_>>().join(", ");
        let size = list(cells.iter().map(|&count| count as f64 * sides[0]).collect());
        Err(invalid(format!("makes cells with sides {} m, but cells must be cubes", list(sides)))
            .help(format!("these counts fit size = [{size}]; or give `cell_size` instead")))
    }
}

impl Grid {
    /// The number of cells.
    pub fn total(&self) -> usize {
        self.cells.iter().product()
    }

    /// In metres.
    pub fn length(&self, axis: usize) -> f64 {
        self.cells[axis] as f64 * self.cell_size
    }

    /// The coordinate of a place that is counted in cells from the first cell's centre.
    pub fn coordinate(&self, axis: usize, place: f64) -> f64 {
        self.origin[axis] + (place + 0.5) * self.cell_size
    }

    /// The inverse of `coordinate`.
    pub fn place(&self, axis: usize, coordinate: f64) -> f64 {
        (coordinate - self.origin[axis]) / self.cell_size - 0.5
    }

    /// In metres.
    pub fn centre(&self, cell: [usize; 3]) -> [f64; 3] {
        from_fn(|axis| self.coordinate(axis, cell[axis] as f64))
    }

    /// The coordinates of a place, brought into the domain along periodic axes.
    pub fn wrapped_point(&self, place: [f64; 3]) -> [f64; 3] {
        let wrapped = |axis: usize| (place[axis] + 0.5).rem_euclid(self.cells[axis] as f64) - 0.5;
        from_fn(|axis| self.coordinate(axis, if self.periodic[axis] { wrapped(axis) } else { place[axis] }))
    }

    /// Whether a coordinate is inside the domain or on its face.
    pub fn contains(&self, axis: usize, coordinate: f64) -> bool {
        let slack = TOLERANCE * self.cells[axis] as f64;
        (-0.5 - slack..=self.cells[axis] as f64 - 0.5 + slack).contains(&self.place(axis, coordinate))
    }

    /// Refuses a coordinate outside the domain.
    pub fn check_inside(&self, key: &str, axis: usize, coordinate: f64) -> Result<(), Invalid> {
        if self.contains(axis, coordinate) {
            return Ok(());
        }
        let [from, to] = [0., self.length(axis)].map(|offset| rounded(self.origin[axis] + offset, 6));
        Err(Invalid::new(key, format!("{} = {coordinate} is outside the domain", AXES[axis]))
            .help(format!("{} runs from {from} to {to} m", AXES[axis])))
    }

    /// A point or vector, with a number for each of the grid's axes or for all three.
    pub fn vector<V: Clone + From<f64>>(&self, key: &str, values: &[V]) -> Result<[V; 3], Invalid> {
        if values.len() != self.dimensions && values.len() != 3 {
            return Err(Invalid::new(key, format!("has {} components, in a {}-D case", values.len(), self.dimensions))
                .help(format!("give [{}]", AXES[..self.dimensions].join(", "))));
        }
        Ok(from_fn(|axis| values.get(axis).cloned().unwrap_or(0.0.into())))
    }

    /// As in "440 x 82".
    pub fn describe(&self) -> String {
        self.cells[..self.dimensions].iter().map(usize::to_string).collect::<Vec<_>>().join(" x ")
    }

    /// As in "(0.2, 0.35) m".
    pub fn describe_point(&self, point: [f64; 3]) -> String {
        format!("({}) m", point[..self.dimensions].iter().map(|&at| rounded(at, 4)).collect::<Vec<_>>().join(", "))
    }

    /// As `[domain]` would be written in full.
    pub fn resolved(&self) -> serde_json::Value {
        let size: Vec<_> = (0..self.dimensions).map(|axis| self.length(axis)).collect();
        json!({
            "size": size,
            "cell_size": self.cell_size,
            "cells": self.cells[..self.dimensions],
            "origin": self.origin[..self.dimensions],
        })
    }
}
