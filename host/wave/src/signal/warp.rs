//! Resampling that also moves frequencies, and filters.
//!
//! Leapfrog steps treat an angular frequency `w` just as nature treats `2 sin(w dt / 2) / dt`. So moving a source's
//! frequencies one way and the traces' back removes all error of the time step (Koene et al., 2018).

use super::kaiser::{self, WIDTH};
use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlanner};
use std::f64::consts::TAU;
use std::sync::Arc;

/// With twice the samples, the spectrum between its bins is then right to 1e-7.
const SHAPE: f64 = 2.34 * WIDTH as f64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    pub start: f64,
    pub interval: f64,
    pub count: usize,
}

impl Sampling {
    pub fn time(&self, sample: usize) -> f64 {
        self.start + sample as f64 * self.interval
    }
}

/// One frequency of the output.
struct Line {
    bin: usize,
    /// The first of the input's bins that it is made from.
    first: usize,
    weights: [f64; WIDTH],
    factor: Complex64,
}

/// A real, linear map. It takes two traces at once, as the parts of one complex trace.
pub struct Warp {
    /// For each sample of the input, its place in the transform and its factor.
    inputs: Vec<(usize, f64)>,
    outputs: usize,
    lines: Vec<Line>,
    analysis: Arc<dyn Fft<f64>>,
    synthesis: Arc<dyn Fft<f64>>,
}

/// The least length from `count` on whose transform is quick.
fn round_length(count: usize) -> usize {
    [1, 3, 5].map(|odd| odd * count.div_ceil(odd).next_power_of_two()).into_iter().fold(usize::MAX, usize::min)
}

impl Warp {
    /// For each frequency of the output up to `highest`, `origin` gives that of the input which it comes from, and a gain.
    pub fn new(from: Sampling, to: Sampling, highest: f64, origin: impl Fn(f64) -> (f64, f64)) -> Self {
        let span = from.time(from.count).max(to.time(to.count)) - from.start.min(to.start);
        // What a filter spreads or a warp delays must not come round again.
        let period = round_length(((1.3 * span + 8. / highest) / to.interval) as usize + 1);
        let (length, middle, seconds) =
            (round_length((2 * from.count).max(WIDTH)), from.count / 2, period as f64 * to.interval);
        let input = |sample: usize| {
            let offset = sample as f64 - middle as f64;
            ((sample + length - middle) % length, from.interval / kaiser::spectrum(offset / length as f64, SHAPE))
        };
        let line = |number: isize| {
            let frequency = number as f64 / seconds;
            let (source, gain) = origin(frequency.abs());
            let source = source.copysign(frequency);
            let (first, weights) = kaiser::window(source * from.interval * length as f64, SHAPE);
            let (sine, cosine) = libm::sincos(TAU * (frequency * to.start - source * from.time(middle)));
            let [bin, first] =
                [(number, period), (first, length)].map(|(at, all)| at.rem_euclid(all as isize) as usize);
            Line { bin, first, weights, factor: Complex64::new(cosine, sine) * gain / seconds }
        };
        let (last, mut planner) = ((highest * seconds) as isize, FftPlanner::new());
        Self {
            inputs: (0..from.count).map(input).collect(),
            outputs: to.count,
            lines: (-last..=last).map(line).collect(),
            analysis: planner.plan_fft_forward(length),
            synthesis: planner.plan_fft_inverse(period),
        }
    }

    pub fn apply(&self, input: impl IntoIterator<Item = Complex64>) -> Vec<Complex64> {
        let [mut spectrum, mut output] = self.room();
        self.inputs.iter().zip(input).for_each(|(&(place, factor), value)| spectrum[place] = value * factor);
        self.analysis.process(&mut spectrum);
        spectrum.extend_from_within(..WIDTH);
        for Line { bin, first, weights, factor } in &self.lines {
            output[*bin] += factor
                * spectrum[*first..].iter().zip(weights).map(|(value, weight)| value * weight).sum::<Complex64>();
        }
        self.synthesis.process(&mut output);
        output.truncate(self.outputs);
        output
    }

    /// A Fourier transform is its own transpose, so this is `apply` read backwards.
    pub fn apply_transposed(&self, output: impl IntoIterator<Item = Complex64>) -> Vec<Complex64> {
        let [mut spectrum, mut lines] = self.room();
        lines.iter_mut().zip(output).for_each(|(line, value)| *line = value);
        self.synthesis.process(&mut lines);
        let length = spectrum.len();
        spectrum.resize(length + WIDTH, Complex64::ZERO);
        for Line { bin, first, weights, factor } in &self.lines {
            let value = factor * lines[*bin];
            spectrum[*first..].iter_mut().zip(weights).for_each(|(sum, weight)| *sum += value * weight);
        }
        spectrum.split_off(length).into_iter().zip(&mut spectrum).for_each(|(beyond, first)| *first += beyond);
        self.analysis.process(&mut spectrum);
        self.inputs.iter().map(|&(place, factor)| spectrum[place] * factor).collect()
    }

    fn room(&self) -> [Vec<Complex64>; 2] {
        [self.analysis.len(), self.synthesis.len()].map(|length| vec![Complex64::ZERO; length])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pulse(time: f64) -> f64 {
        (-((time - 0.4) / 0.03).powi(2)).exp()
    }

    #[test]
    fn a_pulse_is_resampled_exactly_even_too_coarsely() {
        let from = Sampling { start: -0.013, interval: 0.0031, count: 300 };
        for interval in [0.001, 0.004, 0.05] {
            let to = Sampling { start: 0., interval, count: (0.8 / interval) as usize };
            let input = (0..from.count).map(|n| pulse(from.time(n)) * Complex64::new(1., -2.));
            for (n, value) in Warp::new(from, to, 60., |frequency| (frequency, 1.)).apply(input).into_iter().enumerate()
            {
                assert!((value - pulse(to.time(n)) * Complex64::new(1., -2.)).norm() < 1e-6, "{interval} {n} {value}");
            }
        }
    }

    #[test]
    fn the_transpose_is_exact() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let [from, to] = [(); 2].map(|()| Sampling {
                start: 0.1 * random.f64(),
                interval: 0.001 + 0.004 * random.f64(),
                count: random.usize(1..200),
            });
            let warp = Warp::new(from, to, 50., |frequency| (1.1 * frequency, 1. / (1. + frequency)));
            let [input, output] = [from, to]
                .map(|side| Vec::from_iter((0..side.count).map(|_| Complex64::new(random.f64(), random.f64()))));
            let dot =
                |a: &[Complex64], b: &[Complex64]| a.iter().zip(b).map(|(a, b)| a.re * b.re + a.im * b.im).sum::<f64>();
            let (there, back) = (dot(&warp.apply(input.clone()), &output), dot(&warp.apply_transposed(output), &input));
            assert!((there - back).abs() < 1e-12 * there.abs().max(1.), "{there} {back}");
        }
    }
}
