//! Comparisons, exact between any two kinds of number. Only `!=` holds for a NaN or a missing value.

use super::vector::{Vector, gaps_of, zip};
use crate::values::{Item, Values, each};
use anyhow::{Result, ensure};
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

impl Comparison {
    pub fn apply(self, left: &Vector, right: &Vector) -> Result<Vec<bool>> {
        match self {
            Self::Unequal => Ok(Self::Equal.apply(left, right)?.into_iter().map(|equal| !equal).collect()),
            Self::AtLeast => Self::AtMost.apply(right, left),
            Self::Greater => Self::Less.apply(right, left),
            _ => {
                let holds = self.between_values(left, right)?;
                Ok(if let Some(gaps) = gaps_of(left, right) {
                    zip(&holds, &gaps, |holds, gap| holds & !gap)
                } else {
                    holds
                })
            }
        }
    }

    fn between_values(self, left: &Vector, right: &Vector) -> Result<Vec<bool>> {
        let (left_cast, right_cast) = (left.literal_like(right), right.literal_like(left));
        let (a, b) = (&left_cast.as_ref().unwrap_or(left).values, &right_cast.as_ref().unwrap_or(right).values);
        if let Some(holds) = each!(any items in a => Item::of(b).map(|others| self.between(items, others))) {
            return Ok(holds);
        }
        if matches!((a, b), (Values::Text(_), _) | (_, Values::Text(_))) {
            ensure!(left.is_blank() || right.is_blank(), "text cannot be compared with a number");
            return Ok(zip(&left.missing(), &right.missing(), |_, _| false));
        }
        Ok(match (a.integers(), b.integers()) {
            (Some(a), Some(b)) => self.between(&a, &b),
            (Some(a), None) => zip(&a, &right.floats(false)?, |&a, &b| self.allows(exactly(a, b))),
            (None, Some(b)) => {
                zip(&left.floats(false)?, &b, |&a, &b| self.allows(exactly(b, a).map(Ordering::reverse)))
            }
            (None, None) => self.between(&left.floats(false)?, &right.floats(false)?),
        })
    }

    fn between<T: PartialOrd>(self, left: &[T], right: &[T]) -> Vec<bool> {
        match self {
            Self::Less => zip(left, right, |a, b| a < b),
            Self::AtMost => zip(left, right, |a, b| a <= b),
            _ => zip(left, right, |a, b| a == b),
        }
    }

    fn allows(self, order: Option<Ordering>) -> bool {
        order.is_some_and(|order| match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            _ => order.is_eq(),
        })
    }
}

fn exactly(whole: i128, float: f64) -> Option<Ordering> {
    match i32::try_from(whole) {
        Ok(small) => f64::from(small).partial_cmp(&float),
        // Rounding keeps an order that it does not turn into a tie.
        Err(_) => Some((whole as f64).partial_cmp(&float)?.then(whole.cmp(&(float as i128)))),
    }
}
