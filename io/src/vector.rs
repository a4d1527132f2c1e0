//! Vectors, which are stored as the arrays `NAME_x`, `NAME_y` and `NAME_z`.

use crate::Array;

const SUFFIXES: [&str; 3] = ["_x", "_y", "_z"];

pub fn components(vector: &str) -> [String; 3] {
    SUFFIXES.map(|suffix| format!("{vector}{suffix}"))
}

/// The vector of which an array is a component, if all three are present.
pub fn vector_of<'a>(arrays: &[Array], name: &'a str) -> Option<&'a str> {
    let vector = SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix))?;
    let is_present = |name: &String| arrays.iter().any(|array| array.name == *name);
    components(vector).iter().all(is_present).then_some(vector)
}
