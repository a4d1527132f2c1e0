//! From the rows of an irregular table to one value for each record.

use super::vector::{Vector, zip};
use crate::scan::{Join, NO_ROW};
use crate::values::{Values, each};
use anyhow::{Context, Result};
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Any,
    All,
    Count,
    Sum,
    Mean,
    Min,
    Max,
    First,
}

impl Reduction {
    pub const NAMED: [(&str, Self); 8] = [
        ("any", Self::Any),
        ("all", Self::All),
        ("count", Self::Count),
        ("sum", Self::Sum),
        ("avg", Self::Mean),
        ("min", Self::Min),
        ("max", Self::Max),
        ("first", Self::First),
    ];

    /// Over the rows that pass `filter`. Those with no value count only for `all` and `first`.
    pub fn apply(self, join: &Join, operand: &Vector, filter: Option<&Vector>) -> Result<Vector<'static>> {
        let (operand, filter) = (operand.spread(join.rows), filter.map(Vector::truths).transpose()?);
        let filtered = |rows: &[bool], wanted: bool| {
            zip(rows, filter.as_deref().unwrap_or(&[true]), |&row, &passes| (row == wanted) & passes)
        };
        let present = || filtered(&operand.missing(), false);
        Ok(match self {
            Self::Any => {
                counts(join, &filtered(&operand.truths()?, true)).map(|count| count > 0).collect::<Vec<_>>().into()
            }
            Self::All => {
                counts(join, &filtered(&operand.truths()?, false)).map(|count| count == 0).collect::<Vec<_>>().into()
            }
            Self::Count => {
                let counted =
                    if let Values::Bool(_) = operand.values { filtered(&operand.truths()?, true) } else { present() };
                counts(join, &counted).map(i64::from).collect::<Values>().into()
            }
            Self::Sum if let Some(wholes) = operand.values.integers() => {
                let present = present();
                let sum = |rows: std::ops::Range<usize>| {
                    rows.filter(|&row| present[row]).try_fold(0i128, |sum, row| sum.checked_add(wholes[row]))
                };
                join.map(sum).collect::<Option<Values>>().context("a sum passes 127 bits")?.into()
            }
            Self::Sum | Self::Mean => {
                let present = present();
                let terms = zip(&operand.floats(false)?, &present, |&float, &counts| if counts { float } else { 0. });
                let sums = join.map(|rows| terms[rows].iter().fold(0., |sum, term| sum + term));
                match self {
                    Self::Sum => sums.collect::<Values>(),
                    _ => sums.zip(counts(join, &present)).map(|(sum, count)| sum / f64::from(count)).collect(),
                }
                .into()
            }
            Self::Min | Self::Max => {
                let (present, better) = (present(), if self == Self::Min { Ordering::Less } else { Ordering::Greater });
                operand.take(&each!(any items in &operand.values => extremes(join, items, &present, better)))
            }
            Self::First => {
                let passes = filtered(&vec![true; join.rows], true);
                operand.take(
                    &join
                        .map(|mut rows| rows.find(|&row| passes[row]).map_or(NO_ROW, |row| row as u32))
                        .collect::<Vec<_>>(),
                )
            }
        })
    }
}

/// By running totals, which spare a branch that no processor could predict.
fn counts<'a>(join: &'a Join, counted: &[bool]) -> impl Iterator<Item = u32> + use<'a> {
    let (mut before, mut total) = (vec![0; counted.len() + 1], 0);
    for (before, &counts) in before[1..].iter_mut().zip(counted) {
        total += u32::from(counts);
        *before = total;
    }
    join.ranges().map(move |rows| before[rows.end] - before[rows.start])
}

fn extremes<T: PartialOrd>(join: &Join, items: &[T], present: &[bool], better: Ordering) -> Vec<u32> {
    let best = |best: usize, row: usize| if items[row].partial_cmp(&items[best]) == Some(better) { row } else { best };
    join.map(|rows| rows.filter(|&row| present[row]).reduce(best).map_or(NO_ROW, |row| row as u32)).collect()
}
