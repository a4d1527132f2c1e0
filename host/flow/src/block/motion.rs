//! The stored velocity that gradients are taken from. Only a case that needs them has it.

use super::Setup;
use super::nearest_wall::NearestWall;
use crate::Flow;
use crate::case::{FaceKind, Turbulence};
use anyhow::Result;
use rheon_kernels::flow::{Derive, Lattice, Motion, View, WallPatch};
use rheon_kernels::grid::{Layout, flatten};
use rheon_runtime::decomposition::Side;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::step::{Exchange, Neighbour, Way};
use rheon_runtime::{Field, Place};

/// The fields that need the velocity stored.
pub const GRADIENT_FIELDS: [&str; 3] = ["vorticity", "q_criterion", WALL_SHEAR_FIELD];
pub const WALL_SHEAR_FIELD: &str = "wall_shear_stress";

/// How many arrays the velocity's gradient takes, in a case with these fields.
pub fn stored_arrays(flow: &Flow, fields: &[Field]) -> usize {
    let wanted = |names: &[&str]| fields.iter().any(|field| names.contains(&&*field.name));
    match wanted(&[WALL_SHEAR_FIELD]) {
        true => 9,
        false => 3 * usize::from(wanted(&GRADIENT_FIELDS) || flow.fluid.turbulence == Turbulence::Wale),
    }
}

pub struct StoredMotion<'a, T> {
    exchange: Exchange<'a, T>,
    pub motion: Motion<T>,
    _buffers: (Buffer<T>, Buffer<u8>, Buffer<WallPatch<T>>),
}

impl<'a, T: Float> StoredMotion<'a, T> {
    pub fn new<L: Lattice>(setup: &Setup, place: Place<'a>, arrays: usize) -> Result<Self> {
        let (device, block) = (place.device, place.block());
        let layout = super::slots::layout(&block, arrays, size_of::<T>(), true);
        let blocked = blocked::<L>(setup);
        let patches = if arrays > 3 { patches::<L, T>(setup, &blocked) } else { Vec::new() };
        let buffers = (
            Buffer::zeroed(device, layout.length)?,
            Buffer::from_slice(device, &blocked)?,
            Buffer::from_slice(device, &patches)?,
        );
        let motion = Motion {
            values: buffers.0.pointer(),
            layout,
            arrays,
            wrapped: block.sides.map(|[lower, _]| lower == Side::Wrapped),
            blocked: buffers.1.pointer(),
            patches: buffers.2.pointer(),
            patch_count: patches.len(),
        };
        let neighbours = Neighbour::across_faces(place.decomposition, place.world.rank(), arrays);
        // SAFETY: the values have this layout, and live as long as the exchange.
        let exchange = unsafe { Exchange::new(place, motion.values, layout, &neighbours)? };
        Ok(Self { exchange, motion, _buffers: buffers })
    }

    /// What a kernel gets where nothing is stored.
    pub fn absent(layout: Layout) -> Motion<T> {
        let (values, blocked, patches) = (std::ptr::null_mut(), std::ptr::null(), std::ptr::null());
        Motion { values, layout, arrays: 0, wrapped: [false; 3], blocked, patches, patch_count: 0 }
    }

    /// Stores the velocity of the view and of the cells around it. Collective.
    ///
    /// # Safety
    /// The view must be the block's.
    pub unsafe fn update<L: Lattice>(&self, place: Place, view: View<L, T>) -> Result<Motion<T>> {
        // SAFETY: the caller's promise.
        unsafe {
            place.device.for_each(Queue::Main, Derive { view, motion: self.motion }, 0..place.block().region.cells())?
        };
        self.exchange.at_once(Way::Fill)?;
        Ok(self.motion)
    }
}

/// The axis and side that an axial direction arrives from.
fn side_of(velocity: [isize; 3]) -> Option<(usize, usize)> {
    let axis = velocity.iter().position(|&part| part != 0)?;
    (velocity.iter().filter(|&&part| part != 0).count() == 1).then_some((axis, usize::from(velocity[axis] < 0)))
}

fn blocked<L: Lattice>(setup: &Setup) -> Vec<u8> {
    let size = setup.layout.size;
    let mut blocked = vec![0; size.iter().product()];
    for face in setup.flow.boundary.faces().filter(|face| face.kind != FaceKind::Periodic) {
        setup.fluid_on(face).for_each(|cell| blocked[flatten(cell, size)] |= 1 << (2 * face.axis + face.side));
    }
    for cut in &setup.voxels.cuts {
        if let Some((axis, side)) = side_of(L::C[cut.arriving()]) {
            blocked[cut.cell] |= 1 << (2 * axis + side);
        }
    }
    blocked
}

fn patches<L: Lattice, T: Float>(setup: &Setup, blocked: &[u8]) -> Vec<WallPatch<T>> {
    let patch = |number: usize| {
        let NearestWall { normal, distance, .. } = NearestWall::of::<L>(setup, number)?;
        // The wall function gives a cell its wall's own stress.
        let distance = if setup.flow.fluid.wall_function { 0. } else { distance };
        Some(WallPatch { cell: number, normal: normal.map(T::from_f64), distance: T::from_f64(distance) })
    };
    (0..blocked.len()).filter(|&number| blocked[number] != 0).filter_map(patch).collect()
}
