//! A run of values of one type, as a column holds them or an expression gives them.

use std::borrow::Cow;
use std::ffi::CString;
use std::ops::Range;

/// A type that [`Values`] can hold.
pub trait Item: Clone + Default + PartialOrd + 'static {
    fn wrap(items: Cow<'_, [Self]>) -> Values<'_>;
    fn of<'v>(values: &'v Values) -> Option<&'v [Self]>;
}

macro_rules! define_values {
    ($($variant:ident($item:ty))*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Values<'a> {
            $($variant(Cow<'a, [$item]>),)*
        }

        $(impl Item for $item {
            fn wrap(items: Cow<'_, [Self]>) -> Values<'_> {
                Values::$variant(items)
            }

            fn of<'v>(values: &'v Values) -> Option<&'v [Self]> {
                if let Values::$variant(items) = values { Some(items) } else { None }
            }
        })*
    };
}

// `Bool` and `Wide` arise only in expressions. `Wide` holds integer arithmetic, which so never wraps.
define_values! {
    U8(u8) U16(u16) U32(u32) U64(u64) I8(i8) I16(i16) I32(i32) I64(i64) F32(f32) F64(f64) Text(CString) Bool(bool) Wide(i128)
}

/// Matches a family of variants, with one body for all of them.
macro_rules! each {
    (integer $($rest:tt)*) => { each!([U8 U16 U32 U64 I8 I16 I32 I64 Wide] $($rest)*) };
    (stored_number $($rest:tt)*) => { each!([U8 U16 U32 U64 I8 I16 I32 I64 F32 F64] $($rest)*) };
    (any $($rest:tt)*) => { each!([U8 U16 U32 U64 I8 I16 I32 I64 F32 F64 Text Bool Wide] $($rest)*) };
    ([$($variant:ident)*] $items:ident in $values:expr => $body:expr $(, $pattern:pat $(if $guard:expr)? => $other:expr)* $(,)?) => {
        match $values {
            $($crate::values::Values::$variant($items) => $body,)*
            $($pattern $(if $guard)? => $other,)*
        }
    };
}
pub(crate) use each;

impl<T: Item> FromIterator<T> for Values<'_> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        T::wrap(Cow::Owned(items.into_iter().collect()))
    }
}

impl<T: Item> From<Vec<T>> for Values<'_> {
    fn from(items: Vec<T>) -> Self {
        T::wrap(Cow::Owned(items))
    }
}

impl Values<'_> {
    pub fn len(&self) -> usize {
        each!(any items in self => items.len())
    }

    pub fn slice(&self, range: Range<usize>) -> Values<'_> {
        each!(any items in self => Item::wrap(Cow::Borrowed(&items[range])))
    }

    /// These rows, where a row is `width` values. One past the end gives zeros.
    pub fn take(&self, rows: &[u32], width: usize) -> Values<'static> {
        fn take<T: Item>(items: &[T], rows: &[u32], width: usize) -> Values<'static> {
            let item = |at: usize| items.get(at).cloned().unwrap_or_default();
            match width {
                1 => rows.iter().map(|&row| item(row as usize)).collect(),
                _ => rows.iter().flat_map(|&row| (0..width).map(move |at| item(row as usize * width + at))).collect(),
            }
        }
        each!(any items in self => take(items, rows, width))
    }

    /// `other` must be of the same type.
    pub fn extend(&mut self, other: &Values) {
        each!(any items in self => items.to_mut().extend_from_slice(Item::of(other).expect("the same type")));
    }

    pub fn drop_first(&mut self, count: usize) {
        each!(any items in self => drop(items.to_mut().drain(..count)));
    }

    /// Grows by so many zeros, and returns their bytes. Not for text.
    pub fn grow(&mut self, count: usize) -> &mut [u8] {
        each!(stored_number items in self => {
            let (start, items) = (items.len(), items.to_mut());
            items.reserve_exact(count);
            items.resize(start + count, Default::default());
            bytemuck::cast_slice_mut(&mut items[start..])
        }, _ => unreachable!("not a stored number"))
    }

    /// None for text.
    pub fn bytes(&self) -> Option<&[u8]> {
        each!(stored_number items in self => Some(bytemuck::cast_slice(items)), _ => None)
    }

    /// None unless they are integers.
    pub fn integers(&self) -> Option<Cow<'_, [i128]>> {
        each!([U8 U16 U32 U64 I8 I16 I32 I64 Bool] items in self => Some(items.iter().map(|&item| i128::from(item)).collect()),
            Self::Wide(items) => Some(Cow::Borrowed(items)),
            _ => None)
    }

    pub fn is_integer(&self) -> bool {
        !matches!(self, Self::F32(_) | Self::F64(_) | Self::Text(_))
    }
}

/// Where a mask holds. It has no branch to mispredict.
pub fn positions(mask: &[bool]) -> Vec<u32> {
    let (mut positions, mut count) = (vec![0; mask.len() + 1], 0);
    for (at, &holds) in (0..).zip(mask) {
        positions[count] = at;
        count += usize::from(holds);
    }
    positions.truncate(count);
    positions
}
