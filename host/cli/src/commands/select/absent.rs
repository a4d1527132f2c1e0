//! `rheon select` in a build without HDF5.

use super::Select;
use rheon_comm::World;
use rheon_runtime::BadInput;

pub fn select(_arguments: Select, _world: &World) -> anyhow::Result<()> {
    Err(BadInput(rheon_io::Error::NoHdf5.to_string()).into())
}
