//! `[[scalar]]`: heat, or a substance, that the flow carries.

use super::time_step::{Scene, Span};
use super::{Bodies, Boundary, Face, FaceKind, Fluid, Turbulence};
use rheon_case::{Expr, Invalid, closest};
use rheon_runtime::case::{AXES, Grid, check_count, check_names, positive, rounded};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const MOST_SCALARS: usize = 256;
const LONGEST_UNIT: usize = 100;
const TURBULENT_SCHMIDT: f64 = 0.7;
/// A solid with less of the fluid's capacity would leave the fluid too small a range of speeds.
const LEAST_CAPACITY: f64 = 0.4;
/// The most that a relaxation time may be above 1/2, at the fluid's capacity. Diffusion lags by that many steps.
const MOST_LAG: f64 = 1.5;
/// The names that Rheon's own arrays and columns have, or begin with.
const TAKEN: [&str; 20] = [
    "velocity",
    "pressure",
    "density",
    "vorticity",
    "q_criterion",
    "strain_rate",
    "wall_shear_stress",
    "viscosity",
    "cell_type",
    "mean",
    "reynolds_stress",
    "time",
    "step",
    "x",
    "y",
    "z",
    "probe",
    "surface",
    "origin",
    "spacing",
];

/// Heat, or a substance, that the flow carries.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScalarTable {
    /// That of its field. It cannot be one of Rheon's own fields or columns.
    pub name: String,
    /// In m^2/s, by position.
    pub diffusivity: Expr,
    /// Its value at time 0, by position. Default 0.
    #[serde(default = "zero")]
    pub initial: Expr,
    /// A label for outputs.
    #[serde(default)]
    pub unit: String,
    /// What a cubic metre of fluid gains in a second, by position and time. Default 0.
    #[serde(default = "zero")]
    pub source: Expr,
    /// What a cubic metre holds for each unit of the value. Default 1.
    capacity: Option<f64>,
    /// Boussinesq's coefficient: the fluid is accelerated by `-expansion * (value - reference) * flow.gravity`.
    pub expansion: Option<f64>,
    /// The value at which the fluid has no buoyancy. By default the middle of the first values.
    reference: Option<f64>,
    /// The eddy viscosity over the eddy diffusivity. Default 0.7.
    turbulent_schmidt: Option<f64>,
    /// By a face's or body's name. By default inlets hold `initial`, outlets let it out, and the rest insulate.
    #[serde(default)]
    boundary: BTreeMap<String, SurfaceTable>,
}

fn zero() -> Expr {
    0.0.into()
}

/// A scalar's condition on a face or a body: one of `value`, `flux`, `outflow` and `diffusivity`.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SurfaceTable {
    /// The scalar's value there, by position and time.
    value: Option<Expr>,
    /// Into the fluid for each square metre, by position and time. Not for inlets and outlets.
    flux: Option<Expr>,
    /// No gradient, at an inlet or an outlet.
    #[serde(default)]
    outflow: bool,
    /// In m^2/s. It makes a body conduct.
    diffusivity: Option<f64>,
    /// Of a body that conducts. By default the fluid's, and at least 0.4 of that.
    capacity: Option<f64>,
    /// What a cubic metre of a body that conducts gains in a second. Default 0.
    source: Option<Expr>,
}

#[derive(Clone)]
pub enum Condition {
    Insulated,
    Value(Expr),
    /// Into the fluid.
    Flux(Expr),
    Outflow,
    /// Of a body. The capacity is over the fluid's.
    Conducts {
        diffusivity: f64,
        capacity: f64,
        source: Expr,
    },
}

/// A face that is not periodic, or a body that is not immersed.
pub struct Surface {
    pub name: String,
    /// Where the case sets its condition.
    pub key: String,
    pub condition: Condition,
}

impl Surface {
    pub fn conducts(&self) -> bool {
        matches!(self.condition, Condition::Conducts { .. })
    }
}

