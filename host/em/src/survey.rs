//! The source, the receivers and the frequency, checked.

use crate::{Earth, Error};
use std::array::from_fn;
use std::f64::consts::{PI, TAU};

/// The permeability of everything, in H/m.
const PERMEABILITY: f64 = 4e-7 * PI;

/// An electric point dipole.
#[derive(Clone, Copy, Debug)]
pub struct Dipole {
    /// Its position, in m.
    pub at: [f64; 3],
    /// Its length is the moment, in A m.
    pub direction: [f64; 3],
}

/// What is measured, and where.
pub(crate) struct Survey {
    pub dipole: Dipole,
    pub receivers: Vec<[f64; 3]>,
    pub frequency: f64,
    /// The corners of the box around the source and the receivers.
    pub low: [f64; 3],
    pub high: [f64; 3],
}

impl Survey {
    pub fn new(earth: &Earth, dipole: Dipole, frequency: f64, receivers: &[[f64; 3]]) -> Result<Self, Error> {
        let require = |holds: bool, message| if holds { Ok(()) } else { Err(Error::BadInput(message)) };
        let finite = |point: &[f64; 3]| point.iter().all(|value| value.is_finite());
        let positive = |value: f64| value > 0.0 && value.is_finite();
        require(finite(&earth.origin), "the origin must be finite")?;
        require(earth.size.into_iter().all(positive), "the earth's size must be positive")?;
        require((1e-6..=1e6).contains(&earth.cell_size), "the cell size must be between 1e-6 m and 1e6 m")?;
        require((1e-9..=1e9).contains(&frequency), "the frequency must be between 1e-9 Hz and 1e9 Hz")?;
        require(finite(&dipole.at) && finite(&dipole.direction), "the source's position and moment must be finite")?;
        require(dipole.direction != [0.0; 3], "the source's moment must not be zero")?;
        require(!receivers.is_empty(), "there must be a receiver")?;
        require(receivers.iter().all(finite), "the receivers' positions must be finite")?;
        require(!receivers.contains(&dipole.at), "a receiver is at the source, where the field is infinite")?;

        let mut points = receivers.iter().chain([&dipole.at, &earth.origin]).flatten();
        let resolved = points.all(|value| value.abs() < 1e8 * earth.cell_size);
        require(resolved, "the origin, the source and the receivers must be within 1e8 cells of zero")?;
        Ok(Self::around(dipole, frequency, receivers.to_vec()))
    }

    fn around(dipole: Dipole, frequency: f64, receivers: Vec<[f64; 3]>) -> Self {
        let bound = |pick: fn(f64, f64) -> f64| from_fn(|i| receivers.iter().map(|at| at[i]).fold(dipole.at[i], pick));
        Self { low: bound(f64::min), high: bound(f64::max), dipole, receivers, frequency }
    }

    /// The same source with some of the receivers.
    pub fn with_receivers(&self, receivers: Vec<[f64; 3]>) -> Self {
        Self::around(self.dipole, self.frequency, receivers)
    }

    /// ωμ, in Ω/m.
    pub fn omega_mu(&self) -> f64 {
        TAU * self.frequency * PERMEABILITY
    }

    pub fn skin_depth(&self, conductivity: f64) -> f64 {
        (2.0 / (self.omega_mu() * conductivity)).sqrt()
    }

    /// How far `point` is from the source.
    pub fn distance(&self, point: [f64; 3]) -> f64 {
        point.iter().zip(self.dipole.at).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
    }

    /// How far the last receiver is from the source.
    pub fn span(&self) -> f64 {
        self.receivers.iter().map(|&at| self.distance(at)).fold(0.0, f64::max)
    }
}
