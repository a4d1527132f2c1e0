//! NumPy's arrays.

use crate::points::first_refused;
use crate::share::Share;
use crate::{Coordinates, Error, Matrix, Points, Request, Rows};
use bytemuck::Pod;
use npyz::WriterBuilder;
use rayon::prelude::*;
use rheon_case::Allowed;
use rheon_geometry::{Npy, Number};
use std::array::from_fn;
use std::ops::Range;
use std::path::Path;

pub fn points(path: &Path, request: &Request, share: Share) -> Result<Points, Error> {
    if let Some(name) = request.columns.first() {
        return Err(Error::new(path, format!("an npy file holds only coordinates, so no values called `{name}`"))
            .help("give the values in a file of their own, or use a CSV file with headings"));
    }
    let array = Npy::open(path)?;
    let (count, dimensions) = match *array.shape() {
        [count, width @ 1..=3] => (count, width),
        [0] | [0, _] => (0, 3),
        [count] => (count, 1),
        ref shape => {
            let help = match shape {
                [1..=3, (4..)] => "if each column is a point, save the transpose: `np.save(name, points.T)`",
                [_, (4..)] => "save only the coordinates, as in `np.save(name, points[:, :3])`",
                _ => "save a row for each point, as in `np.save(name, points.reshape(-1, 3))`",
            };
            return Err(wrong_shape(path, shape, "points need (N, 3), (N, 2) or (N,)").help(help));
        }
    };
    let rows = share.of_rows(count)?;
    let coordinates = match array.number() {
        Number { is_float: true, bytes: 4, .. } => {
            Coordinates::F32(triples(array, rows.clone(), dimensions, |at| at as f32))
        }
        _ => Coordinates::F64(triples(array, rows.clone(), dimensions, |at| at)),
    };
    coordinates.check_finite(path, rows.start)?;
    Ok(Points { dimensions, coordinates, values: Vec::new(), names: Vec::new() })
}

/// With no copy, where the file holds them just so.
fn triples<T: Pod + Send>(
    mut array: Npy,
    rows: Range<usize>,
    dimensions: usize,
    narrow: impl Fn(f64) -> T + Sync,
) -> Rows<[T; 3]> {
    let Number { is_float, is_native, bytes, .. } = array.number();
    if is_float && is_native && bytes == size_of::<T>() && dimensions == 3 && !array.is_fortran() {
        match Rows::mapped(array, rows.clone()) {
            Ok(mapped) => return mapped,
            Err(unaligned) => array = unaligned,
        }
    }
    let value = values(&array, dimensions);
    let point = |row| from_fn(|axis| narrow(if axis < dimensions { value(row, axis) } else { 0. }));
    rows.into_par_iter().map(point).collect::<Vec<_>>().into()
}

pub fn matrix(path: &Path, share: Share) -> Result<Matrix, Error> {
    let array = Npy::open(path)?;
    let (count, width) = match *array.shape() {
        [count] | [count @ 0, 0] => (count, 1),
        [count, width @ (1..)] => (count, width),
        ref shape => return Err(wrong_shape(path, shape, "a table of numbers needs (N,) or (N, k)")),
    };
    let (rows, value) = (share.of_rows(count)?, values(&array, width));
    let indices = (rows.start * width..rows.end * width).into_par_iter();
    let values: Vec<_> = indices.map(|index| value(index / width, index % width)).collect();
    match first_refused(&values, Allowed::NotNan) {
        Some((at, _)) => Err(Error::in_row(path, rows.start + at / width, format!("has NaN in column {}", at % width))),
        None => Ok(Matrix { width, values, names: Vec::new() }),
    }
}

/// The number in each row and column.
fn values(array: &Npy, width: usize) -> impl Fn(usize, usize) -> f64 + Sync {
    let (Number { bytes, value, .. }, body) = (array.number(), array.body());
    let [down, across] = if array.is_fortran() { [1, array.shape()[0]] } else { [width, 1] };
    move |row, column| value(&body[(row * down + column * across) * bytes..])
}

fn wrong_shape(path: &Path, shape: &[usize], need: &str) -> Error {
    let counts: Vec<_> = shape.iter().map(usize::to_string).collect();
    Error::new(path, format!("the array has shape ({}), but {need}", counts.join(", ")))
}

/// The start of an npy file, which the values of an array in C order follow in this machine's byte order.
pub fn npy_header<T: npyz::AutoSerialize>(shape: &[u64]) -> Vec<u8> {
    let options = npyz::WriteOptions::new_header_only().dtype(T::default_dtype()).shape(shape);
    options.writer(Vec::new()).write_header_only().expect("memory takes all that is written")
}
