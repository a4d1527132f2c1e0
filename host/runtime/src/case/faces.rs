//! `[boundary]`: a table for each face of the domain, where `x` stands for both `x_min` and `x_max`.

use super::AXES;
use rheon_case::{Invalid, Shorthand, Written};
use schemars::JsonSchema;
use serde::Deserialize;

/// What holds on the domain's faces. Each is a table, or only its `type`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, bound = "T: Shorthand + Deserialize<'de>")]
#[schemars(bound = "T: Shorthand + JsonSchema")]
pub struct Faces<T> {
    /// Both faces along x, unless one has its own key.
    x: Option<Written<T>>,
    /// The lower face along x.
    x_min: Option<Written<T>>,
    /// The upper face along x.
    x_max: Option<Written<T>>,
    /// Both faces along y, unless one has its own key.
    y: Option<Written<T>>,
    /// The lower face along y.
    y_min: Option<Written<T>>,
    /// The upper face along y.
    y_max: Option<Written<T>>,
    /// Both faces along z, unless one has its own key.
    z: Option<Written<T>>,
    /// The lower face along z.
    z_min: Option<Written<T>>,
    /// The upper face along z.
    z_max: Option<Written<T>>,
}

/// As in "x_min".
pub fn face_name(axis: usize, side: usize) -> String {
    format!("{}_{}", AXES[axis], ["min", "max"][side])
}

impl<T> Faces<T> {
    /// The tables for the lower face of an axis, for the upper, and for both.
    pub fn along(&self, axis: usize) -> [Option<&T>; 3] {
        let all = [
            [&self.x_min, &self.x_max, &self.x],
            [&self.y_min, &self.y_max, &self.y],
            [&self.z_min, &self.z_max, &self.z],
        ];
        all[axis].map(|table| table.as_ref().map(|table| &table.0))
    }

    /// The key that sets a face, and its table if there is one.
    pub fn get(&self, axis: usize, side: usize) -> (String, Option<&T>) {
        match self.along(axis) {
            tables if tables[side].is_some() => (format!("boundary.{}", face_name(axis, side)), tables[side]),
            [.., both] => (format!("boundary.{}", AXES[axis]), both),
        }
    }
}

/// `others` lists the kinds of face that there are besides a wall.
pub fn face_not_set(axis: usize, side: usize, others: &str) -> Invalid {
    let name = face_name(axis, side);
    Invalid::new("boundary", format!("the face {name} is not set")).help(format!(r#"add {name} = "wall", or {others}"#))
}

/// Takes the key of each of an axis's faces, and whether it is periodic.
pub fn check_paired(axis: usize, faces: [(&str, bool); 2]) -> Result<(), Invalid> {
    match faces {
        [(key, true), (_, false)] | [(_, false), (key, true)] => {
            Err(Invalid::new(key, "is periodic, but the face opposite is not")
                .help(format!(r#"set both with {} = "periodic""#, AXES[axis])))
        }
        _ => Ok(()),
    }
}
