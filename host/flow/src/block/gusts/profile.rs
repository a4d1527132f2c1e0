//! One component of an inlet's mean velocity at some points, tabulated as far as it separates.

use rheon_case::Expr;
use std::ops::Range;

/// The most points at which the part that does not separate is averaged.
const POINTS_IN_A_MEAN: usize = 1021;

pub struct Profile {
    /// Values at the points, and the factor that scales them in time.
    products: Vec<(Vec<f64>, Expr)>,
    rest: Option<(Expr, [Vec<f64>; 3])>,
}

impl Profile {
    pub fn new(expression: &Expr, points: &[Vec<f64>; 3]) -> Self {
        let (separated, [x, y, z]) = (expression.separate(), points);
        let tabulate = |(shape, amplitude): (Expr, Expr)| {
            let mut values = vec![0.; x.len()];
            shape.eval_many(x, y, z, 0., &mut values);
            (values, amplitude)
        };
        Self {
            products: separated.products.into_iter().map(tabulate).collect(),
            rest: separated.rest.map(|rest| (rest, points.clone())),
        }
    }

    pub fn values(&self, time: f64, points: Range<usize>) -> Vec<f64> {
        let mut values = self.rest(time, points.clone());
        for (shape, amplitude) in &self.products {
            let amplitude = amplitude.eval([0.; 3], time);
            values.iter_mut().zip(&shape[points.clone()]).for_each(|(value, shape)| *value += amplitude * shape);
        }
        values
    }

    /// Adds the squares of its shapes, whatever their factors in time.
    pub fn add_squares(&self, sums: &mut [f64]) {
        let rest = self.rest(0., 0..sums.len());
        for shape in self.products.iter().map(|(shape, _)| shape).chain([&rest]) {
            sums.iter_mut().zip(shape).for_each(|(sum, value)| *sum += value * value);
        }
    }

    /// Its mean over the points, as a function of time.
    pub fn into_mean(self) -> impl Fn(f64) -> f64 + Send + Sync {
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        let products: Vec<_> = self.products.into_iter().map(|(shape, amplitude)| (mean(&shape), amplitude)).collect();
        let thinned = |along: Vec<f64>| {
            let count = along.len().min(POINTS_IN_A_MEAN);
            (0..count).map(|point| along[point * along.len() / count]).collect::<Vec<_>>()
        };
        let rest = self.rest.map(|(rest, points)| (rest, points.map(thinned)));
        let count = rest.as_ref().map_or(1, |(_, points)| points[0].len());
        let rest = Self { products: Vec::new(), rest };
        move |time| {
            let scaled = products.iter().map(|(mean, amplitude)| mean * amplitude.eval([0.; 3], time));
            scaled.sum::<f64>() + mean(&rest.rest(time, 0..count))
        }
    }

    fn rest(&self, time: f64, points: Range<usize>) -> Vec<f64> {
        let mut values = vec![0.; points.len()];
        if let Some((rest, coordinates)) = &self.rest {
            let [x, y, z] = coordinates.each_ref().map(|along| &along[points.clone()]);
            rest.eval_many(x, y, z, time, &mut values);
        }
        values
    }
}
