//! An expression's values over a block of rows, and the rules by which types mix.

use crate::scan::NO_ROW;
use crate::values::{Item, Values, each};
use anyhow::{Result, bail};
use std::borrow::Cow;

/// A vector of one value stands for any number of them.
#[derive(Clone, Debug)]
pub struct Vector<'a> {
    pub values: Values<'a>,
    /// Where there is no value, for the types that have no NaN to say so.
    pub gaps: Option<Vec<bool>>,
    /// A number in the text takes the precision of what it meets, as in numpy.
    pub is_literal: bool,
}

impl<'a> From<Values<'a>> for Vector<'a> {
    fn from(values: Values<'a>) -> Self {
        Self { values, gaps: None, is_literal: false }
    }
}

impl From<Vec<bool>> for Vector<'_> {
    fn from(truths: Vec<bool>) -> Self {
        Values::from(truths).into()
    }
}

pub fn zip<A, B, R>(left: &[A], right: &[B], combine: impl Fn(&A, &B) -> R) -> Vec<R> {
    match (left, right) {
        (_, [b]) => left.iter().map(|a| combine(a, b)).collect(),
        ([a], _) => right.iter().map(|b| combine(a, b)).collect(),
        _ => left.iter().zip(right).map(|(a, b)| combine(a, b)).collect(),
    }
}

/// Where either of two has no value.
pub fn gaps_of(left: &Vector, right: &Vector) -> Option<Vec<bool>> {
    (left.gaps.is_some() || right.gaps.is_some()).then(|| zip(&left.missing(), &right.missing(), |a, b| a | b))
}

/// Whether floating-point work on these is in single precision.
pub fn are_single(operands: &[&Vector]) -> bool {
    let is_single = |operand: &&Vector| matches!(operand.values, Values::F32(_));
    let fits = |operand: &&Vector| {
        use Values::*;
        operand.is_literal || matches!(operand.values, F32(_) | Bool(_) | U8(_) | I8(_) | U16(_) | I16(_))
    };
    operands.iter().any(is_single) && operands.iter().all(fits)
}

impl<'a> Vector<'a> {
    /// Blanks the values at `gaps`, which it may have had before.
    pub fn with_gaps(mut values: Values<'a>, gaps: Option<Vec<bool>>) -> Self {
        fn blank<T: Item + Copy>(items: &mut Cow<[T]>, gaps: &[bool], nan: T) {
            items.to_mut().iter_mut().zip(gaps).for_each(|(item, &gap)| *item = if gap { nan } else { *item });
        }
        match (&mut values, gaps.filter(|gaps| gaps.contains(&true))) {
            (Values::F32(items), Some(gaps)) => blank(items, &gaps, f32::NAN),
            (Values::F64(items), Some(gaps)) => blank(items, &gaps, f64::NAN),
            (_, gaps) => return Self { values, gaps, is_literal: false },
        }
        values.into()
    }

    pub fn from_floats(floats: Vec<f64>, is_single: bool) -> Self {
        if is_single { floats.into_iter().map(|float| float as f32).collect() } else { Values::from(floats) }.into()
    }

    /// These rows. One past the end has no value.
    pub fn take(&self, rows: &[u32]) -> Vector<'static> {
        let gaps = match &self.gaps {
            Some(gaps) => rows.iter().map(|&row| gaps.get(row as usize) != Some(&false)).collect(),
            None => {
                let length = self.values.len();
                rows.iter().map(|&row| row as usize >= length).collect()
            }
        };
        Vector::with_gaps(self.values.take(rows, 1), Some(gaps))
    }

    pub fn owned(&self) -> Vector<'static> {
        self.take(&(0..self.values.len() as u32).collect::<Vec<_>>())
    }

    /// A literal in the type of what it meets, if that can hold it. So `x = 0.1` finds a float32's 0.1.
    pub fn literal_like(&self, other: &Vector) -> Option<Vector<'static>> {
        fn narrowed<T: Item + TryFrom<i128>>(_like: &[T], whole: i128) -> Option<Values<'static>> {
            Some(vec![T::try_from(whole).ok()?].into())
        }
        if !self.is_literal || (other.is_literal && self.gaps.is_none()) {
            return None;
        } else if self.gaps.is_some() {
            return Some(other.take(&[NO_ROW]));
        }
        let (whole, float) = (self.values.integers().map(|whole| whole[0]), self.floats(false).ok()?[0]);
        let values = each!(integer items in &other.values => narrowed(items, whole?),
            Values::F32(_) => Some(vec![float as f32].into()),
            Values::F64(_) => whole.is_none_or(|whole| float as i128 == whole).then(|| vec![float].into()),
            _ => None);
        values.map(Into::into)
    }

    /// Whether it has no value at all. Its type is then no fault, since an empty table's is often arbitrary.
    pub fn is_blank(&self) -> bool {
        !self.missing().contains(&false)
    }

    /// With one value for each of so many rows.
    pub fn spread(&self, rows: usize) -> Cow<'_, Self> {
        if self.values.len() == rows { Cow::Borrowed(self) } else { Cow::Owned(self.take(&vec![0; rows])) }
    }

    pub fn missing(&self) -> Cow<'_, [bool]> {
        match (&self.values, &self.gaps) {
            (_, Some(gaps)) => Cow::Borrowed(gaps),
            (Values::F32(items), _) => items.iter().map(|item| item.is_nan()).collect(),
            (Values::F64(items), _) => items.iter().map(|item| item.is_nan()).collect(),
            (values, _) => vec![false; values.len()].into(),
        }
    }

    /// As a condition. An integer holds unless it is 0 or missing.
    pub fn truths(&self) -> Result<Cow<'_, [bool]>> {
        let truths = each!(integer items in &self.values => items.iter().map(|&item| item != 0).collect(),
            Values::Bool(items) => Cow::Borrowed(&**items),
            _ if self.is_blank() => vec![false; self.values.len()].into(),
            Values::Text(_) => bail!("text is no condition; compare it with something"),
            _ => bail!("a floating-point number is no condition; compare it with something"));
        Ok(self
            .gaps
            .as_ref()
            .map_or_else(|| truths.clone(), |gaps| zip(&truths, gaps, |truth, gap| truth & !gap).into()))
    }

    /// With NaN for what is missing.
    pub fn floats(&self, is_single: bool) -> Result<Cow<'_, [f64]>> {
        let mut floats: Cow<[f64]> = each!([U8 U16 U32 U64 I8 I16 I32 I64 F32] items in &self.values => items.iter().map(|&item| item as f64).collect(),
            // A conversion of 128 bits is a call, and a slow one.
            Values::Wide(items) => items.iter().map(|&item| i64::try_from(item).map_or_else(|_| item as f64, |item| item as f64)).collect(),
            Values::Bool(items) => items.iter().map(|&item| f64::from(item)).collect(),
            Values::F64(items) => Cow::Borrowed(&**items),
            Values::Text(_) => bail!("text stands where a number is needed"));
        if let Some(gaps) = &self.gaps {
            floats = zip(&floats, gaps, |&float, &gap| if gap { f64::NAN } else { float }).into();
        }
        if is_single && self.is_literal {
            floats = floats.iter().map(|&float| f64::from(float as f32)).collect();
        }
        Ok(floats)
    }
}
