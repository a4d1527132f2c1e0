//! `[boundary]`: what holds on each face of the domain.

use super::waveform::{Waveform, WaveformTable};
use super::{Gusts, vector_field};
use rheon_case::{Expr, Invalid};
use rheon_case::{Shorthand, Written};
use rheon_kernels::grid::Region;
use rheon_runtime::case::{Faces, Grid, check_name, check_paired, face_name, face_not_set, positive};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct BoundaryTable(Faces<FaceTable>);

/// A face of a flow's domain. Every face must be set.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FaceTable {
    /// What the face is.
    #[serde(rename = "type")]
    kind: Type,
    /// Of a wall or an inlet, in m/s, by position and time. Beside `flow_rate` it gives only the profile.
    velocity: Option<Vec<Expr>>,
    /// Of an outlet or an inlet, in Pa, by position and time. An outlet's default is 0.
    pressure: Option<Expr>,
    /// Whether an outlet lets sound and vortices leave. By default it does in most steadily fed flows.
    absorb: Option<bool>,
    /// Through an inlet, in m^3/s, or m^2/s in 2-D. It may vary with `t`.
    flow_rate: Option<Expr>,
    /// A CSV file whose curve multiplies the flow rate, velocity or pressure.
    waveform: Option<Written<WaveformTable>>,
    /// Adds gusts to an inlet.
    turbulence: Option<Gusts>,
    /// The seconds over which a wall or an inlet starts from rest.
    ramp: Option<f64>,
    /// The depth in metres of a layer that damps eddies, at a slip face, an inlet or an outlet.
    sponge: Option<f64>,
    /// An inlet's or outlet's label in `openings.csv`. By default the face's, such as `x_min`.
    name: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Type {
    /// No slip. It may move along itself.
    #[default]
    Wall,
    /// A mirror.
    Slip,
    /// Joined to the face opposite.
    Periodic,
    /// Imposes a `velocity`, a `flow_rate` or a `pressure`.
    Inlet,
    /// A pressure, with no gradient of momentum or stress.
    Outlet,
}

impl Shorthand for FaceTable {
    const EXPECTED: &str = r#"a type such as "wall", or a table such as { type = "outlet", pressure = 0 }"#;

    fn from_text<E: serde::de::Error>(word: &str) -> Result<Self, E> {
        Ok(Self { kind: Type::deserialize(StrDeserializer::new(&word.to_lowercase()))?, ..Self::default() })
    }

    fn text_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<Type>()
    }
}

/// The lower and upper face along each axis. Those along z of a 2-D flow are slip faces that nothing crosses.
pub struct Boundary(pub [[Face; 2]; 3]);

