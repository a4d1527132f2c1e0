//! A face's `waveform`: a measured factor of its flow rate, velocity or pressure.

mod cycle;
mod samples;

use super::{Boundary, Face, FaceKind};
use rheon_case::Shorthand;
use rheon_case::{Curve, Expr, Invalid};
use rheon_runtime::Fact;
use rheon_runtime::case::{Grid, rounded};
use samples::{Samples, TimeUnit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;

/// A measured curve of time.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaveformTable {
    /// A CSV file.
    file: String,
    /// That of the values: a heading, or a number from 1. By default the only one besides the times.
    column: Option<ColumnName>,
    /// That of the times. By default the one called `time` or `t`, or with a time's unit; or else the first.
    time_column: Option<ColumnName>,
    /// By default the heading's, or `s`.
    time_unit: Option<TimeUnit>,
    /// Multiplies the values. Default 1, but it is required if the file names a unit that is not the SI one.
    scale: Option<f64>,
    /// `false` holds the first value before the table, and the last after it. Default `true`.
    repeat: Option<bool>,
    /// In seconds. By default the table's span, and one more interval unless its ends are equal.
    period: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a heading in quotes, or a column's number")]
enum ColumnName {
    Heading(String),
    Number(u64),
}

impl Shorthand for WaveformTable {
    const EXPECTED: &str = r#"a CSV file's name, or a table such as { file = "flow.csv", scale = 1e-6 }"#;

    fn from_text<E: serde::de::Error>(file: &str) -> Result<Self, E> {
        Ok(Self { file: file.into(), ..Self::default() })
    }
}

#[derive(Serialize)]
pub struct Waveform {
    file: String,
    /// Of the samples in SI units, so that a run goes on only with the same ones.
    file_checksum: String,
    samples: usize,
    /// In seconds, if it repeats.
    period: Option<f64>,
    min: f64,
    max: f64,
    #[serde(skip)]
    pub curve: Arc<Curve>,
}

impl WaveformTable {
    /// Makes it a factor of the face's condition. Unless a velocity or pressure is `given`, it may be all of that.
    pub fn drive(&self, mut face: Face, given: bool, grid: &Grid, folder: &Path) -> Result<Face, Invalid> {
        let (key, name) = (format!("{}.waveform", face.key), format!("waveform_{}", face.name()));
        let (unit, driven) = match &mut face.kind {
            FaceKind::Inlet { .. } if face.flow_rate.is_some() || !given => {
                let unit = if grid.dimensions == 2 { "m2/s" } else { "m3/s" };
                (unit, std::slice::from_mut(face.flow_rate.get_or_insert(1.0.into())))
            }
            FaceKind::Inlet { velocity } | FaceKind::Wall { velocity } => ("m/s", &mut velocity[..]),
            FaceKind::Outlet { pressure, .. } => {
                if !given {
                    *pressure = 1.0.into();
                }
                ("Pa", std::slice::from_mut(pressure))
            }
            FaceKind::Periodic | FaceKind::Slip => unreachable!("they take no waveform"),
        };
        if driven.iter().all(|part| part.as_constant() == Some(0.)) {
            let what = if unit == "Pa" {
                "pressure"
            } else if unit == "m/s" {
                "velocity"
            } else {
                "flow_rate"
            };
            return Err(Invalid::new(key, format!("multiplies the face's `{what}`, which is 0"))
                .help(format!("give a `{what}` of size 1 to take the file's values as they are")));
        }
        let waveform = self.read(&key, name.clone(), unit, folder)?;
        for part in driven.iter_mut().filter(|part| part.as_constant() != Some(0.)) {
            *part = Expr::with_curves(&format!("({part}) * {name}"), std::slice::from_ref(&waveform.curve))
                .map_err(|error| Invalid::new(&key, error.to_string()))?;
        }
        Ok(Face { waveform: Some(waveform), ..face })
    }

    fn read(&self, key: &str, name: String, unit: &str, folder: &Path) -> Result<Waveform, Invalid> {
        let mut samples = Samples::read(self, key, unit, folder)?;
        let (count, [min, max]) = (samples.times.len(), samples.range());
        let period = cycle::close(&mut samples, self, key)?;
        let Samples { times, values } = samples;
        let bytes: Vec<_> = times.iter().chain(&values).flat_map(|number| number.to_le_bytes()).collect();
        Ok(Waveform {
            file: self.file.clone(),
            file_checksum: format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes)),
            samples: count,
            period,
            min,
            max,
            curve: Arc::new(Curve::new(name, times, values, period.is_some())),
        })
    }
}

impl Boundary {
    /// How each waveform was understood, if there is any.
    pub fn waveform_facts(&self) -> Option<Fact> {
        let all = || self.faces().filter_map(|face| Some((face.name(), face.waveform.as_ref()?)));
        let as_line = |fact: Fact, (face, waveform): (String, &Waveform)| {
            let [min, max] = [waveform.min, waveform.max].map(|value| rounded(value, 4));
            let end =
                waveform.period.map_or("the last is held".into(), |time| format!("period {} s", rounded(time, 6)));
            fact.shown("waveform", format!("{face}: {} samples from {min} to {max}; {end}", waveform.samples))
        };
        let json: serde_json::Value = all().map(|(face, waveform)| (face, serde_json::json!(waveform))).collect();
        all().next().map(|_| all().fold(Fact::new("waveforms", json), as_line))
    }
}
