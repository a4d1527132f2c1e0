//! A waveform's two columns, in SI units.

use super::{ColumnName, WaveformTable};
use rheon_case::{Column, Invalid, Table, TableError};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::Path;

/// What some units are in the SI unit beside them, for the help of a message.
const SCALES: [(&str, &str, &str); 14] = [
    ("ml/s", "m3/s", "1e-6"),
    ("cm3/s", "m3/s", "1e-6"),
    ("mm3/s", "m3/s", "1e-9"),
    ("l/s", "m3/s", "1e-3"),
    ("l/min", "m3/s", "1.666667e-5"),
    ("ml/min", "m3/s", "1.666667e-8"),
    ("ul/min", "m3/s", "1.666667e-11"),
    ("m3/h", "m3/s", "2.777778e-4"),
    ("cm/s", "m/s", "0.01"),
    ("mm/s", "m/s", "0.001"),
    ("mmhg", "Pa", "133.322"),
    ("cmh2o", "Pa", "98.0665"),
    ("kpa", "Pa", "1000"),
    ("bar", "Pa", "1e5"),
];

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TimeUnit {
    /// Seconds.
    S,
    /// Milliseconds.
    Ms,
    /// Microseconds.
    Us,
    /// Minutes.
    Min,
    /// Hours.
    H,
}

impl TimeUnit {
    fn of(column: &Column) -> Option<Self> {
        Some(match column.unit.as_deref()? {
            "s" | "sec" | "secs" | "second" | "seconds" => Self::S,
            "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Self::Ms,
            "us" | "usec" | "microseconds" => Self::Us,
            "min" | "mins" | "minute" | "minutes" => Self::Min,
            "h" | "hr" | "hour" | "hours" => Self::H,
            _ => return None,
        })
    }

    /// Dividing gives 300 ms the very bits of 0.3 s.
    fn seconds(self, time: f64) -> f64 {
        match self {
            Self::S => time,
            Self::Ms => time / 1e3,
            Self::Us => time / 1e6,
            Self::Min => time * 60.,
            Self::H => time * 3600.,
        }
    }
}

pub struct Samples {
    /// Two or more, rising.
    pub times: Vec<f64>,
    pub values: Vec<f64>,
}

impl Samples {
    /// `unit` is the SI unit of what the waveform multiplies.
    pub fn read(written: &WaveformTable, key: &str, unit: &str, folder: &Path) -> Result<Self, Invalid> {
        let blame = |name: &'static str| move |error: TableError| error.at(format!("{key}.{name}"));
        let table = Table::read(&folder.join(&written.file)).map_err(blame("file"))?;
        let named = |name: &Option<ColumnName>| match name {
            Some(ColumnName::Heading(heading)) => table.column(heading).map(Some),
            Some(ColumnName::Number(number)) => table.column(&number.to_string()).map(Some),
            None => Ok(None),
        };
        let time = named(&written.time_column).and_then(|time| time.map_or_else(|| time_column(&table), Ok));
        let time = time.map_err(blame("time_column"))?;
        let value =
            named(&written.column).and_then(|value| value_column(&table, time, value)).map_err(blame("column"))?;
        let (mut times, mut values) =
            (table.numbers(time).map_err(blame("file"))?, table.numbers(value).map_err(blame("file"))?);
        let time_unit = time_unit(&table, time, written.time_unit).map_err(blame("time_unit"))?;
        let scale = written.scale.map_or_else(|| needs_no_scale(&table, value, unit), Ok).map_err(blame("scale"))?;

        if times.len() < 2 {
            return Err(blame("file")(table.error("has one row of numbers, but a waveform needs two or more")));
        }
        if let Some(row) = times.windows(2).position(|pair| time_unit.seconds(pair[1]) <= time_unit.seconds(pair[0])) {
            let problem = format!("has the time {}, which is not after {}", times[row + 1], times[row]);
            let help = "times must rise: sort the rows, remove repeated ones, or save the times with more digits";
            return Err(blame("file")(table.error_in(row + 1, problem).help(help)));
        }
        times.iter_mut().for_each(|time| *time = time_unit.seconds(*time));
        // Adding 0 makes -0 and 0 one value.
        values.iter_mut().for_each(|value| *value = *value * scale + 0.);
        match times.iter().zip(&values).position(|(time, value)| !(time.is_finite() && value.is_finite())) {
            Some(row) => Err(blame("scale")(table.error_in(row, "is not finite in SI units"))),
            None => Ok(Self { times, values }),
        }
    }

