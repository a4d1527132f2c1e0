//! Kaiser's window, eight samples wide.

use std::f64::consts::PI;

pub const WIDTH: usize = 8;
const HALF: f64 = WIDTH as f64 / 2.;
/// It errs by about 0.1% down to four points a wavelength (Hicks, 2002).
const SINC_SHAPE: f64 = 6.31;

fn bessel(x: f64) -> f64 {
    let (mut term, mut sum, mut n) = (1., 1., 0.);
    while term > 1e-17 * sum {
        n += 1.;
        term *= x * x / (4. * n * n);
        sum += term;
    }
    sum
}

/// The first of the samples around a place, and the window's value at each.
pub fn window(place: f64, shape: f64) -> (isize, [f64; WIDTH]) {
    let first = place.floor() - HALF + 1.;
    // Zero at its very end, which it has on one side only.
    let value = |n: usize| {
        Some(1. - ((first + n as f64 - place) / HALF).powi(2))
            .filter(|&inside| inside > 0.)
            .map_or(0., |inside| bessel(shape * inside.sqrt()))
    };
    (first as isize, std::array::from_fn(value))
}

/// The window's Fourier transform, at so many cycles a sample.
pub fn spectrum(frequency: f64, shape: f64) -> f64 {
    let root = (shape * shape - (2. * PI * HALF * frequency).powi(2)).sqrt();
    2. * HALF * libm::sinh(root) / root
}

/// The samples that interpolate to a place, and their weights. A place on a sample needs only that.
pub fn sinc_weights(place: f64) -> Vec<(isize, f64)> {
    if (place - place.round()).abs() < 1e-6 {
        return vec![(place.round() as isize, 1.)];
    }
    let ((first, window), peak) = (window(place, SINC_SHAPE), bessel(SINC_SHAPE));
    let weigh = |(sample, window): (isize, f64)| {
        let angle = PI * (sample as f64 - place);
        (sample, window / peak * libm::sin(angle) / angle)
    };
    (first..).zip(window).map(weigh).collect()
}
