//! Keeping each cell's relaxation rate up with the flow.

use super::Setup;
use super::conditions::Conditions;
use super::wall_function::WallFunction;
use crate::case::Turbulence;
use anyhow::Result;
use rheon_kernels::curve::Curve;
use rheon_kernels::flow::{Lattice, Motion, Pass, SetRates, View};
use rheon_runtime::device::Buffer;
use rheon_runtime::device::simd::Float;

/// Rates that follow the flow are kept for this many steps, in which it moves half a cell.
pub const STEPS_PER_RENEWAL: u64 = 8;

pub struct Viscosity<T> {
    /// A non-Newtonian fluid's relaxation times.
    rheology: Option<Buffer<T>>,
    pub walls: Option<WallFunction<T>>,
}

impl<T: Float> Viscosity<T> {
    pub fn new<L: Lattice>(setup: &Setup, conditions: &mut Conditions<T>) -> Result<Self> {
        let (fluid, units) = (&setup.flow.fluid, &setup.flow.units);
        let rheology = fluid.rheology.as_ref().map(|rheology| {
            let relative =
                |square: f64| rheology.viscosity(square.sqrt() / units.dt) / (fluid.density * fluid.viscosity);
            let taus = Curve::<T>::knots().map(|square| T::from_f64(0.5 + (units.tau - 0.5) * relative(square)));
            Buffer::from_slice(setup.place.device, &taus.collect::<Vec<_>>())
        });
        let walls = fluid.wall_function.then(|| WallFunction::new::<L>(setup, conditions));
        Ok(Self { rheology: rheology.transpose()?, walls: walls.transpose()? })
    }

    /// Sets the rates for the view's flow, or the `first` ones without WALE's or the walls' share. Collective.
    ///
    /// # Safety
    /// All must be the same block's, which has rates. WALE needs the motion up to date.
    pub unsafe fn renew<L: Lattice>(
        &self,
        conditions: &Conditions<T>,
        view: View<L, T>,
        motion: Motion<T>,
        first: bool,
    ) -> Result<()> {
        let Conditions { flow, device, locals, .. } = conditions;
        let rheology = Curve(self.rheology.as_ref().map_or(std::ptr::null(), |taus| taus.pointer()));
        let wale = if first { 0. } else { flow.fluid.constant_of(Turbulence::Wale) };
        // SAFETY: the caller's promise.
        unsafe {
            if first || wale > 0. || self.rheology.is_some() {
                let work = SetRates { rheology, sponge: flow.sponge(), wale: T::from_f64(wale), motion };
                device.for_each_cell(Pass { view, work })?;
            }
            self.walls.iter().filter(|_| !first).try_for_each(|walls| walls.renew(device, view))?;
        }
        locals.rates.fill_ghosts()
    }
}
