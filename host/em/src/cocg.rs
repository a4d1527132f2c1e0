//! Conjugate orthogonal conjugate gradients for the secondary field, `(P + D) x = b`, preconditioned by `P`.
//!
//! `P` is the layers' operator and `D` the anomaly's. `P` times a search direction follows from a recurrence, so
//! curl curl is never applied, and every vector that is needed lives on the anomaly's edges alone.

use crate::anomaly::Anomaly;
use crate::green::Green;
use crate::{Complex64, Error, Settings};
use rayon::prelude::*;
use rheon_comm::World;

/// The secondary field, as the right-hand side `P x` that causes it in the layers.
#[derive(Default)]
pub(crate) struct Secondary {
    pub currents: Vec<Complex64>,
    pub iterations: usize,
    pub residual: f64,
}

/// The system for the secondary field.
pub(crate) struct System<'a> {
    pub green: &'a Green<'a>,
    pub anomaly: &'a Anomaly,
    pub world: &'a World,
}

impl System<'_> {
    /// The sum over all edges, in an order that depends on neither threads nor ranks.
    fn sum(&self, term: impl Fn(usize) -> Complex64 + Sync) -> Complex64 {
        let length = self.anomaly.sheet_length();
        let mut parts = vec![Complex64::ZERO; self.anomaly.sheets.len()];
        parts[self.anomaly.own.clone()].par_iter_mut().enumerate().for_each(|(sheet, part)| {
            *part = (sheet * length..(sheet + 1) * length).map(&term).sum();
        });
        self.world.sum(bytemuck::cast_slice_mut(&mut parts));
        parts.iter().sum()
    }

    fn norm(&self, currents: &[Complex64]) -> f64 {
        self.sum(|edge| (currents[edge].norm_sqr() * self.anomaly.weights[edge]).into()).re.sqrt()
    }

    /// `D` times the `field`, on one edge.
    fn excess(&self, field: &[Complex64], edge: usize) -> Complex64 {
        Complex64::new(-field[edge].im, field[edge].re) * self.anomaly.excess[edge]
    }

    fn precondition(&self, currents: &[Complex64]) -> Vec<Complex64> {
        self.green.field(Some(currents), |_, _| ())
    }

    /// Solves for `b = -D primary`. Collective.
    pub fn solve(
        &self,
        primary: &[Complex64],
        settings: &Settings,
        check_stop: &dyn Fn() -> Result<(), Error>,
    ) -> Result<Secondary, Error> {
        let edges = || (0..primary.len()).into_par_iter();
        let mut r: Vec<_> = edges().map(|edge| -self.excess(primary, edge)).collect();
        let mut currents = vec![Complex64::ZERO; r.len()];
        let scale = self.norm(&r);
        let (mut iterations, mut residual) = (0, if scale == 0.0 { 0.0 } else { 1.0 });

        while residual > settings.tolerance && iterations < settings.most_iterations {
            // The search direction, and `P` times it.
            let (mut p, mut q) = (vec![Complex64::ZERO; r.len()], vec![Complex64::ZERO; r.len()]);
            let mut last_rho = Complex64::ONE;
            // Below rounding the recurrence means nothing, and it would end in underflow.
            let target = settings.tolerance.max(f64::EPSILON * residual);
            while residual > target && iterations < settings.most_iterations {
                check_stop()?;
                let z = self.precondition(&r);
                let rho = self.sum(|edge| r[edge] * z[edge]);
                let beta = rho / last_rho;
                (&mut p, &mut q, &z, &r).into_par_iter().for_each(|(p, q, z, r)| {
                    (*p, *q) = (z + beta * *p, r + beta * *q);
                });
                let alpha = rho / self.sum(|edge| p[edge] * (q[edge] + self.excess(&p, edge)));
                (&mut currents, &mut r).into_par_iter().enumerate().for_each(|(edge, (current, r))| {
                    *current += alpha * q[edge];
                    *r -= alpha * (q[edge] + self.excess(&p, edge));
                });
                (last_rho, residual, iterations) = (rho, self.norm(&r) / scale, iterations + 1);
            }
            // The recurrence drifts, so the verdict goes by the true residual, which also starts the next round.
            let field = self.precondition(&currents);
            r = edges().map(|edge| -self.excess(primary, edge) - self.excess(&field, edge) - currents[edge]).collect();
            residual = self.norm(&r) / scale;
        }
        if residual <= settings.tolerance {
            Ok(Secondary { currents, iterations, residual })
        } else {
            Err(Error::NotConverged { iterations, residual, tolerance: settings.tolerance })
        }
    }
}
