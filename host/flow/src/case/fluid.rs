//! `[flow]`: the fluid, and the method.

use super::relaxation::{RatesTable, RelaxationRates};
use super::{Rheology, vector_field};
use rheon_case::{Expr, Invalid};
use rheon_kernels::flow::{D2Q9, D3Q19, D3Q27, Lattice};
use rheon_runtime::case::{Grid, positive};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The fluid, and the method.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FluidTable {
    /// Kinematic, in m^2/s.
    viscosity: Option<f64>,
    /// In Pa s, in place of `viscosity`.
    dynamic_viscosity: Option<f64>,
    /// In kg/m^3.
    density: f64,
    /// In m/s. It scales force coefficients and bounds the time step. By default the fastest prescribed speed.
    reference_velocity: Option<f64>,
    /// A body force per mass, in m/s^2. It may vary with `t`. Default 0.
    acceleration: Option<Vec<Expr>>,
    /// Default `D3Q27`; `D2Q9` in 2-D.
    lattice: Option<LatticeKind>,
    /// Default `cumulant`; `trt` with a voxel image.
    collision: Option<CollisionKind>,
    /// For `mrt` and `central`.
    relaxation_rates: Option<RatesTable>,
    /// Default `f32`.
    #[serde(default)]
    precision: Precision,
    /// Default `moments` for `cumulant` and `regularised`, and otherwise `populations`.
    storage: Option<Storage>,
    /// The model of eddies smaller than a cell. Default `none`.
    #[serde(default)]
    turbulence: Turbulence,
    /// Default 0.1 for `smagorinsky`, and 0.325 for `wale`.
    turbulence_constant: Option<f64>,
    /// Models boundary layers that the cells do not resolve. Default `false`.
    #[serde(default)]
    wall_function: bool,
    /// A non-Newtonian fluid, in place of `viscosity`.
    rheology: Option<Rheology>,
    /// In m/s^2. It acts only on buoyant scalars and free bodies.
    gravity: Option<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Turbulence {
    /// No model.
    #[default]
    None,
    /// An eddy viscosity from the strain rate.
    Smagorinsky,
    /// An eddy viscosity that vanishes at walls.
    Wale,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum LatticeKind {
    /// 9 velocities, in 2-D.
    D2Q9,
    /// 19 velocities, in 3-D.
    D3Q19,
    /// 27 velocities, in 3-D.
    D3Q27,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CollisionKind {
    /// Stable on grids that do not resolve the flow.
    Cumulant,
    /// Fourth-order diffusion, for turbulence. D3Q27 only.
    Cumulant4,
    /// BGK on populations rebuilt from the density, velocity and stress.
    #[serde(alias = "regularized")]
    #[schemars(extend("aliases" = ["regularized"]))]
    Regularised,
    /// One rate, for comparison with other codes.
    Srt,
    /// Two rates that keep walls in place, for creeping flow.
    Trt,
    /// A rate for each order of moments.
    Mrt,
    /// The same, with moments about the fluid's velocity.
    Central,
    /// Entropic, with nothing to tune.
    Kbc,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// Stored in 16 bits, and computed in 32.
    F16,
    /// Single precision.
    #[default]
    F32,
    /// Double precision.
    F64,
}

/// What a cell keeps from step to step.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Storage {
    /// Ten moments a cell, or six in 2-D. Only for `cumulant` and `regularised`.
    Moments,
    /// A value for each of the lattice's velocities.
    Populations,
}

#[derive(Clone, Serialize)]
pub struct Fluid {
    /// Kinematic; a non-Newtonian fluid's at a typical shear rate.
    pub viscosity: f64,
    pub density: f64,
    pub reference_velocity: Option<f64>,
    /// Of time alone.
    pub acceleration: [Expr; 3],
    pub lattice: LatticeKind,
    pub collision: CollisionKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relaxation_rates: Option<RelaxationRates>,
    pub precision: Precision,
    pub storage: Storage,
    pub turbulence: Turbulence,
    pub turbulence_constant: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wall_function: bool,
    pub rheology: Option<Rheology>,
    /// It acts only on differences of density.
    pub gravity: Option<[f64; 3]>,
}

impl FluidTable {
    /// A `porous` case gets TRT, whose walls stay in place whatever the viscosity.
    pub fn check(&self, grid: &Grid, porous: bool) -> Result<Fluid, Invalid> {
        let density = positive("flow.density", self.density)?;
        let viscosity = match (self.viscosity, self.dynamic_viscosity) {
            _ if let Some(rheology) = &self.rheology => self.check_rheology(rheology)? / density,
            (Some(viscosity), None) => positive("flow.viscosity", viscosity)?,
            (None, Some(dynamic)) => positive("flow.dynamic_viscosity", dynamic)? / density,
            (Some(_), Some(_)) => {
                return Err(
                    Invalid::new("flow.dynamic_viscosity", "`viscosity` is set too").help("keep one of the two")
                );
            }
            (None, None) => {
                return Err(Invalid::new("flow", "the viscosity is missing")
                    .help("add `viscosity` in m^2/s (water: 1e-6), or `dynamic_viscosity` in Pa s (water: 1e-3)"));
            }
        };
        let acceleration = vector_field(grid, "flow.acceleration", self.acceleration.as_deref())?;
        if let Some(axis) = acceleration.iter().position(|part| (0..3).any(|axis| part.uses_axis(axis))) {
            return Err(Invalid::new(format!("flow.acceleration[{axis}]"), "may vary with t, but not with x, y or z"));
        }
        let flat = grid.dimensions == 2;
        let lattice = self.lattice.unwrap_or(if flat { LatticeKind::D2Q9 } else { LatticeKind::D3Q27 });
        if flat != (lattice == LatticeKind::D2Q9) {
            return Err(Invalid::new(
                "flow.lattice",
                format!("{lattice:?} does not fit a {}-D domain", grid.dimensions),
            )
            .help(if flat { "use D2Q9" } else { "use D3Q27 or D3Q19" }));
        }
        let collision = self.collision.unwrap_or(if porous { CollisionKind::Trt } else { CollisionKind::Cumulant });
        if collision == CollisionKind::Cumulant4 && lattice != LatticeKind::D3Q27 {
            return Err(
                Invalid::new("flow.collision", "cumulant4 needs the lattice D3Q27").help(r#"use that, or "cumulant""#)
            );
        }
        let turbulence_constant = match (self.turbulence, self.turbulence_constant) {
            (Turbulence::None, None) => None,
            (Turbulence::None, Some(_)) => {
                return Err(Invalid::new("flow.turbulence_constant", "means nothing without a model")
                    .help(r#"add turbulence = "smagorinsky" or "wale""#));
            }
            (Turbulence::Smagorinsky, None) => Some(0.1),
            (Turbulence::Wale, None) => Some(0.325),
            (_, Some(constant)) => Some(positive("flow.turbulence_constant", constant)?),
        };
        Ok(Fluid {
            wall_function: self.wall_function,
            rheology: self.rheology.clone(),
            gravity: self.gravity.as_deref().map(|gravity| check_gravity(gravity, grid)).transpose()?,
            turbulence: self.turbulence,
            turbulence_constant,
            viscosity,
            density,
            reference_velocity: self.reference_velocity.map(|u| positive("flow.reference_velocity", u)).transpose()?,
            acceleration,
            lattice,
            collision,
            relaxation_rates: RelaxationRates::check(self.relaxation_rates, collision)?,
            precision: self.precision,
            storage: self.storage(collision)?,
        })
    }

    /// Returns a first guess of the dynamic viscosity.
    fn check_rheology(&self, rheology: &Rheology) -> Result<f64, Invalid> {
        let refuse = |message: &str, help: &str| Err(Invalid::new("flow.rheology", message).help(help));
        if self.viscosity.is_some() || self.dynamic_viscosity.is_some() {
            refuse("gives the viscosity, which is set in [flow] too", "keep one of the two")
        } else if self.turbulence == Turbulence::Wale {
            refuse("cannot be used with WALE", r#"use turbulence = "smagorinsky""#)
        } else if self.wall_function || self.collision == Some(CollisionKind::Cumulant4) {
            refuse("cannot be used with the wall function or cumulant4", "they hold only for a Newtonian fluid")
        } else {
            rheology.check().map(|()| rheology.viscosity(1.))
        }
    }

    fn storage(&self, collision: CollisionKind) -> Result<Storage, Invalid> {
        let needs_more = !collision.needs_only_moments();
        let storage = self.storage.unwrap_or(if needs_more { Storage::Populations } else { Storage::Moments });
        let half = self.precision == Precision::F16;
        if needs_more && (half || storage == Storage::Moments) {
            let (key, name) =
                (if half { "flow.precision" } else { "flow.storage" }, format!("{collision:?}").to_lowercase());
            let why = if self.collision.is_none() { " (the default for a voxel image)" } else { "" };
            let but = if half { ", but f16 stores only moments" } else { "" };
            return Err(Invalid::new(key, format!("the collision {name}{why} needs populations{but}"))
                .help(r#"remove this, or set collision = "cumulant" or "regularised""#));
        }
        if half && storage == Storage::Populations {
            return Err(Invalid::new("flow.storage", "f16 stores only moments")
                .help(r#"remove this, or set precision = "f32""#));
        }
        Ok(storage)
    }
}

fn check_gravity(parts: &[f64], grid: &Grid) -> Result<[f64; 3], Invalid> {
    let parts: Vec<Expr> = parts.iter().map(|&part| part.into()).collect();
    Ok(vector_field(grid, "flow.gravity", Some(&parts))?.map(|part| part.eval([0.; 3], 0.)))
}

impl CollisionKind {
    /// Whether its result depends on the density, the velocity and the stress alone.
    fn needs_only_moments(self) -> bool {
        matches!(self, Self::Cumulant | Self::Regularised)
    }
}

impl Fluid {
    /// The others can diverge at one, on a coarse grid.
    pub fn suits_absorbing_outlets(&self) -> bool {
        !matches!((self.collision, self.lattice), (CollisionKind::Srt, _) | (CollisionKind::Kbc, LatticeKind::D3Q19))
    }

    /// The constant of a turbulence model, or 0 if the case has another.
    pub fn constant_of(&self, model: Turbulence) -> f64 {
        self.turbulence_constant.filter(|_| self.turbulence == model).unwrap_or(0.)
    }
}

impl LatticeKind {
    fn tables(self) -> (&'static [[isize; 3]], &'static [f64]) {
        fn of<L: Lattice>() -> (&'static [[isize; 3]], &'static [f64]) {
            (&const { &L::C }[..L::Q], &const { &L::W }[..L::Q])
        }
        match self {
            Self::D2Q9 => of::<D2Q9>(),
            Self::D3Q19 => of::<D3Q19>(),
            Self::D3Q27 => of::<D3Q27>(),
        }
    }

    pub fn velocities(self) -> &'static [[isize; 3]] {
        self.tables().0
    }

    pub fn weights(self) -> &'static [f64] {
        self.tables().1
    }
}

impl Precision {
    /// Of the arithmetic, and of the fields.
    pub fn element(self) -> rheon_io::Element {
        match self {
            Self::F16 | Self::F32 => rheon_io::Element::F32,
            Self::F64 => rheon_io::Element::F64,
        }
    }
}
