//! The file formats for fields.

use crate::{Error, adios2_version};
use serde::{Deserialize, Serialize};

/// Stored in every dataset as `rheon_format_version`. Raise it when a reader would have to change.
pub(crate) const LAYOUT_VERSION: i32 = 1;

/// How a dataset is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// `NAME.bp`, for ADIOS2's readers and ParaView.
    Bp5,
    /// `NAME.pvd`, an index of the VTK image data in the folder `NAME.vtk`.
    Vtk,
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
            Self::Bp5 if adios2_version().is_none() => Err(Error::NotBuiltIn),
            _ => Ok(()),
        }
    }

    /// The files and folders that a dataset occupies in the output folder. The first is the one to open.
    pub fn paths(self, name: &str) -> Vec<String> {
        match self {
            Self::Bp5 => vec![format!("{name}.bp")],
            Self::Vtk => vec![format!("{name}.pvd"), format!("{name}.vtk")],
        }
    }
}