pub struct Scalar {
    pub table: ScalarTable,
    pub key: String,
    /// In the order of `Flow::surfaces`.
    pub surfaces: Vec<Surface>,
    /// For each body, the number of its surface unless it is immersed.
    pub of_bodies: Vec<Option<usize>>,
    pub capacity: f64,
    pub turbulent_schmidt: f64,
    /// The weight of each population that moves.
    pub weight: f64,
    /// What is taken off before a value is rounded.
    pub level: f64,
    /// The value at which the fluid has its stated density.
    pub reference: f64,
    /// The range of the first values.
    initial: Span,
    pub least_diffusivity: f64,
    /// In seconds.
    pub longest_step: f64,
}

fn faces<'a>(grid: &Grid, boundary: &'a Boundary) -> impl Iterator<Item = &'a Face> {
    boundary.faces().filter(|face| face.axis < grid.dimensions && face.kind != FaceKind::Periodic)
}

/// The faces and the bodies, by their numbers, that a scalar has a condition on.
pub fn surfaces<'a>(grid: &Grid, boundary: &'a Boundary, bodies: &Bodies) -> (Vec<&'a Face>, Vec<usize>) {
    (
        faces(grid, boundary).collect(),
        (0..bodies.list.len()).filter(|&body| bodies.list[body].immersed.is_none()).collect(),
    )
}

pub fn check(tables: Vec<ScalarTable>, scene: &Scene, bodies: &Bodies) -> Result<Vec<Scalar>, Invalid> {
    check_count("scalar", tables.len(), MOST_SCALARS)?;
    check_names("scalar", tables.iter().map(|table| table.name.as_str()))?;
    tables
        .into_iter()
        .enumerate()
        .map(|(number, table)| table.check(format!("scalar[{number}]"), scene, bodies))
        .collect()
}

impl ScalarTable {
    fn check(self, key: String, scene: &Scene, bodies: &Bodies) -> Result<Scalar, Invalid> {
        let (grid, part) = (scene.grid, |name: &str| format!("{key}.{name}"));
        self.check_words(&key, scene.fluid)?;
        let capacity = positive(part("capacity"), self.capacity.unwrap_or(1.))?;
        let surfaces = self.surfaces(&key, scene, bodies, capacity)?;

        let span = |key: &str, expression, face| scene.span(key, [expression], face, 0., |[value]| value);
        let (initial, diffusivity) =
            (span(&part("initial"), &self.initial, None)?, span(&part("diffusivity"), &self.diffusivity, None)?);
        span(&part("source"), &self.source, None)?;
        if diffusivity.0 <= 0. {
            return Err(Invalid::new(
                part("diffusivity"),
                format!("must be greater than 0, but falls to {}", rounded(diffusivity.0, 3)),
            ));
        }
        let (mut solids, (faces, _)) = (vec![(diffusivity.1, 1.)], self::surfaces(grid, scene.boundary, bodies));
        for (number, surface) in surfaces.iter().enumerate() {
            let over = |expression| span(&surface.key, expression, faces.get(number).copied());
            match &surface.condition {
                Condition::Value(given) | Condition::Flux(given) => _ = over(given)?,
                &Condition::Conducts { diffusivity, capacity, .. } => solids.push((diffusivity, capacity)),
                Condition::Insulated | Condition::Outflow => {}
            }
        }
        // What rests in a cell must not be negative.
        let least_capacity = solids.iter().map(|&(_, capacity)| capacity).fold(1., f64::min);
        let weight = least_capacity / (2 * grid.dimensions + 2) as f64;
        let step = |&(diffusivity, capacity): &(f64, f64)| {
            MOST_LAG * 2. * weight * grid.cell_size.powi(2) / (diffusivity * capacity.sqrt())
        };
        let Span(least, most) = initial;
        let mut numbers = faces.len()..;
        Ok(Scalar {
            of_bodies: bodies
                .list
                .iter()
                .map(|body| body.immersed.is_none().then(|| numbers.next()).flatten())
                .collect(),
            surfaces,
            capacity,
            turbulent_schmidt: positive(
                part("turbulent_schmidt"),
                self.turbulent_schmidt.unwrap_or(TURBULENT_SCHMIDT),
            )?,
            weight,
            level: 0f64.clamp(least, most),
            reference: self.reference.unwrap_or(initial.middle()),
            least_diffusivity: diffusivity.0,
            initial,
            longest_step: solids.iter().map(step).fold(f64::INFINITY, f64::min),
            table: self,
            key,
        })
    }

