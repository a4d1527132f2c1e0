//! `[flow.rheology]`: a viscosity that depends on the shear rate.

use rheon_case::Invalid;
use rheon_runtime::case::positive;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// By default the viscosity stays within this factor of the typical one.
const RANGE: f64 = 1000.;
/// The viscosity is found by iteration, which diverges beyond this.
const MOST_INDEX: f64 = 2.;

/// A dynamic viscosity that depends on the shear rate g.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rheology {
    /// The law, which takes only its own keys and the bounds.
    model: Model,
    /// K of `power_law`, in Pa s^n.
    consistency: Option<f64>,
    /// n of `power_law` and `carreau_yasuda`; at most 2.
    index: Option<f64>,
    /// A of `carreau_yasuda`, in Pa s.
    zero_shear_viscosity: Option<f64>,
    /// B of `carreau_yasuda`, in Pa s.
    infinite_shear_viscosity: Option<f64>,
    /// T of `carreau_yasuda`, in seconds.
    time_constant: Option<f64>,
    /// a of `carreau_yasuda`. Default 2.
    transition: Option<f64>,
    /// Y of `casson`, in Pa.
    yield_stress: Option<f64>,
    /// P of `casson`, in Pa s.
    plastic_viscosity: Option<f64>,
    /// In Pa s. By default a thousandth of that at a typical shear rate.
    min_viscosity: Option<f64>,
    /// In Pa s. By default 1,000 times that at a typical shear rate.
    max_viscosity: Option<f64>,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Model {
    /// K g^(n - 1).
    PowerLaw,
    /// B + (A - B) (1 + (T g)^a)^((n - 1) / a).
    #[serde(alias = "carreau")]
    #[schemars(extend("aliases" = ["carreau"]))]
    CarreauYasuda,
    /// (sqrt(P) + sqrt(Y / g))^2.
    Casson,
}

impl Rheology {
    pub fn check(&self) -> Result<(), Invalid> {
        let (needed, optional): (&[&str], &[&str]) = match self.model {
            Model::PowerLaw => (&["consistency", "index"], &[]),
            Model::CarreauYasuda => {
                (&["zero_shear_viscosity", "infinite_shear_viscosity", "time_constant", "index"], &["transition"])
            }
            Model::Casson => (&["yield_stress", "plastic_viscosity"], &[]),
        };
        let (given, key) = (serde_json::json!(self), |name: &str| format!("flow.rheology.{name}"));
        let help = format!("this model takes `{}`", [needed, optional].concat().join("`, `"));
        for (name, value) in given.as_object().into_iter().flatten().filter(|(name, _)| *name != "model") {
            let (name, is_bound) = (name.as_str(), name.starts_with("min_") || name.starts_with("max_"));
            match value.as_f64() {
                None if needed.contains(&name) => {
                    return Err(Invalid::new("flow.rheology", format!("`{name}` is missing")).help(help));
                }
                Some(_) if !is_bound && !needed.contains(&name) && !optional.contains(&name) => {
                    return Err(Invalid::new(key(name), "means nothing to this model").help(help));
                }
                Some(0.) if ["infinite_shear_viscosity", "yield_stress"].contains(&name) => {}
                Some(value) => _ = positive(key(name), value)?,
                None => {}
            }
        }
        if self.index.is_some_and(|index| index > MOST_INDEX) {
            return Err(Invalid::new(key("index"), format!("can be at most {MOST_INDEX}")));
        }
        let is_reversed = |low: Option<f64>, high: Option<f64>| low.zip(high).is_some_and(|(low, high)| low > high);
        if is_reversed(self.min_viscosity, self.max_viscosity) {
            return Err(Invalid::new(key("min_viscosity"), "is above `max_viscosity`"));
        } else if is_reversed(self.infinite_shear_viscosity, self.zero_shear_viscosity) {
            return Err(Invalid::new(key("infinite_shear_viscosity"), "is above `zero_shear_viscosity`"));
        }
        Ok(())
    }

    /// In Pa s, at a shear rate in 1/s.
    pub fn viscosity(&self, shear_rate: f64) -> f64 {
        let given = |value: Option<f64>| value.expect("checked");
        let viscosity = match self.model {
            Model::PowerLaw => given(self.consistency) * libm::pow(shear_rate, given(self.index) - 1.),
            Model::CarreauYasuda => {
                let (least, sharpness) = (given(self.infinite_shear_viscosity), self.transition.unwrap_or(2.));
                let shear = 1. + libm::pow(given(self.time_constant) * shear_rate, sharpness);
                least
                    + (given(self.zero_shear_viscosity) - least)
                        * libm::pow(shear, (given(self.index) - 1.) / sharpness)
            }
            Model::Casson => {
                (given(self.plastic_viscosity).sqrt() + (given(self.yield_stress) / shear_rate).sqrt()).powi(2)
            }
        };
        viscosity.max(self.min_viscosity.unwrap_or(0.)).min(self.max_viscosity.unwrap_or(f64::INFINITY))
    }

    /// Returns the viscosity at a typical shear rate, and sets the bounds that are not given around it.
    pub fn settle(&mut self, shear_rate: f64) -> f64 {
        let typical = self.viscosity(shear_rate);
        self.min_viscosity.get_or_insert(typical / RANGE);
        self.max_viscosity.get_or_insert(typical * RANGE);
        typical
    }
}
