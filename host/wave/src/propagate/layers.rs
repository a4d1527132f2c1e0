//! The profiles of sponges and absorbing layers, and where the latter keep their memories.

use super::Mesh;
use crate::case::{FaceKind, MARGIN};
use anyhow::Result;
use rheon_kernels::grid::{Layout, Region};
use rheon_kernels::wave::{Layer, REACH};
use rheon_kernels::{Array, MOST_LANES};
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device};
use rheon_runtime::step::deep_layout;
use std::array::from_fn;

/// The logarithms of what each would take from the fastest wave that crosses it square and comes back.
const SPONGE_STRENGTH: f64 = 4.;
const LAYER_STRENGTH: f64 = 16.;
const PADDING_STRENGTH: f64 = 1.;
/// The sponge, and then a layer's four.
const PROFILES: usize = 5;

/// What damping depends on, in cells and steps.
#[derive(Clone, Copy)]
pub struct Scales {
    pub speed: f64,
    /// Half the source's angular frequency. A layer leaves slower changes alone, which keeps it stable.
    pub shift: f64,
}

pub struct Profiles<T> {
    values: Buffer<T>,
    stride: usize,
}

/// Each profile's value at a cell of the mesh.
fn profiles(mesh: &Mesh, scales: Scales, axis: usize, cell: isize) -> [f64; PROFILES] {
    let mut values = [1., 0., 0., 0., 0.];
    let faces = mesh.boundary.0[axis].into_iter().enumerate();
    for (side, face) in faces.filter(|(_, face)| face.cells > 0 && (0..mesh.size[axis] as isize).contains(&cell)) {
        let width = (face.cells - MARGIN) as f64;
        for (first, place) in [(1, cell as f64), (3, cell as f64 + 0.5)] {
            let share = 1. - if side == 0 { place } else { mesh.size[axis] as f64 - 1. - place } / width;
            let rate = 1.5 * scales.speed / width * share * share;
            match face.kind {
                _ if share <= 0. => {}
                FaceKind::Sponge if first == 1 => values[0] = libm::exp(-SPONGE_STRENGTH * rate),
                FaceKind::Absorbing => {
                    if face.is_padded && first == 1 {
                        values[0] = libm::exp(-PADDING_STRENGTH * rate);
                    }
                    let (rate, shift) = (LAYER_STRENGTH * rate, scales.shift * (1. - share).max(0.));
                    let decay = libm::exp(-rate - shift);
                    [values[first], values[first + 1]] = [rate / (rate + shift) * (decay - 1.), decay];
                }
                _ => {}
            }
        }
    }
    values
}

impl<T: Float> Profiles<T> {
    pub fn new(device: &Device, mesh: &Mesh, block: Region, scales: Scales) -> Result<Self> {
        let stride = (block.size.into_iter().fold(0, usize::max) + 2 * MOST_LANES).next_multiple_of(MOST_LANES);
        let mut values = vec![T::of(0.); 3 * PROFILES * stride];
        for (axis, place) in
            (0..3).flat_map(|axis| (0..block.size[axis] + 2 * MOST_LANES).map(move |place| (axis, place)))
        {
            let cell = (block.start[axis] + place) as isize - MOST_LANES as isize;
            for (profile, value) in profiles(mesh, scales, axis, cell).into_iter().enumerate() {
                values[(axis * PROFILES + profile) * stride + place] = T::from_f64(value);
            }
        }
        Ok(Self { values: Buffer::from_slice(device, &values)?, stride })
    }

    fn get(&self, axis: usize, profile: usize) -> Array<T> {
        Array(self.values.array().at((axis * PROFILES + profile) * self.stride + MOST_LANES))
    }

    pub fn sponge(&self) -> [Array<T>; 3] {
        from_fn(|axis| self.get(axis, 0))
    }

    /// `memory` is the start of the zone's allocation.
    pub fn layer(&self, axis: usize, zone: &Zone, memory: *mut T) -> Layer<T> {
        let Zone { between, skipped, layout: Layout { origin, row_stride, plane_stride, array_stride, .. } } = *zone;
        let (profiles, memory) = (from_fn(|profile| self.get(axis, 1 + profile)), Array(memory.wrapping_add(origin)));
        Layer { between, skipped, profiles, memory, strides: [row_stride, plane_stride, array_stride] }
    }
}

/// A block's cells in the absorbing layers of one axis.
#[derive(Clone, Copy)]
pub struct Zone {
    between: [usize; 2],
    skipped: usize,
    pub layout: Layout,
}

impl Zone {
    pub fn new(mesh: &Mesh, block: Region, axis: usize, (arrays, value_bytes): (usize, usize)) -> Self {
        let (unit, size) = (if axis == 0 { MOST_LANES } else { 1 }, block.size[axis]);
        let is_outer = [block.start[axis] == 0, block.end(axis) == mesh.size[axis]];
        let [low, high] = [0, 1].map(|side| match mesh.boundary.0[axis][side] {
            face if face.kind == FaceKind::Absorbing && is_outer[side] => face.cells.next_multiple_of(unit).min(size),
            _ => 0,
        });
        let between = [low, (size - high).max(low)];
        // A gap keeps each end's stencils off the other's memories.
        let skipped = (between[1] - between[0]).saturating_sub(REACH.next_multiple_of(unit));
        let ghosts = from_fn(|other| if other == axis { REACH } else { 0 });
        let layout = deep_layout(
            block.with_range(axis, 0..size - skipped).size,
            ghosts,
            if low + high > 0 { arrays } else { 0 },
            value_bytes,
        );
        Self { between, skipped, layout }
    }
}
