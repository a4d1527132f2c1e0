//! An engine that reads, on one process.

use super::{Failure, Group, Number, c_path, check, non_null, select, slowest_first, text_from, type_of};
use crate::{Element, Piece};
use adios2_sys::*;
use rheon_comm::World;
use std::ffi::{CStr, CString, c_void};
use std::path::Path;

unsafe extern "C" {
    fn free(memory: *mut c_void);
}

pub struct Input {
    group: Group,
    engine: *mut adios2_engine,
    /// A file's chosen step. A stream has only its present one.
    step: Option<usize>,
    in_step: bool,
}

// SAFETY: ADIOS2 ties no handle to a thread, and nothing else holds these.
unsafe impl Send for Input {}

impl Input {
    pub fn file(path: &Path) -> Result<Self, Failure> {
        Self::open(path, "BP5", &[], Some(0))
    }

    /// Waits until the writer admits this reader. `name` lacks the ending `.sst`.
    pub fn stream(name: &Path) -> Result<Self, Failure> {
        Self::open(name, "SST", &[("OpenTimeoutSecs", "1")], None)
    }

    fn open(path: &Path, engine: &str, parameters: &[(&str, &str)], step: Option<usize>) -> Result<Self, Failure> {
        let (mut group, path) = (Group::new("reader", None, &World::alone())?, c_path(path)?);
        group.set_engine(engine)?;
        parameters.iter().try_for_each(|(key, value)| group.set_parameter(key, value))?;
        let mode = if step.is_some() { adios2_mode_readRandomAccess } else { adios2_mode_read };
        // SAFETY: `io` is live, and ADIOS2 copies the string.
        let engine = non_null(unsafe { adios2_open(group.io, path.as_ptr(), mode) }, "open it")?;
        Ok(Self { group, engine, step, in_step: false })
    }

    /// Chooses a file's step.
    pub fn seek(&mut self, step: u64) {
        self.step = Some(step as usize);
    }

    /// Waits for a stream's next step, and tells whether one came.
    pub fn advance(&mut self) -> Result<bool, Failure> {
        self.end_step()?;
        let mut status = adios2_step_status_other_error;
        // SAFETY: `engine` is live.
        check(unsafe { adios2_begin_step(self.engine, adios2_step_mode_read, -1.0, &mut status) }, "begin a step")?;
        self.in_step = status == adios2_step_status_ok;
        match self.in_step || status == adios2_step_status_end_of_stream {
            true => Ok(self.in_step),
            false => Err(Failure::Refused("its writer has gone without closing it")),
        }
    }

    fn end_step(&mut self) -> Result<(), Failure> {
        match std::mem::take(&mut self.in_step) {
            // SAFETY: `engine` is live.
            true => check(unsafe { adios2_end_step(self.engine) }, "end a step"),
            false => Ok(()),
        }
    }

    /// The attributes that are one text each, with their names.
    pub fn texts(&self) -> Result<Vec<(String, String)>, Failure> {
        let mut texts = Vec::new();
        for name in self.attribute_names() {
            if let Some(attribute) = self.attribute(&name, adios2_type_string, 1) {
                // SAFETY: the attribute is live, and `text_from` gives a buffer of the length that ADIOS2 asked for.
                let text = text_from(|text, length| unsafe { adios2_attribute_string_data(attribute, text, length) });
                texts.extend(text.ok().map(|text| (name.to_string_lossy().into_owned(), text)));
            }
        }
        Ok(texts)
    }

    fn attribute_names(&self) -> Vec<CString> {
        let mut count = 0;
        // SAFETY: `io` is live. ADIOS2 allocates the list and its `count` strings for the caller to free.
        unsafe {
            let list = adios2_available_attributes(self.group.io, &mut count);
            let take = |index| {
                let name = *list.add(index);
                let owned = CStr::from_ptr(name).to_owned();
                free(name.cast());
                owned
            };
            let names = (0..if list.is_null() { 0 } else { count }).map(take).collect();
            free(list.cast());
            names
        }
    }

