//! What can be done to values row by row.

use super::arithmetic::Arithmetic;
use super::compare::Comparison;
use super::vector::{Vector, are_single, zip};
use crate::values::{Item, Values, each};
use anyhow::Result;

#[derive(Clone, Debug)]
pub enum Operation {
    Compare(Comparison),
    Arithmetic(Arithmetic),
    Function(fn(f64) -> f64),
    /// It leaves integers as they are.
    Round(fn(f64) -> f64),
    Abs,
    /// `~`: of a condition its opposite, and of an integer its other bits.
    Invert,
    And,
    Or,
    Not,
    IsMissing,
    Between,
    /// Whether the first operand equals any of the others.
    Among,
    /// They are sorted.
    AmongIntegers(Vec<i128>),
    If,
    Coalesce,
}

impl Operation {
    /// With how many arguments each takes.
    pub const NAMED: [(&str, usize, Self); 21] = [
        ("abs", 1, Self::Abs),
        ("sqrt", 1, Self::Function(f64::sqrt)),
        ("exp", 1, Self::Function(libm::exp)),
        ("log", 1, Self::Function(libm::log)),
        ("log10", 1, Self::Function(libm::log10)),
        ("sin", 1, Self::Function(libm::sin)),
        ("cos", 1, Self::Function(libm::cos)),
        ("tan", 1, Self::Function(libm::tan)),
        ("asin", 1, Self::Function(libm::asin)),
        ("acos", 1, Self::Function(libm::acos)),
        ("atan", 1, Self::Function(libm::atan)),
        ("floor", 1, Self::Round(f64::floor)),
        ("ceil", 1, Self::Round(f64::ceil)),
        ("round", 1, Self::Round(f64::round_ties_even)),
        ("isnan", 1, Self::IsMissing),
        ("atan2", 2, Self::Arithmetic(Arithmetic::Atan2)),
        ("pow", 2, Self::Arithmetic(Arithmetic::Power)),
        ("least", 2, Self::Arithmetic(Arithmetic::Least)),
        ("greatest", 2, Self::Arithmetic(Arithmetic::Greatest)),
        ("coalesce", 2, Self::Coalesce),
        ("if", 3, Self::If),
    ];

    pub fn apply(&self, operands: &[&Vector]) -> Result<Vector<'static>> {
        let (first, both) = (operands[0], |a: &[bool], b: &[bool]| zip(a, b, |a, b| a & b));
        let either = |a: &[bool], b: &[bool]| zip(a, b, |a, b| a | b);
        let map_floats = |function: fn(f64) -> f64| -> Result<_> {
            Ok(Vector::from_floats(
                first.floats(false)?.iter().map(|&float| function(float)).collect(),
                are_single(&[first]),
            ))
        };
        let result = match self {
            Self::Compare(comparison) => comparison.apply(first, operands[1])?.into(),
            Self::Arithmetic(arithmetic) => arithmetic.apply(first, operands[1])?,
            Self::Round(_) if first.values.is_integer() => first.owned(),
            Self::Invert if !matches!(first.values, Values::Bool(_)) => Arithmetic::Subtract
                .apply(&Values::from(vec![-1i128]).into(), &Arithmetic::BitOr.apply(first, first)?)?,
            Self::Function(function) | Self::Round(function) => map_floats(*function)?,
            Self::Abs => match (&first.values, first.values.integers()) {
                (_, Some(whole)) => {
                    Vector::with_gaps(whole.iter().map(|whole| whole.saturating_abs()).collect(), first.gaps.clone())
                }
                (Values::F32(items), _) => items.iter().map(|item| item.abs()).collect::<Values>().into(),
                _ => map_floats(f64::abs)?,
            },
            Self::And => both(&first.truths()?, &operands[1].truths()?).into(),
            Self::Or => either(&first.truths()?, &operands[1].truths()?).into(),
            Self::Not | Self::Invert => first.truths()?.iter().map(|truth| !truth).collect::<Vec<_>>().into(),
            Self::IsMissing => first.missing().into_owned().into(),
            Self::Between => {
                both(&Comparison::AtLeast.apply(first, operands[1])?, &Comparison::AtMost.apply(first, operands[2])?)
                    .into()
            }
            Self::Among => {
                let or_equal = |found: Vec<_>, other: &&Vector| {
                    Comparison::Equal.apply(first, other).map(|equal| either(&found, &equal))
                };
                operands[1..].iter().try_fold(vec![false], or_equal)?.into()
            }
            Self::AmongIntegers(list) => among(first, list)?.into(),
            Self::If => choose(&first.truths()?, operands[1], operands[2])?,
            Self::Coalesce => choose(&first.missing(), operands[1], first)?,
        };
        Ok(Vector { is_literal: operands.iter().all(|operand| operand.is_literal), ..result })
    }
}

fn among(sought: &Vector, list: &[i128]) -> Result<Vec<bool>> {
    let is_listed = |whole: i128| list.binary_search(&whole).is_ok();
    Ok(match sought.values.integers() {
        Some(wholes) => zip(&wholes, &sought.missing(), |&whole, &gap| !gap && is_listed(whole)),
        None => sought.floats(false)?.iter().map(|&float| float.fract() == 0. && is_listed(float as i128)).collect(),
    })
}

fn choose(conditions: &[bool], then: &Vector, otherwise: &Vector) -> Result<Vector<'static>> {
    fn pick<T: Clone>(conditions: &[bool], then: &[T], otherwise: &[T]) -> Vec<T> {
        let chosen = zip(conditions, then, |&holds, item| holds.then(|| item.clone()));
        zip(&chosen, otherwise, |chosen, item| chosen.clone().unwrap_or_else(|| item.clone()))
    }
    let (then_cast, otherwise_cast) = (then.literal_like(otherwise), otherwise.literal_like(then));
    let (then, otherwise) = (then_cast.as_ref().unwrap_or(then), otherwise_cast.as_ref().unwrap_or(otherwise));
    let (a, b) = (&then.values, &otherwise.values);
    let alike = each!(any items in a => Item::of(b).map(|others| Values::from(pick(conditions, items, others))));
    if let Some(values) = alike.or_else(|| Some(pick(conditions, &a.integers()?, &b.integers()?).into())) {
        let has_gaps = then.gaps.is_some() || otherwise.gaps.is_some();
        return Ok(Vector::with_gaps(
            values,
            has_gaps.then(|| pick(conditions, &then.missing(), &otherwise.missing())),
        ));
    }
    let is_single = are_single(&[then, otherwise]);
    Ok(Vector::from_floats(pick(conditions, &then.floats(is_single)?, &otherwise.floats(is_single)?), is_single))
}
