//! Full waveform inversion, band by band.
//!
//! Nothing of the optimiser's is stored. It is run again from its band's start over the gradients that are known, until
//! it asks for another. So a run that is resumed, or given more iterations or bands, is the run that went straight on.

mod objective;

use crate::case::{MOST_VS_OVER_VP, Seismic};
use crate::farm::{Parcel, Shelf};
use crate::shot::Misfit;
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// The sum of every shot's sensitivity at one model.
#[derive(Serialize, Deserialize)]
pub struct Evaluation {
    /// The model's checksum.
    pub speeds: u64,
    pub band: f64,
    pub values: Parcel,
    pub misfit: Misfit,
}

/// An iteration. Misfits are over the observed traces' own sum of squares.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Row {
    pub iteration: usize,
    pub frequency: f64,
    pub misfit: f64,
    pub band_misfit: f64,
}

/// One that is finished.
#[derive(Serialize, Deserialize)]
struct Band {
    frequency: f64,
    iterations: usize,
    speeds: Parcel,
    /// At its start, and after each iteration.
    misfits: Vec<Misfit>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    pub evaluations: Vec<Evaluation>,
    bands: Vec<Band>,
    pub first: Option<Row>,
    pub latest: Option<Row>,
}

pub struct Standing {
    /// Each sample's vp, and then perhaps its vs, after the last iteration.
    pub speeds: Vec<f32>,
    pub rows: Vec<Row>,
    /// The model and the band that are to be evaluated next, unless the inversion is over.
    pub wanted: Option<(Vec<f32>, f64)>,
}

impl History {
    pub fn add(&mut self, new: Evaluation) {
        self.evaluations.retain(|old| (old.speeds, old.band) != (new.speeds, new.band));
        self.evaluations.push(new);
    }

    pub fn parcels(&self) -> impl Iterator<Item = &Parcel> {
        self.evaluations.iter().map(|evaluation| &evaluation.values).chain(self.bands.iter().map(|band| &band.speeds))
    }

    /// Takes the inversion as far as the evaluations allow.
    pub fn advance(&mut self, case: &Seismic, shelf: &Shelf) -> Result<Standing> {
        let inversion = case.inversion.as_ref().expect("the task is one");
        let is_wanted = |(band, frequency): &(&Band, &f64)| {
            (band.frequency, band.iterations) == (**frequency, inversion.iterations)
        };
        self.bands.truncate(self.bands.iter().zip(&inversion.frequencies).take_while(is_wanted).count());
        let freedom = freedom(case);
        let mut speeds = loop {
            match self.bands.last().map(|band| shelf.load(&band.speeds)).transpose()? {
                None => break first_speeds(case, &freedom),
                Some(Some(speeds)) => break speeds,
                Some(None) => drop(self.bands.pop()),
            }
        };
        let mut unfinished = None;
        for &frequency in &inversion.frequencies[self.bands.len()..] {
            let descent = objective::descend(inversion, &speeds, &freedom, (&self.evaluations, frequency, shelf))?;
            speeds = descent.speeds;
            if let Some(wanted) = descent.wanted {
                unfinished = Some((wanted, frequency, descent.misfits));
                break;
            }
            let parcel = shelf.store(&format!("band-{}", self.bands.len()), &speeds)?;
            self.bands.push(Band {
                frequency,
                iterations: inversion.iterations,
                speeds: parcel,
                misfits: descent.misfits,
            });
        }
        let finished = self.bands.iter().map(|band| (band.frequency, &band.misfits));
        let bands = finished.chain(unfinished.iter().map(|(_, frequency, misfits)| (*frequency, misfits))).enumerate();
        // A later band starts where the one before ended.
        let misfits = bands.flat_map(|(band, (frequency, misfits))| {
            misfits.iter().skip(band.min(1)).map(move |misfit| (frequency, misfit))
        });
        let row = |(iteration, (frequency, misfit)): (usize, (f64, &Misfit))| {
            let [misfit, band_misfit] = [misfit.residual, misfit.in_band]
                .map(|part| (part / misfit.observed.max(f64::MIN_POSITIVE)).min(f64::MAX));
            Row { iteration, frequency, misfit, band_misfit }
        };
        let rows = Vec::from_iter(misfits.enumerate().map(row));
        (self.first, self.latest) = (rows.first().copied(), rows.last().copied());
        Ok(Standing { speeds, rows, wanted: unfinished.map(|(wanted, frequency, _)| (wanted, frequency)) })
    }
}

/// How freely each sample may change. Those on the faces are held, as they also fill the layers beyond.
fn freedom(case: &Seismic) -> Vec<f32> {
    let (grid, mut freedom) = (&case.grid, case.mask.read(&case.grid, case.grid.whole()));
    let inner = |axis: usize| case.boundary.0[axis][0].cells.min(1)..grid.size[axis] - 1;
    for (sample, freedom) in grid.whole().iter().zip(&mut freedom) {
        *freedom *= f32::from(grid.each_axis().all(|axis| inner(axis).contains(&sample[axis])));
    }
    freedom
}

/// The case's, brought within the bounds where they are free.
fn first_speeds(case: &Seismic, freedom: &[f32]) -> Vec<f32> {
    let inversion = case.inversion.as_ref().expect("the task is one");
    let bounded =
        [&case.earth.vp, &case.earth.vs].into_iter().zip(inversion.bounds()).flat_map(|(property, [least, most])| {
            let values = property.read(&case.grid, case.grid.whole()).into_iter().zip(freedom);
            values.map(
                move |(speed, &freedom)| {
                    if freedom > 0. && speed > 0. { speed.clamp(least as f32, most as f32) } else { speed }
                },
            )
        });
    possible(bounded.collect(), freedom.len())
}

/// Keeps vs to what a solid of that vp can have.
fn possible(mut speeds: Vec<f32>, samples: usize) -> Vec<f32> {
    let (vp, vs) = speeds.split_at_mut(samples);
    vs.iter_mut().zip(vp).for_each(|(vs, vp)| *vs = vs.min(MOST_VS_OVER_VP * *vp));
    speeds
}
