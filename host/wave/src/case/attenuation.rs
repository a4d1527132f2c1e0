//! Mechanisms that give a constant quality factor over the source's band.

use rheon_kernels::Scalar;
use rheon_kernels::wave::{MECHANISMS, Mechanism};
use rustfft::num_complex::Complex64;
use std::array::from_fn;
use std::f64::consts::TAU;

/// The band's highest frequency over its lowest.
const BAND: f64 = 16.;
/// How far beyond the band the outer mechanisms lie.
const OVERHANG: f64 = 1.2;
const FITTED_FREQUENCIES: usize = 25;
/// Shares are fitted where there is no loss and at the model's least Q, or else at this.
const MOST_FITTED_Q: f64 = 50.;

#[derive(Clone, Copy, Debug)]
pub struct Attenuation {
    frequencies: [f64; MECHANISMS],
    shares: [[f64; 2]; MECHANISMS],
    /// That at which waves have the model's speeds.
    pub reference: f64,
}

impl Attenuation {
    pub fn new(highest: f64, reference: f64, least_q: f64) -> Self {
        let spaced =
            |[low, high]: [f64; 2], n: usize, all: usize| low * libm::pow(high / low, n as f64 / (all - 1) as f64);
        let frequencies = from_fn(|n| spaced([highest / BAND / OVERHANG, highest * OVERHANG], n, MECHANISMS));
        // Least squares for the shares over the loss, in which 1/Q is linear (Emmerich and Korn, 1987).
        let fit = |loss: f64| {
            let rows = (0..FITTED_FREQUENCIES).map(|n| spaced([highest / BAND, highest], n, FITTED_FREQUENCIES));
            let rows =
                Vec::from_iter(rows.map(|f| frequencies.map(|own| own * (f + own * loss) / (own * own + f * f))));
            let products = from_fn(|a| from_fn(|b| rows.iter().map(|row| row[a] * row[b]).sum()));
            solve(products, from_fn(|a| rows.iter().map(|row| row[a]).sum()))
        };
        let loss = 1. / least_q.min(MOST_FITTED_Q);
        let (weak, strong) = (fit(0.), fit(loss));
        Self { frequencies, shares: from_fn(|n| [weak[n], (strong[n] - weak[n]) / loss]), reference }
    }

    /// A modulus at a frequency, over its value at the highest.
    fn modulus(&self, q: f64, frequency: f64) -> Complex64 {
        let taken =
            |(&own, [first, second]): (&f64, [f64; 2])| (first + second / q) / q * own / Complex64::new(own, frequency);
        1. - self.frequencies.iter().zip(self.shares).map(taken).sum::<Complex64>()
    }

    /// A modulus at the highest frequencies, over the one that the model's speed gives.
    pub fn stiffening(&self, q: f64) -> f64 {
        let modulus = self.modulus(q, self.reference);
        // The square of the real part of one over its root.
        (modulus.norm_sqr().sqrt() + modulus.re) / (2. * modulus.norm_sqr())
    }

    pub fn mechanisms<T: Scalar>(&self, dt: f64) -> [Mechanism<T>; MECHANISMS] {
        from_fn(|n| {
            let rate = TAU * self.frequencies[n] * dt;
            Mechanism { share: self.shares[n].map(T::from_f64), quickness: T::from_f64(rate / (2. + rate)) }
        })
    }
}

/// By Cramer's rule, for a symmetric matrix.
fn solve(matrix: [[f64; 3]; 3], right: [f64; 3]) -> [f64; 3] {
    let determinant = |[a, b, c]: [[f64; 3]; 3]| {
        (0..3).map(|n| a[n] * (b[(n + 1) % 3] * c[(n + 2) % 3] - b[(n + 2) % 3] * c[(n + 1) % 3])).sum::<f64>()
    };
    from_fn(|replaced| {
        determinant(from_fn(|row| if row == replaced { right } else { matrix[row] })) / determinant(matrix)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn q_is_constant_over_the_band() {
        for least in [5., 20., 200.] {
            let attenuation = Attenuation::new(25., 10., least);
            for (q, frequency) in
                [1., 2., 5., 100.].iter().flat_map(|more| (2..=25).map(move |f| (least * more, f64::from(f))))
            {
                let modulus = attenuation.modulus(q, frequency);
                assert!(
                    (modulus.re / modulus.im / q - 1.).abs() < 0.05,
                    "{q} at {frequency}: {}",
                    modulus.re / modulus.im
                );
            }
        }
    }
}
