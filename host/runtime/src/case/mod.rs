//! The tables of a case file that every solver shares, and the checks that solvers share too.

mod checkpoint;
mod domain;
mod faces;
mod mesh;
mod output;
mod point_output;
mod time;

pub use checkpoint::{CheckpointTable, Checkpoints, wall_time};
pub use domain::{AXES, Domain, Grid};
pub use faces::{Faces, check_paired, face_name, face_not_set};
pub use mesh::MeshTable;
pub use output::{Cut, Output, OutputTable, check_arrays, find_field, find_fields};
pub use point_output::PointOutput;
pub use time::{Clock, Moment, Pace, Schedule, Time};

use rheon_case::Invalid;

const LONGEST_NAME: usize = 100;

/// A number to `digits` significant digits, as people write it.
pub fn rounded(value: f64, digits: usize) -> String {
    let value: f64 = format!("{value:.*e}", digits - 1).parse().expect("a float parses back");
    if value == 0. || (1e-3..1e7).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

/// Passes on a value above 0, and blames `key` for any other.
pub fn positive(key: impl Into<String>, value: f64) -> Result<f64, Invalid> {
    if value > 0. { Ok(value) } else { Err(Invalid::new(key, format!("must be greater than 0, not {value}"))) }
}

/// Names become file names and CSV cells, so they cannot hold a path or start a spreadsheet formula.
pub fn check_name(key: &str, name: &str) -> Result<(), Invalid> {
    let plain = name.chars().all(|letter| letter.is_alphanumeric() || "_-. ".contains(letter));
    if plain && name.starts_with(char::is_alphanumeric) && name.len() <= LONGEST_NAME {
        return Ok(());
    }
    Err(Invalid::new(key, format!("{name:?} cannot be a name")).help(format!(
        "start with a letter or digit, go on with those, `_`, `-`, `.` or spaces, and keep to {LONGEST_NAME} bytes"
    )))
}

/// The names of an array of tables must also differ.
pub fn check_names<'a>(table: &str, names: impl IntoIterator<Item = &'a str>) -> Result<(), Invalid> {
    let mut seen = std::collections::HashSet::new();
    for (number, name) in names.into_iter().enumerate() {
        let key = format!("{table}[{number}].name");
        check_name(&key, name)?;
        if !seen.insert(name.to_lowercase()) {
            return Err(Invalid::new(key, format!("another {table} is called {name:?}")).help("give each its own name"));
        }
    }
    Ok(())
}

/// Refuses more than `most` tables of one kind.
pub fn check_count(table: &str, count: usize, most: usize) -> Result<(), Invalid> {
    match count > most {
        true => Err(Invalid::new(format!("{table}[{most}]"), format!("a case can have at most {most} of these"))),
        false => Ok(()),
    }
}
