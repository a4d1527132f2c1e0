//! A whole checked case: a solver's problem, and what is to be written of it.

use crate::Problem;
use crate::case::{CheckpointTable, Checkpoints, Output, OutputTable, PointOutput, check_name};
use rheon_case::{CaseError, Invalid, Source};
use serde_json::Value;

/// All that a run needs to know of its case.
pub struct Plan {
    /// The solver's part.
    pub problem: Box<dyn Problem>,
    /// Of fields on the grid.
    pub outputs: Vec<Output>,
    /// Of the problem's sets of points, and of analyses.
    pub point_outputs: Vec<PointOutput>,
    /// When the state is saved.
    pub checkpoints: Checkpoints,
    /// Whether its state is a farm's, from which no ordinary run can go on.
    pub is_farmed: bool,
}

impl Plan {
    /// The top-level tables that every solver has.
    pub const TABLES: [&str; 7] = ["domain", "time", "output", "checkpoint", "cluster", "sample", "spectrum"];

    /// Checks the case's `[[output]]` and `[checkpoint]` against the problem. Analyses are added later.
    pub fn new(source: &Source, problem: Box<dyn Problem>) -> Result<Self, CaseError> {
        let tables: Vec<OutputTable> = source.optional("output")?.unwrap_or_default();
        let (outputs, point_outputs) =
            Output::check_all(&tables, &*problem, source.folder()).map_err(|invalid| source.locate(invalid))?;
        let checkpoints = source.optional::<CheckpointTable>("checkpoint")?.unwrap_or_default().check();
        Ok(Self {
            problem,
            outputs,
            point_outputs,
            checkpoints: checkpoints.map_err(|invalid| source.locate(invalid))?,
            is_farmed: false,
        })
    }

    /// Adds the output of an analysis, whose table has this key.
    pub fn add(&mut self, key: &str, output: PointOutput) -> Result<(), Invalid> {
        check_name(&format!("{key}.name"), &output.name)?;
        let taken =
            self.outputs.iter().map(|other| &*other.name).chain(self.point_outputs.iter().map(|other| &*other.name));
        Output::check_name_is_free(key, &output.name, &*self.problem, taken)?;
        self.point_outputs.push(output);
        Ok(())
    }

    pub(crate) fn analyses(&self) -> impl Iterator<Item = &dyn crate::Analysis> {
        self.point_outputs.iter().filter_map(|output| output.analysis.as_deref())
    }

    /// The most that an analysis takes for each cell: for the fields that it observes, and with its work on the host.
    pub fn analysis_bytes(&self) -> [usize; 2] {
        self.analyses().fold([0; 2], |[fields, all], analysis| {
            let observed = analysis.observes().iter().map(crate::Field::bytes).sum();
            [fields.max(observed), all.max(observed + analysis.working_bytes())]
        })
    }

    /// The fields that any output holds on the grid, or any analysis observes.
    pub fn fields(&self) -> Vec<crate::Field> {
        let observed = self.analyses().flat_map(|analysis| analysis.observes());
        self.outputs.iter().flat_map(|output| &output.fields).chain(observed).cloned().collect()
    }

    /// The case, with every default filled in.
    pub fn resolved(&self) -> Value {
        let clock = self.problem.clock();
        let mut case = serde_json::Map::from_iter([("domain".into(), self.problem.grid().resolved())]);
        case.extend(self.problem.resolved());
        case.insert("time".into(), clock.resolved());
        let of_points = self.point_outputs.iter().map(|output| output.resolved(clock));
        case.insert(
            "output".into(),
            self.outputs.iter().map(|output| output.resolved(clock)).chain(of_points).collect(),
        );
        case.insert("checkpoint".into(), self.checkpoints.resolved());
        case.insert("farm".into(), self.is_farmed.then_some(true).into());
        without_nulls(case.into())
    }
}

/// A resolved case leaves out what is not set.
pub fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(table) => table
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
