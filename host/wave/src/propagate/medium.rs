//! The earth of one block, as its stencils need it.

use super::Mesh;
use super::layers::{Profiles, Scales, Zone};
use crate::case::{Earth, Seismic};
use anyhow::Result;
use rayon::prelude::*;
use rheon_kernels::grid::{Layout, Region, flatten};
use rheon_kernels::wave::{Correlate, DEPTH, REACH, SECOND_DERIVATIVE, Slots};
use rheon_runtime::Place;
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;
use rheon_runtime::step::deep_layout;
use std::array::from_fn;
use std::f64::consts::PI;

/// The arrays of a block.
#[derive(Clone, Copy)]
pub struct Arrays {
    /// Of one.
    pub layout: Layout,
    pub properties: usize,
    pub fields: usize,
    /// The fields that a gradient is made from, and the sums that it is made of.
    pub stresses: usize,
    pub sums: usize,
    pub(super) zones: [Zone; 3],
}

impl Arrays {
    pub fn new(case: &Seismic, mesh: &Mesh, block: Region, value_bytes: usize) -> Self {
        let (slots, relaxes, density) = (Slots(mesh.axes), case.attenuation.is_some(), case.ranges.density);
        let (properties, fields, stresses, sums, memories) = match case.is_elastic() {
            true => {
                let sums = Correlate::<f32>::DEVIATIONS + 1 + slots.stresses() - mesh.axes;
                (Slots::LOSS + usize::from(relaxes), slots.fields(relaxes), slots.stresses(), sums, 2 * mesh.axes)
            }
            false => (1 + usize::from(density.least < density.greatest), 2, 1, Correlate::<f32>::DEVIATIONS, 3),
        };
        let layout = deep_layout(block.size, from_fn(|axis| REACH * usize::from(mesh.has(axis))), 1, value_bytes);
        Self {
            layout,
            properties,
            fields,
            stresses,
            sums,
            zones: from_fn(|axis| Zone::new(mesh, block, axis, (memories, value_bytes))),
        }
    }

    pub fn strides(&self) -> [usize; 3] {
        [self.layout.row_stride, self.layout.plane_stride, self.layout.array_stride]
    }

    /// The values in a wavefield's whole state.
    pub fn state(&self) -> usize {
        self.fields * self.layout.length + self.zones.iter().map(|zone| zone.layout.length).sum::<usize>()
    }
}

/// The model under a block and its ghosts. A property that is constant has one value.
struct Samples {
    values: [Vec<f32>; 4],
    /// For each axis, from the first ghost on, a cell's part of its index.
    offsets: [Vec<usize>; 3],
}

pub struct Medium<'a, T> {
    pub case: &'a Seismic,
    pub place: Place<'a>,
    pub mesh: Mesh,
    pub block: Region,
    pub arrays: Arrays,
    pub(super) properties: Buffer<T>,
    pub(super) profiles: Profiles<T>,
    samples: Samples,
    /// The step over the cells' size.
    ratio: f64,
}

/// A cell of the block, or a ghost.
pub type Cell = [isize; 3];

pub fn moved(mut cell: Cell, axis: usize, by: isize) -> Cell {
    cell[axis] += by;
    cell
}

impl Samples {
    fn read(case: &Seismic, earth: &Earth, mesh: &Mesh, block: Region) -> Self {
        let ghosted = |axis: usize| block.start[axis] as isize - REACH as isize..(block.end(axis) + REACH) as isize;
        let samples: [Vec<usize>; 3] = from_fn(|axis| ghosted(axis).map(|cell| mesh.sample(axis, cell)).collect());
        let region = (0..3).fold(block, |region, axis| {
            let (first, last) =
                samples[axis].iter().fold((usize::MAX, 0), |(first, last), &at| (first.min(at), last.max(at)));
            region.with_range(axis, first..last + 1)
        });
        let values = [&earth.vp, &earth.vs, &earth.density, &earth.q].map(|property| {
            let varies = (0..3).any(|axis| property.varies_along(axis, &case.grid));
            property.read(&case.grid, if varies { region } else { Region::whole([1; 3]) })
        });
        let stride = |axis: usize| flatten(from_fn(|other| usize::from(other == axis)), region.size);
        Self {
            values,
            offsets: from_fn(|axis| samples[axis].iter().map(|at| (at - region.start[axis]) * stride(axis)).collect()),
        }
    }

    #[inline]
    fn get(&self, property: usize, cell: Cell) -> f64 {
        let (values, offset) =
            (&self.values[property], |axis: usize| self.offsets[axis][(cell[axis] + REACH as isize) as usize]);
        values[if values.len() == 1 { 0 } else { offset(0) + offset(1) + offset(2) }].into()
    }
}

