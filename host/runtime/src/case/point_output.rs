//! An output of points: one of the problem's sets, or what an analysis finds.

use super::{Clock, Schedule};
use crate::{Analysis, Field, PointSet};
use rheon_case::Invalid;
use rheon_io::{Format, PointWriter};
use serde_json::{Value, json};

/// A checked output of points, or of an analysis.
pub struct PointOutput {
    /// The stem of its files.
    pub name: String,
    /// The points that it holds.
    pub set: PointSet,
    /// Some of the set's.
    pub fields: Vec<Field>,
    /// When it is written, besides the first and last step.
    pub schedule: Schedule,
    /// VTK or HDF5.
    pub format: Format,
    /// Without loss.
    pub compress: bool,
    /// What finds the points, if they are not the solver's own.
    pub analysis: Option<Box<dyn Analysis>>,
}

impl PointOutput {
    /// The default fields, at the first and last step.
    pub fn of_everything(name: &str, set: PointSet) -> Self {
        let fields = set.fields.iter().filter(|field| field.by_default).cloned().collect();
        Self {
            name: name.into(),
            set,
            fields,
            schedule: Schedule::NEVER,
            format: Format::Vtk,
            compress: false,
            analysis: None,
        }
    }

    /// In the format that the table at `key` asks for, if it names one.
    pub fn written_as(self, key: &str, format: Option<Format>) -> Result<Self, Invalid> {
        let format = format.unwrap_or(self.format);
        let own = PointWriter::own_columns(format)
            .map_err(|error| Invalid::new(format!("{key}.format"), error.to_string()))?;
        super::output::check_arrays_beside(key, &self.fields, own)?;
        Ok(Self { format, ..self })
    }

    /// Picks what this output holds from the values of all the set's fields.
    pub fn select(&self, values: &[f64]) -> Vec<f64> {
        let all: Vec<_> = self.set.fields.iter().flat_map(Field::arrays).collect();
        let column_of = |name| all.iter().position(|known| *known == name).expect("one of the set's");
        let columns: Vec<_> = self.fields.iter().flat_map(Field::arrays).map(column_of).collect();
        values.chunks(all.len().max(1)).flat_map(|point| columns.iter().map(|&column| point[column])).collect()
    }

    /// What each of its frames holds.
    pub fn contents(&self) -> Value {
        let names: Vec<_> = self.fields.iter().map(|field| &field.name).collect();
        let mut contents = json!({ "points": self.set.name, "fields": names });
        if let Some(analysis) = &self.analysis {
            contents["settings"] = analysis.settings();
        }
        contents
    }

    /// Without them it has no dataset.
    pub fn has_positions(&self) -> bool {
        self.analysis.as_ref().is_none_or(|analysis| analysis.has_positions())
    }

    /// The columns of `NAME.csv` after the time, if there is such a file.
    pub fn catalogue(&self) -> Option<Vec<String>> {
        let columns = [self.set.name]
            .into_iter()
            .chain(super::AXES.into_iter().filter(|_| self.has_positions()))
            .map(String::from);
        let is_one = self.analysis.as_ref()?.is_catalogue();
        is_one.then(|| columns.chain(self.fields.iter().flat_map(Field::arrays)).collect())
    }

    /// Its entry in the resolved case.
    pub fn resolved(&self, clock: &Clock) -> Value {
        super::output::resolved(
            self.contents(),
            &self.name,
            self.schedule,
            self.has_positions().then_some(self.format),
            clock,
        )
    }
}
