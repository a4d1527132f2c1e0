//! An array on the device that is a sum of expressions of position and time.
//!
//! Products of a shape and an amplitude are added up on the device. What does not split so is filled in on the host.

use anyhow::Result;
use rheon_case::Expr;
use rheon_kernels::arrays::AddScaled;
use rheon_runtime::BadInput;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device, Queue};

/// Adds to the array what an expression gives at a time, in the place of one of the parts.
pub type Sampler<'a, T> = Box<dyn Fn(usize, &Expr, f64, &mut [T]) -> Result<(), BadInput> + 'a>;

pub struct Varying<'a, T> {
    pub values: Buffer<T>,
    /// Each with its amplitude and its key. The first is steady, if there are any.
    products: Vec<(Buffer<T>, Expr, &'a str)>,
    /// What the host starts from, and the parts that it adds.
    rest: Option<(Vec<T>, Vec<(usize, Expr)>, Sampler<'a, T>)>,
}

impl<'a, T: Float> Varying<'a, T> {
    /// Each part has its key in the case.
    pub fn new(device: &Device, length: usize, parts: &[(&'a str, Expr)], sample: Sampler<'a, T>) -> Result<Self> {
        let (mut steady, mut products, mut rests) = (vec![T::of(0.); length], Vec::new(), Vec::new());
        for (part, (key, expression)) in parts.iter().enumerate() {
            let separated = expression.separate();
            for (shape, amplitude) in separated.products {
                if amplitude.as_constant() == Some(1.) {
                    sample(part, &shape, 0., &mut steady)?;
                } else {
                    let mut values = vec![T::of(0.); length];
                    sample(part, &shape, 0., &mut values)?;
                    products.push((Buffer::from_slice(device, &values)?, amplitude, *key));
                }
            }
            rests.extend(separated.rest.map(|rest| (part, rest)));
        }
        if !products.is_empty() {
            products
                .insert(0, (Buffer::from_slice(device, if rests.is_empty() { &steady } else { &[] })?, 1.0.into(), ""));
        }
        Ok(Self {
            values: Buffer::from_slice(device, &steady)?,
            products,
            rest: (!rests.is_empty()).then_some((steady, rests, sample)),
        })
    }

    pub fn set_time(&self, device: &Device, time: f64) -> Result<()> {
        let sum = self.values.pointer();
        let mut base = self.products.first().map_or(sum, |(steady, ..)| steady.pointer());
        if let Some((steady, parts, sample)) = &self.rest {
            let mut values = steady.clone();
            parts.iter().try_for_each(|(part, expression)| sample(*part, expression, time, &mut values))?;
            self.values.write(device, &values)?;
            base = sum;
        }
        for (shape, amplitude, key) in self.products.iter().skip(1) {
            let factor = amplitude.eval([0.; 3], time);
            if !factor.is_finite() {
                return Err(BadInput(format!("{key} is not a finite number at t = {time} s")).into());
            }
            let kernel = AddScaled { sum, base, shape: shape.pointer(), factor: T::from_f64(factor) };
            // SAFETY: all the arrays are as long.
            unsafe { device.for_each(Queue::Main, kernel, 0..self.values.len())? };
            base = sum;
        }
        Ok(())
    }
}
