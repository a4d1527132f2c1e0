//! Kernels that are compiled one by one, when they are first launched.

use super::{Gpu, compile};
use crate::device::only_wanted;
use anyhow::Result;
use cust::module::Module;
use std::collections::HashMap;

#[derive(Default)]
pub struct Offered {
    sources: Vec<&'static str>,
    /// By kernel, with `None` for one that no source has.
    modules: HashMap<String, Option<Module>>,
}

impl Gpu {
    pub(in crate::device) fn offer(&self, ptx: &'static str) {
        let Offered { sources, modules } = &mut *self.offered.lock().expect("no holder panics");
        if !sources.contains(&ptx) {
            sources.push(ptx);
            modules.retain(|_, module| module.is_some());
        }
    }
}

impl Offered {
    pub fn module_of(&mut self, kernel: &str) -> Result<Option<&Module>> {
        if self.sources.is_empty() {
            return Ok(None);
        } else if !self.modules.contains_key(kernel) {
            let source = self.sources.iter().find(|ptx| ptx.contains(&format!(".entry {kernel}(")));
            let module = source.map(|ptx| compile(&only_wanted(ptx, |name| name == kernel))).transpose()?;
            self.modules.insert(kernel.into(), module);
        }
        Ok(self.modules[kernel].as_ref())
    }
}
