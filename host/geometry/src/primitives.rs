//! Spheres, boxes and cylinders.

use crate::markers::{Frame, patterns};
use crate::vector::{cross, dot, length, minus, unit};
use crate::{Bounds, Mark, Markers, Point, Shape};
use rayon::prelude::*;
use rheon_kernels::grid::Region;
use std::array::from_fn;

/// Shapes grow by this much, so that a centre on a surface is inside whichever way it was rounded.
const SKIN: f64 = 1e-9;
/// A segment whose part inside is shorter than this only touches an edge.
const GRAZING: f64 = 1e-7;
/// A box with no thickness gets this much, so that it still blocks the flow.
const THINNEST: f64 = 1e-6;

/// A solid ball, its surface included.
pub struct Sphere {
    /// In cells, from the centre of the grid's first.
    pub centre: Point,
    /// In cells.
    pub radius: f64,
}

/// A solid box along the axes. One with no thickness still blocks the links that cross it.
pub struct Cuboid(pub Bounds);

/// A solid cylinder with flat ends, along any direction.
pub struct Cylinder {
    /// The centre of one end, in cells.
    pub from: Point,
    /// That of the other, which must differ.
    pub to: Point,
    /// In cells.
    pub radius: f64,
}

/// The stretch of a line that lies inside something, in multiples of its direction.
type Chord = Option<[f64; 2]>;

trait Convex: Send + Sync {
    fn extent(&self) -> Bounds;

    /// Negative inside. Its size is at most the distance to the surface.
    fn depth(&self, point: Point) -> f64;

    fn chord(&self, origin: Point, direction: Point) -> Chord;

    fn frame(&self) -> Frame {
        Frame::upright(self.extent())
    }

    /// Markers on such a shape that fills a frame of these half widths.
    fn pattern(half: Point, dimensions: usize) -> Vec<Point>;
}

impl<C: Convex> Shape for C {
    fn bounds(&self) -> Bounds {
        let Bounds { min, max } = self.extent();
        Bounds { min: min.map(|at| at - THINNEST), max: max.map(|at| at + THINNEST) }
    }

    fn classify(&self, region: Region) -> Vec<Mark> {
        let mark = |index| {
            let depth = self.depth(region.cell(index).map(|at| at as f64));
            Mark { inside: depth <= SKIN, near: depth.abs() < 1.75 }
        };
        (0..region.cells()).into_par_iter().with_min_len(4096).map(mark).collect()
    }

    fn first_hit(&self, from: Point, to: Point) -> Option<f64> {
        let chord = self.chord(from, minus(to, from)).filter(|[enter, leave]| leave - enter > GRAZING)?;
        chord.into_iter().find(|at| (0.0..=1.).contains(at))
    }

    fn markers(&self, dimensions: usize, depth: f64) -> Option<Markers> {
        let frame = self.frame().within(dimensions);
        let pattern = C::pattern(frame.half.map(|half| (half - depth).max(0.)), dimensions);
        let surface = pattern.into_iter().map(|point| frame.place(point)).collect();
        Some(Markers::new(surface, frame, dimensions, |origin| Vec::from_iter(self.chord(origin, frame.axes[0]))))
    }
}

impl Convex for Sphere {
    fn extent(&self) -> Bounds {
        Bounds { min: self.centre.map(|at| at - self.radius), max: self.centre.map(|at| at + self.radius) }
    }

    fn depth(&self, point: Point) -> f64 {
        length(minus(point, self.centre)) - self.radius
    }

    fn chord(&self, origin: Point, direction: Point) -> Chord {
        within_radius(minus(origin, self.centre), direction, self.radius)
    }

    fn pattern(half: Point, dimensions: usize) -> Vec<Point> {
        patterns::sphere(half[0], dimensions)
    }
}

impl Cuboid {
    fn half_width(&self, axis: usize) -> f64 {
        (0.5 * (self.0.max[axis] - self.0.min[axis])).max(0.5 * THINNEST)
    }
}

impl Convex for Cuboid {
    fn extent(&self) -> Bounds {
        self.0
    }

    fn depth(&self, point: Point) -> f64 {
        let offset = minus(point, self.0.centre());
        (0..3).map(|axis| offset[axis].abs() - self.half_width(axis)).fold(f64::NEG_INFINITY, f64::max)
    }

    fn chord(&self, origin: Point, direction: Point) -> Chord {
        let offset = minus(origin, self.0.centre());
        (0..3).map(|axis| within_slab(offset[axis], direction[axis], self.half_width(axis))).reduce(overlap)?
    }

    fn pattern(half: Point, dimensions: usize) -> Vec<Point> {
        patterns::cuboid(half, dimensions)
    }
}

impl Cylinder {
    fn middle(&self) -> Point {
        from_fn(|axis| 0.5 * (self.from[axis] + self.to[axis]))
    }

