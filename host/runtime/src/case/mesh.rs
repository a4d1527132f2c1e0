//! A file of triangles or points, and where it lies in the domain.

use super::{Grid, positive};
use rheon_case::Invalid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::array::from_fn;
use std::path::{Path, PathBuf};

/// A file of triangles or points, and where it lies in the domain.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MeshTable {
    /// STL, OBJ or PLY; or, for a sample's `points`, any file of points.
    file: PathBuf,
    /// That of the file's coordinates. Default `m`.
    #[serde(default)]
    unit: Unit,
    /// Multiplies the coordinates. Default 1.
    scale: Option<f64>,
    /// Degrees about x, then y, then z, through the file's origin. Default 0.
    rotate: Option<[f64; 3]>,
    /// In metres, after the rest. Default 0.
    translate: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unit {
    /// Metres.
    #[default]
    M,
    /// Centimetres.
    Cm,
    /// Millimetres.
    Mm,
    /// Micrometres.
    Um,
    /// Inches.
    #[serde(alias = "inch")]
    #[schemars(extend("aliases" = ["inch"]))]
    In,
    /// Feet.
    Ft,
}

impl MeshTable {
    /// Relative to the case file.
    pub fn path(&self) -> &Path {
        &self.file
    }

    /// From the file's coordinates to the domain's, in metres.
    pub fn placement(&self, key: &str, grid: &Grid) -> Result<impl Fn([f64; 3]) -> [f64; 3] + Sync, Invalid> {
        let unit = [1., 1e-2, 1e-3, 1e-6, 0.0254, 0.3048][self.unit as usize];
        let scale = unit * positive(format!("{key}.scale"), self.scale.unwrap_or(1.))?;
        let moved = grid.vector(&format!("{key}.translate"), self.translate.as_deref().unwrap_or(&[0.; 3]))?;
        let turns = self.rotate.unwrap_or_default().map(|degrees| libm::sincos(degrees.to_radians()));
        Ok(move |mut point: [f64; 3]| {
            for (axis, (sin, cos)) in turns.into_iter().enumerate() {
                let (a, b) = ((axis + 1) % 3, (axis + 2) % 3);
                (point[a], point[b]) = (cos * point[a] - sin * point[b], sin * point[a] + cos * point[b]);
            }
            from_fn(|axis| scale * point[axis] + moved[axis])
        })
    }
}
