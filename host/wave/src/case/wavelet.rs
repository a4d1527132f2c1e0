//! A source's signal: Ricker's, or one from a file.

use super::model_file::{SEGY, has_extension};
use crate::signal::{Sampling, taper};
use rheon_case::{Invalid, Shorthand, Table, TableError};
use rheon_geometry::Npy;
use rheon_runtime::case::positive;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;
use schemars::JsonSchema;
use serde::Deserialize;
use std::f64::consts::PI;
use std::path::{Path, PathBuf};

const MOST_SAMPLES: usize = 1 << 20;
/// A Ricker wavelet's spectrum has this share of its peak at 2.5 times that frequency.
const FAINT: f64 = 0.033;
/// Over the highest frequency: where traces begin to be cut off, and end. Ricker's has 1e-4 of its peak at the first.
const CUT_OFF: [f64; 2] = [1.45, 1.8];

/// A source's signal, from a file.
#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaveletTable {
    /// A CSV file of time and amplitude, a SEG-Y file of one trace, or a `.npy`.
    file: PathBuf,
    /// Seconds between samples. A `.npy` needs it, and a CSV file takes none.
    interval: Option<f64>,
}

impl Shorthand for WaveletTable {
    const EXPECTED: &str = "a file's name in quotes, or a table with `file`";

    fn from_text<E: serde::de::Error>(text: &str) -> Result<Self, E> {
        if text.eq_ignore_ascii_case("ricker") {
            return Err(E::custom(
                "this key names a file; for Ricker's wavelet, write its peak frequency, as in ricker = 10",
            ));
        }
        Ok(Self { file: text.into(), interval: None })
    }
}

pub struct Wavelet {
    pub values: Vec<f64>,
    pub sampling: Sampling,
    /// In Hz: where its spectrum peaks, and where it has faded.
    pub peak: f64,
    pub highest: f64,
    /// How long before time 0 the steps must start.
    pub lead: f64,
}

impl Wavelet {
    /// It peaks after one and a half periods.
    pub fn ricker(peak: f64) -> Self {
        let sampling = Sampling { start: 0., interval: 1. / (16. * peak), count: 49 };
        let value = |sample: usize| {
            let square = (PI * (sample as f64 / 16. - 1.5)).powi(2);
            (1. - 2. * square) * libm::exp(-square)
        };
        Self { values: (0..sampling.count).map(value).collect(), sampling, peak, highest: 2.5 * peak, lead: 0. }
    }

    pub fn read(table: &WaveletTable, key: &str, folder: &Path) -> Result<Self, Invalid> {
        let path = folder.join(&table.file);
        let invalid = |problem: &str| Invalid::new(key, format!("{} {problem}", path.display()));
        let given = table.interval.map(|interval| positive(format!("{key}.interval"), interval)).transpose()?;
        let (values, start, interval) = if has_extension(&path, &SEGY) {
            read_segy(&path, given).map_err(|error| Invalid::new(key, format!("{error:#}")))?
        } else if has_extension(&path, &["npy"]) {
            let array = Npy::open(&path).map_err(|error| Invalid::new(key, error.to_string()))?;
            let interval = given
                .ok_or_else(|| invalid("holds no times").help("write { file = ..., interval = ... }, in seconds"))?;
            if array.shape().iter().filter(|&&count| count != 1).count() != 1 {
                return Err(invalid(&format!("has shape {:?}, and is no single trace", array.shape())));
            }
            let number = array.number();
            (array.body().chunks(number.bytes).take(MOST_SAMPLES + 1).map(number.value).collect(), 0., interval)
        } else if given.is_some() {
            return Err(Invalid::new(format!("{key}.interval"), "a table's first column gives the times"));
        } else {
            read_table(&path).map_err(|error| error.at(key))?
        };
        if !(2..=MOST_SAMPLES).contains(&values.len()) {
            return Err(invalid("must have from 2 to 2^20 samples"));
        } else if let Some(sample) = values.iter().position(|value| !value.is_finite()) {
            return Err(invalid(&format!("has no finite number at sample {}", sample + 1)));
        }
        let sampling = Sampling { start, interval, count: values.len() };
        let spectrum = spectrum(&values, interval);
        let (peak, strongest) =
            spectrum.iter().copied().fold((0., 0.), |best, line| if line.1 > best.1 { line } else { best });
        let Some(&(highest, _)) = spectrum.iter().rfind(|(_, amplitude)| *amplitude > FAINT * strongest) else {
            return Err(invalid("is zero throughout"));
        };
        // Cutting off its highest frequencies spreads an abrupt start to earlier times.
        Ok(Self { values, sampling, peak: peak.max(highest / 10.), highest, lead: (6. / highest - start).max(0.) })
    }