    fn half_length(&self) -> f64 {
        0.5 * length(minus(self.to, self.from))
    }

    /// A vector's part along the axis, and the rest of it.
    fn resolve(&self, vector: Point) -> (f64, Point) {
        let axis = minus(self.to, self.from).map(|part| 0.5 * part / self.half_length());
        let along = dot(vector, axis);
        (along, from_fn(|a| vector[a] - along * axis[a]))
    }
}

impl Convex for Cylinder {
    fn extent(&self) -> Bounds {
        let rim: Point = from_fn(|axis| self.radius * length(self.resolve(from_fn(|a| f64::from(a == axis))).1));
        Bounds {
            min: from_fn(|axis| self.from[axis].min(self.to[axis]) - rim[axis]),
            max: from_fn(|axis| self.from[axis].max(self.to[axis]) + rim[axis]),
        }
    }

    fn depth(&self, point: Point) -> f64 {
        let (along, across) = self.resolve(minus(point, self.middle()));
        (along.abs() - self.half_length()).max(length(across) - self.radius)
    }

    fn chord(&self, origin: Point, direction: Point) -> Chord {
        let (origin, direction) = (self.resolve(minus(origin, self.middle())), self.resolve(direction));
        overlap(
            within_slab(origin.0, direction.0, self.half_length()),
            within_radius(origin.1, direction.1, self.radius),
        )
    }

    fn frame(&self) -> Frame {
        let axis @ [x, y, _] = unit(minus(self.to, self.from));
        let level = if x.abs().max(y.abs()) > 1e-12 { unit([-y, x, 0.]) } else { [1., 0., 0.] };
        let half = [self.half_length(), self.radius, self.radius];
        Frame { centre: self.middle(), axes: [axis, level, cross(axis, level)], half }
    }

    /// In two dimensions it lies in the plane, and its section is a rectangle.
    fn pattern(half: Point, dimensions: usize) -> Vec<Point> {
        if dimensions == 2 { patterns::cuboid(half, 2) } else { patterns::cylinder(half[0], half[1]) }
    }
}

const WHOLE_LINE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

fn within_slab(offset: f64, direction: f64, half_width: f64) -> Chord {
    let half_width = half_width + SKIN;
    if direction == 0. {
        return (offset.abs() <= half_width).then_some(WHOLE_LINE);
    }
    let reach = half_width / direction.abs();
    Some([-offset / direction - reach, -offset / direction + reach])
}

fn within_radius(offset: Point, direction: Point, radius: f64) -> Chord {
    let (radius, speed_squared) = (radius + SKIN, dot(direction, direction));
    if speed_squared < 1e-24 {
        return (length(offset) <= radius).then_some(WHOLE_LINE);
    }
    let closest = -dot(offset, direction) / speed_squared;
    let miss = length(from_fn(|axis| offset[axis] + closest * direction[axis]));
    let reach = ((radius - miss) * (radius + miss) / speed_squared).sqrt();
    (miss <= radius).then_some([closest - reach, closest + reach])
}

fn overlap(first: Chord, second: Chord) -> Chord {
    let ([a, b], [c, d]) = (first?, second?);
    Some([a.max(c), b.min(d)]).filter(|[enter, leave]| enter <= leave)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::PI;

    fn check(shape: &impl Convex, volume: f64) {
        let region = Region::whole([48; 3]);
        let marks = shape.classify(region);
        let inside = marks.iter().filter(|mark| mark.inside).count() as f64;
        assert!((inside / volume - 1.).abs() < 0.01, "{inside} cells against {volume}");

        let mut random = fastrand::Rng::with_seed(4);
        for (cell, mark) in region.iter().zip(marks) {
            let from = cell.map(|at| at as f64);
            let step: Point = from_fn(|_| f64::from(random.i8(-1..=1)));
            let along = |fraction: f64| from_fn(|axis| from[axis] + fraction * step[axis]);
            assert!(!mark.inside || shape.bounds().cells_around(region).contains(cell));
            match shape.first_hit(from, along(1.)) {
                Some(hit) => assert!(mark.near && shape.depth(along(hit)).abs() < 1e-8),
                None => assert_eq!(mark.inside, shape.depth(along(1.)) <= SKIN),
            }
        }
    }

    #[test]
    fn primitives_fill_their_volume_and_links_end_on_their_surface() {
        check(&Sphere { centre: [23.3, 24.1, 22.8], radius: 19. }, 4. / 3. * PI * 19f64.powi(3));
        check(&Cuboid(Bounds { min: [2.3, 4.3, 6.6], max: [40.3, 30.3, 20.6] }), 38. * 26. * 14.);
        check(&Cylinder { from: [14.2, 15., 13.], to: [34.2, 25., 33.], radius: 11. }, PI * 121. * 30.);
    }
}
