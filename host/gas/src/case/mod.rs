//! A case with a `[gas]` table.

mod boundary;
mod given;
mod stirring;

pub use boundary::Boundary;
pub use given::Given;
pub use stirring::Stirring;

use given::GivenTable;
use rheon_case::{CaseError, Invalid, Source, TopTable};
use rheon_io::Element;
use rheon_kernels::gas::{DENSITY, Ideal, Values};
use rheon_kernels::grid::Region;
use rheon_runtime::Plan;
use rheon_runtime::case::{Clock, Domain, Faces, Grid, Time, positive, rounded};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::array::from_fn;

/// The plan looks at the first state in about this many cells.
const CELLS_LOOKED_AT: f64 = 40_000.;
const SAMPLES_PER_CROSSING: f64 = 20.;

/// A checked case with a `[gas]` table.
pub struct Gas {
    pub(crate) grid: Grid,
    pub(crate) clock: Clock,
    pub(crate) table: GasTable,
    pub(crate) initial: Given,
    /// The root mean square of a random velocity that is added to it.
    pub(crate) initial_stirring: Option<f64>,
    pub(crate) boundary: Boundary,
    pub(crate) has_material: bool,
    pub(crate) units: Units,
}

/// The ideal gas, and the method.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GasTable {
    /// The ratio of specific heats, above 1.
    pub gamma: f64,
    /// Default `f64`.
    #[serde(default)]
    pub precision: Precision,
    /// The share of a cell that the fastest signal crosses in a step; at most 1. Default 0.8.
    #[serde(default = "usual_courant", alias = "cfl")]
    #[schemars(extend("aliases" = ["cfl"]))]
    pub courant: f64,
    /// In m/s^2. Default 0.
    gravity: Option<Vec<f64>>,
    /// Drives turbulence.
    pub stirring: Option<Stirring>,
    /// Of all that is random. Default 0.
    #[serde(default)]
    pub seed: u64,
}

fn usual_courant() -> f64 {
    0.8
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// Single precision.
    F32,
    /// Double precision.
    #[default]
    F64,
}

impl Precision {
    pub fn element(self) -> Element {
        if self == Self::F32 { Element::F32 } else { Element::F64 }
    }
}

/// The state's units. They keep its numbers in the range of `f32`, and as powers of two change none of their digits.
#[derive(Clone, Copy)]
pub struct Units {
    pub density: f64,
    pub speed: f64,
}

impl Units {
    /// From primitive values in SI units.
    pub fn scaled(self, [density, u, v, w, pressure, material]: Values<f64>) -> Values<f64> {
        let [u, v, w] = [u, v, w].map(|part| part / self.speed);
        [density / self.density, u, v, w, pressure / self.pressure(), material]
    }

    pub fn pressure(self) -> f64 {
        self.density * self.speed * self.speed
    }
}

impl Gas {
    /// Those of a case besides [`Plan::TABLES`].
    pub const TABLES: [TopTable; 3] = [
        TopTable::required::<GasTable>("gas"),
        TopTable::required::<GivenTable>("initial"),
        TopTable::required::<Faces<boundary::FaceTable>>("boundary"),
    ];

    /// Looks at the first state in a spread of cells, to choose units and estimate the steps.
    pub fn read(source: &Source) -> Result<Self, CaseError> {
        if source.has("flow") {
            return Err(source.locate(
                Invalid::new("flow", "`gas` is set too, and each picks a solver").help("keep one of the two"),
            ));
        }
        source.allow_only(&[&Plan::TABLES[..], &Self::TABLES.map(|table| table.name)].concat())?;
        let (domain, table, time) = (source.required("domain")?, source.required("gas")?, source.required("time")?);
        Self::check(domain, table, source.required("initial")?, source.required("boundary")?, time)
            .map_err(|invalid| source.locate(invalid))
    }

