//! Which values of an image are solid.

use crate::error::{Cause, refuse};

/// How many distinct values a message lists.
const LISTED: usize = 8;

/// `Above` and `Below` leave out the threshold itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solid {
    /// Exactly this one.
    Value(f64),
    /// All that are greater.
    Above(f64),
    /// All that are less.
    Below(f64),
}

impl Solid {
    pub(super) fn holds_for(self, value: f64) -> bool {
        match self {
            Self::Value(solid) => value == solid,
            Self::Above(threshold) => value > threshold,
            Self::Below(threshold) => value < threshold,
        }
    }
}

/// The distinct values of an image in rising order: all of a few, or else the lowest ones and the highest.
#[derive(Default)]
pub struct Census {
    values: Vec<f64>,
    has_nan: bool,
}

impl Census {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut census = Self::default();
        let mut previous = f64::NAN;
        for value in values {
            if value != previous {
                census.add(value);
                previous = value;
            }
        }
        census
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.has_nan |= other.has_nan;
        other.values.into_iter().for_each(|value| self.add(value));
        self
    }

    fn add(&mut self, value: f64) {
        if value.is_nan() {
            self.has_nan = true;
        } else if !self.values.contains(&value) {
            self.values.insert(self.values.partition_point(|&lower| lower < value), value);
            if self.values.len() > LISTED + 1 {
                self.values.remove(LISTED);
            }
        }
    }

    /// The rule that was given, or the default where it is beyond doubt. A mask gives the value of white.
    pub fn rule(&self, given: Option<Solid>, mask_white: Option<f64>) -> Result<Solid, Cause> {
        if self.has_nan {
            refuse!("the image holds NaN");
        }
        let (listed, values) = (self.listed(), &self.values[..]);
        let (lowest, highest) = (values[0], values[values.len() - 1]);
        match (given, mask_white.map(|white| white / 2.)) {
            (Some(Solid::Value(solid)), _) if values.len() <= LISTED && !values.contains(&solid) => {
                refuse!("`solid` is {solid}, but the image holds only {listed}")
            }
            (Some(given), _) => Ok(given),
            (None, Some(half)) if lowest == highest || (lowest..highest).contains(&half) => Ok(Solid::Below(half)),
            (None, None) if matches!(values, [_] | [0., _] | [_, 0.]) => {
                Ok(if lowest < 0. { Solid::Below(0.) } else { Solid::Above(0.) })
            }
            _ => refuse!("the image holds the values {listed}; set `solid` to say which are solid"),
        }
    }

    fn listed(&self) -> String {
        let mut words: Vec<_> = self.values.iter().map(f64::to_string).collect();
        if words.len() > LISTED {
            words[LISTED - 1] = "...".into();
        }
        words.join(", ")
    }
}
