//! Between the signals that the steps take and give, and the wavelets and traces of the real world.

use super::{Misfit, Setback};
use crate::case::{Component, Precision, Seismic, Shot, Station, Task, Wavelet};
use crate::signal::{Sampling, Warp, taper};
use anyhow::{Result, ensure};
use rayon::prelude::*;
use rheon_kernels::Scalar;
use rheon_kernels::grid::Region;
use rustfft::num_complex::Complex64;
use std::f64::consts::PI;

/// That of water, in Pa s/m. It makes velocities count in a misfit about as pressures do.
const IMPEDANCE: f64 = 1.5e6;
/// A band's weight falls off as the frequency to this power.
const STEEPNESS: i32 = 12;

/// One for each receiver. A dead one is empty.
pub struct Traces(pub Vec<Vec<f64>>);

pub struct Transforms {
    pub steps: usize,
    /// The steps between two moments whose fields a gradient needs.
    pub stride: usize,
    /// What the fields are to be multiplied by, as their sources are scaled to 1.
    pub scale: f64,
    /// Of pressures and of velocities.
    warps: [Warp; 2],
    fading: Vec<f64>,
    /// The weights, over three steps, of the derivative that turns the adjoint's correlation into a gradient or an image.
    derivative: [f64; 3],
}

/// The frequency that behaves in the steps as this one does in nature.
fn in_steps(frequency: f64, dt: f64) -> f64 {
    libm::asin(PI * frequency * dt) / (PI * dt)
}

/// A product of two fields has no higher frequency than the sum of theirs, so this rate sums it to about 1e-4. In `f64`
/// every step counts, and the gradient is exact.
pub fn stride(case: &Seismic, wavelet: &Wavelet) -> usize {
    let dt = case.timing.dt;
    let steps = 1. / dt / (in_steps(1.1 * wavelet.highest, dt) + in_steps(wavelet.top(), dt));
    if case.precision == Precision::F64 { 1 } else { (steps as usize).max(1) }
}

/// Works on two traces at a time, of one `kind`. `read` gives a trace's values, and `work` gets its kind and a pair.
fn in_pairs<I: Iterator<Item = f64>>(
    kinds: impl Iterator<Item = usize> + Clone,
    read: impl Fn(usize) -> I + Sync,
    work: impl Fn(usize, &mut dyn Iterator<Item = Complex64>) -> Vec<Complex64> + Sync,
) -> Vec<Vec<f64>> {
    let mut traces = vec![Vec::new(); kinds.clone().count()];
    for kind in 0..2 {
        let mut chosen = Vec::from_iter(
            traces.iter_mut().enumerate().zip(kinds.clone()).filter(|(_, own)| *own == kind).map(|(trace, _)| trace),
        );
        chosen.par_chunks_mut(2).for_each(|pair| {
            let second = pair.get(1).into_iter().flat_map(|(trace, _)| read(*trace)).chain(std::iter::repeat(0.));
            let both = work(kind, &mut read(pair[0].0).zip(second).map(|(re, im)| Complex64::new(re, im)));
            for (part, (_, trace)) in pair.iter_mut().enumerate() {
                **trace = both.iter().map(|value| [value.re, value.im][part]).collect();
            }
        });
    }
    traces
}

fn kinds(receivers: &[Station]) -> impl Iterator<Item = usize> + Clone {
    receivers.iter().map(|receiver| usize::from(receiver.component != Component::Pressure))
}

/// Step after step, scaled to at most 1 so that nothing underflows; and the scale.
fn interleaved<T: Scalar>(signals: &[Vec<f64>]) -> (Vec<T>, f64) {
    let scale = signals
        .par_iter()
        .map(|signal| signal.iter().fold(0., |most, value| value.abs().max(most)))
        .reduce(|| f64::MIN_POSITIVE, f64::max);
    let mut values = vec![T::of(0.); signals.len() * signals[0].len()];
    values.par_chunks_mut(signals.len()).enumerate().with_min_len(64).for_each(|(step, row)| {
        row.iter_mut().zip(signals).for_each(|(value, signal)| *value = T::from_f64(signal[step] / scale));
    });
    (values, scale)
}

