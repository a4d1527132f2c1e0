//! `[boundary]` for waves. Layers lie outside the model, which goes on into them with the values at its faces.

use super::ModelGrid;
use super::scan::Extremes;
use rheon_case::{Invalid, Shorthand};
use rheon_kernels::wave::{DEPTH, REACH};
use rheon_runtime::case::{Faces, face_name};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{Error, IntoDeserializer};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Of a layer's cells, those next to the model damp nothing, so that sources and receivers may reach into them.
pub const MARGIN: usize = REACH;
/// Of the shear speeds. Soils were stable at this, and grew at twice it.
const MOST_BARE_CONTRAST: f64 = 4.;
const PADDED_CELLS: usize = 32;
const CELLS: [usize; 2] = [MARGIN + 4, 1000];

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A convolutional PML.
    #[serde(alias = "cpml", alias = "pml")]
    #[schemars(extend("aliases" = ["cpml", "pml"]))]
    Absorbing,
    /// A layer that damps seismic waves. It steps faster, and reflects more.
    Sponge,
    /// A free surface, with air above. Only for the top.
    Free,
}

/// A face of the earth's model. One that is not set absorbs. The last axis is depth, so its lower face is the top.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FaceTable {
    /// What the face is.
    r#type: Kind,
    /// The thickness of a seismic layer, outside the domain. Default 16 if it is absorbing, and 40 for a sponge.
    cells: Option<usize>,
}

impl Shorthand for FaceTable {
    const EXPECTED: &str = r#""absorbing", "sponge", "free", or a table with `type`"#;

    fn from_text<E: Error>(text: &str) -> Result<Self, E> {
        Kind::deserialize(text.into_deserializer()).map(|r#type| Self { r#type, cells: None })
    }

    fn text_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<Kind>()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Face {
    pub kind: Kind,
    /// Those of its layer.
    pub cells: usize,
    /// Whether an absorbing layer is a weak sponge too.
    pub is_padded: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Boundary(pub [[Face; 2]; 3]);

impl Boundary {
    /// A face that is not set absorbs. In 2-D the depth is called y or z.
    pub fn new(faces: Option<&Faces<FaceTable>>, grid: &ModelGrid) -> Result<Self, Invalid> {
        let mut all = [[Face { kind: Kind::Sponge, cells: 0, is_padded: false }; 2]; 3];
        for (axis, side) in grid.each_axis().flat_map(|axis| [(axis, 0), (axis, 1)]) {
            let names: &[usize] = if axis == DEPTH && grid.axes == 2 { &[1, 2] } else { &[axis] };
            let given = faces.iter().flat_map(|faces| names.iter().map(|&name| faces.get(name, side)));
            all[axis][side] = match &Vec::from_iter(given.filter_map(|(key, table)| Some((key, table?))))[..] {
                [] => Face { kind: Kind::Absorbing, cells: Kind::Absorbing.usual_cells(), is_padded: false },
                [(key, table)] => table.check(key, (axis, side) == (DEPTH, 0), grid)?,
                [_, (key, _), ..] => {
                    return Err(Invalid::new(key, "in 2-D, y and z both name the depth").help("keep one of them"));
                }
            };
        }
        Ok(Self(all))
    }

    /// A soft solid guides waves whose energy runs against their phase, and a bare absorbing layer would amplify those.
    pub fn suit(&mut self, vs: Extremes) {
        let sides = self.0[..DEPTH].as_flattened_mut().iter_mut().filter(|face| face.kind == Kind::Absorbing);
        for face in sides.filter(|_| vs.greatest > MOST_BARE_CONTRAST * vs.least_positive) {
            (face.is_padded, face.cells) = (true, face.cells.max(PADDED_CELLS));
        }
    }

    pub fn is_padded(&self) -> bool {
        self.0.as_flattened().iter().any(|face| face.is_padded)
    }

    pub fn has_surface(&self) -> bool {
        self.0[DEPTH][0].kind == Kind::Free
    }

    pub fn resolved(&self, grid: &ModelGrid) -> Value {
        let sides =
            grid.each_axis().enumerate().flat_map(|(name, axis)| [0, 1].map(|side| (name, side, self.0[axis][side])));
        sides
            .map(|(name, side, face)| (face_name(name, side), json!({ "type": face.kind, "cells": face.cells })))
            .collect()
    }
}

impl Kind {
    fn usual_cells(self) -> usize {
        match self {
            Self::Absorbing => 16,
            Self::Sponge => 40,
            Self::Free => 0,
        }
    }
}

impl FaceTable {
    fn check(&self, key: &str, is_top: bool, grid: &ModelGrid) -> Result<Face, Invalid> {
        let (kind, [least, most]) = (self.r#type, CELLS);
        match (kind, self.cells) {
            (Kind::Free, _) if !is_top => Err(Invalid::new(key, "only the top can be free")
                .help(format!(r#"write {} = "free"; depth points down"#, face_name(grid.axes - 1, 0)))),
            (Kind::Free, Some(_)) => Err(Invalid::new(format!("{key}.cells"), "a free surface has no layer")),
            (_, Some(cells)) if !(least..=most).contains(&cells) => {
                Err(Invalid::new(format!("{key}.cells"), format!("must be from {least} to {most}")))
            }
            (_, cells) => Ok(Face { kind, cells: cells.unwrap_or(kind.usual_cells()), is_padded: false }),
        }
    }
}
