//! The file formats for fields and points.

use crate::{Error, adios2_version, hdf5_version};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Stored in every dataset as `rheon_format_version`. Raise it when a reader would have to change.
pub(crate) const LAYOUT_VERSION: i32 = 1;
pub(crate) const VERSION_ATTRIBUTE: &str = "rheon_format_version";

/// Refuses a dataset that Rheon did not write, or that a later Rheon did.
pub(crate) fn check_version(version: Option<i32>) -> Result<(), String> {
    match version {
        None => Err(format!("Rheon did not write it: it has no {VERSION_ATTRIBUTE}")),
        Some(..=LAYOUT_VERSION) => Ok(()),
        Some(later) => Err(format!("it has format version {later}, and this Rheon reads up to {LAYOUT_VERSION}")),
    }
}

/// How a dataset is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// `NAME.bp`, for ADIOS2's readers and ParaView.
    Bp5,
    /// `NAME.pvd`, an index of the VTK files in the folder `NAME.vtk`.
    Vtk,
    /// A live stream through ADIOS2, which readers find by the file `NAME.sst`. It listens on every network interface.
    Sst,
    /// For points alone: the folder `NAME.hdf5`, with a file of tables for each frame.
    Hdf5,
}

impl Default for Format {
    /// BP5 if it is built in.
    fn default() -> Self {
        if Self::Bp5.check_built_in().is_ok() { Self::Bp5 } else { Self::Vtk }
    }
}

impl Format {
    /// Whether this build can write the format.
    pub fn check_built_in(self) -> Result<(), Error> {
        match self {
            Self::Bp5 | Self::Sst if adios2_version().is_none() => Err(Error::NotBuiltIn),
            Self::Hdf5 if hdf5_version().is_none() => Err(Error::NoHdf5),
            _ => Ok(()),
        }
    }

    /// The files and folders that a dataset occupies in the output folder. The first is the one to open.
    pub fn paths(self, name: &str) -> Vec<String> {
        match self {
            Self::Bp5 => vec![format!("{name}.bp")],
            Self::Vtk => vec![format!("{name}.pvd"), format!("{name}.vtk")],
            Self::Sst => vec![format!("{name}.sst"), format!("{name}.tmp")],
            Self::Hdf5 => vec![format!("{name}.hdf5")],
        }
    }
}
