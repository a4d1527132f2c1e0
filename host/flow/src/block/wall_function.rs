//! The cells and links that the wall function acts on, and the law of the wall.

use super::Setup;
use super::conditions::Conditions;
use super::drives::Term;
use super::list::Order;
use super::memory::{Kind, Memory};
use super::nearest_wall::{NearestWall, flat_walls};
use crate::case::FaceKind;
use anyhow::Result;
use rheon_kernels::curve::Curve;
use rheon_kernels::flow::{Lattice, ModelWalls, ModelledCell, Slide, SlidingLink, View};
use rheon_kernels::grid::{flatten, unflatten};
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device, Queue};
use std::array::from_fn;

const KARMAN: f64 = 0.41;
const INTERCEPT: f64 = 5.2;
/// A cell that is nearer to its wall moves with those around it, so the law is applied this far out.
const LEAST_DISTANCE: f64 = 0.5;

pub struct WallFunction<T> {
    cells: Buffer<ModelledCell<T>>,
    links: Buffer<SlidingLink<T>>,
    pub slides: Memory<T>,
    curves: [Buffer<T>; 2],
    viscosity: f64,
}

impl<T: Float> WallFunction<T> {
    /// Gives the conditions the links of the faces.
    pub fn new<L: Lattice>(setup: &Setup, conditions: &mut Conditions<T>) -> Result<Self> {
        let (flow, device, size) = (setup.flow, setup.place.device, setup.layout.size);
        let on_faces = flow
            .boundary
            .faces()
            .filter(|face| matches!(face.kind, FaceKind::Wall { .. }))
            .flat_map(|face| setup.fluid_on(face))
            .map(|cell| flatten(cell, size));
        let mut numbers: Vec<_> = on_faces.chain(setup.voxels.cuts.iter().map(|cut| cut.cell)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let modelled = |number: usize| {
            let NearestWall { normal, distance, velocity } = NearestWall::of::<L>(setup, number)?;
            let (normal, wall_velocity) = (normal.map(T::from_f64), velocity.map(T::from_f64));
            let shortfall = T::from_f64((1. - distance / LEAST_DISTANCE).clamp(0., 0.99));
            let distance = T::from_f64(distance.max(LEAST_DISTANCE));
            Some((number, ModelledCell { cell: unflatten(number, size), normal, distance, shortfall, wall_velocity }))
        };
        let (numbers, cells): (Vec<_>, Vec<_>) = numbers.into_iter().filter_map(modelled).unzip();

        let (order, mut on_faces) = (Order::new(setup), Vec::new());
        for &ModelledCell { cell, .. } in &cells {
            let (global, cut) = (setup.global(cell), setup.voxels.cut_at(cell));
            let crosses = |arriving: &usize| {
                flat_walls(setup, global).any(|face| flow.upstream(global, L::C[*arriving]).crosses(face))
            };
            on_faces.extend(
                (1..L::Q).filter(|arriving| cut >> arriving & 1 == 0).filter(crosses).map(|arriving| (cell, arriving)),
            );
        }
        on_faces.sort_by_key(|&(cell, _)| order.group(cell));
        let term = Term::<T>::blank(setup, &on_faces)?;
        let link = |cell: [usize; 3], arriving: usize, push: *mut T, resting: T| {
            // In a corner, no wall may slide through another.
            let is_free = |axis: usize| flat_walls(setup, setup.global(cell)).all(|face| face.axis != axis);
            let gain = from_fn(|axis| {
                T::from_f64(6. * L::W[arriving] * L::C[arriving][axis] as f64 * f64::from(is_free(axis)))
            });
            SlidingLink { push, resting, gain, cell: numbers.partition_point(|&number| number < flatten(cell, size)) }
        };
        let of_faces = on_faces
            .iter()
            .enumerate()
            .map(|(n, &(cell, arriving))| link(cell, arriving, term.shape().wrapping_add(n), T::of(0.)));
        let of_bodies =
            conditions.walls.take_pushes().map(|(cell, arriving, push, resting)| link(cell, arriving, push, resting));
        let links = Buffer::from_slice(device, &of_faces.chain(of_bodies).collect::<Vec<_>>())?;
        conditions.terms.push(term);

        let (steepness, mixing): (Vec<_>, Vec<_>) =
            Curve::<T>::knots().map(|knot| law(knot).map(T::from_f64).into()).unzip();
        let global = cells.iter().map(|modelled| setup.number(modelled.cell)).collect();
        Ok(Self {
            slides: Memory::zeroed::<[T; 3]>(device, Kind::Slide, global, cells.len())?,
            cells: Buffer::from_slice(device, &cells)?,
            links,
            curves: [Buffer::from_slice(device, &steepness)?, Buffer::from_slice(device, &mixing)?],
            viscosity: (flow.units.tau - 0.5) / 3.,
        })
    }

    /// # Safety
    /// The view must be the block's, and have rates.
    pub unsafe fn renew<L: Lattice>(&self, device: &Device, view: View<L, T>) -> Result<()> {
        let ([steepness, mixing], viscosity) =
            (self.curves.each_ref().map(|curve| Curve(curve.pointer())), T::from_f64(self.viscosity));
        let kernel = ModelWalls {
            view,
            cells: self.cells.pointer(),
            slides: self.slides.pointer(),
            viscosity,
            steepness,
            mixing,
        };
        // SAFETY: the caller's promise.
        unsafe { device.for_each(Queue::Main, kernel, 0..self.cells.len())? };
        self.slide(device)
    }

    /// Hands each wall's speed to its links.
    pub fn slide(&self, device: &Device) -> Result<()> {
        // SAFETY: the links point into the conditions, which are kept beside this.
        unsafe {
            device.for_each(
                Queue::Main,
                Slide::<T> { links: self.links.pointer(), slides: self.slides.pointer() },
                0..self.links.len(),
            )
        }
    }
}

/// Spalding's law (1961) at u+ y+ = `reynolds`: y+ / u+ times du+/dy+, and dy+/du+.
fn law(reynolds: f64) -> [f64; 2] {
    let height = |u: f64| {
        let (k, scale) = (KARMAN * u, libm::exp(-KARMAN * INTERCEPT));
        let tail = libm::expm1(k) - k - k * k / 2.;
        (u + scale * (tail - k * k * k / 6.), 1. + scale * KARMAN * tail)
    };
    let (mut low, mut high) = (1e-3, 1e2);
    for _ in 0..50 {
        let middle = 0.5 * (low + high);
        *if middle * height(middle).0 < reynolds { &mut low } else { &mut high } = middle;
    }
    let (y, slope) = height(low);
    [y / (low * slope), slope]
}
