//! The stored velocity that gradients are taken from. Only a case that needs them has it.

use super::Setup;
use crate::case::FaceKind;
use crate::voxelise::Cut;
use anyhow::Result;
use rheon_geometry::Point;
use rheon_kernels::flow::{Derive, Lattice, Motion, View, WallPatch, cross};
use rheon_kernels::grid::{Layout, flatten};
use rheon_runtime::Place;
use rheon_runtime::decomposition::Side;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Queue};
use rheon_runtime::step::{Exchange, Neighbour, Way};
use std::array::from_fn;

/// The fields that need the velocity stored.
pub const GRADIENT_FIELDS: [&str; 3] = ["vorticity", "q_criterion", WALL_SHEAR_FIELD];
pub const WALL_SHEAR_FIELD: &str = "wall_shear_stress";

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
    let (flow, region) = (setup.flow, setup.place.block().region);
    let patch = |number: usize| {
        let cell = region.cell(number);
        let walls = flow.boundary.faces().filter(|face| matches!(face.kind, FaceKind::Wall { .. }));
        let flat = walls.filter(|face| face.layer(&flow.grid).contains(cell));
        let flat =
            flat.map(|face| (from_fn(|axis| if axis == face.axis { 1. - 2. * face.side as f64 } else { 0. }), 0.5));
        let cuts = setup.voxels.cuts_of(number).iter().filter(|cut| side_of(L::C[cut.arriving()]).is_some());
        let nearest = cuts.min_by(|a, b| a.distance.total_cmp(&b.distance));
        let curved = nearest.map(|cut| surface(setup, cell, cut, L::C[cut.arriving()]));
        let (normal, distance) = flat.chain(curved).min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(WallPatch { cell: number, normal: normal.map(T::from_f64), distance: T::from_f64(distance) })
    };
    (0..blocked.len()).filter(|&number| blocked[number] != 0).filter_map(patch).collect()
}

/// The normal and distance of the surface that cuts an axial link, from two more links just beside it.
fn surface(setup: &Setup, cell: [usize; 3], cut: &Cut, velocity: [isize; 3]) -> (Point, f64) {
    const BESIDE: f64 = 1e-3;
    let shape = &setup.flow.bodies.solids[cut.solid()].shape;
    let (outward, axis) = (velocity.map(|part| part as f64), side_of(velocity).expect("an axial link").0);
    let tangent = |turn: usize| -> Point {
        let aside = |a: usize| if a == (axis + turn) % 3 { BESIDE } else { 0. };
        let along = |distance: f64| from_fn(|a| cell[a] as f64 + aside(a) - distance * outward[a]);
        let hit = shape.first_hit(along(cut.distance - 0.05), along(cut.distance + 0.05)).unwrap_or(0.5);
        from_fn(|a| aside(a) - 0.1 * (hit - 0.5) * outward[a])
    };
    let normal = cross(tangent(1), tangent(2));
    let scale = outward[axis] / normal.iter().map(|part| part * part).sum::<f64>().sqrt();
    (normal.map(|part| part * scale), cut.distance * (normal[axis] * scale).abs())
}
