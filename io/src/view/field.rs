//! What a picture shows: an array, a vector's magnitude, or a tensor's trace.

use crate::vector::{components, diagonal, tensor_from, vector_of};
use crate::{Array, Error, Piece, Reader};
use std::ops::Add;

const CELL_TYPE: &str = "cell_type";
const VORTICITY: &str = "vorticity";

type Join = fn(f64, f64) -> f64;

pub struct Field {
    pub name: String,
    /// For the colour bar.
    pub label: String,
    /// Whether zero is the middle of the colours, whatever the values.
    pub is_signed: bool,
    arrays: Vec<String>,
    /// How their values add up.
    join: Join,
}

impl Field {
    /// `normal` is the plane's axis.
    pub fn choose(arrays: &[Array], name: Option<&str>, normal: usize) -> Result<Self, String> {
        let name = name.map_or_else(|| default_name(arrays, normal), String::from);
        let meant = |array: &Array| -> Option<(Vec<_>, _, Join)> {
            if array.name == name {
                Some((vec![name.clone()], name.clone(), f64::add))
            } else if vector_of(arrays, &array.name) == Some(&name) {
                Some((components(&name).into(), format!("|{name}|"), f64::hypot))
            } else if tensor_from(arrays, &array.name) == Some(&name) {
                Some((diagonal(&name).into(), format!("{name} trace"), f64::add))
            } else {
                None
            }
        };
        let Some((array, (parts, symbol, join))) = arrays.iter().find_map(|array| Some((array, meant(array)?))) else {
            return Err(format!("there is no field {name:?}, only {}", names(arrays).join(", ")));
        };
        let symbol = symbol.replace('_', " ");
        let label = if matches!(&*array.unit, "" | "1") { symbol } else { format!("{symbol} ({})", array.unit) };
        Ok(Self { is_signed: components(VORTICITY).contains(&name), name, label, arrays: parts, join })
    }

    pub fn read(&self, reader: &mut Reader, piece: Piece) -> Result<Vec<f32>, Error> {
        let mut values = reader.read(&self.arrays[0], piece)?;
        for array in &self.arrays[1..] {
            values.iter_mut().zip(reader.read(array, piece)?).for_each(|(sum, part)| *sum = (self.join)(*sum, part));
        }
        Ok(values.into_iter().map(|value| value as f32).collect())
    }
}

/// Which cells hide a field.
pub fn read_solid(reader: &mut Reader, piece: Piece, field: &Field) -> Result<Vec<bool>, Error> {
    if field.name == CELL_TYPE || reader.arrays().iter().all(|array| array.name != CELL_TYPE) {
        return Ok(vec![false; piece.len()]);
    }
    Ok(reader.read(CELL_TYPE, piece)?.into_iter().map(|kind| kind != 0.0).collect())
}

fn default_name(arrays: &[Array], normal: usize) -> String {
    let first = &arrays.iter().find(|array| array.name != CELL_TYPE).unwrap_or(&arrays[0]).name;
    match vector_of(arrays, first) {
        Some(VORTICITY) => components(VORTICITY)[normal].clone(),
        vector => vector.or(tensor_from(arrays, first)).unwrap_or(first).into(),
    }
}

/// Every array, and each vector or tensor before its first component.
fn names(arrays: &[Array]) -> Vec<&str> {
    let whole = |name| vector_of(arrays, name).filter(|_| name.ends_with("_x")).or(tensor_from(arrays, name));
    arrays.iter().flat_map(|array| whole(array.name.as_str()).into_iter().chain([array.name.as_str()])).collect()
}
