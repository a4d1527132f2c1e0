//! Viscosity that differs from cell to cell: a non-Newtonian fluid's, sponge layers, and the WALE model of Nicoud
//! and Ducros (1999).

use super::gradients::{contract, transposed};
use super::view::Tensor;
use super::{CellWork, Lattice, Moments, Motion, View};
use crate::curve::Curve;
use crate::grid::signed;
use crate::{Real, Scalar};

/// The relaxation time at the outer edge of a sponge.
const SPONGE_TAU: f64 = 1.;

/// Layers along the domain's faces in which the viscosity rises smoothly.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sponge {
    /// The whole grid's cells along each axis.
    pub grid: [usize; 3],
    /// In cells, for the lower and upper face along each axis; 0 for none.
    pub depths: [[f64; 2]; 3],
    /// Whether any depth is above 0.
    pub exists: bool,
}

impl Sponge {
    /// From 0 outside the layers to 1 on a face.
    #[inline(always)]
    fn strength(&self, cell: [usize; 3]) -> f64 {
        let mut deepest = 0.;
        thrice!(A { unroll!(SIDE in [0, 1] {
            let from_face = if SIDE == 0 { cell[A] } else { self.grid[A] - 1 - cell[A] } as f64 + 0.5;
            let depth = 1. - from_face / self.depths[A][SIDE];
            deepest = if depth > deepest { depth } else { deepest };
        }); });
        deepest * deepest * deepest
    }
}

/// Sets each cell's relaxation rate.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SetRates<T> {
    /// A non-Newtonian fluid's relaxation time, by the square of the shear rate.
    pub rheology: Curve<T>,
    /// It only ever raises the viscosity.
    pub sponge: Sponge,
    /// WALE's constant, or 0 to leave `motion` unread.
    pub wale: T,
    /// The stored velocity, whose gradient WALE needs.
    pub motion: Motion<T>,
}

impl<T: Scalar> CellWork<T> for SetRates<T> {
    const NAME: &str = "set_rates";

    #[inline(always)]
    unsafe fn cells<L: Lattice, R: Real<Scalar = T>>(&self, view: &View<L, T>, first: [usize; 3], flow: &Moments<R>) {
        let [x, y, z] = first;
        // SAFETY: the caller's promise; a cell reads no rate but its own.
        unsafe {
            let strain = view.strain(first, flow);
            let mut taus = (R::of(1.) / R::splat(view.physics.rate)).lanes();
            if !self.rheology.0.is_null() {
                let squares = (R::of(2.) * contract(&strain, &strain)).lanes();
                for lane in 0..R::LANES {
                    taus[lane] = self.rheology.at(squares[lane]);
                }
            }
            if self.sponge.exists || self.wale > T::of(0.) {
                let strains = triple!(A => triple!(B => strain[A][B].lanes()));
                for lane in (0..R::LANES).filter(|lane| x + lane < view.size()[0]) {
                    let (cell, tau) = ([x + lane, y, z], &mut taus[lane]);
                    if self.sponge.exists && *tau < T::of(SPONGE_TAU) {
                        let strength = self.sponge.strength(triple!(A => view.start[A] + cell[A]));
                        *tau = *tau + (T::of(SPONGE_TAU) - *tau) * T::from_f64(strength);
                    }
                    if self.wale > T::of(0.) && view.owner(cell) == 0 {
                        let gradient = self.motion.gradient(cell, &triple!(A => triple!(B => strains[A][B][lane])));
                        *tau = *tau + T::of(3.) * self.wale * self.wale * wale_rate(&gradient);
                    }
                }
            }
            (R::of(1.) / R::load(taus.as_ptr())).store(view.locals.rates.at(signed(first)));
        }
    }
}

/// (Sd:Sd)^(3/2) / ((S:S)^(5/2) + (Sd:Sd)^(5/4)), where Sd is the traceless symmetric part of the gradient squared.
/// It vanishes in pure shear.
#[inline(always)]
fn wale_rate<T: Scalar>(gradient: &Tensor<T>) -> T {
    let size = contract(gradient, gradient).sqrt();
    if size < T::of(1e-15) {
        return T::of(0.);
    }
    // Scaled to size 1, or the sixth powers would underflow.
    let inverse = T::of(1.) / size;
    let g = triple!(A => triple!(B => gradient[A][B] * inverse));
    let square = triple!(A => triple!(B => g[A][0] * g[0][B] + g[A][1] * g[1][B] + g[A][2] * g[2][B]));
    let third = contract(&g, &transposed(&g)) * T::of(1. / 3.);
    let traceless =
        triple!(A => triple!(B => T::of(0.5) * (square[A][B] + square[B][A]) - if A == B { third } else { T::of(0.) }));
    let strain = triple!(A => triple!(B => T::of(0.5) * (g[A][B] + g[B][A])));
    let (s, d) = (contract(&strain, &strain), contract(&traceless, &traceless));
    size * d * d.sqrt() / (s * s * s.sqrt() + d * d.sqrt().sqrt())
}