impl Transforms {
    /// Also gives the shot's sources and their inputs.
    pub fn new<T: Scalar>(case: &Seismic, shot: &Shot) -> (Self, Vec<Station>, Vec<T>) {
        let (wavelet, dt, at, spacing) = (&shot.signal.wavelet, case.timing.dt, shot.layout.source, case.grid.spacing);
        let steps = case.timing.steps(wavelet);
        let in_nature = |frequency: f64| libm::sin(PI * frequency * dt) / (PI * dt);
        let warp = Warp::new(wavelet.sampling, steps, in_steps(wavelet.top(), dt), |frequency| {
            (in_nature(frequency), f64::from(in_nature(frequency) * wavelet.sampling.interval < 0.5))
        });
        let signal = warp.apply(wavelet.values.iter().map(Complex64::from));
        let (area, signal) = (spacing.powi(case.grid.axes as i32 - 1), signal.iter().map(|value| value.re));
        let density =
            f64::from(case.earth.density.read(&case.grid, Region { start: case.nearest_sample(at), size: [1; 3] })[0]);
        let (components, signals): (Vec<_>, Vec<Vec<f64>>) = match shot.signal.force {
            Some(force) => (0..3)
                .filter(|&axis| force[axis] != 0.)
                .map(|axis| {
                    (Component::Velocity(axis), signal.clone().map(|value| value * force[axis] / area).collect())
                })
                .unzip(),
            // The volume that it adds in a second is the wavelet's integral over the density.
            None if case.is_elastic() => {
                let integral = signal.scan(0., |sum, value| Some(std::mem::replace(sum, *sum + value) + value));
                (vec![Component::Pressure], vec![integral.map(|value| -value * dt / density / area).collect()])
            }
            None => (vec![Component::Pressure], vec![signal.map(|value| value * spacing / density / area).collect()]),
        };
        let (inputs, scale) = interleaved(&signals);

        let warps = [0., dt / 2.].map(|later| {
            let origin = |frequency: f64| (in_steps(frequency, dt), wavelet.passes(frequency));
            Warp::new(Sampling { start: steps.start + later, ..steps }, case.timing.record, wavelet.top(), origin)
        });
        // An image has one derivative less, which makes a step in speed into a peak.
        let derivative = match (case.is_elastic(), case.task) {
            (false, Task::Migrate) => [-0.5, 0., 0.5],
            (false, _) => [1., -2., 1.],
            (true, Task::Migrate) => [-0.5, -0.5, 0.],
            (true, _) => [1., -1., 0.],
        };
        let fading = (0..steps.count).map(|step| taper(steps.time(step), case.timing.fading(wavelet))).collect();
        let sources = components.into_iter().map(|component| Station { at, component }).collect();
        (Self { steps: steps.count, stride: stride(case, wavelet), scale, warps, fading, derivative }, sources, inputs)
    }

    pub fn traces<T: Scalar>(&self, outputs: &[T], receivers: &[Station]) -> Result<Traces> {
        let read = |trace: usize| {
            outputs[trace..]
                .iter()
                .step_by(receivers.len())
                .zip(&self.fading)
                .map(|(value, fading)| value.to_f64() * fading * self.scale)
        };
        let traces = in_pairs(kinds(receivers), read, |kind, pair| self.warps[kind].apply(pair));
        let is_finite = traces.iter().flatten().all(|value| (*value as f32).is_finite());
        ensure!(
            is_finite,
            Setback::Bad("its waves grew without bound; a `sponge` is stable where an `absorbing` layer is not".into())
        );
        Ok(Traces(traces))
    }

