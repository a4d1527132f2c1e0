//! Discrete oriented polytopes, which fit tilted shapes more closely than boxes do.

use super::vector::{Vector, dot, outward};
use super::{Aabb, Ray, Shape, Volume};
use crate::{Real, Scalar};

const DIAGONALS: [Vector; 4] = [[1., 1., 1.], [1., -1., 1.], [1., 1., -1.], [1., -1., -1.]];
/// Covers the rounding of a distance along a diagonal.
const NEARLY: f64 = 1. - 1e-12;

/// A box with its corners cut off across the diagonals: a 14-DOP, and in two dimensions an 8-DOP.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kdop<T = f64> {
    bounds: Aabb<T>,
    spans: [[T; 2]; 4],
}

macro_rules! each_diagonal {
    ($index:ident $body:block) => { unroll!($index in [0, 1, 2, 3] $body) };
}

impl<T: Scalar> Kdop<T> {
    #[inline(always)]
    fn ends(&self, diagonal: usize) -> [f64; 2] {
        [self.spans[diagonal][0].to_f64(), self.spans[diagonal][1].to_f64()]
    }
}

impl<T: Scalar> Shape for Kdop<T> {
    type Scalar = T;
    const NAME: &str = "kdop";

    #[inline(always)]
    fn bounds(&self) -> Aabb<T> {
        self.bounds
    }

    /// A lower bound, as that is all that a tree needs.
    #[inline(always)]
    fn squared_distance(&self, point: Vector) -> f64 {
        let mut gap = 0.;
        each_diagonal!(N {
            let (at, [low, high]) = (dot(point, DIAGONALS[N]), self.ends(N));
            gap = gap.greater((low - at).greater(at - high));
        });
        self.bounds.squared_distance(point).greater(gap * gap * (NEARLY / 3.))
    }

    #[inline(always)]
    fn overlaps(&self, other: &Aabb<T>) -> bool {
        let mut meets = self.bounds.overlaps(other);
        each_diagonal!(N {
            let (own, theirs) = (self.ends(N), other.span(DIAGONALS[N]));
            meets &= own[0] <= theirs[1] && theirs[0] <= own[1];
        });
        meets
    }

    #[inline(always)]
    fn hit(&self, ray: &Ray) -> Option<f64> {
        let mut stretch = ray.within(&self.bounds.widened());
        let slack = (1. - NEARLY) * (ray.origin[0].abs() + ray.origin[1].abs() + ray.origin[2].abs());
        each_diagonal!(N {
            let (start, speed, [low, high]) = (dot(ray.origin, DIAGONALS[N]), dot(ray.direction, DIAGONALS[N]), self.ends(N));
            stretch = stretch.between([low - slack, high + slack], start, 1. / speed);
        });
        stretch.first()
    }
}

impl<T: Scalar> Volume for Kdop<T> {
    #[inline(always)]
    fn empty() -> Self {
        Self { bounds: Aabb::empty(), spans: [[T::of(f64::INFINITY), T::of(f64::NEG_INFINITY)]; 4] }
    }

    #[inline(always)]
    fn of(shape: &impl Shape<Scalar = T>) -> Self {
        let mut volume = Self { bounds: shape.bounds(), ..Self::empty() };
        let Aabb { min, max } = volume.bounds.widened();
        let scale = dot(triple!(AXIS => min[AXIS].abs().greater(max[AXIS].abs())), DIAGONALS[0]);
        each_diagonal!(N { volume.spans[N] = outward(shape.span(DIAGONALS[N]), 4. * scale) });
        volume
    }

    #[inline(always)]
    fn union(mut self, other: Self) -> Self {
        each_diagonal!(N {
            self.spans[N] = [self.spans[N][0].lesser(other.spans[N][0]), self.spans[N][1].greater(other.spans[N][1])];
        });
        Self { bounds: self.bounds.union(other.bounds), ..self }
    }
}