    /// The least and greatest value.
    pub fn range(&self) -> [f64; 2] {
        [f64::min, f64::max].map(|pick| self.values.iter().copied().fold(self.values[0], pick))
    }
}

/// The one that is called so or has a time's unit, or else the first if the headings leave no doubt.
fn time_column(table: &Table) -> Result<&Column, TableError> {
    let is_time = |column: &&Column| {
        let name = column.name.to_lowercase();
        name == "t" || name.split([' ', '_']).any(|word| word == "time") || TimeUnit::of(column).is_some()
    };
    let columns = table.columns();
    match columns.iter().filter(is_time).collect::<Vec<_>>()[..] {
        [column] => Ok(column),
        [] if columns.len() == 2 || columns.iter().all(|column| column.heading.is_empty()) => Ok(&columns[0]),
        _ => Err(table
            .error("leaves open which column holds the times")
            .help(format!("set `time_column` to one of {}", table.list_columns()))),
    }
}

fn value_column<'a>(table: &'a Table, time: &Column, named: Option<&'a Column>) -> Result<&'a Column, TableError> {
    // Beside headings, a column with none only numbers the rows.
    let is_other = |column: &&Column| *column != time && column.heading.is_empty() == time.heading.is_empty();
    match (named, &table.columns().iter().filter(is_other).collect::<Vec<_>>()[..]) {
        (Some(column), _) if column == time => Err(table
            .error(format!("has its times in column {}", time.label()))
            .help("name the column of the values, or set `time_column`")),
        (Some(column), _) | (None, &[column]) => Ok(column),
        _ => Err(table
            .error("leaves open which column holds the values")
            .help(format!("set `column` to one of {}", table.list_columns()))),
    }
}

fn time_unit(table: &Table, column: &Column, given: Option<TimeUnit>) -> Result<TimeUnit, TableError> {
    let stated = column.unit.as_deref().or_else(|| table.unit_in_titles(&["ms", "msec", "milliseconds"]));
    match (TimeUnit::of(column), given, stated) {
        (Some(read), Some(given), Some(stated)) if read != given => {
            Err(table.error(format!("gives its times in {stated}")).help("remove `time_unit`, or correct the heading"))
        }
        (Some(unit), ..) | (_, Some(unit), _) => Ok(unit),
        (None, None, None) => Ok(TimeUnit::S),
        (None, None, Some(stated)) => Err(table
            .error(format!("seems to give its times in `{stated}`"))
            .help(r#"set `time_unit` to "s", "ms", "us", "min" or "h""#)),
    }
}

/// 1, unless the file names a unit other than `wanted`.
fn needs_no_scale(table: &Table, column: &Column, wanted: &str) -> Result<f64, TableError> {
    let in_titles = || table.unit_in_titles(&["ml", "l", "cm", "cm3", "mmHg", "kPa", "mbar"]);
    let is_plain = |unit: &&str| unit.eq_ignore_ascii_case(wanted) || ["-", "1"].contains(unit);
    let Some(stated) = column.unit.as_deref().or_else(in_titles).filter(|unit| !is_plain(unit)) else { return Ok(1.) };
    let help = match SCALES.iter().find(|&&(unit, si, _)| unit == stated && si == wanted) {
        Some((.., scale)) => format!("add `scale = {scale}` to turn it into {wanted}"),
        None => format!("add the `scale` that turns it into {wanted}"),
    };
    Err(table
        .error(format!("gives column {} in `{stated}`, not {wanted}", column.label()))
        .help(format!("{help}, or `scale = 1` to take the numbers as they are")))
}