#[derive(Serialize)]
pub struct Face {
    /// Where the case file sets it.
    #[serde(skip)]
    pub key: String,
    #[serde(skip)]
    pub axis: usize,
    /// 0 for the lower face and 1 for the upper.
    #[serde(skip)]
    pub side: usize,
    #[serde(flatten)]
    pub kind: FaceKind,
    /// What `openings.csv` calls it.
    #[serde(rename = "name")]
    pub label: String,
    /// These two are folded into `kind` once the geometry is known.
    pub flow_rate: Option<Expr>,
    pub ramp: Option<f64>,
    /// It is a factor of `flow_rate` or `kind` already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waveform: Option<Waveform>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turbulence: Option<Gusts>,
    /// The depth of a layer of rising viscosity, in metres.
    pub sponge: Option<f64>,
    /// Of an inlet or outlet, where no body covers it: in m^2, or m in 2-D.
    #[serde(skip)]
    pub open_area: f64,
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum FaceKind {
    Periodic,
    Slip,
    Wall { velocity: [Expr; 3] },
    Inlet { velocity: [Expr; 3] },
    Outlet { pressure: Expr, absorb: bool },
}

impl BoundaryTable {
    pub fn check<'a>(&'a self, grid: &Grid, folder: &Path, may_absorb: bool) -> Result<Boundary, Invalid> {
        let tables = || (0..3).flat_map(|axis| self.0.along(axis)).flatten();
        // An absorbing outlet's pressure lags behind a change of flow, so it is the default only where none is asked
        // for. It also needs the flow along it to stay in the domain.
        let given = |face: &'a FaceTable| face.velocity.iter().flatten().chain(&face.pressure).chain(&face.flow_rate);
        let steady = tables().flat_map(given).all(|expression| !expression.uses_time())
            && tables().all(|face| face.waveform.is_none());
        let has_outlet = |&axis: &usize| self.0.along(axis).into_iter().flatten().any(|face| face.kind == Type::Outlet);
        let fed = tables().any(|face| face.kind == Type::Inlet && face.pressure.is_none());
        let absorb = may_absorb && steady && fed && (0..3).filter(has_outlet).count() == 1;

        let face = |axis: usize, side: usize| -> Result<Face, Invalid> {
            let (name, (key, table)) = (face_name(axis, side), self.0.get(axis, side));
            let table = match (table, axis < grid.dimensions) {
                (Some(table), true) => table,
                (Some(FaceTable { kind: Type::Periodic | Type::Slip, .. }) | None, false) => {
                    &FaceTable { kind: Type::Slip, ..FaceTable::default() }
                }
                (Some(_), false) => {
                    return Err(Invalid::new(key, "a 2-D domain has no z faces")
                        .help("remove this, or give `domain.size` a third length"));
                }
                (None, true) => return Err(face_not_set(axis, side, r#""periodic", "slip", an inlet or an outlet"#)),
            };
            let length = |name: &str, value: Option<f64>| {
                value.map(|value| positive(format!("{key}.{name}"), value)).transpose()
            };
            let label = table.name.clone().unwrap_or(name);
            check_name(&format!("{key}.name"), &label)?;
            let face = Face {
                kind: table.check(&key, axis, side, grid, absorb)?,
                label,
                flow_rate: table.flow_rate.clone(),
                ramp: length("ramp", table.ramp)?,
                waveform: None,
                turbulence: table.turbulence,
                sponge: length("sponge", table.sponge)?,
                open_area: 0.,
                key,
                axis,
                side,
            };
            match &table.waveform {
                Some(waveform) => {
                    waveform.0.drive(face, table.velocity.is_some() || table.pressure.is_some(), grid, folder)
                }
                None => Ok(face),
            }
        };
        let pair = |axis: usize| -> Result<[Face; 2], Invalid> {
            let pair = [face(axis, 0)?, face(axis, 1)?];
            check_paired(axis, pair.each_ref().map(|face| (&*face.key, face.kind == FaceKind::Periodic))).map(|()| pair)
        };
        let boundary = Boundary([pair(0)?, pair(1)?, pair(2)?]);
        let twin = |face: &&Face| boundary.faces().filter(|other| other.label == face.label).count() > 1;
        if let Some(face) = boundary.faces().find(twin) {
            return Err(Invalid::new(format!("{}.name", face.key), "another face has this name"));
        }
        Ok(boundary)
    }
}

impl FaceTable {
    fn check(&self, key: &str, axis: usize, side: usize, grid: &Grid, absorb: bool) -> Result<FaceKind, Invalid> {
        let allowed: &[&str] = match self.kind {
            Type::Periodic => &[],
            Type::Slip => &["sponge"],
            Type::Wall => &["velocity", "waveform", "ramp"],
            Type::Inlet if self.pressure.is_some() => &["pressure", "waveform", "ramp", "sponge", "name"],
            Type::Inlet => &["velocity", "flow_rate", "waveform", "turbulence", "ramp", "sponge", "name"],
            Type::Outlet => &["pressure", "waveform", "absorb", "sponge", "name"],
        };
        let given = [
            ("velocity", self.velocity.is_some()),
            ("pressure", self.pressure.is_some()),
            ("absorb", self.absorb.is_some()),
            ("flow_rate", self.flow_rate.is_some()),
            ("waveform", self.waveform.is_some()),
            ("turbulence", self.turbulence.is_some()),
            ("ramp", self.ramp.is_some()),
            ("sponge", self.sponge.is_some()),
            ("name", self.name.is_some()),
        ];
        if let Some((name, _)) = given.iter().find(|(name, given)| *given && !allowed.contains(name)) {
            let kind = format!("{:?}", self.kind).to_lowercase();
            return Err(Invalid::new(
                format!("{key}.{name}"),
                format!("means nothing to this face of type \"{kind}\""),
            )
            .help(format!("remove it; the face takes `{}`", [&["type"], allowed].concat().join("`, `"))));
        }

        let mut velocity = vector_field(grid, &format!("{key}.velocity"), self.velocity.as_deref())?;
        Ok(match self.kind {
            Type::Periodic => FaceKind::Periodic,
            Type::Slip => FaceKind::Slip,
            Type::Wall if velocity[axis].as_constant() != Some(0.) => {
                return Err(Invalid::new(format!("{key}.velocity[{axis}]"), "a wall can only move along itself")
                    .help(r#"set this component to 0, or use type = "inlet" to blow through the face"#));
            }
            Type::Wall => FaceKind::Wall { velocity },
            Type::Inlet => match (&self.velocity, &self.flow_rate, &self.pressure) {
                (_, _, Some(pressure)) => FaceKind::Outlet { pressure: pressure.clone(), absorb: false },
                (None, None, None) if self.waveform.is_none() => {
                    return Err(Invalid::new(key, "an inlet needs a `velocity`, a `flow_rate` or a `pressure`")
                        .help(r#"as in { type = "inlet", velocity = [1, 0, 0] }"#));
                }
                (_, Some(rate), _)
                    if (0..3).any(|axis| rate.uses_axis(axis)) || velocity.iter().any(Expr::uses_time) =>
                {
                    return Err(Invalid::new(
                        format!("{key}.flow_rate"),
                        "may vary only with t, and `velocity` beside it only with x, y and z",
                    ));
                }
                (given, ..) => {
                    if given.is_none() {
                        velocity[axis] = (1. - 2. * side as f64).into();
                    }
                    FaceKind::Inlet { velocity }
                }
            },
            Type::Outlet => FaceKind::Outlet {
                pressure: self.pressure.clone().unwrap_or(0.0.into()),
                absorb: self.absorb.unwrap_or(absorb),
            },
        })
    }
}

impl Boundary {
    pub fn faces(&self) -> impl Iterator<Item = &Face> + Clone {
        self.0.iter().flatten()
    }

    pub fn periodic(&self) -> [bool; 3] {
        self.0.each_ref().map(|[lower, _]| lower.kind == FaceKind::Periodic)
    }
}

impl Face {
    pub fn name(&self) -> String {
        face_name(self.axis, self.side)
    }

    /// The cells that touch it.
    pub fn layer(&self, grid: &Grid) -> Region {
        let at = self.side * (grid.cells[self.axis] - 1);
        Region::whole(grid.cells).with_range(self.axis, at..at + 1)
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.kind, FaceKind::Inlet { .. } | FaceKind::Outlet { .. })
    }

    /// The face's coordinate along its axis.
    pub fn coordinate(&self, grid: &Grid) -> f64 {
        grid.origin[self.axis] + self.side as f64 * grid.length(self.axis)
    }

    /// Its velocity, if it bounces populations back.
    pub fn velocity(&self) -> Option<&[Expr; 3]> {
        match &self.kind {
            FaceKind::Wall { velocity } | FaceKind::Inlet { velocity } => Some(velocity),
            _ => None,
        }
    }

    pub fn pressure(&self) -> Option<&Expr> {
        match &self.kind {
            FaceKind::Outlet { pressure, .. } => Some(pressure),
            _ => None,
        }
    }
}
