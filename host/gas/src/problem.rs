//! A gas as the runtime's `Problem`.

use crate::block::{self, GasBlock};
use crate::case::{Gas, Precision};
use anyhow::Result;
use rheon_io::Element;
use rheon_runtime::case::{Clock, Grid, Pace, rounded};
use rheon_runtime::decomposition::Block;
use rheon_runtime::{Fact, Field, Place, Problem, Records, Shape, Solver, Table};
use serde_json::{Map, Value, json};

impl Problem for Gas {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn clock(&self) -> &Clock {
        &self.clock
    }

    fn fields(&self) -> Vec<Field> {
        let real =
            |name, unit, shape, by_default| Field::new(name, unit, shape, self.table.precision.element(), by_default);
        let mut fields = vec![
            real("density", "kg/m^3", Shape::Scalar, true),
            real("velocity", "m/s", Shape::Vector, true),
            real("pressure", "Pa", Shape::Scalar, true),
            real("mach", "", Shape::Scalar, false),
            real("vorticity", "1/s", Shape::Axial, false),
            real("q_criterion", "1/s^2", Shape::Scalar, false),
        ];
        fields.extend(self.has_material.then(|| real("material", "", Shape::Scalar, true)));
        fields.push(Field::new(Field::CELL_TYPE, "", Shape::Scalar, Element::I32, true));
        fields
    }

    fn tables(&self) -> Vec<Table> {
        vec![self.history()]
    }

    fn facts(&self) -> Vec<Fact> {
        let (dt, precision) = (rounded(self.clock.dt, 3), json!(self.table.precision));
        let step = match self.clock.pace {
            Pace::Fixed => format!("{dt} s, as the case sets it"),
            Pace::Chosen { .. } => {
                format!("about {dt} s, chosen at each step for a Courant number of {}", self.table.courant)
            }
        };
        let method = format!("PPM, gamma {}, {}", self.table.gamma, precision.as_str().unwrap_or_default());
        vec![
            Fact::new("dt", self.clock.dt).shown("time step", step),
            Fact::new("precision", precision).shown("method", method),
        ]
    }

    fn resolved(&self) -> Map<String, Value> {
        let mut initial = json!(self.initial);
        initial["stirring"] = json!(self.initial_stirring);
        let tables = [("gas", json!(self.table)), ("initial", initial), ("boundary", self.boundary.resolved())];
        tables.into_iter().map(|(name, table)| (name.into(), table)).collect()
    }

    fn memory(&self, block: &Block, _: bool, _: &[Field]) -> u64 {
        let bytes = self.table.precision.element().bytes();
        (block::layout(self, block.region.size, bytes).length * bytes) as u64
    }

    fn findings(&self, records: &Records) -> Map<String, Value> {
        let history = &records.of("history")[0];
        Map::from_iter([("repaired_cells".into(), (history.last("repaired_cells") as u64).into())])
    }

    fn start<'a>(&'a self, place: Place<'a>, _: &[Field], filled: bool) -> Result<Box<dyn Solver + 'a>> {
        Ok(match self.table.precision {
            Precision::F32 => Box::new(GasBlock::<f32>::new(self, place, filled)?),
            Precision::F64 => Box::new(GasBlock::<f64>::new(self, place, filled)?),
        })
    }
}
