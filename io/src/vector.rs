//! Vectors, which are stored as the arrays `NAME_x`, `NAME_y` and `NAME_z`, and tensors, as `NAME_xx` and so on.

use crate::Array;

const SUFFIXES: [&str; 3] = ["_x", "_y", "_z"];

pub fn components(vector: &str) -> [String; 3] {
    SUFFIXES.map(|suffix| format!("{vector}{suffix}"))
}

/// The vector of which an array is a component, if all three are present and no array has its name.
pub fn vector_of<'a>(arrays: &[Array], name: &'a str) -> Option<&'a str> {
    let vector = SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix))?;
    stands_for(arrays, vector, &components(vector)).then_some(vector)
}

pub fn diagonal(tensor: &str) -> [String; 3] {
    ["_xx", "_yy", "_zz"].map(|suffix| format!("{tensor}{suffix}"))
}

/// The tensor whose first component an array is, if the whole diagonal is present.
pub fn tensor_from<'a>(arrays: &[Array], name: &'a str) -> Option<&'a str> {
    name.strip_suffix("_xx").filter(|tensor| stands_for(arrays, tensor, &diagonal(tensor)))
}

fn stands_for(arrays: &[Array], whole: &str, parts: &[String]) -> bool {
    let is_present = |name: &str| arrays.iter().any(|array| array.name == name);
    parts.iter().all(|name| is_present(name)) && !is_present(whole)
}
