//! A smooth function of time through measured samples.

/// How many of its highest peaks, and of its lowest, stand for a curve's range.
const PEAKS: usize = 64;

/// Cubics with Steffen's (1990) slopes: there is no kink, and between two samples the curve stays between them.
#[derive(Debug, PartialEq)]
pub struct Curve {
    name: String,
    times: Vec<f64>,
    values: Vec<f64>,
    slopes: Vec<f64>,
    repeats: bool,
}

impl Curve {
    /// Expressions call it `name`. If it `repeats`, its last sample is the first of the next cycle. If not, it holds
    /// its first value before the samples, and its last after them.
    ///
    /// # Panics
    /// Unless there are two or more rising times, each with a value.
    pub fn new(name: String, times: Vec<f64>, values: Vec<f64>, repeats: bool) -> Self {
        assert!(times.len() >= 2 && times.len() == values.len() && times.is_sorted_by(|a, b| a < b));
        let last = times.len() - 1;
        let interval = |n: usize| (times[n + 1] - times[n], (values[n + 1] - values[n]) / (times[n + 1] - times[n]));
        let slope = |n: usize| {
            let ((before, arriving), (after, leaving)) = (interval((n + last - 1) % last), interval(n % last));
            if arriving * leaving <= 0. || (!repeats && n.is_multiple_of(last)) {
                return 0.;
            }
            let parabola = (arriving * after + leaving * before) / (before + after);
            parabola.abs().min(2. * arriving.abs().min(leaving.abs())).copysign(parabola)
        };
        let slopes = (0..=last).map(slope).collect();
        Self { name, times, values, slopes, repeats }
    }

    /// What expressions call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its value at any time, within the samples or not.
    pub fn at(&self, time: f64) -> f64 {
        let (last, time) = (self.times.len() - 1, time - self.cycle_start(time));
        let n = self.times.partition_point(|&sampled| sampled <= time).clamp(1, last) - 1;
        let (width, rise) = (self.times[n + 1] - self.times[n], self.values[n + 1] - self.values[n]);
        let s = ((time - self.times[n]) / width).clamp(0., 1.);
        let bend = width * (1. - s) * ((1. - s) * self.slopes[n] - s * self.slopes[n + 1]);
        self.values[n] + s * (rise * s * (3. - 2. * s) + bend)
    }

    /// When its highest and lowest peaks last come up in a run of this length, by when a ramp has done its most.
    pub fn peak_times(&self, duration: f64) -> Vec<f64> {
        let flat = (0..self.times.len()).filter(|&n| self.slopes[n] == 0.);
        let latest = |n: usize| {
            let time = self.times[n] + self.cycle_start(duration);
            if self.repeats && time > duration { time - self.span() } else { time }
        };
        let mut peaks: Vec<_> = flat.map(|n| (self.values[n], latest(n))).collect();
        peaks.retain(|(_, time)| (0.0..=duration).contains(time));
        peaks.sort_by(|a, b| a.0.total_cmp(&b.0));
        if peaks.len() > 2 * PEAKS {
            peaks.drain(PEAKS..peaks.len() - PEAKS);
        }
        peaks.into_iter().map(|(_, time)| time).collect()
    }

    fn span(&self) -> f64 {
        self.times[self.times.len() - 1] - self.times[0]
    }

    /// How much later than the samples is the cycle that holds `time`.
    fn cycle_start(&self, time: f64) -> f64 {
        if self.repeats { libm::floor((time - self.times[0]) / self.span()) * self.span() } else { 0. }
    }
}
