//! What a column holds.

use crate::values::Values;
use serde::{Deserialize, Serialize};
use std::ffi::CString;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Element {
    /// h5py's enumeration of FALSE and TRUE. Its values are bytes.
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Text,
}

impl Element {
    pub fn no_values(self) -> Values<'static> {
        match self {
            Self::Bool | Self::U8 => Vec::<u8>::new().into(),
            Self::U16 => Vec::<u16>::new().into(),
            Self::U32 => Vec::<u32>::new().into(),
            Self::U64 => Vec::<u64>::new().into(),
            Self::I8 => Vec::<i8>::new().into(),
            Self::I16 => Vec::<i16>::new().into(),
            Self::I32 => Vec::<i32>::new().into(),
            Self::I64 => Vec::<i64>::new().into(),
            Self::F32 => Vec::<f32>::new().into(),
            Self::F64 => Vec::<f64>::new().into(),
            Self::Text => Vec::<CString>::new().into(),
        }
    }

    /// How computed values are stored.
    pub fn of(values: &Values) -> Self {
        match values {
            Values::Bool(_) => Self::Bool,
            Values::U8(_) => Self::U8,
            Values::U16(_) => Self::U16,
            Values::U32(_) => Self::U32,
            Values::U64(_) => Self::U64,
            Values::I8(_) => Self::I8,
            Values::I16(_) => Self::I16,
            Values::I32(_) => Self::I32,
            Values::I64(_) | Values::Wide(_) => Self::I64,
            Values::F32(_) => Self::F32,
            Values::F64(_) => Self::F64,
            Values::Text(_) => Self::Text,
        }
    }

    /// For text, a guess.
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
            Self::Text => 64,
        }
    }
}

/// As numpy names it.
impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bits = 8 * self.bytes();
        match self {
            Self::Bool => write!(f, "bool"),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => write!(f, "uint{bits}"),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => write!(f, "int{bits}"),
            Self::F32 | Self::F64 => write!(f, "float{bits}"),
            Self::Text => write!(f, "text"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kind {
    pub element: Element,
    /// The dataset's dimensions after the first.
    pub row_shape: Vec<usize>,
}

impl Kind {
    pub fn plain(element: Element) -> Self {
        Self { element, row_shape: Vec::new() }
    }

    /// The values in a row.
    pub fn width(&self) -> usize {
        self.row_shape.iter().fold(1, |width, &side| width.saturating_mul(side))
    }

    pub fn row_bytes(&self) -> usize {
        self.width().saturating_mul(self.element.bytes())
    }

    /// A dataset's shape, or a chunk's.
    pub fn shape(&self, rows: usize) -> Vec<usize> {
        [&[rows], &self.row_shape[..]].concat()
    }
}

/// Shapes (N) and (N,1) are alike.
impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.element == other.element && (self.row_shape == other.row_shape || self.width().max(other.width()) == 1)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.width() == 1 { self.element.fmt(f) } else { write!(f, "{}{:?}", self.element, self.row_shape) }
    }
}

/// A table's name and its columns'.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schema {
    pub name: String,
    pub columns: Vec<(String, Kind)>,
    /// Whether each is its namesake in the inputs, and so keeps that one's attributes.
    pub copies: Vec<bool>,
}
