//! Reading a search's files, each rank its share.

use super::Job;
use anyhow::{Result, ensure};
use rayon::prelude::*;
use rheon_points::{Coordinates, Matrix, Points, Request};
use rheon_runtime::{Agreement, BadInput};
use rheon_search::{OPEN, Sides};
use std::path::Path;

/// Between these, the squares of `f32` coordinates and of their differences neither overflow nor vanish.
const SINGLE_RANGE: std::ops::RangeInclusive<f32> = 1e-9..=1e17;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    Share,
}

/// Every method is collective.
impl Job<'_> {
    pub fn read<R: Send>(
        &self,
        part: Part,
        read: impl FnOnce(Option<(usize, usize)>) -> Result<R, rheon_points::Error> + Send,
    ) -> Result<R> {
        let (_span, share) = (tracing::debug_span!("read").entered(), (self.world.rank(), self.world.size()));
        let read = self.device.host().install(|| read((part == Part::Share).then_some(share)));
        self.world.agree(read.map_err(|error| BadInput(error.to_string()).into()))
    }

    pub fn read_points(&self, path: &Path, part: Part, columns: &[String]) -> Result<Points> {
        let time = self.search.common().time;
        self.read(part, |share| rheon_points::read_points(path, &Request { share, time, columns }))
    }

    pub fn read_matrix(&self, path: &Path, part: Part) -> Result<Matrix> {
        self.read(part, |share| rheon_points::read_matrix(path, share))
    }

    /// This rank's share of `--queries`, which must have as many coordinates as what they search, if that is not empty.
    pub fn read_queries(&self, dimensions: Option<usize>) -> Result<Option<Points>> {
        let Some(path) = self.search.queries() else { return Ok(None) };
        let queries = self.read_points(path, Part::Share, &[])?;
        let (theirs, points) = (queries.dimensions, self.search.common().points.display());
        if let Some(own) = dimensions.filter(|&own| self.total(queries.coordinates.len()) > 0 && own != theirs) {
            let message = format!("{} has {theirs} coordinates for each point, but {points} has {own}", path.display());
            return Err(BadInput(message).into());
        }
        Ok(Some(queries))
    }

    /// Whether single precision holds the points, and what is computed from them.
    pub fn suits_single(&self, coordinates: &Coordinates) -> bool {
        let Coordinates::F32(points) = coordinates else { return false };
        let largest_of = |points: &[[f32; 3]]| points.as_flattened().iter().map(|at| at.abs().to_bits()).max();
        let largest = self.device.host().install(|| points.par_chunks(1 << 14).filter_map(largest_of).max());
        let largest = self.world.all_gather(&[largest.unwrap_or(0)]).into_iter().fold(0, u32::max);
        largest == 0 || SINGLE_RANGE.contains(&f32::from_bits(largest))
    }

    pub fn sides(&self, dimensions: Option<usize>) -> Result<Sides> {
        let (period, mut sides) = (&self.search.common().period, OPEN);
        if let (Some(dimensions), count @ 1..) = (dimensions, period.len()) {
            let message = format!("--period has {count} sides, but the points have {dimensions} coordinates");
            ensure!(count == 1 || count == dimensions, BadInput(message));
            (0..dimensions).for_each(|axis| sides[axis] = period[axis % count]);
        }
        Ok(sides)
    }
}
