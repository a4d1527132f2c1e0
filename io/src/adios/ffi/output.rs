//! An engine that writes.

use super::{Failure, Group, Number, c_path, check, non_null, select, slowest_first, type_of};
use crate::adios::compressor::Compressor;
use crate::{Element, Piece};
use adios2_sys::*;
use std::collections::HashMap;
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::null;

#[derive(Clone, Copy)]
pub enum Mode {
    Create,
    Append,
}

/// A scalar, or a piece of an array.
pub struct Values<'a> {
    pub name: &'a str,
    pub piece: Option<Piece>,
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy)]
struct Variable {
    handle: *mut adios2_variable,
    element_bytes: usize,
    /// `None` for a scalar.
    element: Option<Element>,
}

/// A file or a stream, open for writing. Its handles, and its variables', live as long as its group.
pub struct Output {
    /// Freed only after closing, as that could otherwise wait for other ranks.
    group: ManuallyDrop<Group>,
    engine: *mut adios2_engine,
    variables: HashMap<String, Variable>,
    /// False once closed, and after a failed step, when ADIOS2 may still point into memory that was only lent.
    usable: bool,
    closes_on_drop: bool,
    /// Whether a step has begun and not ended.
    is_in_step: bool,
}

impl Output {
    /// Collective. Unless it `closes_on_drop`, an engine that is not closed is leaked: closing waits for every rank
    /// and for a stream's readers, and they may never come.
    pub fn open(group: Group, path: &Path, mode: Mode, closes_on_drop: bool) -> Result<Self, Failure> {
        let (group, path) = (ManuallyDrop::new(group), c_path(path)?);
        let mode = match mode {
            Mode::Create => adios2_mode_write,
            Mode::Append => adios2_mode_append,
        };
        // SAFETY: `io` is live, and ADIOS2 copies the string.
        let engine = non_null(unsafe { adios2_open(group.io, path.as_ptr(), mode) }, "open it")?;
        Ok(Self { group, engine, variables: HashMap::new(), usable: true, closes_on_drop, is_in_step: false })
    }

    pub fn define_scalar<T: Number>(&mut self, name: &str) -> Result<(), Failure> {
        let (label, fixed) = (CString::new(name)?, adios2_constant_dims_true);
        // SAFETY: `io` is live, and with no dimensions the three lists are not read.
        let handle =
            unsafe { adios2_define_variable(self.group.io, label.as_ptr(), T::TYPE, 0, null(), null(), null(), fixed) };
        self.remember(name, Variable { handle, element_bytes: size_of::<T>(), element: None })
    }

    /// Defines a global array. A compressor that the configuration gives it wins over `compressor`.
    pub fn define_array(
        &mut self,
        name: &str,
        element: Element,
        points: [usize; 3],
        compressor: Option<Compressor>,
    ) -> Result<(), Failure> {
        let lists = [slowest_first(points), [0; 3]];
        let [shape, start] = lists.each_ref().map(|list| list.as_ptr());
        let (label, kind, free) = (CString::new(name)?, type_of(element), adios2_constant_dims_false);
        // SAFETY: `io` is live, and each list has three entries, which ADIOS2 copies.
        let handle =
            unsafe { adios2_define_variable(self.group.io, label.as_ptr(), kind, 3, shape, start, shape, free) };
        let handle = non_null(handle, "define a variable")?;
        // SAFETY: the variable is live.
        compressor.map(|compressor| unsafe { self.add_compressor(handle, compressor) }).transpose()?;
        self.remember(name, Variable { handle, element_bytes: element.bytes(), element: Some(element) })
    }

    fn remember(&mut self, name: &str, variable: Variable) -> Result<(), Failure> {
        non_null(variable.handle, "define a variable")?;
        self.variables.insert(name.to_owned(), variable);
        Ok(())
    }

