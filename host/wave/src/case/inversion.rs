//! `[inversion]`: the bands, and the bounds of the speeds.

use super::earth::{MOST_VS_OVER_VP, Ranges, SPEEDS};
use super::scan::Extremes;
use rheon_case::Invalid;
use rheon_runtime::case::{positive, rounded};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_BANDS: usize = 100;
const MOST_ITERATIONS: usize = 10_000;
/// Over the source's peak frequency.
const USUAL_BANDS: [f64; 4] = [0.5, 0.8, 1.3, 2.5];

/// The bands and bounds of `task = "invert"`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InversionTable {
    /// The top of each band, in Hz. By default 0.5, 0.8, 1.3 and 2.5 times the source's peak.
    #[serde(alias = "bands")]
    #[schemars(extend("aliases" = ["bands"]))]
    frequencies: Option<Vec<f64>>,
    /// In each band. Default 10.
    iterations: Option<usize>,
    /// The least and greatest, in m/s. By default 20% beyond the model's.
    vp: Option<[f64; 2]>,
    /// The same for the shear speed, in a solid.
    vs: Option<[f64; 2]>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Inversion {
    /// The highest of each band, in Hz.
    pub frequencies: Vec<f64>,
    /// In each band.
    pub iterations: usize,
    pub vp: [f64; 2],
    pub vs: Option<[f64; 2]>,
}

impl Inversion {
    /// Those of vp, and of vs if there is a solid.
    pub fn bounds(&self) -> impl Iterator<Item = [f64; 2]> + use<> {
        [self.vp].into_iter().chain(self.vs)
    }
}

impl InversionTable {
    pub fn check(&self, ranges: &Ranges, peak: f64) -> Result<Inversion, Invalid> {
        let frequencies = self.frequencies.clone().unwrap_or(USUAL_BANDS.map(|share| share * peak).into());
        let iterations = self.iterations.unwrap_or(10);
        if !(1..=MOST_BANDS).contains(&frequencies.len()) {
            return Err(Invalid::new("inversion.frequencies", format!("must have from 1 to {MOST_BANDS}")));
        } else if !(1..=MOST_ITERATIONS).contains(&iterations) {
            return Err(Invalid::new("inversion.iterations", format!("must be from 1 to {MOST_ITERATIONS}")));
        } else if self.vs.is_some() && ranges.vs.greatest == 0. {
            return Err(Invalid::new("inversion.vs", "the model has no solid"));
        }
        for (band, &frequency) in frequencies.iter().enumerate() {
            let key = format!("inversion.frequencies[{band}]");
            if positive(&key, frequency)? < peak / 20. {
                return Err(Invalid::new(key, format!("is far below the source's {} Hz", rounded(peak, 3))));
            }
        }
        let vp = bounds("inversion.vp", self.vp, ranges.vp)?;
        let vs = (ranges.vs.greatest > 0.).then(|| bounds("inversion.vs", self.vs, ranges.vs)).transpose()?;
        let vs = vs.map(|[least, most]| [least, most.min(f64::from(MOST_VS_OVER_VP) * vp[1]).max(least)]);
        Ok(Inversion { frequencies, iterations, vp, vs })
    }
}

fn bounds(key: &str, given: Option<[f64; 2]>, model: Extremes) -> Result<[f64; 2], Invalid> {
    let Some([least, most]) = given else { return Ok([0.8 * model.least_positive, 1.2 * model.greatest]) };
    if least <= 0. || least >= most || most > SPEEDS[1].into() {
        Err(Invalid::new(key, "must be the least and the greatest speed, in m/s"))
    } else if most < model.least_positive || least > model.greatest {
        let [slowest, fastest] = [model.least_positive, model.greatest].map(|speed| rounded(speed, 4));
        Err(Invalid::new(key, format!("leaves out all of the model's {slowest} to {fastest} m/s")))
    } else {
        Ok([least, most])
    }
}
