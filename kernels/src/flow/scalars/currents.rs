//! The flow through each face between cells, which carries the scalars.
//!
//! The mean of two cells' momenta is not quite free of divergence, least of all at a staircase of solid cells, and
//! a uniform scalar would pile up where it is not. So the gradient of a potential is taken off. The potential is never
//! solved for: a few sweeps of Richardson's second-order iteration keep it up with the flow.

use crate::flow::{CellWork, Lattice, Moments, View};
use crate::grid::{Cells, signed};
use crate::rows::ArrayWork;
use crate::{Real, Scalar};

/// Currents are kept for this many steps, in which the flow moves half a cell; part of the checkpoint format.
pub const CURRENT_STEPS: u64 = 8;
/// The share of its last change that the potential repeats.
const INERTIA: f64 = 0.8;

/// What lies across a face. Half its size weights the momenta, and the potential acts if it is above 0. Beyond the
/// domain, both of those are 0.
#[repr(i8)]
#[derive(Clone, Copy)]
pub enum Gate {
    /// The domain's face, at a given velocity.
    Inlet = -2,
    /// A wall or a solid, which lets nothing through.
    Shut = 0,
    /// More fluid.
    Cell = 1,
    /// The domain's face, at a given pressure.
    Outlet = 2,
}

/// Stores the momentum, extrapolated to the middle of the coming steps.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Foresee<T> {
    /// As it was the last time.
    pub last: [Cells<T>; 3],
    /// Where the extrapolated momentum goes.
    pub ahead: [Cells<T>; 3],
    /// Whether there was no last time.
    pub first: bool,
    /// What eddies add to the flow's relaxation time, if there is a model of them.
    pub eddies: Cells<T>,
    /// Whether the cells' own rates are those of eddies, and not of the fluid.
    pub in_rates: bool,
}

impl<T: Scalar> CellWork<T> for Foresee<T> {
    const NAME: &str = "foresee";

    #[inline(always)]
    fn reads_only_momentum(&self) -> bool {
        !self.eddies.exists()
    }

    #[inline(always)]
    unsafe fn cells<L: Lattice, R: Real<Scalar = T>>(&self, view: &View<L, T>, first: [usize; 3], flow: &Moments<R>) {
        let (cell, reach) = (signed(first), R::of(0.5 + 0.5 / CURRENT_STEPS as f64));
        // SAFETY: the caller's promise.
        unsafe {
            thrice!(A { if const { A < L::DIMENSIONS } {
                let now = flow.velocity[A].mul_add(flow.excess, flow.velocity[A]);
                let ahead = if self.first { now } else { (now - R::load(self.last[A].at(cell))).mul_add(reach, now) };
                now.store(self.last[A].at(cell));
                ahead.store_first(view.size()[0] - first[0], self.ahead[A].at(cell));
            } });
            if self.eddies.exists() {
                let own =
                    if self.in_rates { R::splat(view.physics.rate) } else { view.physics.rate_at(&view.locals, cell) };
                (R::of(1.) / view.rate(first, flow) - R::of(1.) / own).store(self.eddies.at(cell));
            }
        }
    }
}

/// Each has ghosts. Two dimensions have no third arrays.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Faces<T> {
    /// At the cells' centres, as [`Foresee`] leaves it.
    pub momentum: [Cells<T>; 3],
    /// Of each cell's lower face.
    pub gates: [Cells<Gate>; 3],
    /// Its rise across a face is taken off the current there.
    pub potential: Cells<T>,
}

/// The next cell along an axis.
#[inline(always)]
pub(super) fn beside<const AXIS: usize>(cell: [i32; 3], by: i32) -> [i32; 3] {
    triple!(A => cell[A] + if A == AXIS { by } else { 0 })
}

impl<T: Scalar> Faces<T> {
    /// The current through the lower faces of `R::LANES` cells.
    #[inline(always)]
    unsafe fn current<R: Real<Scalar = T>, const AXIS: usize>(&self, cell: [i32; 3]) -> R {
        // SAFETY: the callers name cells of the block, or those just above.
        unsafe {
            let (gates, below) = (self.gates[AXIS].at(cell), beside::<AXIS>(cell, -1));
            let gate = R::load_bytes(gates.cast());
            let sum = R::load(self.momentum[AXIS].at(below)) + R::load(self.momentum[AXIS].at(cell));
            let rise = R::load(self.potential.at(cell)) - R::load(self.potential.at(below));
            gate.abs().admit(R::of(0.5) * gate.abs() * sum - gate.admit(rise))
        }
    }
}

/// Sweeps once, into the array that holds the potential before the last.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Balance<T>(pub Faces<T>, pub Cells<T>);

impl<T: Scalar> ArrayWork for Balance<T> {
    type Scalar = T;
    const NAME: &str = "balance";

    #[inline(always)]
    unsafe fn cells<R: Real<Scalar = T>>(&self, first: [i32; 3], size: [i32; 3]) {
        let (Self(faces, next), mut divergence) = (self, R::of(0.));
        let gain = R::of(if faces.momentum[2].exists() { 0.8 / 3. } else { 0.8 / 2. });
        // SAFETY: the caller's promise.
        unsafe {
            thrice!(A {
                if faces.momentum[A].exists() {
                    divergence = divergence + (faces.current::<R, A>(beside::<A>(first, 1)) - faces.current::<R, A>(first));
                }
            });
            let potential = R::load(faces.potential.at(first));
            let change = (potential - R::load(next.at(first))) * R::of(INERTIA) - gain * divergence;
            (potential + change).store_first((size[0] - first[0]) as usize, next.at(first));
        }
    }
}

/// Stores the current through each cell's lower faces, and through the block's upper ones.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Channel<T>(pub Faces<T>, pub [Cells<T>; 3]);

impl<T: Scalar> ArrayWork for Channel<T> {
    type Scalar = T;
    const NAME: &str = "channel";

    #[inline(always)]
    unsafe fn cells<R: Real<Scalar = T>>(&self, first: [i32; 3], size: [i32; 3]) {
        let Self(faces, currents) = self;
        // SAFETY: the caller's promise.
        unsafe {
            thrice!(A {
                if currents[A].exists() {
                    faces.current::<R, A>(first).store(currents[A].at(first));
                    if first[A] + if A == 0 { R::LANES as i32 } else { 1 } >= size[A] {
                        faces.current::<R, A>(beside::<A>(first, 1)).store(currents[A].at(beside::<A>(first, 1)));
                    }
                }
            });
        }
    }
}
