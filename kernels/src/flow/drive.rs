//! What the domain's faces add to plain bounce-back and mirroring, which the slot table does for nothing.

use super::{Populations, Site};
use crate::{Kernel, Scalar};

/// A population that arrives from a face.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DrivenLink {
    /// The cell that it arrives at.
    pub site: Site,
    /// Its direction.
    pub arriving: usize,
}

/// Adds `amplitude` times a shape to arriving populations: the momentum of a moving wall or an inlet (Ladd 1994),
/// or the pressure of an outlet. An item is a link.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Drive<T> {
    /// Of the step that is about to be taken.
    pub populations: Populations<T>,
    /// One for each item.
    pub links: *const DrivenLink,
    /// One for each link.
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
