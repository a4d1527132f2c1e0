//! An `[[output]]` of one of the problem's sets of points.

use super::{Clock, Schedule};
use crate::{Field, PointSet};
use rheon_io::Format;
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct PointOutput {
    pub name: String,
    pub set: PointSet,
    /// Some of the set's.
    pub fields: Vec<Field>,
    pub schedule: Schedule,
    pub compress: bool,
}

impl PointOutput {
    pub const FORMAT: Format = Format::Vtk;

    /// The default fields, at the first and last step.
    pub fn of_everything(name: &str, set: PointSet) -> Self {
        let fields = set.fields.iter().filter(|field| field.by_default).cloned().collect();
        Self { name: name.into(), set, fields, schedule: Schedule::NEVER, compress: false }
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
        json!({ "points": self.set.name, "fields": self.fields.iter().map(|field| &field.name).collect::<Vec<_>>() })
    }

    pub fn resolved(&self, clock: &Clock) -> Value {
        super::output::resolved(self.contents(), &self.name, self.schedule, Some(Self::FORMAT), clock)
    }
}
