//! Refusing the flows that 16 bits cannot resolve.
//!
//! Rounding is unbiased, but it adds noise of about a part in 4,000 to every moment in every step.

use super::{Fluid, Precision, Turbulence, Units};
use rheon_case::Invalid;
use rheon_runtime::case::rounded;

/// Below this, viscosity damps the noise too slowly to be measured itself.
const LEAST_TAU: f64 = 0.505;
/// On the lattice. Below this, the stress has too few digits above the smallest `f16`.
const LEAST_SPEED: f64 = 1e-5;
/// Below the smallest normal `f16`, rounding is to the nearest. This keeps a force 300 of those last digits.
const LEAST_ACCELERATION: f64 = 1e-9;
/// The density's noise stirs the fluid, so its range may be only this many times the speed.
const MOST_COMPRESSION_PER_SPEED: f64 = 10.;

pub fn check(fluid: &Fluid, units: &Units) -> Result<(), Invalid> {
    let speed = units.top_speed / units.velocity();
    let drive = ((units.prescribed_speed / units.velocity()).max(units.compression) / LEAST_SPEED)
        .max(units.acceleration / LEAST_ACCELERATION);
    let (problem, cure) = match fluid.precision {
        Precision::F32 | Precision::F64 => return Ok(()),
        // A model's viscosity damps the noise with the smallest eddies.
        _ if units.tau < LEAST_TAU && fluid.turbulence == Turbulence::None => (
            format!(
                "a viscosity this low: the relaxation time is 0.5 + {}, and must be at least {LEAST_TAU}",
                rounded(units.tau - 0.5, 2)
            ),
            "use smaller cells or a turbulence model",
        ),
        _ if speed < LEAST_SPEED => (
            format!(
                "a flow this slow: it moves {} cells a step, and must move at least {LEAST_SPEED}",
                rounded(speed, 2)
            ),
            "drive a creeping flow harder and scale the result",
        ),
        // The reference velocity is only a guess, so what drives the flow must be large enough too.
        _ if (f64::MIN_POSITIVE..1.).contains(&drive) => (
            format!("a flow this weakly driven: the drive must be {} times as strong", rounded(1. / drive, 2)),
            "drive a creeping flow harder and scale the result",
        ),
        _ if units.compression > MOST_COMPRESSION_PER_SPEED * speed => (
            format!(
                "a flow this slow under such pressure differences: their rounding would be {}% of the speed",
                rounded(100. * units.compression / 4096. / speed, 2)
            ),
            "drive the flow by `acceleration` along a periodic axis, and leave out gravity",
        ),
        _ => return Ok(()),
    };
    Err(Invalid::new("flow.precision", format!("f16 cannot resolve {problem}"))
        .help(format!(r#"set precision = "f32", or {cure}"#)))
}
