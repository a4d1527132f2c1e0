//! Walls whose boundary layer the cells do not resolve.
//!
//! The law of the wall gives the friction, and the velocity's slope, from the speed in a wall's cell. The cell gets
//! the viscosity at which that slope carries that friction, and its wall slides at the speed that leaves that slope.
//! In the viscous sublayer the wall then rests, and the viscosity is the fluid's.

use super::{Lattice, View};
use crate::curve::Curve;
use crate::grid::signed;
use crate::{Kernel, Scalar};

/// A fluid cell whose wall follows the law of the wall.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ModelledCell<T> {
    /// Counted from the block's first.
    pub cell: [usize; 3],
    /// The wall's, of length 1.
    pub normal: [T; 3],
    /// From the wall to where the law is applied.
    pub distance: T,
    /// The share of that by which the cell is nearer.
    pub shortfall: T,
    /// Before any sliding, in cells a step.
    pub wall_velocity: [T; 3],
}

/// Sets each cell's rate, and the speed at which its wall slides. An item is a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ModelWalls<L, T> {
    /// Its rates are written.
    pub view: View<L, T>,
    /// One for each item.
    pub cells: *const ModelledCell<T>,
    /// For each cell, what is added to its wall's velocity.
    pub slides: *mut [T; 3],
    /// The fluid's own: kinematic, in lattice units.
    pub viscosity: T,
    /// By the Reynolds number of the cell's speed and distance: the slope, over the speed per distance.
    pub steepness: Curve<T>,
    /// By the same: the viscosity, eddies included, over the fluid's.
    pub mixing: Curve<T>,
}

impl<L: Lattice, T: Scalar> Kernel for ModelWalls<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["model_walls", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let dot = |a: [T; 3], b: [T; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        // SAFETY: the caller's promise; no cell is listed twice.
        unsafe {
            let ModelledCell { cell, normal, distance, shortfall, wall_velocity } = *self.cells.add(item);
            let velocity = self.view.moments(cell).velocity;
            let relative = triple!(A => velocity[A] - wall_velocity[A]);
            let along = triple!(A => relative[A] - dot(relative, normal) * normal[A]);
            let speed = dot(along, along).sqrt();
            let reynolds = speed * distance / self.viscosity;
            let steepness = self.steepness.at(reynolds);
            // The slope leads from the cell's speed to that at the distance.
            let gain = T::of(1.) / (T::of(1.) - steepness * shortfall);
            *self.slides.add(item) = triple!(A => (T::of(1.) - steepness) * gain * along[A]);

            // The collision will add Smagorinsky's share.
            let (constant, slope) = (self.view.physics.smagorinsky, steepness * gain * speed / distance);
            let wanted = self.viscosity * self.mixing.at(reynolds) - constant * constant * slope;
            let viscosity = if wanted > self.viscosity { wanted } else { self.viscosity };
            *self.view.locals.rates.at(signed(cell)) = T::of(1.) / (T::of(3.) * viscosity + T::of(0.5));
        }
    }
}

/// A link to a wall that slides.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SlidingLink<T> {
    /// What the wall adds to the population that comes back.
    pub push: *mut T,
    /// That, if it does not slide.
    pub resting: T,
    /// 6 w c.
    pub gain: [T; 3],
    /// The number of its `ModelledCell`.
    pub cell: usize,
}

/// An item is a link.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Slide<T> {
    /// One for each item.
    pub links: *const SlidingLink<T>,
    /// As [`ModelWalls`] leaves them.
    pub slides: *const [T; 3],
}

impl<T: Scalar> Kernel for Slide<T> {
    type Scalar = T;
    const NAME: &[&str] = &["slide", T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise; no link is listed twice.
        unsafe {
            let SlidingLink { push, resting, gain, cell } = *self.links.add(item);
            let slide = *self.slides.add(cell);
            *push = resting + (gain[0] * slide[0] + gain[1] * slide[1] + gain[2] * slide[2]);
        }
    }
}
