//! The `[heat]` table of a case, checked.

use crate::block::HeatBlock;
use anyhow::Result;
use rheon_case::{CaseError, Expr, Invalid, Source};
use rheon_io::Element;
use rheon_runtime::case::{Clock, Domain, Grid, Time, positive};
use rheon_runtime::decomposition::Block;
use rheon_runtime::{Field, Place, Problem, Shape, Solver, Table};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const SAMPLES: f64 = 100.;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct HeatTable {
    /// m^2/s.
    pub diffusivity: f64,
    /// Kelvins, as an expression of position.
    pub initial: Expr,
}

/// Conduction in a periodic box.
pub struct Heat {
    pub grid: Grid,
    pub clock: Clock,
    pub table: HeatTable,
}

impl Heat {
    pub fn read(source: &Source) -> Result<Self, CaseError> {
        source.allow_only(&["domain", "heat", "time", "output", "checkpoint"])?;
        let (domain, table, time) = (source.required("domain")?, source.required("heat")?, source.required("time")?);
        Self::check(domain, table, time).map_err(|invalid| source.locate(invalid))
    }

    fn check(domain: Domain, table: HeatTable, time: Time) -> Result<Self, Invalid> {
        let mut grid = domain.grid()?;
        grid.periodic[..grid.dimensions].fill(true);
        let stable =
            grid.cell_size.powi(2) / (2. * grid.dimensions as f64 * positive("heat.diffusivity", table.diffusivity)?);
        let dt = time.dt()?.unwrap_or(stable / 2.);
        if dt > stable {
            return Err(Invalid::new("time.dt", format!("is unstable above {stable:.3e} s")));
        }
        // The step does not depend on how far ahead the run is planned, so a later end can extend it.
        Ok(Self { clock: time.clock(dt, 0., time.duration(dt)? / SAMPLES, 0)?, grid, table })
    }
}

impl Problem for Heat {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn clock(&self) -> &Clock {
        &self.clock
    }

    fn fields(&self) -> Vec<Field> {
        let field = |name, unit, element| Field::new(name, unit, Shape::Scalar, element, true);
        vec![field("temperature", "K", Element::F64), field(Field::CELL_TYPE, "", Element::I32)]
    }

    fn tables(&self) -> Vec<Table> {
        let (columns, plotted) = (vec!["mean".into(), "spread".into()], vec![("spread".into(), "K".into())]);
        vec![Table { name: "history", label: None, columns, rows: 1, plotted, plotted_after: 0. }]
    }

    fn resolved(&self) -> Map<String, Value> {
        Map::from_iter([("heat".into(), json!(self.table))])
    }

    fn memory(&self, block: &Block, _on_gpu: bool, _fields: &[Field]) -> u64 {
        (2 * size_of::<f64>() * block.region.size.map(|cells| cells + 2).iter().product::<usize>()) as u64
    }

    fn start<'a>(&'a self, place: Place<'a>, _fields: &[Field], filled: bool) -> Result<Box<dyn Solver + 'a>> {
        Ok(Box::new(HeatBlock::new(self, place, filled)?))
    }
}