    /// BP5 uses only a variable's first compressor.
    ///
    /// # Safety
    /// `variable` must be live.
    unsafe fn add_compressor(&mut self, variable: *mut adios2_variable, compressor: Compressor) -> Result<(), Failure> {
        let (operator, (key, value)) = (self.group.operator(compressor.name())?, compressor.parameter());
        let (key, value, mut before) = (CString::new(key)?, CString::new(value)?, 0);
        // SAFETY: the handles are live, and ADIOS2 copies the strings.
        let status = unsafe { adios2_add_operation(&mut before, variable, operator, key.as_ptr(), value.as_ptr()) };
        check(status, "choose a compressor")
    }

    /// Removes every attribute, so that setting them again sends them again.
    pub fn clear_attributes(&mut self) -> Result<(), Failure> {
        // SAFETY: `io` is live, and no handle to an attribute is kept.
        check(unsafe { adios2_remove_all_attributes(self.group.io) }, "remove the attributes")
    }

    /// Sets an attribute.
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<(), Failure> {
        let (name, text) = (CString::new(name)?, CString::new(text)?);
        // SAFETY: `io` is live, and ADIOS2 copies both strings.
        let handle =
            unsafe { adios2_define_attribute(self.group.io, name.as_ptr(), adios2_type_string, text.as_ptr().cast()) };
        non_null(handle, "set an attribute").map(drop)
    }

    /// Sets an attribute. Readers see one number as a scalar.
    pub fn set_numbers<T: Number>(&mut self, name: &str, numbers: &[T]) -> Result<(), Failure> {
        let (name, first) = (CString::new(name)?, numbers.as_ptr().cast());
        // SAFETY: `io` is live, and ADIOS2 copies the name and as many numbers as there are.
        let handle = unsafe {
            match numbers.len() {
                1 => adios2_define_attribute(self.group.io, name.as_ptr(), T::TYPE, first),
                count => adios2_define_attribute_array(self.group.io, name.as_ptr(), T::TYPE, first, count),
            }
        };
        non_null(handle, "set an attribute").map(drop)
    }

    /// Writes a step or a part of one, straight from the caller's memory. Collective.
    pub fn write(&mut self, values: &[Values], ends_step: bool) -> Result<(), Failure> {
        self.take_turn()?;
        let mut status = adios2_step_status_ok;
        // SAFETY: the handles are live, and each slice is as long as its selection. ADIOS2 reads the slices by the
        // last call here; if that is not reached, `usable` stays false and the engine is never called again.
        unsafe {
            if !std::mem::replace(&mut self.is_in_step, !ends_step) {
                check(adios2_begin_step(self.engine, adios2_step_mode_append, -1.0, &mut status), "begin a step")?;
            }
            for Values { name, piece, bytes } in values {
                let fits = |variable: &&Variable| {
                    variable.element.is_some() == piece.is_some()
                        && variable.element_bytes * piece.as_ref().map_or(1, Piece::len) == bytes.len()
                };
                let variable = self.variables.get(*name).filter(fits);
                let Variable { handle, .. } =
                    *variable.ok_or(Failure::Refused("the values do not fit the variables"))?;
                piece.iter().try_for_each(|piece| select(handle, piece))?;
                check(adios2_put(self.engine, handle, bytes.as_ptr().cast(), adios2_mode_deferred), "put")?;
            }
            let write = if ends_step { adios2_end_step } else { adios2_perform_data_write };
            check(write(self.engine), "write a step")?;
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
            check(adios2_close(self.engine), "close it")?;
            ManuallyDrop::drop(&mut self.group);
        }
        Ok(())
    }

    /// Leaves the engine unusable until the caller says otherwise.
    fn take_turn(&mut self) -> Result<(), Failure> {
        std::mem::take(&mut self.usable).then_some(()).ok_or(Failure::Refused("an earlier write failed"))
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // Closing would pass a part of a step off as all of it.
        if self.closes_on_drop && !self.is_in_step {
            let _ = self.finish();
        }
    }
}
