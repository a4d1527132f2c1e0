//! Where the standard puts each header field.

use std::fmt::{self, Display};
use std::marker::PhantomData;

/// Bytes in a textual header, an extended one or a trailer record.
pub const TEXT: usize = 3200;
/// Bytes in the textual and binary headers together.
pub const FILE_HEADER: usize = 3600;
/// Bytes in a trace header or an additional one.
pub const TRACE_HEADER: usize = 240;

/// The order of the bytes in a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Big,
    Little,
}

/// What a field can hold.
pub trait Number {
    fn read(bytes: &[u8], order: Order) -> Self;
    fn write(self, bytes: &mut [u8]);
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Number for $number {
            fn read(bytes: &[u8], order: Order) -> Self {
                let bytes = *bytes.first_chunk().expect("a field lies within its header");
                if order == Order::Big { Self::from_be_bytes(bytes) } else { Self::from_le_bytes(bytes) }
            }

            fn write(self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(&self.to_be_bytes());
            }
        }
    )*};
}
numbers!(u8 i16 u16 i32 u32 u64 f64);

/// A header field. It displays as its name and bytes.
#[derive(Clone, Copy)]
pub struct Field<T> {
    first_byte: usize,
    name: &'static str,
    holds: PhantomData<T>,
}

impl<T: Number> Field<T> {
    /// Stores `value` big-endian.
    pub fn set(self, header: &mut [u8], value: T) {
        value.write(&mut header[self.first_byte - 1..]);
    }
}

impl<T> Display for Field<T> {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        write!(to, "{} (bytes {}-{})", self.name, self.first_byte, self.first_byte + size_of::<T>() - 1)
    }
}

/// A header's bytes and their order.
#[derive(Clone, Copy)]
pub struct Block<'a>(pub &'a [u8], pub Order);

impl Block<'_> {
    /// The value of `field`.
    pub fn get<T: Number>(self, field: Field<T>) -> T {
        T::read(&self.0[field.first_byte - 1..], self.1)
    }
}

macro_rules! fields {
    ($($first_byte:literal $field:ident: $number:ty = $name:literal;)*) => {$(
        pub const $field: super::Field<$number> =
            super::Field { first_byte: $first_byte, name: $name, holds: super::PhantomData };
    )*};
}

/// The binary header, counted from the start of the file.
pub mod binary {
    /// What `BYTE_ORDER` holds when it is read in the right order.
    pub const MARKER: u32 = 0x0102_0304;

    fields! {
        3213 ENSEMBLE: i16 = "traces per ensemble";
        3217 INTERVAL: u16 = "sample interval";
        3221 SAMPLES: u16 = "samples per trace";
        3225 FORMAT: i16 = "sample format code";
        3255 MEASUREMENT: i16 = "measurement system";
        3261 EXTENDED_ENSEMBLE: i32 = "extended traces per ensemble";
        3269 EXTENDED_SAMPLES: u32 = "extended samples per trace";
        3273 EXTENDED_INTERVAL: f64 = "extended sample interval";
        3297 BYTE_ORDER: u32 = "byte order marker";
        3501 MAJOR: u8 = "major revision";
        3502 MINOR: u8 = "minor revision";
        3503 FIXED_LENGTH: i16 = "fixed length trace flag";
        3505 TEXTS: i16 = "number of extended textual headers";
        3507 ADDITIONAL: u32 = "number of additional trace headers";
        3507 ADDITIONAL_2_1: u16 = "number of additional trace headers";
        3513 TRACES: u64 = "number of traces";
        3521 FIRST_TRACE: u64 = "offset of the first trace";
        3529 TRAILERS: i32 = "number of trailer records";
    }
}

/// The standard trace header.
pub mod trace {
    fields! {
        1 IN_LINE: i32 = "sequence number in the line";
        5 IN_FILE: i32 = "sequence number in the file";
        9 SHOT: i32 = "field record number";
        13 CHANNEL: i32 = "trace number in the field record";
        21 ENSEMBLE: i32 = "ensemble number";
        25 IN_ENSEMBLE: i32 = "trace number in the ensemble";
        29 IDENTIFICATION: i16 = "trace identification code";
        37 OFFSET: i32 = "offset";
        41 RECEIVER_ELEVATION: i32 = "receiver elevation";
        45 SURFACE_ELEVATION: i32 = "surface elevation at the source";
        49 SOURCE_DEPTH: i32 = "source depth";
        69 ELEVATION_SCALAR: i16 = "elevation scalar";
        71 COORDINATE_SCALAR: i16 = "coordinate scalar";
        73 SOURCE_X: i32 = "source x";
        77 SOURCE_Y: i32 = "source y";
        81 RECEIVER_X: i32 = "receiver x";
        85 RECEIVER_Y: i32 = "receiver y";
        89 UNITS: i16 = "coordinate units";
        109 DELAY: i16 = "delay recording time";
        115 SAMPLES: u16 = "number of samples";
        117 INTERVAL: u16 = "sample interval";
        181 MIDPOINT_X: i32 = "CDP x";
        185 MIDPOINT_Y: i32 = "CDP y";
        189 INLINE: i32 = "inline number";
        193 CROSSLINE: i32 = "crossline number";
        215 TIME_SCALAR: i16 = "time scalar";
    }
}

/// Revision 2's trace header extension 1. A value other than zero overrides the standard header's.
pub mod extension {
    fields! {
        33 RECEIVER_ELEVATION: f64 = "extended receiver elevation";
        41 RECEIVER_DEPTH: f64 = "receiver depth";
        49 SURFACE_ELEVATION: f64 = "extended surface elevation at the source";
        57 SOURCE_DEPTH: f64 = "extended source depth";
        97 SOURCE_X: f64 = "extended source x";
        105 SOURCE_Y: f64 = "extended source y";
        113 RECEIVER_X: f64 = "extended receiver x";
        121 RECEIVER_Y: f64 = "extended receiver y";
        161 MIDPOINT_X: f64 = "extended CDP x";
        169 MIDPOINT_Y: f64 = "extended CDP y";
    }
}
