//! A flow's part of the case file, checked.

mod bodies;
mod boundary;
mod fluid;
mod initial;
mod time_step;

pub use bodies::{Body, Solid};
pub use boundary::{Boundary, Face, FaceKind};
pub use fluid::{CollisionKind, Fluid, LatticeKind, Precision};
pub use initial::Initial;
pub use time_step::{Limit, MOST_MACH, Units, not_finite};

use rheon_case::{CaseError, Expr, Invalid, Source};
use rheon_runtime::Plan;
use rheon_runtime::case::{Clock, Domain, Grid, Time};

/// Samples in the time that the flow takes to cross the smallest body or side.
const SAMPLES_PER_CROSSING: f64 = 20.;

pub struct Flow {
    pub(crate) grid: Grid,
    pub(crate) clock: Clock,
    pub(crate) fluid: Fluid,
    pub(crate) boundary: Boundary,
    pub(crate) initial: Initial,
    pub(crate) bodies: Vec<Body>,
    pub(crate) solids: Vec<Solid>,
    pub(crate) units: Units,
    /// The size of the smallest body or side, in metres.
    pub(crate) length: f64,
}

struct Tables {
    domain: Domain,
    fluid: fluid::FluidTable,
    boundary: boundary::BoundaryTable,
    initial: initial::InitialTable,
    bodies: Vec<bodies::BodyTable>,
    time: Time,
}

impl Flow {
    pub fn read(source: &Source) -> Result<Self, CaseError> {
        source.allow_only(&[&Plan::TABLES[..], &["flow", "boundary", "initial", "body"]].concat())?;
        let tables = Tables {
            domain: source.required("domain")?,
            fluid: source.required("flow")?,
            boundary: source.required("boundary")?,
            initial: source.optional("initial")?.unwrap_or_default(),
            bodies: source.optional("body")?.unwrap_or_default(),
            time: source.required("time")?,
        };
        Self::check(tables).map_err(|invalid| source.locate(invalid))
    }

    fn check(tables: Tables) -> Result<Self, Invalid> {
        let mut grid = tables.domain.grid()?;
        if grid.dimensions == 1 {
            return Err(Invalid::new("domain.size", "a flow needs two or three dimensions")
                .help("add a second length; a periodic axis may be one cell thick"));
        }
        let fluid = tables.fluid.check(&grid)?;
        let boundary = tables.boundary.check(&grid)?;
        grid.periodic = boundary.periodic();
        let initial = tables.initial.check(&grid)?;
        let (bodies, solids) = bodies::check(&tables.bodies, &grid)?;

        let scene = time_step::Scene { grid: &grid, fluid: &fluid, boundary: &boundary, initial: &initial, bodies: &bodies };
        let units = scene.units(&tables.time)?;
        let sides = (0..grid.dimensions).filter(|&axis| grid.cells[axis] > 1).map(|axis| grid.length(axis));
        let length = sides.chain(bodies.iter().map(|body| body.size)).reduce(f64::min).unwrap_or(grid.cell_size);
        let clock = tables.time.clock(units.dt, length / units.reference_velocity / SAMPLES_PER_CROSSING)?;
        Ok(Self { grid, clock, fluid, boundary, initial, bodies, solids, units, length })
    }
}

/// A vector of expressions. A 2-D flow has no part along z, so one that is given must be 0.
fn vector_field(grid: &Grid, key: &str, components: Option<&[Expr]>) -> Result<[Expr; 3], Invalid> {
    let vector = grid.vector(key, components.unwrap_or(&[0.0.into(), 0.0.into(), 0.0.into()]))?;
    if grid.dimensions == 2 && vector[2].as_constant() != Some(0.) {
        return Err(Invalid::new(format!("{key}[2]"), "a 2-D flow has no z component")
            .help("remove it, or give the domain a third, periodic axis"));
    }
    Ok(vector)
}
