//! Axis-aligned bounding boxes.

use crate::Scalar;

/// A closed box, which may be flat or endless.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb<T = f64> {
    pub min: [T; 3],
    pub max: [T; 3],
}

impl<T: Scalar> Aabb<T> {
    /// The box that holds nothing.
    #[inline(always)]
    pub fn empty() -> Self {
        Self { min: [T::of(f64::INFINITY); 3], max: [T::of(f64::NEG_INFINITY); 3] }
    }

    #[inline(always)]
    pub fn point(at: [T; 3]) -> Self {
        Self { min: at, max: at }
    }

    /// The smallest box that holds the points.
    #[inline(always)]
    pub fn around(points: impl IntoIterator<Item = [T; 3]>) -> Self {
        points.into_iter().map(Self::point).fold(Self::empty(), Self::union)
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: triple!(AXIS => if other.min[AXIS] < self.min[AXIS] { other.min[AXIS] } else { self.min[AXIS] }),
            max: triple!(AXIS => if other.max[AXIS] > self.max[AXIS] { other.max[AXIS] } else { self.max[AXIS] }),
        }
    }

    #[inline(always)]
    pub fn grown(self, margin: T) -> Self {
        Self { min: triple!(AXIS => self.min[AXIS] - margin), max: triple!(AXIS => self.max[AXIS] + margin) }
    }

    /// Boxes that only touch overlap too.
    #[inline(always)]
    pub fn overlaps(&self, other: &Self) -> bool {
        let [x, y, z] = triple!(AXIS => (self.min[AXIS] <= other.max[AXIS]) & (other.min[AXIS] <= self.max[AXIS]));
        x & y & z
    }

    #[inline(always)]
    pub fn centre(&self) -> [T; 3] {
        triple!(AXIS => T::of(0.5) * (self.min[AXIS] + self.max[AXIS]))
    }
}
