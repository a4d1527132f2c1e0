//! NumPy's files of one array.

use crate::Error;
use crate::error::{Cause, refuse};
use crate::mapped::map;
use half::f16;
use memmap2::Mmap;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use std::path::Path;

/// A mapped npy file that holds as many numbers as its header claims. It must be left as it is while this lives.
pub struct Npy {
    pub(crate) file: Mmap,
    pub(crate) header_bytes: usize,
    pub(crate) number: Number,
    pub(crate) shape: Vec<usize>,
    pub(crate) is_fortran: bool,
}

/// How an array stores each of its numbers.
#[derive(Clone, Copy)]
pub struct Number {
    /// Its size.
    pub bytes: usize,
    /// Of the number at the start of a slice.
    pub value: fn(&[u8]) -> f64,
    /// Not an integer or a bool.
    pub is_float: bool,
    /// Whether it has this machine's byte order.
    pub is_native: bool,
}

impl Npy {
    /// Reads the header alone.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::map(path).map_err(|cause| Error::new(path, cause))
    }

    pub(crate) fn map(path: &Path) -> Result<Self, Cause> {
        let file = map(path)?;
        let mut body = &file[..];
        let header = NpyHeader::from_reader(&mut body).map_err(|cause| format!("bad npy header: {cause}"))?;
        let Some(number) = Number::of(&header.dtype()) else {
            refuse!("the array holds {}; save it as bool, integers or floats", header.dtype().descr());
        };
        let shape: Vec<_> = header.shape().iter().map(|&count| count as usize).collect();
        let Some(needed) = shape.iter().copied().try_fold(number.bytes, usize::checked_mul) else {
            refuse!("the shape {shape:?} is too large for any file");
        };
        if body.len() != needed {
            let fault = if body.len() < needed { "cut short" } else { "too long" };
            refuse!("the file is {fault}: its header claims {needed} bytes of values, and it holds {}", body.len());
        }
        Ok(Self {
            header_bytes: file.len() - needed,
            file,
            number,
            shape,
            is_fortran: header.order() == Order::Fortran,
        })
    }

    /// As NumPy gives it.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether the first axis is the fastest, and not the last.
    pub fn is_fortran(&self) -> bool {
        self.is_fortran
    }

    /// The type of the values.
    pub fn number(&self) -> Number {
        self.number
    }

    /// The bytes of all the values.
    pub fn body(&self) -> &[u8] {
        &self.file[self.header_bytes..]
    }
}

impl Number {
    fn of(dtype: &DType) -> Option<Self> {
        let DType::Plain(kind) = dtype else { return None };
        let (is_float, is_native) =
            (kind.type_char() == TypeChar::Float, kind.endianness() == Endianness::of_machine());
        macro_rules! number {
            ($type:ty, $widen:expr) => {{
                const BYTES: usize = size_of::<$type>();
                let value: fn(&[u8]) -> f64 = match kind.endianness() {
                    Endianness::Big => |bytes| $widen(<$type>::from_be_bytes(bytes.as_chunks::<BYTES>().0[0])),
                    _ => |bytes| $widen(<$type>::from_le_bytes(bytes.as_chunks::<BYTES>().0[0])),
                };
                Some(Self { bytes: BYTES, value, is_float, is_native })
            }};
        }
        match (kind.type_char(), kind.size_field()) {
            (TypeChar::Bool, 1) => number!(u8, |byte| f64::from(byte != 0)),
            (TypeChar::Uint, 1) => number!(u8, f64::from),
            (TypeChar::Uint, 2) => number!(u16, f64::from),
            (TypeChar::Uint, 4) => number!(u32, f64::from),
            (TypeChar::Uint, 8) => number!(u64, |wide| wide as f64),
            (TypeChar::Int, 1) => number!(i8, f64::from),
            (TypeChar::Int, 2) => number!(i16, f64::from),
            (TypeChar::Int, 4) => number!(i32, f64::from),
            (TypeChar::Int, 8) => number!(i64, |wide| wide as f64),
            (TypeChar::Float, 2) => number!(f16, f64::from),
            (TypeChar::Float, 4) => number!(f32, f64::from),
            (TypeChar::Float, 8) => number!(f64, f64::from),
            _ => None,
        }
    }
}
