//! What is asked of a file, and what it gives.

use crate::{Error, Rows};
use rayon::prelude::*;
use rheon_case::Allowed;
use std::path::Path;

/// Numbers that one thread checks at a time.
const BATCH: usize = 1 << 14;

/// Which part of a file to read.
#[derive(Clone, Debug, Default)]
pub struct Request<'a> {
    /// Part `.0` of `.1` contiguous and roughly equal shares of the rows, which in order are the whole file.
    pub share: Option<(usize, usize)>,
    /// Chooses an output's nearest frame, by default the last, and the rows of a table that has a column of times.
    pub time: Option<f64>,
    /// Further values to read for each point: a table's headings or column numbers, a PLY file's vertex properties,
    /// or an output's arrays. The name of a vector or a tensor gives its components.
    pub columns: &'a [String],
}

/// Three for each point. Those beyond the file's dimensions are 0.
#[derive(Debug)]
pub enum Coordinates {
    /// Only if the file stores the bits of 32-bit floats.
    F32(Rows<[f32; 3]>),
    /// For all other types, and for text.
    F64(Rows<[f64; 3]>),
}

/// Points in the order of their file.
#[derive(Debug)]
pub struct Points {
    /// 1, 2 or 3. It is 3 if an empty file does not tell.
    pub dimensions: usize,
    /// They are finite.
    pub coordinates: Coordinates,
    /// Point after point, its value for each of the names.
    pub values: Vec<f64>,
    /// Of the columns that were asked for, with a vector's components apart.
    pub names: Vec<String>,
}

/// Rows of numbers in the order of their file.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    /// Never 0. It is 1 if an empty file does not tell.
    pub width: usize,
    /// Row after row.
    pub values: Vec<f64>,
    /// One for each column, without its unit. Empty if the file has no headings.
    pub names: Vec<String>,
}

impl Coordinates {
    /// The number of points.
    pub fn len(&self) -> usize {
        match self {
            Self::F32(rows) => rows.len(),
            Self::F64(rows) => rows.len(),
        }
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The same values in double precision.
    pub fn into_f64(self) -> Vec<[f64; 3]> {
        match self {
            Self::F32(rows) => rows.par_iter().map(|point| point.map(f64::from)).collect(),
            Self::F64(rows) => rows.into_vec(),
        }
    }

    /// `first` is the row of the file that holds the first point.
    pub(crate) fn check_finite(&self, path: &Path, first: usize) -> Result<(), Error> {
        let found = match self {
            Self::F32(rows) => first_refused(rows.as_flattened(), Allowed::Finite),
            Self::F64(rows) => first_refused(rows.as_flattened(), Allowed::Finite),
        };
        let Some((at, value)) = found else { return Ok(()) };
        let problem = format!("has {} = {value}, but coordinates must be finite", ["x", "y", "z"][at % 3]);
        Err(Error::in_row(path, first + at / 3, problem))
    }
}

/// The index and the value of the first number that is not allowed.
pub fn first_refused<T: Copy + Into<f64> + Sync>(numbers: &[T], allowed: Allowed) -> Option<(usize, f64)> {
    let is_allowed = |&number: &T| allowed.admits(number.into());
    // A loop with no early exit is vectorised.
    let is_spoilt = |batch: &[T]| !batch.iter().fold(true, |all, number| all & is_allowed(number));
    let start = numbers.par_chunks(BATCH).position_first(is_spoilt)? * BATCH;
    let at = start + numbers[start..].iter().position(|number| !is_allowed(number))?;
    Some((at, numbers[at].into()))
}
