//! Noticing that a run no longer changes.

use serde::{Deserialize, Serialize};

/// What a case means by steady.
#[derive(Clone, Copy, Debug)]
pub struct Steady {
    /// The most that a signal may vary within a window, as a share of its scale.
    pub tolerance: f64,
    /// In steps. Later windows are a tenth of the run so far, so a slow drift is not mistaken for rest.
    pub shortest_window: u64,
}

/// A number that is constant in a steady state, and the size against which its changes count.
#[derive(Clone, Copy, Debug)]
pub struct Signal {
    /// In this sample.
    pub value: f64,
    /// In the value's units.
    pub scale: f64,
    /// The share of the scale by which rounding alone moves it. If there is any, the tolerance holds for its mean.
    pub noise: f64,
}

/// The range of each signal in the present window. Windows depend on the step alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Window {
    start: u64,
    ranges: Vec<(f64, f64)>,
    samples: usize,
    means: Vec<f64>,
    /// Those of the window before.
    earlier_means: Vec<f64>,
}

impl Window {
    pub fn starting_at(step: u64) -> Self {
        Self { start: step, ..Self::default() }
    }

    /// The step at which it is decided.
    pub fn end(&self, steady: Steady) -> u64 {
        self.start + steady.shortest_window.max(self.start / 10)
    }

    /// Takes in a sample, and says whether it ends a window in which nothing changed.
    pub fn closes_steady(&mut self, steady: Steady, step: u64, signals: &[Signal]) -> bool {
        let points = || signals.iter().map(|signal| (signal.value, signal.value)).collect();
        if self.ranges.is_empty() {
            self.ranges = points();
        }
        for ((low, high), signal) in self.ranges.iter_mut().zip(signals) {
            (*low, *high) = (low.min(signal.value), high.max(signal.value));
        }
        self.samples += 1;
        self.means.resize(signals.len(), 0.);
        self.means
            .iter_mut()
            .zip(signals)
            .for_each(|(mean, signal)| *mean += (signal.value - *mean) / self.samples as f64);
        if step < self.end(steady) {
            return false;
        }
        let next = Self { ranges: points(), earlier_means: self.means.clone(), ..Self::starting_at(step) };
        let Self { ranges, means, earlier_means, .. } = std::mem::replace(self, next);
        signals.iter().enumerate().all(|(number, &Signal { scale, noise, .. })| {
            let (low, high) = ranges[number];
            let rests = |earlier: &f64| (means[number] - earlier).abs() <= steady.tolerance * scale;
            high - low <= (steady.tolerance + noise) * scale
                && (noise == 0. || earlier_means.get(number).is_some_and(rests))
        })
    }
}
