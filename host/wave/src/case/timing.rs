//! `[time]` for seismic waves: the record, and the step that is stable in the model.

use super::earth::Ranges;
use super::{ModelGrid, Wavelet};
use crate::signal::Sampling;
use rheon_case::Invalid;
use rheon_kernels::wave::{FIRST_DERIVATIVE, SECOND_DERIVATIVE};
use rheon_runtime::case::{positive, rounded};
use schemars::JsonSchema;
use serde::Deserialize;

/// The share of the longest stable step that is taken.
const SAFETY: f64 = 0.95;
/// Frequencies are warped by an arcsine, which must stay well short of its end.
const LEAST_STEPS_A_PERIOD: f64 = 4.;
const MOST_STEPS: f64 = 1e7;
const MOST_SAMPLES: f64 = 1e7;
/// A wavelet that peaks later than so many records is in the wrong unit.
const MOST_RECORDS_TO_PEAK: f64 = 50.;
/// After the record ends, the steps go on for so many of the shortest periods, and the traces fade.
const FADING_PERIODS: f64 = 4.;

/// The record, and the time step.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimeTable {
    /// The record's length, in seconds. By default the observed file's.
    end: Option<f64>,
    /// The length in steps, in place of `end`.
    steps: Option<u32>,
    /// Seconds between a trace's samples. By default the observed file's, or a round one that holds the source's band.
    pub sample_interval: Option<f64>,
    /// The time step, in seconds. By default 95% of the longest that the model and the source allow.
    dt: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub dt: f64,
    pub record: Sampling,
}

/// The longest stable step, for speeds up to `fastest` and any arrangement of the densities.
pub fn stable_step(fastest: f64, ranges: &Ranges, is_elastic: bool, grid: &ModelGrid) -> f64 {
    let (axes, ratio) = (grid.axes as f64, ranges.density.greatest / ranges.density.least);
    let stiffest = if is_elastic {
        let sum: f64 = FIRST_DERIVATIVE.iter().map(|weight| weight.abs()).sum();
        // A stiff cell can move lighter ones: beside it, where densities are averaged, and further off.
        let nearest = FIRST_DERIVATIVE[0] / sum;
        4. * sum * sum * (axes - 1. + nearest * 2. * ratio / (1. + ratio) + (1. - nearest) * ratio)
    } else {
        let [own, first, second, third, fourth] = SECOND_DERIVATIVE;
        let (odd, even) = (2. * (first + third), -2. * (second + fourth));
        let potential = own + odd * ratio.sqrt() - even / ratio.sqrt();
        axes * (odd + even - own + potential)
    };
    2. * grid.spacing / fastest / stiffest.sqrt()
}

impl TimeTable {
    /// `top` is the highest frequency that is modelled, and `observed` the record that must be matched.
    pub fn check(&self, stable: f64, top: f64, observed: Option<Sampling>) -> Result<Timing, Invalid> {
        let longest = stable.min(1. / (LEAST_STEPS_A_PERIOD * top));
        let dt = self.dt.map_or(Ok(SAFETY * longest), |dt| positive("time.dt", dt))?;
        if dt > longest {
            return Err(Invalid::new(
                "time.dt",
                format!("is over the {} s that this model and source allow", rounded(0.999 * longest, 4)),
            )
            .help("leave it out; the traces are as accurate at any step"));
        }
        let interval = match (self.sample_interval, observed) {
            (Some(given), Some(file)) if (given / file.interval - 1.).abs() > 1e-6 => {
                return Err(Invalid::new(
                    "time.sample_interval",
                    format!("is not the observed file's {} s", file.interval),
                )
                .help("leave it out"));
            }
            (_, Some(file)) => file.interval,
            (Some(given), None) => positive("time.sample_interval", given)?,
            (None, None) => round_interval(0.5 / top),
        };
        let end = match (self.end, self.steps, observed) {
            (Some(_), Some(_), _) => {
                return Err(Invalid::new("time.steps", "`end` is set too").help("keep one of the two"));
            }
            (Some(end), ..) => positive("time.end", end)?,
            (_, Some(steps), _) => positive("time.steps", steps.into())? * dt,
            (.., Some(file)) => file.time(file.count - 1),
            _ => {
                return Err(
                    Invalid::new("time", "the record's length is missing").help("add [time] with `end`, in seconds")
                );
            }
        };
        let last = (end / interval + 1e-6).floor();
        if observed.is_some_and(|file| file.count < 2) {
            return Err(Invalid::new("wave.observed", "has only one sample in a trace"));
        }
        if end / dt > MOST_STEPS || last > MOST_SAMPLES {
            let [steps, samples] = [end / dt, last].map(|count| rounded(count, 3));
            Err(Invalid::new(
                "time.end",
                format!("takes {steps} steps and {samples} samples; the limit of each is 1e7"),
            )
            .help("times are in seconds"))
        } else if last < 1. {
            Err(Invalid::new("time.sample_interval", format!("{interval} s is longer than the record"))
                .help("times are in seconds"))
        } else if let Some(file) = observed.filter(|file| last as usize > file.count) {
            Err(Invalid::new(
                "time.end",
                format!("is past the observed file's {} s", rounded(file.time(file.count - 1), 6)),
            ))
        } else {
            let count = (last as usize + 1).min(observed.map_or(usize::MAX, |file| file.count));
            Ok(Timing { dt, record: Sampling { start: 0., interval, count } })
        }
    }
}

/// The longest that is at most `longest`, and 1, 2 or 4 times a power of ten.
fn round_interval(longest: f64) -> f64 {
    let decade = libm::log10(longest).floor();
    let with = |digit: u8| format!("{digit}e{decade}").parse().expect("it is a number");
    [4, 2].map(with).into_iter().find(|&interval| interval <= longest).unwrap_or(with(1))
}

impl Timing {
    pub fn end(&self) -> f64 {
        self.record.time(self.record.count - 1)
    }

    /// Refuses a wavelet whose times cannot be those of this record.
    pub fn check_suits(&self, wavelet: &Wavelet) -> Result<(), Invalid> {
        let steps =
            (wavelet.lead + self.fading(wavelet)[1].max(wavelet.sampling.time(wavelet.sampling.count))) / self.dt;
        if wavelet.middle().abs() <= MOST_RECORDS_TO_PEAK * self.end() && steps <= MOST_STEPS {
            return Ok(());
        }
        let [middle, end, steps] = [wavelet.middle(), self.end(), steps].map(|value| rounded(value, 3));
        let problem = format!(
            "a wavelet that peaks at {middle} s does not suit a record of {end} s, and would take {steps} steps"
        );
        Err(Invalid::new("source", problem).help("times are in seconds, and frequencies in Hz"))
    }

    /// When the traces of a shot begin to fade, and when they have.
    pub fn fading(&self, wavelet: &Wavelet) -> [f64; 2] {
        [self.end(), self.end() + FADING_PERIODS / wavelet.highest]
    }

    /// The times of a shot's steps. The last two come after its traces have faded.
    pub fn steps(&self, wavelet: &Wavelet) -> Sampling {
        let before = (wavelet.lead / self.dt).ceil();
        let count = (before + (self.fading(wavelet)[1] / self.dt).ceil()) as usize + 2;
        Sampling { start: -before * self.dt, interval: self.dt, count }
    }
}
