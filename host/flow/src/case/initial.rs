//! `[initial]`: the flow at time 0.

use super::vector_field;
use rheon_case::{Expr, Invalid};
use rheon_runtime::case::Grid;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InitialTable {
    velocity: Option<Vec<Expr>>,
    pressure: Option<Expr>,
}

#[derive(Serialize)]
pub struct Initial {
    pub velocity: [Expr; 3],
    pub pressure: Expr,
}

impl InitialTable {
    pub fn check(self, grid: &Grid) -> Result<Initial, Invalid> {
        Ok(Initial {
            velocity: vector_field(grid, "initial.velocity", self.velocity.as_deref())?,
            pressure: self.pressure.unwrap_or(0.0.into()),
        })
    }
}