    fn check(
        domain: Domain,
        mut table: GasTable,
        initial: GivenTable,
        faces: Faces<boundary::FaceTable>,
        time: Time,
    ) -> Result<Self, Invalid> {
        let mut grid = domain.grid()?;
        if table.gamma <= 1. {
            return Err(Invalid::new("gas.gamma", format!("must be above 1, not {}", table.gamma))
                .help("air has 1.4; 1.001 is nearly isothermal"));
        }
        if positive("gas.courant", table.courant)? > 1. {
            return Err(Invalid::new("gas.courant", format!("must be at most 1, not {}", table.courant)));
        }
        table.gravity = table.gravity.map(|gravity| grid.vector("gas.gravity", &gravity).map(Vec::from)).transpose()?;
        table.stirring.as_ref().map(|stirring| stirring.check(&grid)).transpose()?;
        let initial_stirring =
            initial.stirring.map(|speed| stirring::check_strength("initial.stirring", speed, &grid)).transpose()?;
        let (boundary, initial) = (Boundary::check(&faces, &grid)?, initial.check("initial", &grid)?);
        grid.periodic = boundary.periodic();
        let has_material =
            boundary.inlets().map(|(.., inlet)| inlet).chain([&initial]).any(|given| given.material.is_some());

        let gas = Ideal::<f64>::new(table.gamma);
        let inlets = boundary.inlets().map(|(axis, side, inlet)| (inlet, Some((axis, side))));
        let (mut density, mut speed) = (0f64, 0f64);
        for (given, face) in inlets.chain([(&initial, None)]) {
            for values in some_cells(&grid, face).map(|point| given.at(&grid, point, 0.)) {
                let values = values?;
                (density, speed) = (density.max(values[DENSITY]), speed.max(gas.signal(values)));
            }
        }
        let speed = speed + 2. * initial_stirring.unwrap_or(0.);
        if let Some(dt) = time.dt()?.filter(|dt| dt * speed > grid.cell_size) {
            let courant = rounded(dt * speed / grid.cell_size, 3);
            return Err(Invalid::new(
                "time.dt",
                format!("gives a Courant number of {courant} at the start, and above 1 is unstable"),
            )
            .help("remove it, and each step's length is chosen"));
        }
        let sides = (0..grid.dimensions).filter(|&axis| grid.cells[axis] > 1).map(|axis| grid.length(axis));
        let crossing = sides.reduce(f64::min).unwrap_or(grid.cell_size) / speed;
        let sample_every =
            time.end().filter(|&end| end > 0.).map_or(crossing, |end| end.min(crossing)) / SAMPLES_PER_CROSSING;
        let response = 4 * grid.cells.into_iter().fold(0, usize::max) as u64;
        let clock = time.clock_or_chosen(table.courant * grid.cell_size / speed, sample_every, response)?;
        let [density, speed] = [density, speed].map(|value| libm::scalbn(1., libm::ilogb(value)));
        Ok(Self {
            grid,
            clock,
            table,
            initial,
            initial_stirring,
            boundary,
            has_material,
            units: Units { density, speed },
        })
    }

    pub(crate) fn gravity(&self) -> [f64; 3] {
        from_fn(|axis| self.table.gravity.as_ref().map_or(0., |gravity| gravity[axis]))
    }

    /// How many values a cell stores.
    pub(crate) fn arrays(&self) -> usize {
        5 + usize::from(self.has_material)
    }

    /// The centre of a cell, or its place on a face.
    pub(crate) fn point(grid: &Grid, cell: [usize; 3], face: Option<(usize, usize)>) -> [f64; 3] {
        let mut point = grid.centre(cell);
        if let Some((axis, side)) = face {
            point[axis] = grid.origin[axis] + side as f64 * grid.length(axis);
        }
        point
    }
}

/// An even spread of the grid's cells, with those in its middle and its corners.
fn some_cells(grid: &Grid, face: Option<(usize, usize)>) -> impl Iterator<Item = [f64; 3]> {
    let most = CELLS_LOOKED_AT.powf(1. / grid.dimensions as f64) as usize | 1;
    let counts = from_fn(|axis| if face.is_some_and(|face| face.0 == axis) { 1 } else { most.min(grid.cells[axis]) });
    let cell =
        move |place: [usize; 3]| from_fn(|axis| place[axis] * (grid.cells[axis] - 1) / (counts[axis] - 1).max(1));
    Region::whole(counts).iter().map(move |place| Gas::point(grid, cell(place), face))
}
