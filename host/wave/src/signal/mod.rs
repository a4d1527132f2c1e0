//! Work on traces and wavelets.

mod kaiser;
mod warp;

pub use kaiser::sinc_weights;
pub use warp::{Sampling, Warp};

use std::f64::consts::FRAC_PI_2;

/// 1 up to `from`, and then smoothly down to 0 at `to`.
pub fn taper(at: f64, [from, to]: [f64; 2]) -> f64 {
    if at >= to { 0. } else { libm::cos(FRAC_PI_2 * ((at - from) / (to - from)).max(0.)).powi(2) }
}
