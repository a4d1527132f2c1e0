//! Weighted sums over a few cells: probes, and the flow and pressure at openings.

use super::moment_storage::collided;
use super::{Lattice, MAX_Q, Moments, Site, View, opposite};
use crate::grid::signed;
use crate::reduce::Sums;
use crate::{Kernel, Scalar};

/// One term of a gauge's sums.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct GaugeCell {
    /// Counted from the block's first.
    pub cell: [usize; 3],
    /// Its share of the density and the velocity.
    pub weight: f64,
    /// The arriving directions that count as flow into the domain, and those that count as flow out; as masks.
    pub crossing: [u32; 2],
}

/// What a gauge's sums mean.
pub struct Reading {
    /// The weighted sum of density minus 1.
    pub excess: f64,
    /// Weighted likewise, in cells a step.
    pub velocity: [f64; 3],
    /// The sum of the crossing populations: the mass that comes into the domain in a step.
    pub flow: f64,
}

impl From<Sums> for Reading {
    fn from(Sums([excess, u, v, w, flow, _]): Sums) -> Self {
        Self { excess, velocity: [u, v, w], flow }
    }
}

/// An item sums the cells from `bounds[n]` up to `bounds[n + 1]`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gauges<L, T> {
    /// The flow that is read.
    pub view: View<L, T>,
    /// Of all gauges, one gauge after another.
    pub cells: *const GaugeCell,
    /// One more than there are items.
    pub bounds: *const usize,
    /// One for each item, to be taken as a [`Reading`].
    pub sums: *mut Sums,
}

impl<L: Lattice, T: Scalar> Gauges<L, T> {
    /// The cell's share of the flow along the link of each arriving direction. That is what has arrived; or, as
    /// moments no longer tell that, minus what is about to leave.
    #[inline(always)]
    unsafe fn crossing(&self, cell: [usize; 3]) -> [T; MAX_Q] {
        let View { state, physics, locals, .. } = &self.view;
        // SAFETY: as for `Kernel::run`.
        unsafe {
            if !state.has_moments() {
                return state.populations.chosen::<L>(Site::new(&state.layout, cell), u32::MAX);
            }
            let arrived = Moments::from_raw::<L>(&state.raw(cell));
            let leaving = collided::<L, T>(&arrived, signed(cell), physics, locals).populations::<L>();
            let mut f = leaving;
            each_direction!(I in L, { f[I] = -leaving[const { opposite(I) }] });
            f
        }
    }
}

impl<L: Lattice, T: Scalar> Kernel for Gauges<L, T> {
    type Scalar = T;
    const NAME: &[&str] = &["gauges", L::NAME, T::NAME];

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let mut sums = [0.; 6];
        // SAFETY: the caller's promise.
        unsafe {
            for number in *self.bounds.add(item)..*self.bounds.add(item + 1) {
                let GaugeCell { cell, weight, crossing } = *self.cells.add(number);
                let moments = self.view.moments(cell);
                let excess = moments.excess.to_f64();
                sums[0] += weight * excess;
                thrice!(A { sums[1 + A] += weight * moments.velocity[A].to_f64() });
                if crossing != [0; 2] {
                    let f = self.crossing(cell);
                    each_direction!(I in L, {
                        sums[4] += f[I].to_f64() * (f64::from(crossing[0] >> I & 1) - f64::from(crossing[1] >> I & 1));
                    });
                }
            }
            *self.sums.add(item) = Sums(sums);
        }
    }
}
