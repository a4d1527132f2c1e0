//! A flow as the runtime's `Problem`.

use crate::Flow;
use crate::block;
use crate::case::{Body, CollisionKind, Face, Scalar, Turbulence, describe_span};
use anyhow::Result;
use rheon_kernels::flow::{BodyMotion, Kept, Physics, Sponge, Tuned};
use rheon_runtime::case::{AXES, Clock, Grid, rounded};
use rheon_runtime::decomposition::Block;
use rheon_runtime::{CellCosts, Fact, Field, Place, PointSet, Problem, Records, Solver, Table};
use serde_json::{Map, Value, json};

/// (tau_even - 1/2) (tau_odd - 1/2) for TRT. It puts a flat wall exactly halfway between cells.
const MAGIC: f64 = 3. / 16.;
const BODIES_SHOWN: usize = 20;

impl Flow {
    /// The acceleration at a step, in lattice units.
    pub(crate) fn acceleration(&self, step: u64) -> [f64; 3] {
        let scale = self.units.dt / self.units.velocity();
        self.fluid.acceleration.each_ref().map(|part| scale * part.eval([0.; 3], self.clock.time(step)))
    }

    pub(crate) fn physics<T: rheon_kernels::Scalar>(&self, step: u64) -> Physics<T> {
        let (rate, collision) = (1. / self.units.tau, self.fluid.collision);
        Physics {
            rate: T::from_f64(rate),
            magic: T::from_f64(MAGIC),
            smagorinsky: T::from_f64(self.fluid.constant_of(Turbulence::Smagorinsky)),
            acceleration: self.acceleration(step).map(T::from_f64),
            tuned: Tuned::for_rate(if collision == CollisionKind::Cumulant4 { rate } else { 2. }),
            kept: self.fluid.relaxation_rates.map_or(Kept::for_rates([1.; 3]), |rates| rates.kept()),
            regularised: collision == CollisionKind::Regularised,
            forced: self.acceleration(step) != [0.; 3] || self.has_own_forces().contains(&true),
        }
    }

    /// Each solid's, in lattice units.
    pub(crate) fn motions(&self) -> Vec<BodyMotion> {
        (0..self.bodies.solids.len()).map(|solid| self.bodies.motion(solid, self.units.dt, self.units.dx)).collect()
    }

    pub(crate) fn sponge(&self) -> Sponge {
        let depth = |face: &Face| face.sponge.unwrap_or(0.) / self.grid.cell_size;
        let depths = self.boundary.0.each_ref().map(|faces| faces.each_ref().map(depth));
        Sponge { grid: self.grid.cells, depths, exists: depths != [[0.; 2]; 3] }
    }

    /// Whether each cell has a relaxation rate of its own.
    pub(crate) fn has_own_rates(&self) -> bool {
        self.rates_follow_the_flow() || self.sponge().exists
    }

    pub(crate) fn rates_follow_the_flow(&self) -> bool {
        self.fluid.turbulence == Turbulence::Wale || self.fluid.rheology.is_some() || self.fluid.wall_function
    }

    /// Whether each cell has an acceleration of its own along each axis.
    pub(crate) fn has_own_forces(&self) -> [bool; 3] {
        let (lifted, immersed) = (self.is_lifted(), self.immersion.is_some());
        [0, 1, 2].map(|axis| lifted[axis] || (immersed && axis < self.grid.dimensions))
    }

    /// Whether buoyancy acts along each axis.
    pub(crate) fn is_lifted(&self) -> [bool; 3] {
        self.fluid.gravity.unwrap_or_default().map(|part| part != 0. && self.scalars.iter().any(Scalar::is_buoyant))
    }

    fn body_facts(&self) -> Fact {
        let grid = &self.grid;
        let section: f64 =
            (0..grid.dimensions).filter(|&axis| axis != self.flow_axis).map(|axis| grid.length(axis)).product();
        let blockage =
            |body: &Body| (!body.table.container && !body.table.is_voxels()).then(|| body.frontal_area / section);
        let as_json = |body: &Body| {
            let metres = |corner: [f64; 3]| {
                (0..grid.dimensions).map(|axis| grid.coordinate(axis, corner[axis])).collect::<Vec<_>>()
            };
            json!({
                "name": body.name, "min": metres(body.bounds.min), "max": metres(body.bounds.max),
                "triangles": body.mesh.map(|counts| counts[0]), "open_edges": body.mesh.map(|counts| counts[1]),
                "blockage": blockage(body), "reference_area": body.reference_area, "reference_length": body.reference_length,
            })
        };
        let as_line = |fact: Fact, body: &Body| {
            let mesh = body.mesh.map(|[triangles, open]| format!("; {triangles} triangles, {open} open edges"));
            let blockage = blockage(body)
                .map(|share| format!("; blockage {}% along {}", rounded(100. * share, 3), AXES[self.flow_axis]));
            let span = describe_span(&body.bounds, grid);
            fact.shown(
                "body",
                format!("{}: {span}{}{}", body.name, mesh.unwrap_or_default(), blockage.unwrap_or_default()),
            )
        };
        self.bodies
            .list
            .iter()
            .take(BODIES_SHOWN)
            .fold(Fact::new("bodies", self.bodies.list.iter().map(as_json).collect::<Value>()), as_line)
    }

