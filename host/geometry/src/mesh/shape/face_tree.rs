//! Finding the faces in a box or along a ray.

use super::line::Line;
use super::{area, clip};
use crate::mesh::{Mesh, Triangle};
use crate::vector::minus;
use rayon::prelude::*;
use rheon_search::{Aabb, Bvh, Ray};

/// Slivers are cut into pieces at least this many cells long,
const SHORTEST_PIECE: f64 = 3.;
/// and longer where that would add more pieces than this.
const MOST_EXTRA_PIECES: f64 = 1e6;
/// Covers the rounding of a cut.
const MARGIN: f64 = 1e-9;

/// The box of a long, thin, tilted face, as on a CAD model's pipes, is nearly all empty. Such a face gets a row of
/// small boxes instead.
pub struct FaceTree {
    pieces: Bvh<Aabb<f32>>,
    face_of: Vec<u32>,
}

impl FaceTree {
    pub fn new(mesh: &Mesh) -> Self {
        let faces = 0..mesh.faces.len();
        let sizes = faces.clone().map(|face| longest_side(Aabb::around(mesh.triangle(face))).1);
        let shortest =
            (sizes.filter(|&size| size > SHORTEST_PIECE).sum::<f64>() / MOST_EXTRA_PIECES).max(SHORTEST_PIECE);
        let pieces_of = |face| pieces(mesh.triangle(face), shortest).map(move |piece| (single(piece), face as u32));
        let (boxes, face_of): (Vec<_>, _) = faces.into_par_iter().flat_map_iter(pieces_of).unzip();
        Self { pieces: Bvh::new(&boxes), face_of }
    }

    /// Calls `found` with each face that may reach into the box, perhaps more than once.
    #[inline]
    pub fn for_each_near(&self, bounds: Aabb, mut found: impl FnMut(usize)) {
        self.pieces.for_each(&single(bounds), |piece| found(self.face_of[piece] as usize));
    }

    /// Each face that the line crosses, once, and where. It looks only along `stretch`.
    pub fn crossings(&self, mesh: &Mesh, line: &Line, stretch: &Ray) -> Vec<(usize, f64)> {
        let mut crossings = Vec::new();
        self.pieces.for_each(stretch, |piece| {
            let face = self.face_of[piece] as usize;
            crossings.extend(line.crossing(mesh.triangle(face)).map(|at| (face, at)));
        });
        crossings.sort_unstable_by_key(|&(face, _)| face);
        crossings.dedup_by_key(|&mut (face, _)| face);
        crossings
    }
}

/// Boxes that cover the triangle: the emptier its own box, the more.
fn pieces(triangle: Triangle, shortest: f64) -> impl Iterator<Item = Aabb> {
    let bounds = Aabb::around(triangle);
    let (axis, size) = longest_side(bounds);
    let [x, y, z] = minus(bounds.max, bounds.min);
    let emptiness = (x * y + y * z + z * x) / (4. * area(triangle));
    let count = (emptiness.min(size / shortest) as usize).clamp(1, MOST_EXTRA_PIECES as usize);
    let cut = move |piece: usize| bounds.min[axis] + size * piece as f64 / count as f64;
    (0..count).map(move |piece| match count {
        1 => bounds,
        _ => Aabb::around(clip::between(&triangle, axis, cut(piece), cut(piece + 1))).grown(MARGIN),
    })
}

/// Its axis and its length.
fn longest_side(bounds: Aabb) -> (usize, f64) {
    let sides = minus(bounds.max, bounds.min);
    (0..3).zip(sides).fold((0, 0.), |longest, side| if side.1 > longest.1 { side } else { longest })
}

/// Single precision halves the tree. The box is rounded outwards, so nothing is missed.
#[inline]
fn single(Aabb { min, max }: Aabb) -> Aabb<f32> {
    let down = |at: f64| if f64::from(at as f32) > at { (at as f32).next_down() } else { at as f32 };
    Aabb { min: min.map(down), max: max.map(|at| -down(-at)) }
}
