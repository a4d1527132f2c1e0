//! A flow's part of the case file, checked.

mod bodies;
mod boundary;
mod fluid;
mod gusts;
mod half;
mod immersed;
mod initial;
mod links;
mod openings;
mod passage;
mod probes;
mod relaxation;
mod rheology;
mod scalars;
mod shapes;
mod statistics;
mod time_step;
mod tracers;
mod waveform;

pub use bodies::{Bodies, Body, describe_span};
pub use boundary::{Boundary, Face, FaceKind};
pub use fluid::{CollisionKind, Fluid, LatticeKind, Precision, Storage, Turbulence};
pub use gusts::Gusts;
pub use immersed::{Immersed, Movement, Waypoint, turn};
pub use initial::Initial;
pub use links::Upstream;
pub use probes::Probe;
pub use rheology::Rheology;
pub use scalars::{Condition, Scalar, Surface};
pub use statistics::Statistics;
pub use time_step::{Limit, MOST_MACH, Units, not_finite};
pub use tracers::{NUMBER_BITS, TracerSet};

use crate::voxelise::Scenery;
use rheon_case::{CaseError, Expr, Invalid, Source, TopTable};
use rheon_runtime::Plan;
use rheon_runtime::case::{Clock, Domain, Grid, Time};
use time_step::Scene;

/// Samples in the time that the flow takes to cross the smallest body or side.
const SAMPLES_PER_CROSSING: f64 = 20.;
/// A shear rate at walls is about this many times the top speed over the smallest body or side.
const WALL_SHEAR: f64 = 4.;

/// A checked case with a `[flow]` table.
pub struct Flow {
    pub(crate) grid: Grid,
    pub(crate) clock: Clock,
    pub(crate) fluid: Fluid,
    pub(crate) boundary: Boundary,
    pub(crate) initial: Initial,
    pub(crate) bodies: Bodies,
    pub(crate) probes: Vec<Probe>,
    pub(crate) probe_tables: Vec<probes::ProbeTable>,
    pub(crate) scalars: Vec<Scalar>,
    pub(crate) tracers: Vec<TracerSet>,
    pub(crate) statistics: Option<Statistics>,
    /// If any body is immersed.
    pub(crate) immersion: Option<immersed::Method>,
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
    scalars: Vec<scalars::ScalarTable>,
    tracers: Vec<tracers::TracerTable>,
    statistics: Option<statistics::StatisticsTable>,
    immersion: Option<immersed::Method>,
    time: Time,
}

impl Flow {
    /// Those of a case besides [`Plan::TABLES`].
    pub const TABLES: [TopTable; 9] = [
        TopTable::required::<fluid::FluidTable>("flow"),
        TopTable::required::<boundary::BoundaryTable>("boundary"),
        TopTable::optional::<initial::InitialTable>("initial"),
        TopTable::optional::<Vec<bodies::BodyTable>>("body"),
        TopTable::optional::<Vec<probes::ProbeTable>>("probe"),
        TopTable::optional::<Vec<scalars::ScalarTable>>("scalar"),
        TopTable::optional::<Vec<tracers::TracerTable>>("tracer"),
        TopTable::optional::<statistics::StatisticsTable>("statistics"),
        TopTable::optional::<immersed::Method>("immersed"),
    ];

