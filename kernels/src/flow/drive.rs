//! What the domain's faces add to plain bounce-back and mirroring, which the slot table does for nothing.

use super::{Populations, Site};
use crate::{Kernel, Scalar};

/// A population that arrives from a face.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DrivenLink {
    pub site: Site,
    pub arriving: usize,
}

/// Adds `amplitude` times a shape to arriving populations: the momentum of a moving wall or an inlet (Ladd 1994),
/// or the pressure of an outlet. An item is a link.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Drive<T> {
    pub populations: Populations<T>,
    pub links: *const DrivenLink,
    pub shape: *const T,
    /// In device memory, so that a recorded launch can serve any step.
    pub amplitude: *const T,
}

impl<T: Scalar> Kernel for Drive<T> {
    type Scalar = T;
    const NAME: &[&str] = &["drive", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; no link is listed twice.
        unsafe {
            let link = *self.links.add(item);
            let slot = self.populations.slot(link.site, link.arriving);
            *slot = *slot + *self.amplitude * *self.shape.add(item);
        }
    }
}
