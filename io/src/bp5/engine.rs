//! A safe writing engine over ADIOS2's C API. All of this crate's `unsafe` is here.

use crate::{Element, Piece};
use adios2_sys::*;
use rheon_comm::World;
use std::collections::HashMap;
use std::ffi::{CString, NulError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::ptr::null;

/// The version of ADIOS2, if it is built in.
pub fn adios2_version() -> Option<String> {
    Some(ADIOS2_VERSION_STR.to_string_lossy().into_owned())
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    System(io::Error),
    #[error("ADIOS2 failed to {0}, and gave its reason above")]
    Library(&'static str),
    #[error("a name or text holds a NUL character")]
    Nul(#[from] NulError),
    #[error("{0}")]
    Refused(&'static str),
}

impl Failure {
    /// The C API prints its reason and returns none, but a cause that the user can mend is still in `errno`.
    fn to(action: &'static str) -> Self {
        use ErrorKind::*;
        let error = io::Error::last_os_error();
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge | PermissionDenied | ReadOnlyFilesystem => Self::System(error),
            _ => Self::Library(action),
        }
    }
}

fn check(status: adios2_error, action: &'static str) -> Result<(), Failure> {
    if status == adios2_error_none { Ok(()) } else { Err(Failure::to(action)) }
}

fn non_null<T>(handle: *mut T, action: &'static str) -> Result<*mut T, Failure> {
    if handle.is_null() { Err(Failure::to(action)) } else { Ok(handle) }
}

/// A number that ADIOS2 stores.
///
/// # Safety
/// `TYPE` must have the layout of `Self`.
pub unsafe trait Number {
    const TYPE: adios2_type;
}

macro_rules! numbers {
    ($($rust:ty => $adios2:ident),*) => {$(
        // SAFETY: each pair below names one type in the two languages.
        unsafe impl Number for $rust {
            const TYPE: adios2_type = $adios2;
        }
    )*};
}
numbers!(f64 => adios2_type_double, i32 => adios2_type_int32_t, u64 => adios2_type_uint64_t);

struct Variable {
    handle: *mut adios2_variable,
    bytes: usize,
}

/// A file open for writing. Its handles, and its variables', live until `adios` is finalised.
pub struct Engine {
    adios: *mut adios2_adios,
    io: *mut adios2_io,
    engine: *mut adios2_engine,
    variables: HashMap<String, Variable>,
    /// False once closed, and after a failed step, when ADIOS2 may still point into memory that was only lent.
    usable: bool,
    alone: bool,
}

impl Engine {
    /// Collective.
    pub fn open(path: &Path, kind: &str, parameters: &[(&str, &str)], world: &World) -> Result<Self, Failure> {
        let (path, kind) = (CString::new(path.as_os_str().as_encoded_bytes())?, CString::new(kind)?);
        // A failure leaks this, as finalising it could wait for other ranks.
        let adios = non_null(start(world)?, "start")?;
        // SAFETY: the handles are live, and ADIOS2 copies the strings.
        unsafe {
            let io = non_null(adios2_declare_io(adios, c"rheon".as_ptr()), "start")?;
            check(adios2_set_engine(io, kind.as_ptr()), "choose the engine")?;
            for &(key, value) in parameters {
                let (key, value) = (CString::new(key)?, CString::new(value)?);
                check(adios2_set_parameter(io, key.as_ptr(), value.as_ptr()), "set a parameter")?;
            }
            let engine = non_null(adios2_open(io, path.as_ptr(), adios2_mode_write), "create the file")?;
            Ok(Self { adios, io, engine, variables: HashMap::new(), usable: true, alone: world.size() == 1 })
        }
    }

    pub fn define_scalar<T: Number>(&mut self, name: &str) -> Result<(), Failure> {
        let (label, fixed) = (CString::new(name)?, adios2_constant_dims_true);
        // SAFETY: `io` is live, and with no dimensions the three lists are not read.
        let handle =
            unsafe { adios2_define_variable(self.io, label.as_ptr(), T::TYPE, 0, null(), null(), null(), fixed) };
        self.remember(name, handle, size_of::<T>())
    }

    /// Defines this rank's piece of a global array.
    pub fn define_array(
        &mut self,
        name: &str,
        element: Element,
        points: [usize; 3],
        piece: &Piece,
    ) -> Result<(), Failure> {
        let kind = match element {
            Element::F32 => adios2_type_float,
            Element::F64 => adios2_type_double,
            Element::I32 => adios2_type_int32_t,
        };
        let slowest_first = [points, piece.start, piece.size].map(|[x, y, z]| [z, y, x]);
        let [shape, start, count] = slowest_first.each_ref().map(|list| list.as_ptr());
        let (label, fixed) = (CString::new(name)?, adios2_constant_dims_true);
        // SAFETY: `io` is live, and each list has three entries, which ADIOS2 copies.
        let handle = unsafe { adios2_define_variable(self.io, label.as_ptr(), kind, 3, shape, start, count, fixed) };
        self.remember(name, handle, piece.len() * element.bytes())
    }

    fn remember(&mut self, name: &str, handle: *mut adios2_variable, bytes: usize) -> Result<(), Failure> {
        self.variables.insert(name.to_owned(), Variable { handle: non_null(handle, "define a variable")?, bytes });
        Ok(())
    }

    /// Sets an attribute.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<(), Failure> {
        let (name, text) = (CString::new(name)?, CString::new(text)?);
        // SAFETY: `io` is live, and ADIOS2 copies both strings.
        let handle =
            unsafe { adios2_define_attribute(self.io, name.as_ptr(), adios2_type_string, text.as_ptr().cast()) };
        non_null(handle, "set an attribute").map(drop)
    }

    /// Sets an attribute. Readers see one number as a scalar.
    pub fn set_numbers<T: Number>(&mut self, name: &str, numbers: &[T]) -> Result<(), Failure> {
        let (name, first) = (CString::new(name)?, numbers.as_ptr().cast());
        // SAFETY: `io` is live, and ADIOS2 copies the name and as many numbers as there are.
        let handle = unsafe {
            match numbers.len() {
                1 => adios2_define_attribute(self.io, name.as_ptr(), T::TYPE, first),
                count => adios2_define_attribute_array(self.io, name.as_ptr(), T::TYPE, first, count),
            }
        };
        non_null(handle, "set an attribute").map(drop)
    }

    /// Writes the named variables as one step, straight from the caller's memory. Collective.
    pub fn write_step(&mut self, values: &[(&str, &[u8])]) -> Result<(), Failure> {
        self.take_turn()?;
        let mut status = adios2_step_status_ok;
        // SAFETY: the handles are live, and each slice is as long as its variable. ADIOS2 reads the slices by the
        // end of the step; if that is not reached, `usable` stays false and the engine is never called again.
        unsafe {
            check(adios2_begin_step(self.engine, adios2_step_mode_append, -1.0, &mut status), "begin a step")?;
            for &(name, bytes) in values {
                let variable = self.variables.get(name).filter(|variable| variable.bytes == bytes.len());
                let variable = variable.ok_or(Failure::Refused("the values do not fit the variables"))?;
                check(adios2_put(self.engine, variable.handle, bytes.as_ptr().cast(), adios2_mode_deferred), "put")?;
            }
            check(adios2_end_step(self.engine), "write a step")?;
        }
        self.usable = true;
        Ok(())
    }

    /// Collective.
    pub fn close(mut self) -> Result<(), Failure> {
        self.finish()
    }

    fn finish(&mut self) -> Result<(), Failure> {
        self.take_turn()?;
        // SAFETY: the handles are live, and only `drop`, which `usable` now stops, can follow.
        unsafe {
            check(adios2_close(self.engine), "close the file")?;
            check(adios2_finalize(self.adios), "finish")
        }
    }

    /// Leaves the engine unusable until the caller says otherwise.
    fn take_turn(&mut self) -> Result<(), Failure> {
        std::mem::take(&mut self.usable).then_some(()).ok_or(Failure::Refused("an earlier write failed"))
    }
}

impl Drop for Engine {
    /// Closing waits for every rank, and the others may never come; so among several the engine is leaked.
    fn drop(&mut self) {
        if self.alone {
            let _ = self.finish();
        }
    }
}

/// Starts ADIOS2 on the world's ranks.
fn start(world: &World) -> Result<*mut adios2_adios, Failure> {
    #[cfg(feature = "mpi")]
    if let Some(ranks) = world.raw() {
        // SAFETY: the communicator is live, and ADIOS2 keeps a duplicate of it.
        return Ok(unsafe { adios2_init_mpi(ranks) });
    }
    if world.size() > 1 {
        return Err(Failure::Refused("several ranks need the feature `mpi` of rheon-io"));
    }
    // SAFETY: the call has no preconditions.
    Ok(unsafe { adios2_init_serial() })
}
