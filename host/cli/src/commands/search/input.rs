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

    /// This rank's share of `--queries`.
    pub fn read_queries(&self) -> Result<Option<Points>> {
        self.search.queries().map(|path| self.read_points(path, Part::Share, &[])).transpose()
    }

    /// Whether points can pass for ones with so many coordinates, as a 2-D run's at z = 0 can for two.
    pub fn fits(&self, points: &Points, dimensions: usize) -> bool {
        let are_zero = match &points.coordinates {
            _ if points.dimensions <= dimensions => points.dimensions == dimensions || points.coordinates.is_empty(),
            Coordinates::F32(points) => points.iter().all(|point| point[dimensions..].iter().all(|&at| at == 0.)),
            Coordinates::F64(points) => points.iter().all(|point| point[dimensions..].iter().all(|&at| at == 0.)),
        };
        self.world.total((!are_zero).into()) == 0
    }

    pub fn check_alike(&self, points: &Points, queries: &Points) -> Result<()> {
        let (own, theirs, shown) = (points.dimensions, queries.dimensions, self.search.common().points.display());
        let path = self.search.queries().expect("they were read").display();
        let message = format!("{path} has {theirs} coordinates for each point, but {shown} has {own}");
        ensure!(self.fits(queries, own) || self.fits(points, theirs), BadInput(message));
        Ok(())
    }

    /// Whether single precision holds the points, and what is computed from them.
    pub fn suits_single(&self, coordinates: &Coordinates) -> bool {
        let Coordinates::F32(points) = coordinates else { return false };
        let largest_of = |points: &[[f32; 3]]| points.as_flattened().iter().map(|at| at.abs().to_bits()).max();
        let largest = self.device.host().install(|| points.par_chunks(1 << 14).filter_map(largest_of).max());
        let largest = self.world.greatest(largest.unwrap_or(0));
        largest == 0 || SINGLE_RANGE.contains(&f32::from_bits(largest))
    }

    pub fn sides(&self, points: &Points) -> Result<Sides> {
        let (period, mut sides) = (&self.search.common().period, OPEN);
        match period[..] {
            [] => {}
            [side] => sides[..points.dimensions].fill(side),
            _ => {
                let message = format!(
                    "--period has {} sides, but the points have {} coordinates",
                    period.len(),
                    points.dimensions
                );
                ensure!(period.len() <= 3 && self.fits(points, period.len()), BadInput(message));
                sides[..period.len()].copy_from_slice(period);
            }
        }
        Ok(sides)
    }
}