    /// The time of its strongest value.
    pub fn middle(&self) -> f64 {
        self.sampling.time(
            (0..self.values.len()).max_by(|&a, &b| self.values[a].abs().total_cmp(&self.values[b].abs())).unwrap_or(0),
        )
    }

    /// No frequency above this is modelled.
    pub fn top(&self) -> f64 {
        CUT_OFF[1] * self.highest
    }

    /// The share of a frequency that is modelled.
    pub fn passes(&self, frequency: f64) -> f64 {
        taper(frequency / self.highest, CUT_OFF)
    }

    /// Frequencies and their amplitudes.
    pub fn spectrum(&self) -> Vec<(f64, f64)> {
        spectrum(&self.values, self.sampling.interval)
    }
}

fn spectrum(values: &[f64], interval: f64) -> Vec<(f64, f64)> {
    let mut lines = Vec::from_iter(values.iter().map(Complex64::from));
    let length = (4 * values.len()).next_power_of_two().max(4096);
    lines.resize(length, Complex64::ZERO);
    FftPlanner::new().plan_fft_forward(length).process(&mut lines);
    (1..=length / 2).map(|n| (n as f64 / length as f64 / interval, lines[n].norm_sqr().sqrt())).collect()
}

/// The values, the time of the first, and their interval.
type Samples = (Vec<f64>, f64, f64);

fn read_segy(path: &Path, interval: Option<f64>) -> anyhow::Result<Samples> {
    let file = rheon_segy::Reader::open(path)?;
    anyhow::ensure!(file.traces() == 1, "{} has {} traces, and a wavelet is one", path.display(), file.traces());
    let mut values = vec![0.; file.samples().min(MOST_SAMPLES + 1)];
    file.read(0, 0, &mut values);
    Ok((
        values.into_iter().map(f64::from).collect(),
        file.header(0)?.delay,
        interval.map_or_else(|| file.interval(), Ok)?,
    ))
}

fn read_table(path: &Path) -> Result<Samples, TableError> {
    let table = Table::read(path)?;
    let (times, values) = match table.columns() {
        [values, times] if ["t", "time"].contains(&&*times.name.to_lowercase()) => (times, values),
        [times, values] => (times, values),
        _ => {
            return Err(table
                .error("must have two columns, the time and the amplitude")
                .help(format!("it has {}", table.list_columns())));
        }
    };
    let in_a_second = match times.unit.as_deref().or(table.unit_in_titles(&["ms", "us"])) {
        None | Some("s" | "sec" | "secs" | "second" | "seconds") => 1.,
        Some("ms" | "msec" | "milliseconds") => 1e3,
        Some("us" | "usec" | "microseconds") => 1e6,
        Some(unit) => return Err(table.error(format!("has times in `{unit}`")).help("give them in s, ms or us")),
    };
    let times = table.numbers(times)?;
    let interval = (times[times.len() - 1] - times[0]) / (times.len() - 1).max(1) as f64;
    // Times are often rounded for print.
    match (1..times.len())
        .find(|&row| interval <= 0. || (times[row] - times[0] - row as f64 * interval).abs() > 0.2 * interval)
    {
        Some(row) => {
            Err(table.error_in(row, "breaks the even rise of the times").help("resample the wavelet at one interval"))
        }
        None => Ok((table.numbers(values)?, times[0] / in_a_second, interval / in_a_second)),
    }
}
