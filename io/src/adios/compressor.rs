//! Which of ADIOS2's compressors a piece of an array goes through.
//!
//! ADIOS2 gives a compressor little more room than the raw values take. BZip2 fails if that is too little, and ZFP
//! writes past the end. But each piece records its own compressor, so one that might grow can do without.

use crate::{Compression, Element, Piece};
use flate2::bufread::DeflateEncoder;
use std::io;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compressor {
    /// A copy, in the wrapping of a compressed piece.
    Null,
    BZip2,
    Zfp {
        tolerance: f64,
    },
}

impl Compressor {
    /// ADIOS2's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::BZip2 => "bzip2",
            Self::Zfp { .. } => "zfp",
        }
    }

    /// ADIOS2's C API insists on one.
    pub fn parameter(self) -> (&'static str, String) {
        match self {
            Self::Zfp { tolerance } => ("accuracy", format!("{tolerance:e}")),
            Self::Null | Self::BZip2 => ("blockSize100k", "9".into()),
        }
    }

    /// The first choice for floats.
    pub fn preferred(compression: Compression) -> Self {
        match compression {
            Compression::Lossless => Self::BZip2,
            Compression::Lossy { tolerance } => Self::Zfp { tolerance },
        }
    }

    pub fn choose(compression: Compression, element: Element, piece: &Piece, bytes: &[u8]) -> Self {
        match Self::preferred(compression) {
            zfp @ Self::Zfp { tolerance } if element != Element::I32 && suits_zfp(element, piece, bytes, tolerance) => {
                zfp
            }
            _ if suits_bzip2(bytes) => Self::BZip2,
            _ => Self::Null,
        }
    }
}

/// Whether ZFP is sure to keep the tolerance, and to need no more room than the values.
fn suits_zfp(element: Element, piece: &Piece, bytes: &[u8], tolerance: f64) -> bool {
    let mut largest = 0f64;
    for chunk in bytes.chunks(256 * element.bytes()) {
        let mut values = [0.0; 256];
        element.widen(chunk, &mut values);
        if !values.iter().all(|value| value.is_finite()) {
            return false;
        }
        largest = values.iter().fold(largest, |largest, value| largest.max(value.abs()));
    }
    // ADIOS2 drops the axes of one point, and ZFP pads the others to blocks of four.
    let sides = || piece.size.into_iter().filter(|&side| side > 1);
    let (axes, blocks) = (sides().count() as i32, sides().map(|side| side.div_ceil(4)).product::<usize>());
    // ZFP's own bound: these bit planes, one more bit for each value, and an exponent for each block.
    let planes = (largest.log2().floor() + 1.0 - tolerance.log2().floor() + f64::from(2 * axes + 2)).max(0.0);
    axes > 0 && blocks as f64 * (4f64.powi(axes) * (planes + 1.0) + 12.0) <= 8.0 * bytes.len() as f64
}

/// Whether there is clearly something to gain, by a trial that is many times faster than BZip2.
fn suits_bzip2(bytes: &[u8]) -> bool {
    let trial = io::copy(&mut DeflateEncoder::new(bytes, flate2::Compression::new(2)), &mut io::sink());
    trial.is_ok_and(|length| length + length / 20 + 1024 < bytes.len() as u64)
}
