//! A flow as the runtime's `Problem`.

use crate::Flow;
use crate::block;
use crate::case::{CollisionKind, FaceKind};
use anyhow::Result;
use rheon_io::Element;
use rheon_kernels::Scalar;
use rheon_kernels::flow::Physics;
use rheon_runtime::case::{Clock, Grid, rounded};
use rheon_runtime::decomposition::{Block, Side};
use rheon_runtime::{Fact, Field, Place, Problem, Shape, Solver, Table};
use serde_json::{Map, Value, json};

/// (tau_even - 1/2) (tau_odd - 1/2) for TRT. It puts a flat wall exactly halfway between cells.
const MAGIC: f64 = 3. / 16.;
/// For each link through a face: an entry in a list, or a value in each of two messages.
const BYTES_PER_FACE_LINK: usize = 24;

impl Flow {
    /// The acceleration at a step, in lattice units.
    pub(crate) fn acceleration(&self, step: u64) -> [f64; 3] {
        let scale = self.units.dt / self.units.velocity();
        self.fluid.acceleration.each_ref().map(|part| scale * part.eval([0.; 3], self.clock.time(step)))
    }

    pub(crate) fn physics<T: Scalar>(&self, step: u64) -> Physics<T> {
        let tau = self.units.tau;
        let odd_tau = if self.fluid.collision == CollisionKind::Trt { 0.5 + MAGIC / (tau - 0.5) } else { tau };
        Physics {
            rate: T::from_f64(1. / tau),
            odd_rate: T::from_f64(1. / odd_tau),
            acceleration: self.acceleration(step).map(T::from_f64),
        }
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
        let real = self.fluid.precision.element();
        let pressure = if self.units.ambient_pressure == 0. { real } else { Element::F64 };
        let field = |name, unit, shape, element, by_default| Field { name, unit, shape, element, by_default };
        vec![
            field("velocity", "m/s", Shape::Vector, real, true),
            field("pressure", "Pa", Shape::Scalar, pressure, true),
            field("density", "kg/m^3", Shape::Scalar, real, false),
            field(Field::CELL_TYPE, "", Shape::Scalar, Element::I32, true),
        ]
    }

    fn tables(&self) -> Vec<Table> {
        self.report_tables()
    }

    fn facts(&self) -> Vec<Fact> {
        let (fluid, units) = (&self.fluid, &self.units);
        let word = |value: Value| value.as_str().unwrap_or_default().to_owned();
        let method = [json!(fluid.lattice), json!(fluid.collision), json!(fluid.precision)];
        let (mach, speed, size) = (units.mach(units.top_speed), rounded(units.reference_velocity, 4), rounded(self.length, 4));
        vec![
            Fact::new("dt", units.dt).shown("time step", format!("{} s ({})", rounded(units.dt, 4), units.limit.describe())),
            Fact::new("dt_limit", json!(units.limit)),
            Fact::new("lattice", method[0].clone()).shown("method", method.clone().map(word).join(", ")),
            Fact::new("collision", method[1].clone()),
            Fact::new("precision", method[2].clone()),
            Fact::new("reynolds", self.reynolds())
                .shown("Reynolds number", format!("{} ({speed} m/s over {size} m)", rounded(self.reynolds(), 4))),
            Fact::new("mach", mach).shown("Mach number", format!("{} on the lattice", rounded(mach, 3))),
            Fact::new("tau", units.tau).shown("relaxation time", format!("0.5 + {}", rounded(units.tau - 0.5, 3))),
        ]
    }

    fn resolved(&self) -> Map<String, Value> {
        let mut fluid = json!(self.fluid);
        fluid["reference_velocity"] = self.units.reference_velocity.into();
        let faces = self.boundary.faces().filter(|face| face.axis < self.grid.dimensions);
        let bodies = self.bodies.iter().map(|body| {
            let mut table = json!(body.table);
            table["name"] = body.name.clone().into();
            table
        });
        let tables = [
            ("flow", fluid),
            ("initial", json!(self.initial)),
            ("boundary", faces.map(|face| (face.name(), json!(face))).collect()),
            ("body", bodies.collect()),
        ];
        tables.into_iter().map(|(name, table)| (name.into(), table)).collect()
    }

    fn memory(&self, block: &Block, on_gpu: bool) -> u64 {
        let (directions, bytes) = (self.fluid.lattice.directions(), self.fluid.precision.element().bytes());
        let cells = block.region.cells();
        let listed = self.boundary.faces().filter(|face| {
            block.sides[face.axis][face.side] == Side::Remote
                || matches!(face.kind, FaceKind::Inlet { .. } | FaceKind::Outlet { .. })
        });
        let face_cells: usize = listed.map(|face| cells / block.region.size[face.axis]).sum();
        let owners = if self.bodies.is_empty() { 0 } else { cells * size_of::<u16>() };
        let populations = block::layout(block, directions, bytes, on_gpu).length * bytes;
        (populations + owners + face_cells * directions / 3 * BYTES_PER_FACE_LINK) as u64
    }

    fn start<'a>(&'a self, place: Place<'a>) -> Result<Box<dyn Solver + 'a>> {
        block::start(self, place)
    }
}
