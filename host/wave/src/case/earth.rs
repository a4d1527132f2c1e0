//! The earth that seismic waves cross.

use super::scan::{Extremes, Objection, scan};
use super::{ModelGrid, Property};
use rheon_case::Invalid;
use rheon_runtime::case::rounded;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In m/s. No earth's speeds reach these in km/s, or stay under them in cm/s.
pub const SPEEDS: [f32; 2] = [20., 25_000.];
/// At `sqrt(3) / 2` a solid would have no bulk modulus.
pub const MOST_VS_OVER_VP: f32 = 0.86;
/// The schemes are stable at any arrangement of densities within this ratio.
const MOST_DENSITY_RATIO: f64 = 10.;
const LEAST_Q: f32 = 5.;
const KILOMETRES: &str = "speeds are in m/s, and this looks like km/s; multiply by 1000, or give a file `scale = 1000`";

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Physics {
    /// Pressure waves in a fluid.
    Acoustic,
    /// Pressure and shear waves.
    Elastic,
    /// Elastic waves that lose energy, by `q`.
    Viscoelastic,
    /// Fields of electric dipoles, whose case has other keys.
    Electromagnetic,
}

#[derive(Clone)]
pub struct Earth {
    pub vp: Property,
    pub vs: Property,
    pub density: Property,
    pub q: Property,
}

#[derive(Clone, Copy, Debug)]
pub struct Ranges {
    pub vp: Extremes,
    pub vs: Extremes,
    pub density: Extremes,
    pub q: Extremes,
}

fn object([vp, vs, density, q, mask]: [f32; 5]) -> Option<Objection> {
    match () {
        _ if vp <= 0. => Some(("wave.vp", "is no speed", "")),
        _ if vp < SPEEDS[0] => Some(("wave.vp", "is too slow", KILOMETRES)),
        _ if vp > SPEEDS[1] => Some(("wave.vp", "is too fast", "speeds are in m/s")),
        _ if vs < 0. => Some(("wave.vs", "is no speed", "a fluid has 0")),
        _ if vs > MOST_VS_OVER_VP * vp => {
            Some(("wave.vs", "is over 0.86 of vp, as in no solid", "are the two swapped?"))
        }
        _ if density <= 0. => Some(("wave.density", "is no density", "")),
        _ if q < LEAST_Q => {
            Some(("wave.q", "is under 5", "give Q itself, not 1/Q; for no loss give a large one, such as 1e6"))
        }
        _ if !(0. ..=1.).contains(&mask) => Some(("wave.mask", "is not from 0 to 1", "")),
        _ => None,
    }
}

impl Earth {
    /// Returns its ranges, and a fingerprint of its values and the mask's.
    pub fn check(&self, mask: &Property, physics: Physics, grid: &ModelGrid) -> Result<(Ranges, String), Invalid> {
        let Self { vp, vs, density, q } = self;
        let keyed = [("wave.vp", vp), ("wave.vs", vs), ("wave.density", density), ("wave.q", q), ("wave.mask", mask)];
        let found = scan(grid, keyed, object)?;
        let [vp, vs, density, q, _] = found.extremes;
        let [least, greatest] = [density.least, density.greatest].map(|density| rounded(density, 4));
        if vs.greatest > 0. && vs.greatest < SPEEDS[0].into() {
            Err(Invalid::new("wave.vs", format!("is at most {}, which is too slow", rounded(vs.greatest, 4)))
                .help(KILOMETRES))
        } else if physics != Physics::Acoustic && density.greatest < 25. && vp.least > 1000. {
            Err(Invalid::new("wave.density", format!("is at most {greatest}, which looks like g/cm^3"))
                .help("densities are in kg/m^3; multiply by 1000, or give a file `scale = 1000`"))
        } else if density.greatest > MOST_DENSITY_RATIO * density.least {
            Err(Invalid::new("wave.density", format!("runs from {least} to {greatest}, and may vary at most tenfold"))
                .help("for air above, start the model at the ground and make its top `free`"))
        } else {
            Ok((Ranges { vp, vs, density, q }, found.fingerprint))
        }
    }
}

impl Ranges {
    pub fn slowest(&self) -> f64 {
        self.vp.least.min(self.vs.least_positive)
    }
}
