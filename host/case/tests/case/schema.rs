//! A small case format that uses serde in each of the ways that the solvers do.

use std::fmt;
use std::num::NonZeroUsize;

use rheon_case::{CaseError, Expr, Source};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flow {
    pub viscosity: f64,
    pub reference_velocity: f32,
    pub steps: u32,
    pub stride: Option<NonZeroUsize>,
    pub lattice: Option<Lattice>,
    pub velocity: Vec<Expr>,
    pub wall: Option<Face>,
    pub quiet: bool,
    pub name: String,
}

#[derive(Debug, PartialEq, Deserialize)]
pub enum Lattice {
    D2Q9,
    D3Q19,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    pub sphere: Sphere,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sphere {
    pub center: [f64; 3],
    pub radius: f64,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Wall,
    Slip,
}

/// Written `"wall"` or `{ type = "wall" }`.
#[derive(Debug, PartialEq)]
pub struct Face(pub Kind);

impl<'de> Deserialize<'de> for Face {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Table {
            r#type: Kind,
        }
        struct NameOrTable;
        impl<'de> Visitor<'de> for NameOrTable {
            type Value = Kind;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a name or a table")
            }
            fn visit_str<E: de::Error>(self, name: &str) -> Result<Kind, E> {
                Kind::deserialize(name.into_deserializer())
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Kind, A::Error> {
                Table::deserialize(MapAccessDeserializer::new(map)).map(|table| table.r#type)
            }
        }
        deserializer.deserialize_any(NameOrTable).map(Face)
    }
}

pub const CASE: &str = "\
[flow]
viscosity = 1e-3
velocity = [\"4*y*(1 - y)\", 0]
wall = \"slip\"

[[body]]
sphere = { center = [0, 0, 0], radius = 1 }
";

pub fn source(text: &str, overrides: &[&str]) -> Result<Source, CaseError> {
    Source::from_text("case.toml", text, &overrides.iter().map(ToString::to_string).collect::<Vec<_>>())
}

pub fn read(text: &str, overrides: &[&str]) -> Result<(Flow, Vec<Body>), CaseError> {
    let source = source(text, overrides)?;
    source.allow_only(&["flow", "body"])?;
    Ok((source.required("flow")?, source.optional("body")?.unwrap_or_default()))
}

pub fn refusal(text: &str, overrides: &[&str]) -> String {
    read(text, overrides).expect_err(text).to_string()
}
