//! `[boundary]` of a gas.

use super::given::{Given, GivenTable};
use rheon_case::{Expr, Invalid, Shorthand};
use rheon_kernels::gas::Face;
use rheon_runtime::case::{AXES, Faces, Grid, check_paired, face_name, face_not_set};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A face of a gas's domain. Every face must be set.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FaceTable {
    /// What the face is.
    #[serde(rename = "type")]
    kind: Type,
    /// Of an inlet, which needs it: in kg/m^3, by position and time.
    density: Option<Expr>,
    /// Of an inlet: in m/s, by position and time. Default 0.
    velocity: Option<Vec<Expr>>,
    /// Of an inlet, which needs it: absolute, in Pa, by position and time.
    pressure: Option<Expr>,
    /// Of an inlet: the passive material's share of the mass, from 0 to 1. Default 0.
    material: Option<Expr>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Type {
    /// It reflects, with no friction.
    #[default]
    #[serde(alias = "slip")]
    #[schemars(extend("aliases" = ["slip"]))]
    Wall,
    /// Joined to the face opposite.
    Periodic,
    /// No gradient across it.
    #[serde(alias = "outlet")]
    #[schemars(extend("aliases" = ["outlet"]))]
    Outflow,
    /// Gives the gas beyond the face.
    Inlet,
}

impl Shorthand for FaceTable {
    const EXPECTED: &str =
        r#"a type such as "wall", or a table such as { type = "inlet", density = 1, pressure = 1e5 }"#;

    fn from_text<E: serde::de::Error>(word: &str) -> Result<Self, E> {
        Ok(Self { kind: Type::deserialize(StrDeserializer::new(&word.to_lowercase()))?, ..Self::default() })
    }

    fn text_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<Type>()
    }
}

/// The lower and upper face along each of the grid's axes, and an inlet's state.
pub struct Boundary(Vec<[(Type, Option<Given>); 2]>);

impl FaceTable {
    fn check(&self, key: &str, grid: &Grid) -> Result<(Type, Option<Given>), Invalid> {
        let Self { kind, density, velocity, pressure, material } = self;
        if *kind != Type::Inlet {
            let keys = [
                ("density", density.is_some()),
                ("velocity", velocity.is_some()),
                ("pressure", pressure.is_some()),
                ("material", material.is_some()),
            ];
            return match keys.into_iter().find(|(_, given)| *given) {
                Some((name, _)) => {
                    Err(Invalid::new(format!("{key}.{name}"), "is only for an inlet of a gas").help("remove it"))
                }
                None => Ok((*kind, None)),
            };
        }
        let (density, velocity, pressure, material) =
            (density.clone(), velocity.clone(), pressure.clone(), material.clone());
        Ok((*kind, Some(GivenTable { density, velocity, pressure, material, stirring: None }.check(key, grid)?)))
    }
}

impl Boundary {
    pub fn check(faces: &Faces<FaceTable>, grid: &Grid) -> Result<Self, Invalid> {
        let beyond = (grid.dimensions..3).flat_map(|axis| [0, 1].map(|side| (axis, faces.get(axis, side))));
        if let Some((axis, (key, _))) =
            beyond.into_iter().find(|(_, (_, table))| table.is_some_and(|table| table.kind != Type::Periodic))
        {
            return Err(Invalid::new(key, format!("a {}-D domain has no {} faces", grid.dimensions, AXES[axis]))
                .help("remove this"));
        }
        let pair = |axis: usize| {
            let tables = [0, 1].map(|side| faces.get(axis, side));
            let face = |side: usize| match &tables[side] {
                (key, Some(table)) => table.check(key, grid),
                _ => Err(face_not_set(axis, side, r#""periodic", "outflow" or an inlet"#)),
            };
            let pair = [face(0)?, face(1)?];
            check_paired(axis, [0, 1].map(|side| (&*tables[side].0, pair[side].0 == Type::Periodic))).map(|()| pair)
        };
        (0..grid.dimensions).map(pair).collect::<Result<_, _>>().map(Self)
    }

    pub fn periodic(&self) -> [bool; 3] {
        std::array::from_fn(|axis| self.0.get(axis).is_some_and(|[(kind, _), _]| *kind == Type::Periodic))
    }

    pub fn face(&self, axis: usize, side: usize) -> Face {
        match self.0[axis][side].0 {
            Type::Wall => Face::Wall,
            Type::Periodic => Face::Wrapped,
            Type::Outflow => Face::Outflow,
            Type::Inlet => Face::Inlet,
        }
    }

    fn faces(&self) -> impl Iterator<Item = (usize, usize, &(Type, Option<Given>))> {
        self.0.iter().enumerate().flat_map(|(axis, pair)| [0, 1].map(|side| (axis, side, &pair[side])))
    }

    /// Each with its axis and side.
    pub fn inlets(&self) -> impl Iterator<Item = (usize, usize, &Given)> {
        self.faces().filter_map(|(axis, side, (_, inlet))| Some((axis, side, inlet.as_ref()?)))
    }

    /// Whether any inlet changes with time.
    pub fn varies(&self) -> bool {
        self.inlets().any(|(.., given)| given.uses_time())
    }

    pub fn resolved(&self) -> Value {
        let face = |(axis, side, (kind, inlet)): (_, _, &(Type, Option<Given>))| {
            let mut table = json!(inlet);
            table["type"] = json!(kind);
            (face_name(axis, side), table)
        };
        self.faces().map(face).collect()
    }
}
