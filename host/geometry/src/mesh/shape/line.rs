//! Where a line crosses a triangle, without gaps between neighbours (Woop, Benthin and Wald 2013).

use crate::Point;
use crate::mesh::Triangle;

/// A frame, sheared so that the line is its third axis.
pub struct Line {
    origin: Point,
    axes: [usize; 3],
    shear: Point,
}

impl Line {
    #[inline]
    pub fn new(origin: Point, direction: Point) -> Self {
        let [x, y, z] = direction.map(f64::abs);
        let axes = if x >= y.max(z) {
            [1, 2, 0]
        } else if y >= z {
            [2, 0, 1]
        } else {
            [0, 1, 2]
        };
        let [u, v, w] = axes.map(|axis| direction[axis]);
        Self { origin: axes.map(|axis| origin[axis]), axes, shear: [u / w, v / w, 1. / w] }
    }

    /// In multiples of the direction. A line that pierces a shared edge or vertex crosses just one of its triangles.
    #[inline]
    pub fn crossing(&self, [a, b, c]: Triangle) -> Option<f64> {
        let (a, b, c) = (self.project(a), self.project(b), self.project(c));
        let ((weight_a, side_a), (weight_b, side_b), (weight_c, side_c)) = (turn(b, c), turn(c, a), turn(a, b));
        let total = weight_a + weight_b + weight_c;
        ((side_a == side_b) & (side_b == side_c) && total != 0.)
            .then(|| (weight_a * a[2] + weight_b * b[2] + weight_c * c[2]) * self.shear[2] / total)
    }

    #[inline]
    fn project(&self, point: Point) -> Point {
        let offset = |place: usize| point[self.axes[place]] - self.origin[place];
        [offset(0) - self.shear[0] * offset(2), offset(1) - self.shear[1] * offset(2), offset(2)]
    }
}

/// Twice the area between an edge and the line, and the side on which the line passes. Swapping the ends negates both
/// exactly. A tie is settled as if the line lay aside by (ε, ε²).
#[inline]
fn turn(from: Point, to: Point) -> (f64, bool) {
    let area = from[0] * to[1] - from[1] * to[0];
    (area, if area == 0. { (from[1], to[0]) > (to[1], from[0]) } else { area > 0. })
}