    /// Also reads the meshes, images and waveforms that the case names.
    pub fn read(source: &Source) -> Result<Self, CaseError> {
        source.allow_only(&[&Plan::TABLES[..], &Self::TABLES.map(|table| table.name)].concat())?;
        let tables = Tables {
            domain: source.required("domain")?,
            fluid: source.required("flow")?,
            boundary: source.required("boundary")?,
            initial: source.optional("initial")?.unwrap_or_default(),
            bodies: source.optional("body")?.unwrap_or_default(),
            probes: source.optional("probe")?.unwrap_or_default(),
            scalars: source.optional("scalar")?.unwrap_or_default(),
            tracers: source.optional("tracer")?.unwrap_or_default(),
            statistics: source.optional("statistics")?,
            immersion: source.optional("immersed")?,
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
        let mut fluid = tables.fluid.check(&grid, tables.bodies.iter().any(bodies::BodyTable::is_voxels))?;
        let mut boundary = tables.boundary.check(&grid, folder, fluid.suits_absorbing_outlets())?;
        grid.periodic = boundary.periodic();
        let initial = tables.initial.check(&grid, folder)?;
        let flow_axis = flow_axis(&boundary, &fluid, &initial);
        let method = tables.immersion.unwrap_or_default().check()?;
        let bodies = Bodies::check(&tables.bodies, &grid, folder, flow_axis, &fluid, method)?;
        let immersion = bodies.immersed().next().map(|_| method);
        if tables.immersion.is_some() && immersion.is_none() {
            return Err(Invalid::new("immersed", "no body is immersed").help(r#"give one walls = "immersed""#));
        }
        openings::resolve(&mut boundary, &grid, &bodies, &fluid)?;
        gusts::check(&boundary, &grid)?;
        let scenery = Scenery { grid: &grid, boundary: &boundary, bodies: &bodies, lattice: fluid.lattice };
        let passage = passage::Passage::measure(scenery)?;

        let sides = (0..grid.dimensions).filter(|&axis| grid.cells[axis] > 1).map(|axis| grid.length(axis));
        let sizes = bodies.list.iter().map(|body| body.reference_length);
        let length = sizes.clone().chain(sides).reduce(f64::min).unwrap_or(grid.cell_size);
        // A non-Newtonian fluid's viscosity is settled below.
        let unsettled = fluid.clone();
        let scene = Scene {
            grid: &grid,
            fluid: &unsettled,
            boundary: &boundary,
            initial: &initial,
            bodies: &bodies.list,
            passage,
            scalars: &[],
        };
        let scalars = scalars::check(tables.scalars, &scene, &bodies)?;
        let scene = Scene { scalars: &scalars, ..scene };
        check_used(&scene)?;
        let probes = probes::check(&tables.probes, scenery, &scalars)?;
        if let Some(rheology) = &mut fluid.rheology {
            let widths = (0..grid.dimensions).filter(|&axis| !grid.periodic[axis]).map(|axis| grid.length(axis));
            let width = sizes.chain(widths).reduce(f64::min).unwrap_or(length);
            fluid.viscosity =
                rheology.settle(WALL_SHEAR * typical_speed(&scene, &tables.time)? / width) / fluid.density;
        }
        let units = Scene { fluid: &fluid, ..scene }.units(&tables.time)?;
        half::check(&fluid, &units)?;
        let sample_every = length / units.reference_velocity / SAMPLES_PER_CROSSING;
        let clock =
            tables.time.clock(units.dt, units.planned_for, sample_every, (4. * sound_crossing(&grid)) as u64)?;
        Ok(Self {
            scalars,
            tracers: tracers::check(tables.tracers, &grid, &boundary, &clock)?,
            statistics: tables.statistics.map(|table| table.check(&clock)).transpose()?,
            immersion,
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

    /// Whether a face holds the fluid still.
    pub(crate) fn rests(&self, face: &Face) -> bool {
        !self.fluid.wall_function
            && face.velocity().is_some_and(|parts| parts.iter().all(|part| part.as_constant() == Some(0.)))
    }

    /// The faces and the bodies that scalars have conditions on.
    pub(crate) fn surfaces(&self) -> (Vec<&Face>, Vec<usize>) {
        scalars::surfaces(&self.grid, &self.boundary, &self.bodies)
    }

    pub(crate) fn upstream(&self, cell: [usize; 3], velocity: [isize; 3]) -> Upstream<'_> {
        self.boundary.upstream(&self.grid, cell, velocity)
    }
}

/// Refuses settings that would change nothing, or that cannot hold.
fn check_used(&Scene { fluid, boundary, bodies, scalars, .. }: &Scene) -> Result<(), Invalid> {
    let is_free = |body: &Body| body.immersed.as_ref().is_some_and(Immersed::is_free);
    let walls = || boundary.faces().filter(|face| matches!(face.kind, FaceKind::Wall { .. }));
    if fluid.gravity.is_some()
        && !scalars.iter().any(|scalar| scalar.table.expansion.is_some())
        && !bodies.iter().any(is_free)
    {
        Err(Invalid::new("flow.gravity", "acts only on a scalar with an `expansion` and on a body with a `density`")
            .help("to pull on all of the fluid, use `acceleration`"))
    } else if !fluid.wall_function {
        Ok(())
    } else if let Some(face) = walls().find(|face| face.velocity().into_iter().flatten().any(Expr::uses_time)) {
        Err(Invalid::new(&face.key, "a wall cannot change its speed under the wall function"))
    } else if walls().next().is_none() && bodies.iter().all(|body| body.immersed.is_some()) {
        Err(Invalid::new(
            "flow.wall_function",
            "acts on faces of type wall and on bodies that are not immersed; there are none",
        ))
    } else {
        Ok(())
    }
}

/// The speed that sets a non-Newtonian fluid's typical viscosity. It must not depend on that viscosity.
fn typical_speed(scene: &Scene, time: &Time) -> Result<f64, Invalid> {
    let unsteady = scene.boundary.faces().filter_map(Face::velocity).flatten().any(Expr::uses_time)
        || scene.bodies.iter().any(|body| body.table.motion.is_some())
        || scene.scalars.iter().any(Scalar::is_buoyant);
    match scene.fluid.reference_velocity {
        Some(speed) => Ok(speed),
        None if unsteady && time.duration(1.)? != time.duration(2.)? => {
            Err(Invalid::new("flow.rheology", "needs a speed to find the time step from, but that may vary in time")
                .help("add flow.reference_velocity, or give time.end in place of time.steps"))
        }
        None => Ok(scene.units(time)?.top_speed),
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
