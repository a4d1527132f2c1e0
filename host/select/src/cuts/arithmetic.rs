//! Arithmetic: exact on integers, and as numpy rounds on floats.

use super::vector::{Vector, are_single, gaps_of, zip};
use crate::values::Values;
use anyhow::{Result, bail, ensure};
use std::cell::Cell;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// It has the divisor's sign.
    Remainder,
    Power,
    Atan2,
    Least,
    Greatest,
    BitAnd,
    BitOr,
}

impl Arithmetic {
    pub fn apply(self, left: &Vector, right: &Vector) -> Result<Vector<'static>> {
        let is_blank_float = |operand: &Vector| !operand.values.is_integer() && operand.is_blank();
        if matches!(self, Self::BitAnd | Self::BitOr) && (is_blank_float(left) || is_blank_float(right)) {
            return Self::Add.apply(left, right);
        }
        let gives_floats = matches!(self, Self::Divide | Self::Power | Self::Atan2);
        if gives_floats || !left.values.is_integer() || !right.values.is_integer() {
            let is_single = are_single(&[left, right]);
            // Double precision rounds to single as if the operation had been in single.
            return Ok(Vector::from_floats(
                self.on_floats(&left.floats(is_single)?, &right.floats(is_single)?)?,
                is_single,
            ));
        }
        if let (Self::BitAnd | Self::BitOr, Values::Bool(_), Values::Bool(_)) = (self, &left.values, &right.values) {
            return Ok(
                zip(&left.truths()?, &right.truths()?, |a, b| if self == Self::BitAnd { a & b } else { a | b }).into()
            );
        }
        let (a, b) = (left.values.integers().expect("integers"), right.values.integers().expect("integers"));
        let mut gaps = gaps_of(left, right);
        if self == Self::Remainder {
            let by_zero = zip(&a, &b, |_, &b| b == 0);
            gaps = Some(if let Some(gaps) = gaps { zip(&gaps, &by_zero, |a, b| a | b) } else { by_zero });
        }
        Ok(Vector::with_gaps(self.on_integers(&a, &b)?.into(), gaps))
    }

    fn on_integers(self, a: &[i128], b: &[i128]) -> Result<Vec<i128>> {
        let overflowed = Cell::new(false);
        let checked = |(result, overflow): (i128, bool)| {
            overflowed.set(overflowed.get() | overflow);
            result
        };
        let results = match self {
            Self::Add => zip(a, b, |&a, &b| checked(a.overflowing_add(b))),
            Self::Subtract => zip(a, b, |&a, &b| checked(a.overflowing_sub(b))),
            Self::Multiply => zip(a, b, |&a, &b| checked(a.overflowing_mul(b))),
            Self::Remainder => zip(a, b, |&a, &b| floored(a.checked_rem(b).unwrap_or(0), b)),
            Self::Least => zip(a, b, |&a, &b| a.min(b)),
            Self::Greatest => zip(a, b, |&a, &b| a.max(b)),
            Self::BitAnd => zip(a, b, |a, b| a & b),
            Self::BitOr => zip(a, b, |a, b| a | b),
            Self::Divide | Self::Power | Self::Atan2 => unreachable!("they give floats"),
        };
        ensure!(!overflowed.get(), "an integer passes 127 bits; multiply by 1.0 to go on in floating point");
        Ok(results)
    }

    fn on_floats(self, a: &[f64], b: &[f64]) -> Result<Vec<f64>> {
        Ok(match self {
            Self::Add => zip(a, b, |a, b| a + b),
            Self::Subtract => zip(a, b, |a, b| a - b),
            Self::Multiply => zip(a, b, |a, b| a * b),
            Self::Divide => zip(a, b, |a, b| a / b),
            Self::Remainder => zip(a, b, |&a, &b| floored(a % b, b)),
            Self::Power if b == [2.] => a.iter().map(|a| a * a).collect(),
            Self::Power => zip(a, b, |&a, &b| libm::pow(a, b)),
            Self::Atan2 => zip(a, b, |&a, &b| libm::atan2(a, b)),
            Self::Least => zip(a, b, |&a, &b| if a < b || a.is_nan() { a } else { b }),
            Self::Greatest => zip(a, b, |&a, &b| if a > b || a.is_nan() { a } else { b }),
            Self::BitAnd | Self::BitOr => {
                bail!("`&`, `|` and `~` are for integers; join conditions with `and` and `or`")
            }
        })
    }
}

fn floored<T: Copy + Default + PartialOrd + std::ops::Add<Output = T>>(remainder: T, divisor: T) -> T {
    let zero = T::default();
    if remainder != zero && (remainder < zero) != (divisor < zero) { remainder + divisor } else { remainder }
}
