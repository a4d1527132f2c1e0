//! `flow.relaxation_rates`: the rates that the viscosity leaves free.

use super::CollisionKind;
use rheon_case::Invalid;
use rheon_kernels::Scalar;
use rheon_kernels::flow::Kept;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// MRT's equilibrium lacks the third order, and a rate far from 2 there makes a stream of low viscosity unstable.
const MRT_THIRD_ORDER: f64 = 1.8;

/// The rates that the viscosity leaves free. Each is per time step, above 0 and below 2.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RatesTable {
    /// Of the trace of the stress. A lower rate damps sound more. Default 1.
    bulk: Option<f64>,
    /// Of the third moments. Default 1.8 for `mrt`, and 1 for `central`.
    third_order: Option<f64>,
    /// Of the fourth to sixth moments. Default 1.
    higher: Option<f64>,
}

#[derive(Clone, Copy, Serialize)]
pub struct RelaxationRates {
    bulk: f64,
    third_order: f64,
    higher: f64,
}

impl RelaxationRates {
    /// `None` for a collision that has no free rates.
    pub fn check(table: Option<RatesTable>, collision: CollisionKind) -> Result<Option<Self>, Invalid> {
        let third_order = match (collision, table) {
            (CollisionKind::Mrt, _) => MRT_THIRD_ORDER,
            (CollisionKind::Central, _) => 1.,
            (_, None) => return Ok(None),
            (_, Some(_)) => {
                let name = format!("{collision:?}").to_lowercase();
                return Err(Invalid::new("flow.relaxation_rates", format!("the collision {name} has none to set"))
                    .help(r#"remove this, or set collision = "mrt" or "central""#));
            }
        };
        let rate = |name: &str, given: Option<f64>, default: f64| match given.unwrap_or(default) {
            rate if rate > 0. && rate < 2. => Ok(rate),
            rate => Err(Invalid::new(
                format!("flow.relaxation_rates.{name}"),
                format!("must be above 0 and below 2, not {rate}"),
            )
            .help(format!("the default is {default}"))),
        };
        let table = table.unwrap_or_default();
        Ok(Some(Self {
            bulk: rate("bulk", table.bulk, 1.)?,
            third_order: rate("third_order", table.third_order, third_order)?,
            higher: rate("higher", table.higher, 1.)?,
        }))
    }

    pub fn kept<T: Scalar>(self) -> Kept<T> {
        Kept::for_rates([self.bulk, self.third_order, self.higher])
    }
}
