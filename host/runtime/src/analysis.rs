//! Points that are found in a solver's state while it runs.

use crate::{Field, Place, Points, Solver};
use anyhow::Result;

/// Finds this rank's points in the present state. Collective.
pub type Analyst<'a> = Box<dyn FnMut(&mut dyn Solver) -> Result<Points> + 'a>;

/// The source of a [`PointOutput`](crate::case::PointOutput) that is none of the problem's own sets.
pub trait Analysis: Send + Sync {
    /// What decides its points, with every default filled in.
    fn settings(&self) -> serde_json::Value;

    /// The fields that it observes on the grid.
    fn observes(&self) -> &[Field];

    /// The host's memory that it takes for each cell besides those, where that is known.
    fn working_bytes(&self) -> usize {
        0
    }

    /// Whether its points lie in space. If not, they are only the rows of its catalogue.
    fn has_positions(&self) -> bool {
        true
    }

    /// Whether its points are also the rows of `NAME.csv`.
    fn is_catalogue(&self) -> bool;

    /// Between its points, by their ids.
    fn triangles(&self) -> &[[u32; 3]];

    /// Makes this rank's analyst, which a run calls for each frame.
    fn start<'a>(&'a self, place: Place<'a>) -> Analyst<'a>;
}
