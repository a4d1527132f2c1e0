//! The choices about a dataset beyond its format.

use crate::{Error, Format, adios};
use std::path::PathBuf;

/// By default nothing is compressed, and a stream waits for nobody.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// Only for files.
    pub compression: Option<Compression>,
    /// ADIOS2's own XML or YAML, in which an IO has its dataset's name. Its parameters win over Rheon's, but it
    /// cannot change the engine. VTK output refuses it.
    pub adios2_config: Option<PathBuf>,
    /// Makes a stream wait for a reader, and deliver every frame. A file gets every frame anyway.
    pub every_step: bool,
}

/// How a dataset's arrays are made smaller.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compression {
    /// BZip2 with ADIOS2, zlib with VTK.
    Lossless,
    /// ZFP, which moves no float by more than `tolerance`. Integers lose nothing. Nor does a rank's piece that is
    /// tiny, that is not finite, or whose floats are hardly finer than the tolerance.
    Lossy {
        /// Absolute, in each array's own unit; above 0.
        tolerance: f64,
    },
}

/// Whether this build can write a format with these settings, and with what ADIOS2's configuration says of the
/// dataset of this name. Nothing is written, and no port is opened.
pub fn check_output(name: &str, format: Format, settings: &Settings) -> Result<(), Error> {
    let refuse = |reason: &str| Err(Error::Refused(reason.into()));
    match (format, settings.compression) {
        (Format::Hdf5, _) => refuse("the format \"hdf5\" is for points; fields on the grid take \"bp5\" or \"vtk\""),
        (_, Some(Compression::Lossy { tolerance })) if !(tolerance > 0.0 && tolerance.is_finite()) => {
            refuse(&format!("the tolerance of lossy compression must be a positive number, not {tolerance}"))
        }
        (Format::Vtk, Some(Compression::Lossy { .. })) => {
            refuse("the format \"vtk\" has no lossy compression; use lossless compression, or the format \"bp5\"")
        }
        (Format::Sst, Some(_)) => refuse("a stream is not compressed; send a smaller cut, or use the format \"bp5\""),
        (Format::Vtk, _) if settings.adios2_config.is_some() => {
            refuse("an ADIOS2 configuration does nothing for the format \"vtk\"")
        }
        (Format::Vtk, _) => Ok(()),
        (Format::Bp5 | Format::Sst, _) => adios::check(name, format, settings),
    }
}