    fn scalar_facts(&self) -> Fact {
        let peclet = |scalar: &Scalar| self.units.top_speed * self.units.dx / scalar.least_diffusivity;
        let as_json = |scalar: &Scalar| json!({ "name": scalar.table.name, "cell_peclet": peclet(scalar) });
        let as_line = |fact: Fact, scalar: &Scalar| {
            fact.shown(
                "scalar",
                format!("{}: Peclet number {} over a cell", scalar.table.name, rounded(peclet(scalar), 3)),
            )
        };
        self.scalars.iter().fold(Fact::new("scalars", self.scalars.iter().map(as_json).collect::<Value>()), as_line)
    }

    pub(crate) fn reynolds(&self) -> f64 {
        self.units.reference_velocity * self.length / self.fluid.viscosity
    }
}

impl Problem for Flow {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn clock(&self) -> &Clock {
        &self.clock
    }

    fn fields(&self) -> Vec<Field> {
        self.grid_fields()
    }

    fn point_sets(&self) -> Vec<PointSet> {
        self.points()
    }

    fn tables(&self) -> Vec<Table> {
        self.report_tables()
    }

    fn facts(&self) -> Vec<Fact> {
        let (fluid, units) = (&self.fluid, &self.units);
        let word = |value: Value| value.as_str().unwrap_or_default().to_owned();
        let method = [json!(fluid.lattice), json!(fluid.collision), json!(fluid.precision), json!(fluid.storage)];
        let (mach, speed, size) =
            (units.mach(units.top_speed), rounded(units.reference_velocity, 4), rounded(self.length, 4));
        vec![
            Fact::new("dt", units.dt)
                .shown("time step", format!("{} s ({})", rounded(units.dt, 4), units.limit.describe())),
            Fact::new("dt_limit", json!(units.limit)),
            Fact::new("lattice", method[0].clone()).shown("method", method.clone().map(word).join(", ")),
            Fact::new("collision", method[1].clone()),
            Fact::new("precision", method[2].clone()),
            Fact::new("storage", method[3].clone()),
            Fact::new("reynolds", self.reynolds())
                .shown("Reynolds number", format!("{} ({speed} m/s over {size} m)", rounded(self.reynolds(), 4))),
            Fact::new("mach", mach).shown("Mach number", format!("{} on the lattice", rounded(mach, 3))),
            Fact::new("tau", units.tau).shown("relaxation time", format!("0.5 + {}", rounded(units.tau - 0.5, 3))),
            self.body_facts(),
            self.scalar_facts(),
        ]
        .into_iter()
        .chain(self.boundary.waveform_facts())
        .collect()
    }

    fn resolved(&self) -> Map<String, Value> {
        let mut fluid = json!(self.fluid);
        fluid["reference_velocity"] = self.units.reference_velocity.into();
        fluid["ambient_pressure"] = self.units.ambient_pressure.into();
        let faces = self.boundary.faces().filter(|face| face.axis < self.grid.dimensions);
        let bodies = self.bodies.list.iter().map(|body| {
            let mut table = json!(body.table);
            table["name"] = body.name.clone().into();
            table["reference_area"] = body.reference_area.into();
            table["reference_length"] = body.reference_length.into();
            table["file_checksum"] = json!(body.checksum);
            table
        });
        let if_any = |tables: Vec<Value>| json!((!tables.is_empty()).then_some(tables));
        let tables = [
            ("flow", fluid),
            ("initial", json!(self.initial)),
            ("boundary", faces.map(|face| (face.name(), json!(face))).collect()),
            ("body", bodies.collect()),
            ("probe", json!(self.probe_tables)),
            ("scalar", if_any(self.scalars.iter().map(|scalar| json!(scalar.table)).collect())),
            ("tracer", if_any(self.tracers.iter().map(|set| json!(set.table)).collect())),
            ("statistics", json!(self.statistics)),
            ("immersed", json!(self.immersion)),
        ];
        tables.into_iter().map(|(name, table)| (name.into(), table)).collect()
    }

    fn memory(&self, block: &Block, on_gpu: bool, fields: &[Field]) -> u64 {
        block::footprint(self, block, on_gpu, fields) as u64
    }

    fn cell_costs(&self) -> Option<CellCosts<'_>> {
        self.costs_by_bodies()
    }

    fn preview(&self, path: &std::path::Path) -> Result<bool> {
        self.initial.earlier_run.as_ref().map(|path| block::EarlierRun::open(path, &self.grid)).transpose()?;
        self.draw_bodies(path)
    }

    fn findings(&self, records: &Records) -> Map<String, Value> {
        Flow::findings(self, records)
    }

    fn start<'a>(&'a self, place: Place<'a>, fields: &[Field], filled: bool) -> Result<Box<dyn Solver + 'a>> {
        block::start(self, place, fields, filled)
    }
}
