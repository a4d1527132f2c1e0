//! Where a `[[source]]` or `[[receiver]]` is: at a point, along a line, or over a patch.

use super::ModelGrid;
use rheon_case::Invalid;
use schemars::JsonSchema;
use serde::Deserialize;
use std::array::from_fn;

/// Of a shot's traces, and of a survey's shots.
pub const MOST_PLACES: usize = 1 << 22;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a whole number, or two for a patch")]
pub enum Count {
    Line(usize),
    Patch([usize; 2]),
}

pub struct Places<'a> {
    pub at: &'a Option<Vec<f64>>,
    pub from: &'a Option<Vec<f64>>,
    pub to: &'a Option<Vec<f64>>,
    pub count: &'a Option<Count>,
}

impl Places<'_> {
    pub fn is_given(&self) -> bool {
        self.at.is_some() || self.from.is_some() || self.to.is_some() || self.count.is_some()
    }

    /// `room` is how many more there may be.
    pub fn points(&self, key: &str, grid: &ModelGrid, room: usize) -> Result<Vec<[f64; 3]>, Invalid> {
        let point = |name: &str, values: &[f64]| grid.vector(&format!("{key}.{name}"), values);
        let (from, to, count) = match (self.at, self.from, self.to, self.count) {
            (Some(at), None, None, None) => (point("at", at)?, point("at", at)?, &Count::Line(1)),
            (None, Some(from), Some(to), Some(count)) => (point("from", from)?, point("to", to)?, count),
            _ => return Err(Invalid::new(key, "needs either `at`, or all of `from`, `to` and `count`")),
        };
        let invalid = |problem: &str| Err(Invalid::new(format!("{key}.count"), problem));
        let (along, across) = match *count {
            Count::Line(count) => (count, 1),
            Count::Patch(_) if grid.axes == 2 || from[2] != to[2] => return invalid("a patch is level, and needs 3-D"),
            Count::Patch([along, across]) => (along, across),
        };
        if along == 0 || across == 0 {
            return invalid("must be at least 1");
        } else if along.saturating_mul(across) > room {
            return invalid("makes more than the 2^22 that there may be");
        }
        let place = |axis: usize, number: usize| {
            let is_across = axis == 1 && matches!(count, Count::Patch(_));
            let (step, all) = if is_across { (number / along, across) } else { (number % along, along) };
            from[axis] + (to[axis] - from[axis]) * step as f64 / (all - 1).max(1) as f64
        };
        Ok((0..along * across).map(|number| from_fn(|axis| place(axis, number))).collect())
    }

    /// The same, if all are in the model.
    pub fn points_inside(&self, key: &str, grid: &ModelGrid, room: usize) -> Result<Vec<[f64; 3]>, Invalid> {
        let points = self.points(key, grid, room)?;
        points.iter().try_for_each(|&point| grid.check_inside(point)).map_err(|problem| Invalid::new(key, problem))?;
        Ok(points)
    }
}

/// The keys of a table that say where it is.
macro_rules! places {
    ($table:expr) => {
        $crate::case::places::Places { at: &$table.at, from: &$table.from, to: &$table.to, count: &$table.count }
    };
}

pub(crate) use places;
