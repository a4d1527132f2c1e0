//! How accurate a case will be.

use crate::case::{Component, Kind, Seismic, Wave};
use rheon_kernels::wave::{DEPTH, FIRST_DERIVATIVE, SECOND_DERIVATIVE};
use rheon_runtime::case::rounded;
use std::f64::consts::TAU;

/// With fewer points to the shortest wavelength, or cells to a skin depth, users are warned.
const FEW_POINTS: f64 = 4.;
const FEW_CELLS_A_SKIN_DEPTH: f64 = 2.;
/// A Rayleigh wave's error in phase over a cell, over the cube of a shear wave's phase there, as measured.
const SURFACE_ERROR: f64 = 0.0215;

impl Seismic {
    pub(crate) fn points_per_wavelength(&self) -> f64 {
        self.ranges.slowest() / self.sharpest().highest / self.grid.spacing
    }

    /// The least shear speed on a free surface, if any of that is solid.
    fn surface_speed(&self) -> Option<f64> {
        let top = self
            .boundary
            .has_surface()
            .then(|| self.earth.vs.read(&self.grid, self.grid.whole().with_range(DEPTH, 0..1)))?;
        top.into_iter().filter(|&speed| speed > 0.).map(f64::from).reduce(f64::min)
    }

    /// How far the slowest wave goes along an axis, or a solid's surface, before the grid's dispersion is 1% of it.
    pub(crate) fn accurate_distance(&self) -> f64 {
        let (mut errors, mut all, surface_speed) = (0., 0., self.surface_speed());
        for (frequency, amplitude) in
            self.sharpest().spectrum().into_iter().filter(|(frequency, _)| *frequency < self.sharpest().top())
        {
            let angle = TAU * frequency * self.grid.spacing / self.ranges.slowest();
            let seen = if self.is_elastic() {
                (0..).zip(FIRST_DERIVATIVE).map(|(n, weight)| 2. * weight * (angle * (f64::from(n) + 0.5)).sin()).sum()
            } else {
                (0..)
                    .zip(SECOND_DERIVATIVE)
                    .map(|(n, weight)| 4. * weight * (angle * f64::from(n) / 2.).sin().powi(2))
                    .sum::<f64>()
                    .sqrt()
            };
            let on_surface =
                surface_speed.map_or(0., |speed| SURFACE_ERROR * (angle * self.ranges.slowest() / speed).powi(3));
            (errors, all) = (errors + (amplitude * on_surface.max(angle - seen)).powi(2), all + amplitude * amplitude);
        }
        0.01 * self.grid.spacing * (all / errors).sqrt().min(1e12)
    }
}

impl Wave {
    /// What may make the results other than users expect.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let mut faults = (0..self.shots()).filter_map(|shot| Some((self.number(shot), self.fault(shot)?)));
        if let Some((number, fault)) = faults.next() {
            let others = Some(faults.count()).filter(|&more| more > 0).map(|more| format!("; so are {more} more"));
            warnings.push(format!("shot {number} is left out, as {fault}{}", others.unwrap_or_default()));
        }
        match &self.0 {
            Kind::Seismic(case) => {
                let (points, distance) = (case.points_per_wavelength(), rounded(case.accurate_distance(), 2));
                if points < FEW_POINTS {
                    warnings.push(format!(
                        "with {} points per wavelength, the slowest waves err by 1% within {distance} m",
                        rounded(points, 3)
                    ));
                } else if case
                    .surface_speed()
                    .is_some_and(|speed| case.accurate_distance() < speed * case.timing.end() / 10.)
                {
                    warnings.push(format!("waves along a solid's free surface err by 1% within {distance} m; half the cell size makes that four times as far"));
                }
                if case.boundary.is_padded() {
                    warnings.push(
                        "vs varies over fourfold, so the sides damp waves to stay stable, and reflect a few percent"
                            .into(),
                    );
                }
                if case.sharpest().middle() > case.timing.end() {
                    warnings.push("the record ends before the wavelet peaks".into());
                }
                if case.sharpest().highest * case.timing.record.interval > 0.5 {
                    warnings.push(format!(
                        "the source reaches {} Hz, so the traces are aliased",
                        rounded(case.sharpest().highest, 3)
                    ));
                }
                let receivers = case.survey.receivers(self.largest_shot()).unwrap_or_default();
                if receivers.iter().any(|receiver| {
                    receiver.component == Component::Pressure && case.is_silent(receiver.at, receiver.component)
                }) {
                    warnings.push(
                        "there is no pressure on a fluid's free surface, so the receivers there record zeros".into(),
                    );
                }
            }
            Kind::Electromagnetic(case) => {
                let cells = case.plan(self.largest_shot()).map_or(f64::INFINITY, |plan| plan.cells_per_skin_depth);
                if cells < FEW_CELLS_A_SKIN_DEPTH {
                    warnings.push(format!(
                        "a skin depth is only {} cells, so the fields may be well off",
                        rounded(cells, 2)
                    ));
                }
            }
        }
        warnings
    }
}