    /// An attribute, if it is `N` numbers of this type.
    pub fn numbers<T: Number, const N: usize>(&self, name: &str) -> Option<[T; N]> {
        let attribute = self.attribute(&CString::new(name).ok()?, T::TYPE, N)?;
        let mut numbers = [T::zeroed(); N];
        // SAFETY: the attribute is live, and has the type and length of `numbers`.
        let status = unsafe { adios2_attribute_data(numbers.as_mut_ptr().cast(), &mut 0, attribute) };
        (status == adios2_error_none).then_some(numbers)
    }

    fn attribute(&self, name: &CStr, kind: adios2_type, length: usize) -> Option<*mut adios2_attribute> {
        let mut found = (adios2_type_unknown, 0);
        // SAFETY: `io` is live, and so is an attribute that it gives.
        unsafe {
            let attribute = non_null(adios2_inquire_attribute(self.group.io, name.as_ptr()), "find").ok()?;
            adios2_attribute_type(&mut found.0, attribute);
            adios2_attribute_size(&mut found.1, attribute);
            (found == (kind, length)).then_some(attribute)
        }
    }

    /// An array's type and its points along each axis.
    pub fn array(&self, name: &str) -> Result<(Element, [usize; 3]), Failure> {
        let (variable, kind) = self.variable(name, 3)?;
        let element = [Element::F32, Element::F64, Element::I32].into_iter().find(|&element| type_of(element) == kind);
        let mut shape = [0; 3];
        // SAFETY: the variable is live, and has three dimensions.
        check(unsafe { adios2_variable_shape(shape.as_mut_ptr(), variable) }, "give a shape")?;
        Ok((element.ok_or(MISMATCH)?, slowest_first(shape)))
    }

    pub fn scalar<T: Number>(&mut self, name: &str) -> Result<T, Failure> {
        let (variable, kind) = self.variable(name, 0)?;
        let mut value = (kind == T::TYPE).then(T::zeroed).ok_or(MISMATCH)?;
        // SAFETY: the variable is live, and is one `T`.
        unsafe { self.get(variable, (&raw mut value).cast()) }.map(|()| value)
    }

    /// Reads a box of an array into `bytes`, which must be as long.
    pub fn read(&mut self, name: &str, element: Element, piece: &Piece, bytes: &mut [u8]) -> Result<(), Failure> {
        let (variable, kind) = self.variable(name, 3)?;
        if kind != type_of(element) || bytes.len() != piece.len() * element.bytes() {
            return Err(MISMATCH);
        }
        // SAFETY: the variable is live, and `bytes` is as long as the selection.
        unsafe { select(variable, piece).and_then(|()| self.get(variable, bytes.as_mut_ptr().cast())) }
    }

    fn variable(&self, name: &str, dimensions: usize) -> Result<(*mut adios2_variable, adios2_type), Failure> {
        let (name, mut kind, mut found) = (CString::new(name)?, adios2_type_unknown, 0);
        // SAFETY: `io` is live, and so is a variable that it gives, until the step ends.
        unsafe {
            let variable = non_null(adios2_inquire_variable(self.group.io, name.as_ptr()), "find").or(Err(MISMATCH))?;
            check(adios2_variable_type(&mut kind, variable), "give a type")?;
            check(adios2_variable_ndims(&mut found, variable), "give a shape")?;
            (found == dimensions).then_some((variable, kind)).ok_or(MISMATCH)
        }
    }

    /// # Safety
    /// `variable` must be live, and `values` must have room for one step of its selection.
    unsafe fn get(&mut self, variable: *mut adios2_variable, values: *mut c_void) -> Result<(), Failure> {
        // SAFETY: the caller's promise. The call is synchronous, so ADIOS2 is done with `values` on return.
        unsafe {
            if let Some(step) = self.step {
                check(adios2_set_step_selection(variable, step, 1), "choose a step")?;
            }
            check(adios2_get(self.engine, variable, values, adios2_mode_sync), "fetch the values")
        }
    }
}

const MISMATCH: Failure = Failure::Refused("it is damaged: a variable is missing, or is not as Rheon writes it");

impl Drop for Input {
    fn drop(&mut self) {
        let _ = self.end_step();
        // SAFETY: `engine` is live, and is not used again.
        unsafe { adios2_close(self.engine) };
    }
}
