//! Safe handles over ADIOS2's C API. All of this crate's `unsafe` is in this folder.

mod group;
mod input;
mod interrupt;
mod output;

use crate::{Element, Piece};
use adios2_sys::*;
pub use group::Group;
pub use input::Input;
pub use interrupt::keeping_interrupt_handler;
pub use output::{Mode, Output, Values};
use std::ffi::{CString, NulError, c_char};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::ptr::null_mut;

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
pub unsafe trait Number: bytemuck::Pod {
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

fn type_of(element: Element) -> adios2_type {
    match element {
        Element::F32 => adios2_type_float,
        Element::F64 => adios2_type_double,
        Element::I32 => adios2_type_int32_t,
    }
}

fn slowest_first([x, y, z]: [usize; 3]) -> [usize; 3] {
    [z, y, x]
}

fn c_path(path: &Path) -> Result<CString, NulError> {
    CString::new(path.as_os_str().as_encoded_bytes())
}

/// The text from a call that gives only its length when it gets no buffer.
fn text_from(call: impl Fn(*mut c_char, &mut usize) -> adios2_error) -> Result<String, Failure> {
    let mut length = 0;
    check(call(null_mut(), &mut length), "give a text")?;
    let mut bytes = vec![0u8; length + 1];
    check(call(bytes.as_mut_ptr().cast(), &mut length), "give a text")?;
    Ok(String::from_utf8_lossy(&bytes[..length]).into_owned())
}

/// # Safety
/// `variable` must be live.
unsafe fn select(variable: *mut adios2_variable, piece: &Piece) -> Result<(), Failure> {
    let (start, count) = (slowest_first(piece.start), slowest_first(piece.size));
    // SAFETY: each list has three entries, which ADIOS2 copies.
    check(unsafe { adios2_set_selection(variable, 3, start.as_ptr(), count.as_ptr()) }, "select a box")
}
