//! Analysis inside a run of any solver: `[[cluster]]`, `[[sample]]` and `[[spectrum]]`.

mod catalogue;
mod cluster;
mod fourier;
mod sample;
mod sampler;
mod spectrum;

pub use cluster::ClusterTable;
pub use sample::SampleTable;
pub use spectrum::SpectrumTable;

use rheon_case::{CaseError, Invalid, Source};
use rheon_runtime::case::{Grid, PointOutput, Schedule, check_arrays, check_count};
use rheon_runtime::{Analysis, Field, Plan, PointSet, Problem};
use rheon_search::Sides;
use serde::de::DeserializeOwned;

/// Of each kind.
const MOST_TABLES: usize = 256;

/// Adds the case's analyses to its plan.
pub fn add_to(plan: &mut Plan, source: &Source) -> Result<(), CaseError> {
    add_each(plan, source, "cluster", ClusterTable::check)?;
    add_each(plan, source, "spectrum", SpectrumTable::check)?;
    add_each(plan, source, "sample", |table: &SampleTable, key, problem| table.check(key, problem, source.folder()))
}

fn add_each<T: DeserializeOwned>(
    plan: &mut Plan,
    source: &Source,
    kind: &str,
    check: impl Fn(&T, &str, &dyn Problem) -> Result<PointOutput, Invalid>,
) -> Result<(), CaseError> {
    let tables: Vec<T> = source.optional(kind)?.unwrap_or_default();
    let add = |(number, table)| {
        let key = format!("{kind}[{number}]");
        let output = check(table, &key, &*plan.problem)?;
        check_arrays(&key, &output.fields)?;
        plan.add(&key, output)
    };
    let added = check_count(kind, tables.len(), MOST_TABLES).and_then(|()| tables.iter().enumerate().try_for_each(add));
    added.map_err(|invalid| source.locate(invalid))
}

fn output(
    name: &str,
    kind: &'static str,
    fields: Vec<Field>,
    schedule: Schedule,
    analysis: impl Analysis + 'static,
) -> PointOutput {
    let set = PointSet { name: kind, fields: fields.clone(), by_default: false };
    PointOutput { fields, schedule, analysis: Some(Box::new(analysis)), ..PointOutput::of_everything(name, set) }
}

/// The domain's period, in cells.
fn sides(grid: &Grid) -> Sides {
    std::array::from_fn(|axis| if grid.periodic[axis] { grid.cells[axis] as f64 } else { f64::INFINITY })
}

/// The problem's fields but the cell type, and the cell type.
fn grid_fields(problem: &dyn Problem) -> (Vec<Field>, Field) {
    let mut fields = problem.fields();
    let cell_type = fields.pop().expect("the last is the cell type");
    (fields, cell_type)
}
