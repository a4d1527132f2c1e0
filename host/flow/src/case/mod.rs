//! A flow's part of the case file, checked.

mod bodies;
mod boundary;
mod fluid;
mod half;
mod initial;
mod links;
mod openings;
mod passage;
mod probes;
mod shapes;
mod time_step;

pub use bodies::{Bodies, Body, WallKind, describe_span};
pub use boundary::{Boundary, Face, FaceKind};
pub use fluid::{CollisionKind, Fluid, LatticeKind, Precision, Storage, Turbulence};
pub use initial::Initial;
pub use links::Upstream;
pub use probes::Probe;
pub use time_step::{Limit, MOST_MACH, Units, not_finite};

use crate::voxelise::Scenery;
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
    pub(crate) bodies: Bodies,
    pub(crate) probes: Vec<Probe>,
    pub(crate) probe_tables: Vec<probes::ProbeTable>,
    /// The axis along which the flow mainly goes.
    pub(crate) flow_axis: usize,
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
    probes: Vec<probes::ProbeTable>,
    time: Time,
}

impl Flow {
    pub fn read(source: &Source) -> Result<Self, CaseError> {
        source.allow_only(&[&Plan::TABLES[..], &["flow", "boundary", "initial", "body", "probe"]].concat())?;
        let tables = Tables {
            domain: source.required("domain")?,
            fluid: source.required("flow")?,
            boundary: source.required("boundary")?,
            initial: source.optional("initial")?.unwrap_or_default(),
            bodies: source.optional("body")?.unwrap_or_default(),
            probes: source.optional("probe")?.unwrap_or_default(),
            time: source.required("time")?,
        };
        Self::check(tables, source.folder()).map_err(|invalid| source.locate(invalid))
    }

    fn check(tables: Tables, folder: &std::path::Path) -> Result<Self, Invalid> {
        let mut grid = tables.domain.grid()?;
        if grid.dimensions == 1 {
            return Err(Invalid::new("domain.size", "a flow needs two or three dimensions")
                .help("add a second length; a periodic axis may be one cell thick"));
        }
        let fluid = tables.fluid.check(&grid, tables.bodies.iter().any(bodies::BodyTable::is_voxels))?;
        let mut boundary = tables.boundary.check(&grid, fluid.collision != CollisionKind::Srt)?;
        grid.periodic = boundary.periodic();
        let initial = tables.initial.check(&grid, folder)?;
        let flow_axis = flow_axis(&boundary, &fluid, &initial);
        let bodies = Bodies::check(&tables.bodies, &grid, folder, flow_axis)?;
        openings::resolve(&mut boundary, &grid, &bodies, &fluid)?;
        let scenery = Scenery { grid: &grid, boundary: &boundary, bodies: &bodies, lattice: fluid.lattice };
        let (probes, passage) = (probes::check(&tables.probes, scenery)?, passage::Passage::measure(scenery)?);

        let scene = time_step::Scene {
            grid: &grid,
            fluid: &fluid,
            boundary: &boundary,
            initial: &initial,
            bodies: &bodies.list,
            passage,
        };
        let units = scene.units(&tables.time)?;
        half::check(&fluid, &units)?;
        let sides = (0..grid.dimensions).filter(|&axis| grid.cells[axis] > 1).map(|axis| grid.length(axis));
        let length = bodies
            .list
            .iter()
            .map(|body| body.reference_length)
            .chain(sides)
            .reduce(f64::min)
            .unwrap_or(grid.cell_size);
        let sample_every = length / units.reference_velocity / SAMPLES_PER_CROSSING;
        let clock =
            tables.time.clock(units.dt, units.planned_for, sample_every, (4. * sound_crossing(&grid)) as u64)?;
        Ok(Self {
            grid,
            clock,
            fluid,
            boundary,
            initial,
            bodies,
            probes,
            probe_tables: tables.probes,
            flow_axis,
            units,
            length,
        })
    }

    pub(crate) fn scenery(&self) -> Scenery<'_> {
        Scenery { grid: &self.grid, boundary: &self.boundary, bodies: &self.bodies, lattice: self.fluid.lattice }
    }

    pub(crate) fn upstream(&self, cell: [usize; 3], velocity: [isize; 3]) -> Upstream<'_> {
        self.boundary.upstream(&self.grid, cell, velocity)
    }
}

/// The steps that sound takes along the grid's longest side.
pub fn sound_crossing(grid: &Grid) -> f64 {
    grid.cells.into_iter().max().expect("three axes") as f64 / Units::SOUND_SPEED
}

/// That of the first inlet's velocity, or else of an outlet, the force or the initial velocity.
fn flow_axis(boundary: &Boundary, fluid: &Fluid, initial: &Initial) -> usize {
    let strongest = |vector: &[Expr; 3]| {
        let sizes = vector.each_ref().map(|part| part.as_constant().map_or(f64::MIN_POSITIVE, f64::abs));
        (0..3).rev().filter(|&axis| sizes[axis] > 0.).max_by(|&a, &b| sizes[a].total_cmp(&sizes[b]))
    };
    let inlets = boundary.faces().filter(|face| face.is_opening()).filter_map(Face::velocity);
    let opening = inlets
        .filter_map(strongest)
        .chain(boundary.faces().filter(|face| face.is_opening()).map(|face| face.axis))
        .next();
    opening.or_else(|| strongest(&fluid.acceleration)).or_else(|| strongest(&initial.velocity)).unwrap_or(0)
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
