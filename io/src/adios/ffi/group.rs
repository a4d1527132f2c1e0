//! An instance of ADIOS2 with one IO: the settings from which an engine is opened.

use super::{Failure, c_path, check, non_null, text_from};
use adios2_sys::*;
use rheon_comm::World;
use std::ffi::{CStr, CString};
use std::path::Path;

pub struct Group {
    adios: *mut adios2_adios,
    pub(super) io: *mut adios2_io,
}

impl Group {
    /// Collective. The IO starts with what `config` says of `name`.
    pub fn new(name: &str, config: Option<&Path>, world: &World) -> Result<Self, Failure> {
        let (name, config) = (CString::new(name)?, c_path(config.unwrap_or(Path::new("")))?);
        let adios = non_null(start(&config, world)?, "start")?;
        // SAFETY: `adios` is live, and ADIOS2 copies the string.
        let io = non_null(unsafe { adios2_declare_io(adios, name.as_ptr()) }, "start")?;
        Ok(Self { adios, io })
    }

    pub fn engine(&self) -> Result<String, Failure> {
        // SAFETY: `io` is live, and `text_from` gives a buffer of the length that ADIOS2 asked for.
        text_from(|text, length| unsafe { adios2_engine_type(text, length, self.io) })
    }

    pub fn set_engine(&mut self, engine: &str) -> Result<(), Failure> {
        let engine = CString::new(engine)?;
        // SAFETY: `io` is live, and ADIOS2 copies the string.
        check(unsafe { adios2_set_engine(self.io, engine.as_ptr()) }, "choose the engine")
    }

    /// The value under exactly this key, or an empty text.
    pub fn parameter(&self, key: &str) -> Result<String, Failure> {
        let key = CString::new(key)?;
        // SAFETY: as in `engine`.
        text_from(|text, length| unsafe { adios2_get_parameter(text, length, self.io, key.as_ptr()) })
    }

    pub fn set_parameter(&mut self, key: &str, value: &str) -> Result<(), Failure> {
        let (key, value) = (CString::new(key)?, CString::new(value)?);
        // SAFETY: `io` is live, and ADIOS2 copies the strings.
        check(unsafe { adios2_set_parameter(self.io, key.as_ptr(), value.as_ptr()) }, "set a parameter")
    }

    pub fn has_operator(&mut self, kind: &str) -> bool {
        self.operator(kind).is_ok()
    }

    pub(super) fn operator(&mut self, kind: &str) -> Result<*mut adios2_operator, Failure> {
        let (name, kind) = (CString::new(format!("rheon-{kind}"))?, CString::new(kind)?);
        // SAFETY: `adios` is live, and ADIOS2 copies the strings.
        unsafe {
            non_null(adios2_inquire_operator(self.adios, name.as_ptr()), "find a compressor").or_else(|_| {
                non_null(adios2_define_operator(self.adios, name.as_ptr(), kind.as_ptr()), "find a compressor")
            })
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: `adios` is live, and every handle that came from it ends with this group.
        unsafe { adios2_finalize(self.adios) };
    }
}

/// Starts ADIOS2 on the world's ranks. An empty `config` is none.
fn start(config: &CStr, world: &World) -> Result<*mut adios2_adios, Failure> {
    #[cfg(feature = "mpi")]
    if let Some(ranks) = world.raw() {
        // SAFETY: the communicator is live, and ADIOS2 keeps a duplicate of it.
        return Ok(unsafe { adios2_init_config_mpi(config.as_ptr(), ranks) });
    }
    if world.size() > 1 {
        return Err(Failure::Refused("several ranks need the feature `mpi` of rheon-io"));
    }
    // SAFETY: ADIOS2 copies the string.
    Ok(unsafe { adios2_init_config_serial(config.as_ptr()) })
}
