//! `[domain]` for waves: the model's samples, the first of which lies at the origin.

use rheon_case::Invalid;
use rheon_kernels::grid::Region;
use rheon_kernels::wave::DEPTH;
use rheon_runtime::case::{Domain, rounded};
use serde_json::{Value, json};
use std::array::from_fn;

/// In cells.
const SLACK: f64 = 1e-4;

/// Points are `[x, y, depth]`. A 2-D model has one sample along y, at 0.
#[derive(Clone, Debug)]
pub struct ModelGrid {
    pub axes: usize,
    pub size: [usize; 3],
    pub spacing: f64,
    pub origin: [f64; 3],
}

impl ModelGrid {
    pub fn new(domain: &Domain) -> Result<Self, Invalid> {
        let grid = domain.grid()?;
        if grid.dimensions == 1 {
            return Err(Invalid::new("domain.size", "waves need 2 or 3 axes").help("give [x, depth] or [x, y, depth]"));
        }
        let (axes, spacing) = (grid.dimensions, grid.cell_size);
        Ok(Self { axes, size: spread(&grid.cells[..axes], 1), spacing, origin: spread(&grid.origin[..axes], 0.) })
    }

    pub fn whole(&self) -> Region {
        Region::whole(self.size)
    }

    /// The axes that it has.
    pub fn each_axis(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        let axes = self.axes;
        (0..3).filter(move |&axis| axis != 1 || axes == 3)
    }

    /// Those of three values that its axes have.
    pub fn own<T: Copy>(&self, values: [T; 3]) -> Vec<T> {
        self.each_axis().map(|axis| values[axis]).collect()
    }

    /// A point or a vector, as the case gives it.
    pub fn vector(&self, key: &str, values: &[f64]) -> Result<[f64; 3], Invalid> {
        if values.len() == self.axes {
            return Ok(spread(values, 0.));
        }
        Err(Invalid::new(key, format!("has {} numbers, in a {}-D case", values.len(), self.axes))
            .help(format!("give [{}]", self.own(["x", "y", "depth"]).join(", "))))
    }

    /// Counted in samples from the first.
    pub fn place(&self, point: [f64; 3]) -> [f64; 3] {
        from_fn(|axis| (point[axis] - self.origin[axis]) / self.spacing)
    }

    pub fn point(&self, sample: [usize; 3]) -> [f64; 3] {
        from_fn(|axis| self.origin[axis] + sample[axis] as f64 * self.spacing)
    }

    /// The domain ends one cell past the last sample.
    pub fn check_inside(&self, point: [f64; 3]) -> Result<(), String> {
        let place = self.place(point);
        let Some(axis) = self.each_axis().find(|&a| !(-SLACK..=self.size[a] as f64 + SLACK).contains(&place[a])) else {
            return Ok(());
        };
        let [from, to] = [self.origin, self.point(self.size)].map(|end| rounded(end[axis], 8));
        let name = ["x", "y", "depth"][axis];
        Err(format!("{} is outside the model, whose {name} runs from {from} to {to} m", self.describe_point(point)))
    }

    pub fn is_at_top(&self, point: [f64; 3]) -> bool {
        self.place(point)[DEPTH] < SLACK
    }

    /// As in "500 x 174".
    pub fn describe(&self, size: [usize; 3]) -> String {
        Vec::from_iter(self.own(size).iter().map(usize::to_string)).join(" x ")
    }

    /// As in "(20, 350) m".
    pub fn describe_point(&self, point: [f64; 3]) -> String {
        format!("({}) m", Vec::from_iter(self.own(point).iter().map(|&at| rounded(at, 8))).join(", "))
    }

    pub fn resolved(&self) -> Value {
        let size = self.own(self.size.map(|count| count as f64 * self.spacing));
        json!({ "size": size, "cell_size": self.spacing, "cells": self.own(self.size), "origin": self.own(self.origin) })
    }
}

/// Three values from two or three.
pub fn spread<T: Copy>(values: &[T], along_y: T) -> [T; 3] {
    [values[0], if values.len() == 3 { values[1] } else { along_y }, values[values.len() - 1]]
}
