//! The sample formats.

use crate::field::Order;

/// One way to store a sample.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// Bytes in a sample.
    pub size: usize,
    /// Fills the values from the start of the bytes.
    pub decode: fn(&[u8], Order, &mut [f32]),
}

/// A format from the conversion of one big-endian sample, compiled into a loop of its own so that it vectorises.
macro_rules! format_of {
    ($size:literal, $convert:expr) => {
        Format { size: $size, decode: |bytes, order, values| decode::<$size>(bytes, order, values, $convert) }
    };
}

impl Format {
    /// The format with this code. The obsolete 4, fixed point with gain, is not read.
    pub fn of(code: i16) -> Option<Self> {
        Some(match code {
            1 => format_of!(4, |bytes| ibm(u32::from_be_bytes(bytes))),
            2 => format_of!(4, |bytes| i32::from_be_bytes(bytes) as f32),
            3 => format_of!(2, |bytes| i16::from_be_bytes(bytes).into()),
            5 => format_of!(4, f32::from_be_bytes),
            6 => format_of!(8, |bytes| f64::from_be_bytes(bytes) as f32),
            7 => format_of!(3, |[a, b, c]| (i32::from_be_bytes([a, b, c, 0]) >> 8) as f32),
            8 => format_of!(1, |bytes| i8::from_be_bytes(bytes).into()),
            9 => format_of!(8, |bytes| i64::from_be_bytes(bytes) as f32),
            10 => format_of!(4, |bytes| u32::from_be_bytes(bytes) as f32),
            11 => format_of!(2, |bytes| u16::from_be_bytes(bytes).into()),
            12 => format_of!(8, |bytes| u64::from_be_bytes(bytes) as f32),
            15 => format_of!(3, |[a, b, c]| u32::from_be_bytes([0, a, b, c]) as f32),
            16 => format_of!(1, |[byte]| byte.into()),
            _ => return None,
        })
    }
}

fn decode<const N: usize>(bytes: &[u8], order: Order, values: &mut [f32], convert: impl Fn([u8; N]) -> f32) {
    let pairs = values.iter_mut().zip(bytes.as_chunks::<N>().0);
    match order {
        Order::Big => pairs.for_each(|(value, &sample)| *value = convert(sample)),
        Order::Little => pairs.for_each(|(value, &(mut sample))| {
            sample.reverse();
            *value = convert(sample);
        }),
    }
}

/// A 24-bit fraction times 16^(exponent - 64). The product is exact in `f64`, normalised or not, so it rounds once.
fn ibm(bits: u32) -> f32 {
    let (sign, exponent) = (u64::from(bits >> 31), u64::from(bits >> 24 & 0x7f));
    let unit = f64::from_bits(sign << 63 | (4 * exponent + (1023 - 4 * 64 - 24)) << 52);
    (f64::from((bits & 0xff_ffff) as i32) * unit) as f32
}
