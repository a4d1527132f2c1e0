//! An inlet's `turbulence`.

use super::Boundary;
use rheon_case::Invalid;
use rheon_runtime::case::{Grid, positive, rounded};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Beyond this, gusts would often blow out through the inlet.
const MOST_INTENSITY: f64 = 0.3;
/// The cells in the shortest length that keeps its intensity.
const LEAST_CELLS: f64 = 4.;
/// How many lengths must fit across the inlet. Longer eddies would be changes of the flow rate, which is held.
const LEAST_LENGTHS: f64 = 4.;
/// The peak that the time step allows for, in standard deviations.
const PEAK: f64 = 3.;
/// So that a limit can be copied from its message.
const SLACK: f64 = 1.01;

/// Synthetic turbulence at an inlet.
#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gusts {
    /// The root mean square of each component, over the local mean speed; up to 0.3.
    pub intensity: f64,
    /// The longitudinal integral scale, in metres: from 4 cells to a quarter of the inlet's width.
    pub length: f64,
    /// Another gives other gusts. Default 0.
    #[serde(default)]
    pub seed: u64,
}

impl Gusts {
    /// The speed of the strong gusts in a flow of this mean speed.
    pub fn peak(self, speed: f64) -> f64 {
        speed * (1. + PEAK * self.intensity)
    }
}

/// It needs the inlets' open areas.
pub fn check(boundary: &Boundary, grid: &Grid) -> Result<(), Invalid> {
    for (face, gusts) in boundary.faces().filter_map(|face| Some((face, face.turbulence?))) {
        let key = |name: &str| format!("{}.turbulence.{name}", face.key);
        if !(0.0..=MOST_INTENSITY).contains(&gusts.intensity) {
            return Err(Invalid::new(key("intensity"), format!("must be from 0 to {MOST_INTENSITY}"))
                .help("it is a share of the mean speed: write 0.05 for 5%"));
        }
        let length = positive(key("length"), gusts.length)?;
        let sides = (0..grid.dimensions).filter(|&axis| axis != face.axis).map(|axis| grid.length(axis));
        let width = sides.fold(if grid.dimensions == 3 { face.open_area.sqrt() } else { face.open_area }, f64::min);
        let (least, most) = (LEAST_CELLS * grid.cell_size, width / LEAST_LENGTHS);
        if length > SLACK * most {
            let help = match SLACK * most < least {
                true => {
                    format!("turbulence needs an inlet at least {} cells wide each way", LEAST_CELLS * LEAST_LENGTHS)
                }
                false => format!("set it to at most {}, or widen the inlet", rounded(most, 3)),
            };
            let message = format!("must fit {LEAST_LENGTHS} times across the inlet, which is {} m", rounded(width, 3));
            return Err(Invalid::new(key("length"), message).help(help));
        }
        if SLACK * length < least {
            let [cells, finer] = [length / grid.cell_size, length / LEAST_CELLS].map(|value| rounded(value, 3));
            let longer =
                if least <= SLACK * most { format!(", or a length of {}", rounded(least, 3)) } else { String::new() };
            return Err(Invalid::new(
                key("length"),
                format!("is {cells} cells, but eddies need {LEAST_CELLS} or more"),
            )
            .help(format!("use cells of at most {finer} m{longer}")));
        }
    }
    Ok(())
}
