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
    /// The steady part, if products are added to it on the device.
    steady: Option<Buffer<T>>,
    /// Each shape with its amplitude, and a key that has it.
    products: Vec<(Buffer<T>, Expr, &'a str)>,
    rest: Option<Rest<'a, T>>,
}

/// What the host fills in.
struct Rest<'a, T> {
    steady: Vec<T>,
    parts: Vec<(usize, Expr)>,
    sample: Sampler<'a, T>,
}

impl<'a, T: Float> Varying<'a, T> {
    /// Each part has its key in the case.
    pub fn new(device: &Device, length: usize, parts: &[(&'a str, Expr)], sample: Sampler<'a, T>) -> Result<Self> {
        // Products with the same amplitude share a shape. The first is the steady one.
        let (mut sums, mut rests) = (vec![(Expr::from(1.), "", Vec::new())], Vec::new());
        for (part, (key, expression)) in parts.iter().enumerate() {
            let separated = expression.separate();
            for (shape, amplitude) in separated.products {
                match sums.iter_mut().find(|(known, ..)| *known == amplitude) {
                    Some((.., shapes)) => shapes.push((part, shape)),
                    None => sums.push((amplitude, key, vec![(part, shape)])),
                }
            }
            rests.extend(separated.rest.map(|rest| (part, rest)));
        }
        let summed = |shapes: &[(usize, Expr)]| {
            let mut values = vec![T::of(0.); length];
            shapes.iter().try_for_each(|(part, shape)| sample(*part, shape, 0., &mut values)).map(|()| values)
        };
        let steady = summed(&sums.remove(0).2)?;
        let product = |(amplitude, key, shapes): (_, _, Vec<_>)| {
            Ok((Buffer::from_slice(device, &summed(&shapes)?)?, amplitude, key))
        };
        let products: Vec<_> = sums.into_iter().map(product).collect::<Result<_>>()?;
        Ok(Self {
            values: Buffer::from_slice(device, &steady)?,
            steady: (rests.is_empty() && !products.is_empty())
                .then(|| Buffer::from_slice(device, &steady))
                .transpose()?,
            products,
            rest: (!rests.is_empty()).then_some(Rest { steady, parts: rests, sample }),
        })
    }

    pub fn is_steady(&self) -> bool {
        self.products.is_empty() && self.rest.is_none()
    }

    pub fn set_time(&self, device: &Device, time: f64) -> Result<()> {
        let sum = self.values.pointer();
        let mut base = self.steady.as_ref().map_or(sum, Buffer::pointer);
        if let Some(Rest { steady, parts, sample }) = &self.rest {
            let mut values = steady.clone();
            parts.iter().try_for_each(|(part, expression)| sample(*part, expression, time, &mut values))?;
            self.values.write(device, &values)?;
        }
        for (shape, amplitude, key) in &self.products {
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