    fn check_words(&self, key: &str, fluid: &Fluid) -> Result<(), Invalid> {
        let invalid = |name: &str, message: &str| Invalid::new(format!("{key}.{name}"), message);
        let name = self.name.to_lowercase();
        let is_taken = |taken: &&str| {
            name == *taken || (taken.len() > 4 || *taken == "mean") && name.starts_with(&format!("{taken}_"))
        };
        if TAKEN.iter().any(is_taken) {
            Err(invalid("name", "Rheon writes arrays or columns of such a name itself").help("choose another"))
        } else if self.unit.len() > LONGEST_UNIT || self.unit.contains(char::is_control) {
            Err(invalid("unit", &format!("must be one line of at most {LONGEST_UNIT} bytes")))
        } else if self.diffusivity.uses_time() {
            Err(invalid("diffusivity", "may vary with x, y and z, but not with t"))
        } else if self.expansion.is_some() && fluid.gravity.is_none() {
            Err(invalid("expansion", "needs gravity").help("add it to [flow], as in gravity = [0, 0, -9.81]"))
        } else if self.expansion.is_none() && self.reference.is_some() {
            Err(invalid("reference", "means nothing without `expansion`"))
        } else if self.turbulent_schmidt.is_some() && fluid.turbulence == Turbulence::None && !fluid.wall_function {
            Err(invalid("turbulent_schmidt", "means nothing without a turbulence model"))
        } else {
            Ok(())
        }
    }

    fn surfaces(&self, key: &str, scene: &Scene, bodies: &Bodies, capacity: f64) -> Result<Vec<Surface>, Invalid> {
        let (faces, solid) = surfaces(scene.grid, scene.boundary, bodies);
        // The most particular name comes first.
        let of_faces =
            faces.iter().map(|face| (vec![face.label.clone(), face.name(), AXES[face.axis].into()], Some(*face)));
        let all: Vec<_> =
            of_faces.chain(solid.iter().map(|&body| (vec![bodies.list[body].name.clone()], None))).collect();
        let names = || all.iter().flat_map(|(names, _)| names).map(String::as_str);
        let [of_faces, of_bodies] = [&all[..faces.len()], &all[faces.len()..]].map(|some| {
            some.iter().flat_map(|(names, _)| names).map(|name| name.to_lowercase()).collect::<BTreeSet<_>>()
        });
        let mut given = BTreeMap::new();
        for (name, table) in &self.boundary {
            let invalid = |message: &str| Invalid::new(format!("{key}.boundary.{name}"), message);
            let is_of = [&of_faces, &of_bodies].map(|names| names.contains(&name.to_lowercase()));
            if is_of == [false; 2] {
                let help = closest(name, names()).map(|near| format!("did you mean `{near}`? "));
                return Err(invalid("names no surface")
                    .help(help.unwrap_or_default() + "A scalar passes through periodic faces and immersed bodies"));
            } else if is_of == [true; 2] {
                return Err(invalid("names both a face and a body").help("rename the body"));
            } else if given.insert(name.to_lowercase(), (name, table)).is_some() {
                return Err(invalid("is set twice"));
            }
        }
        let surface = |(names, face): &(Vec<String>, Option<&Face>)| {
            let (key, condition) = match names.iter().find_map(|name| given.get(&name.to_lowercase())) {
                Some((name, table)) => {
                    let key = format!("{key}.boundary.{name}");
                    (key.clone(), table.check(&key, *face, capacity)?)
                }
                None => match face.map(|face| &face.kind) {
                    Some(FaceKind::Inlet { .. }) => (format!("{key}.initial"), Condition::Value(self.initial.clone())),
                    Some(FaceKind::Outlet { .. }) => (key.into(), Condition::Outflow),
                    _ => (key.into(), Condition::Insulated),
                },
            };
            Ok(Surface { name: names[0].clone(), key, condition })
        };
        all.iter().map(surface).collect()
    }
}