    /// The transpose of `traces`, for each receiver.
    pub(super) fn transposed(&self, pull: &Traces, receivers: &[Station]) -> Vec<Vec<f64>> {
        in_pairs(
            kinds(receivers),
            |trace| pull.0[trace].iter().copied(),
            |kind, pair| {
                Vec::from_iter(
                    self.warps[kind]
                        .apply_transposed(pair)
                        .iter()
                        .zip(&self.fading)
                        .map(|(value, fading)| value * fading),
                )
            },
        )
    }

    /// What drives the adjoint field from the receivers, and its scale. `pull` is the misfit's gradient in the traces.
    pub fn adjoint_inputs<T: Scalar>(&self, pull: &Traces, receivers: &[Station]) -> (Vec<T>, f64) {
        let mut signals = self.transposed(pull, receivers);
        signals.par_iter_mut().for_each(|signal| {
            let padded = [&[0.], &signal[..], &[0.]].concat();
            let derived = padded.array_windows::<3>().map(|three| (0..3).map(|n| three[n] * self.derivative[n]).sum());
            *signal = derived.rev().collect();
        });
        interleaved(&signals)
    }
}

impl Traces {
    pub(super) fn observed(case: &Seismic, shot: usize) -> Result<Self> {
        let gathers = case.survey.observed.as_ref().expect("such a task has them");
        let read =
            |trace| Ok(gathers.read(trace, case.timing.record.count)?.into_iter().flatten().map(f64::from).collect());
        let traces: Vec<Vec<f64>> =
            case.survey.shots[shot].observed.iter().cloned().flatten().map(read).collect::<Result<_>>()?;
        ensure!(traces.iter().any(|trace| !trace.is_empty()), "all its observed traces are dead or zero");
        Ok(Self(traces))
    }

    /// What best scales these traces to the observed ones. It is about 0 if those have had their direct wave removed.
    fn best_gain(&self, observed: &Self, weights: &[f64]) -> f64 {
        let product = |other: &Self| -> f64 {
            let each = self.0.iter().zip(&other.0).zip(weights);
            each.map(|((own, other), weight)| weight * weight * own.iter().zip(other).map(|(a, b)| a * b).sum::<f64>())
                .sum()
        };
        product(observed) / product(self).max(f64::MIN_POSITIVE)
    }

    /// The misfit, and its gradient in these traces.
    pub(super) fn compare(
        mut self,
        observed: &Self,
        receivers: &[Station],
        case: &Seismic,
        band: Option<f64>,
    ) -> (Misfit, Self) {
        let (mut misfit, record) = (Misfit::default(), case.timing.record);
        let weights = Vec::from_iter(
            kinds(receivers)
                .zip(&observed.0)
                .map(|(kind, trace)| f64::from(!trace.is_empty()) * IMPEDANCE.powi(kind as i32)),
        );
        let gain = if case.task == Task::Migrate { self.best_gain(observed, &weights) } else { 1. };
        for ((trace, observed), weight) in self.0.iter_mut().zip(&observed.0).zip(&weights) {
            for (value, observed) in trace.iter_mut().zip(observed.iter().chain(std::iter::repeat(&0.))) {
                *value = weight * (gain * *value - observed);
                misfit.residual += *value * *value / 2.;
                misfit.observed += (weight * observed).powi(2) / 2.;
            }
        }
        let mut pull = match band {
            None => self.0.clone(),
            Some(band) => {
                let weight = |frequency: f64| (frequency, 1. / (1. + (frequency / band).powi(STEEPNESS)));
                let filter = Warp::new(record, record, (4. * band).min(0.499 / record.interval), weight);
                in_pairs(kinds(receivers), |trace| self.0[trace].iter().copied(), |_, pair| filter.apply(pair))
            }
        };
        for ((pull, residual), weight) in pull.iter_mut().zip(&self.0).zip(weights) {
            misfit.in_band += pull.iter().zip(residual).map(|(pull, residual)| pull * residual / 2.).sum::<f64>();
            pull.iter_mut().for_each(|value| *value *= weight);
        }
        (misfit, Self(pull))
    }
}