impl<'a, T: Float> Medium<'a, T> {
    /// `frequency` is the source's peak.
    pub fn new(case: &'a Seismic, earth: &Earth, mesh: Mesh, place: Place<'a>, frequency: f64) -> Result<Self> {
        let (block, dt) = (place.block().region, case.timing.dt);
        let (arrays, ratio) = (Arrays::new(case, &mesh, block, size_of::<T>()), dt / case.grid.spacing);
        let profiles = Profiles::new(
            place.device,
            &mesh,
            block,
            Scales { speed: case.fastest * ratio, shift: PI * frequency * dt },
        )?;
        let properties = Buffer::zeroed(place.device, arrays.properties * arrays.layout.length)?;
        let samples = Samples::read(case, earth, &mesh, block);
        let medium = Self { case, place, mesh, block, arrays, properties, profiles, samples, ratio };
        for property in 0..arrays.properties {
            match (case.is_elastic(), property) {
                (false, 0) => medium.fill(property, 0, |cell| medium.courant_squared(cell)),
                (false, _) => medium.fill(property, 0, |cell| medium.potential(cell)),
                (true, Slots::DENSITY) => medium.fill(property, 1, |cell| medium.inertia(cell)),
                (true, Slots::LAME) => medium.fill(property, 0, |cell| medium.moduli(cell, true)[0]),
                (true, Slots::COMPLIANCE) => medium.fill(property, 1, |cell| 1. / medium.moduli(cell, true)[1]),
                (true, _) => medium.fill(property, 0, |cell| 1. / medium.samples.get(3, cell)),
            }?;
        }
        Ok(medium)
    }

    /// Sets a property in the block, and in `beyond` more cells along each axis.
    fn fill(&self, property: usize, beyond: usize, value: impl Fn(Cell) -> f64 + Sync) -> Result<()> {
        const VALUES_AT_ONCE: usize = 1 << 20;
        let layout = self.arrays.layout;
        let [width, rows, planes] = from_fn(|axis| layout.size[axis] + if self.mesh.has(axis) { beyond } else { 0 });
        let at_once = VALUES_AT_ONCE.div_ceil(layout.plane_stride).min(planes);
        let (mut slab, rows_a_plane) =
            (vec![T::of(0.); at_once * layout.plane_stride], layout.plane_stride / layout.row_stride);
        (0..planes).step_by(at_once).try_for_each(|top| {
            let slab = &mut slab
                [..(at_once.min(planes - top) - 1) * layout.plane_stride + (rows - 1) * layout.row_stride + width];
            slab.par_chunks_mut(layout.row_stride).enumerate().filter(|(row, _)| row % rows_a_plane < rows).for_each(
                |(row, values)| {
                    let [y, z] = [row % rows_a_plane, top + row / rows_a_plane].map(|at| at as isize);
                    (0..).zip(&mut values[..width]).for_each(|(x, place)| *place = T::from_f64(value([x, y, z])));
                },
            );
            self.properties.write_at(self.place.device, property * layout.length + layout.index([0, 0, top]), slab)
        })
    }

    pub(super) fn is_on_surface(&self, cell: Cell) -> bool {
        self.mesh.boundary.has_surface() && self.block.start[DEPTH] as isize + cell[DEPTH] == 0
    }

    pub(super) fn density(&self, cell: Cell) -> f64 {
        self.samples.get(2, cell)
    }

    pub(super) fn is_fluid(&self, cell: Cell) -> bool {
        self.samples.get(1, cell) == 0.
    }

    pub(super) fn courant_squared(&self, cell: Cell) -> f64 {
        (self.samples.get(0, cell) * self.ratio).powi(2)
    }

    fn potential(&self, cell: Cell) -> f64 {
        let (own, mut sum) = (self.density(cell), 0.);
        for axis in (0..3).filter(|&axis| self.mesh.has(axis)) {
            for (by, weight) in (1..).zip(&SECOND_DERIVATIVE[1..]) {
                let [before, after] = [-by, by].map(|by| (own / self.density(moved(cell, axis, by))).sqrt());
                sum += weight * (before + after - 2.);
            }
        }
        sum
    }

    /// The density, in cells and steps.
    pub(super) fn inertia(&self, cell: Cell) -> f64 {
        self.density(cell) / self.ratio
    }

    /// Lamé's two, in cells and steps: at the highest frequencies if `unrelaxed`. On a free surface the first is that
    /// of plane stress.
    pub(super) fn moduli(&self, cell: Cell, unrelaxed: bool) -> [f64; 2] {
        let attenuation = self.case.attenuation.as_ref().filter(|_| unrelaxed);
        let scale =
            self.density(cell) * self.ratio * attenuation.map_or(1., |it| it.stiffening(self.samples.get(3, cell)));
        let [along, rigidity] = [0, 1].map(|speed| scale * self.samples.get(speed, cell).powi(2));
        let first = along - 2. * rigidity;
        [if self.is_on_surface(cell) { 2. * first * rigidity / along } else { first }, rigidity]
    }
}
