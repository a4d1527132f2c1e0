//! `[initial]`: the flow at time 0.

use super::vector_field;
use rheon_case::{Expr, Invalid};
use rheon_runtime::case::Grid;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The flow at time 0.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InitialTable {
    /// In m/s, by position. Default 0.
    velocity: Option<Vec<Expr>>,
    /// In Pa, by position. A uniform one, the default, stands for that of the outlets and the fluid's weight.
    pressure: Option<Expr>,
    /// Another run's folder, or its `.bp` or `.pvd` output, whose last frame gives the velocity and pressure.
    from: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct Initial {
    pub velocity: [Expr; 3],
    pub pressure: Expr,
    /// Another run's folder or dataset, as the case writes it.
    from: Option<PathBuf>,
    /// The same, from the current folder.
    #[serde(skip)]
    pub earlier_run: Option<PathBuf>,
}

impl InitialTable {
    pub fn check(self, grid: &Grid, folder: &Path) -> Result<Initial, Invalid> {
        if self.from.is_some()
            && (self.velocity.is_some() || self.pressure.as_ref().is_some_and(|p| p.as_constant().is_none()))
        {
            return Err(Invalid::new("initial.from", "gives the velocity and the pressure, which are set here too")
                .help("keep one of the two"));
        }
        Ok(Initial {
            earlier_run: self.from.as_ref().map(|path| folder.join(path)),
            from: self.from,
            velocity: vector_field(grid, "initial.velocity", self.velocity.as_deref())?,
            pressure: self.pressure.unwrap_or(0.0.into()),
        })
    }
}