impl SurfaceTable {
    /// `face` is None for a body.
    fn check(&self, key: &str, face: Option<&Face>, fluid_capacity: f64) -> Result<Condition, Invalid> {
        let (is_opening, solid) =
            (face.is_some_and(Face::is_opening), self.capacity.is_some() || self.source.is_some());
        match (&self.value, &self.flux, self.outflow, self.diffusivity) {
            (Some(value), None, false, None) if !solid => Ok(Condition::Value(value.clone())),
            (None, Some(flux), false, None) if !solid && !is_opening => Ok(Condition::Flux(flux.clone())),
            (None, None, true, None) if !solid && is_opening => Ok(Condition::Outflow),
            (None, None, false, Some(diffusivity)) if face.is_none() => {
                let capacity = self.capacity.map_or(1., |own| own / fluid_capacity);
                if capacity < LEAST_CAPACITY {
                    let least = rounded(LEAST_CAPACITY * fluid_capacity, 4);
                    return Err(Invalid::new(
                        format!("{key}.capacity"),
                        format!("must be at least {least}, {LEAST_CAPACITY} of the fluid's"),
                    )
                    .help("a steady state stays the same if you raise it and lower `diffusivity` by the same factor"));
                }
                let diffusivity = positive(format!("{key}.diffusivity"), diffusivity)?;
                Ok(Condition::Conducts { diffusivity, capacity, source: self.source.clone().unwrap_or(zero()) })
            }
            _ => Err(Invalid::new(key, "is no condition that this surface can have").help(match face {
                Some(_) if is_opening => "an inlet or outlet takes `value`, or outflow = true",
                Some(_) => "a wall or slip face takes `value` or `flux`",
                None => {
                    "a body takes `value` or `flux`; or, to conduct, `diffusivity` and perhaps `capacity` and `source`"
                }
            })),
        }
    }
}

impl Scalar {
    pub fn is_buoyant(&self) -> bool {
        self.table.expansion.is_some_and(|expansion| expansion != 0.)
    }

    pub fn of_body(&self, body: usize) -> Option<&Surface> {
        Some(&self.surfaces[self.of_bodies[body]?])
    }

    pub fn conducts(&self) -> bool {
        self.surfaces.iter().any(Surface::conducts)
    }

    /// About how many arrays its sources take.
    pub fn source_arrays(&self) -> usize {
        let of_bodies = self.surfaces.iter().filter_map(|surface| match &surface.condition {
            Condition::Conducts { source, .. } => Some(source),
            _ => None,
        });
        let parts = of_bodies.chain([&self.table.source]).flat_map(|source| source.separate().products);
        let amplitudes: BTreeSet<_> = parts.map(|(_, amplitude)| amplitude.to_string()).collect();
        amplitudes.len() + if self.table.source.as_constant().is_none() || self.conducts() { 2 } else { 0 }
    }

    /// The speed of free fall through the domain, under the range of its reference and of its first and fixed values.
    pub fn buoyant_speed(&self, scene @ &Scene { grid, fluid, .. }: &Scene, duration: f64) -> Result<f64, Invalid> {
        let (mut values, mut faces) =
            (self.initial.join(Span(self.reference, self.reference)), faces(grid, scene.boundary));
        for Surface { key, condition, .. } in self.surfaces.iter().filter(|_| self.is_buoyant()) {
            if let (Condition::Value(value), face) = (condition, faces.next()) {
                values = values.join(scene.span(key, [value], face, duration, |[value]| value)?);
            }
        }
        let fall: f64 = (0..3).map(|axis| fluid.gravity.unwrap_or_default()[axis].abs() * grid.length(axis)).sum();
        Ok((self.table.expansion.unwrap_or(0.).abs() * values.width() * fall).sqrt())
    }
}
