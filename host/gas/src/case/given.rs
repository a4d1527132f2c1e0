//! A state that the case gives by expressions: the first, or an inlet's.

use rheon_case::{Expr, Invalid};
use rheon_kernels::gas::{DENSITY, MATERIAL, PRESSURE, VALUES, Values};
use rheon_runtime::case::{AXES, Grid, rounded};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::array::from_fn;

/// Of a density or a pressure, and of its inverse.
const LARGEST: f64 = 1e100;

/// The gas at time 0.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GivenTable {
    /// In kg/m^3, by position.
    #[schemars(required)]
    pub density: Option<Expr>,
    /// In m/s, by position. Default 0.
    pub velocity: Option<Vec<Expr>>,
    /// Absolute, in Pa, by position.
    #[schemars(required)]
    pub pressure: Option<Expr>,
    /// The share of the mass that a passive material has, from 0 to 1.
    pub material: Option<Expr>,
    /// Adds a random velocity with this root mean square, in m/s.
    pub stirring: Option<f64>,
}

#[derive(Serialize)]
pub struct Given {
    #[serde(skip)]
    key: String,
    density: Expr,
    velocity: [Expr; 3],
    pressure: Expr,
    pub material: Option<Expr>,
}

impl GivenTable {
    pub fn check(self, key: &str, grid: &Grid) -> Result<Given, Invalid> {
        let needed = |value: Option<Expr>, name: &str, unit: &str| {
            value.ok_or_else(|| {
                Invalid::new(key, format!("needs a `{name}`")).help(format!("a gas's is absolute, in {unit}"))
            })
        };
        Ok(Given {
            key: key.into(),
            density: needed(self.density, "density", "kg/m^3")?,
            velocity: grid.vector(&format!("{key}.velocity"), &self.velocity.unwrap_or(vec![0.0.into(); 3]))?,
            pressure: needed(self.pressure, "pressure", "Pa")?,
            material: self.material,
        })
    }
}

impl Given {
    fn expressions(&self) -> Values<Option<&Expr>> {
        let [u, v, w] = self.velocity.each_ref().map(Some);
        [Some(&self.density), u, v, w, Some(&self.pressure), self.material.as_ref()]
    }

    pub fn uses_time(&self) -> bool {
        self.expressions().into_iter().flatten().any(Expr::uses_time)
    }

    /// The primitive values at a point, in SI units.
    pub fn at(&self, grid: &Grid, point: [f64; 3], time: f64) -> Result<Values<f64>, Invalid> {
        self.checked(
            self.expressions().map(|value| value.map_or(0., |value| value.eval(point, time))),
            grid,
            point,
            time,
        )
    }

    /// The same at the points of a row.
    pub fn along(
        &self,
        grid: &Grid,
        xs: &[f64],
        [y, z]: [f64; 2],
    ) -> impl Iterator<Item = Result<Values<f64>, Invalid>> {
        let columns = self.expressions().map(|value| {
            let mut column = vec![0.; xs.len()];
            value.inspect(|value| value.eval_many(xs, &[y], &[z], 0., &mut column));
            column
        });
        (0..xs.len()).map(move |cell| self.checked(from_fn(|value| columns[value][cell]), grid, [xs[cell], y, z], 0.))
    }

    fn checked(&self, values: Values<f64>, grid: &Grid, point: [f64; 3], time: f64) -> Result<Values<f64>, Invalid> {
        let is_sound = |&value: &usize| match value {
            DENSITY | PRESSURE => (1. / LARGEST..=LARGEST).contains(&values[value]),
            MATERIAL => (0.0..=1.).contains(&values[value]),
            _ => values[value].abs() <= LARGEST,
        };
        let Some(value) = (0..VALUES).find(|value| !is_sound(value)) else { return Ok(values) };
        let (name, rule) = match value {
            DENSITY => ("density", "lie between 1e-100 and 1e100".into()),
            PRESSURE => ("pressure", "lie between 1e-100 and 1e100".into()),
            MATERIAL => ("material", "lie between 0 and 1".into()),
            _ => ("velocity", format!("be finite along {}", AXES[value - 1])),
        };
        let when = if time > 0. { format!(" and t = {} s", rounded(time, 4)) } else { String::new() };
        let message =
            format!("is {} at {}{when}, but must {rule}", rounded(values[value], 4), grid.describe_point(point));
        Err(Invalid::new(format!("{}.{name}", self.key), message))
    }
}
