//! A mesh as a shape on the grid.
//!
//! Faces are grouped into shells (`shells`), across slits too (`seams`). A shell's holes get caps, unless they show it
//! to be a mere sheet (`caps`). A point is within a shell if a line from it crosses the shell an odd number of times
//! (`inside`), and the shells around it decide whether it is solid (`nesting`).

mod caps;
mod clip;
mod face_tree;
mod inside;
mod line;
mod near;
mod nesting;
mod offset;
mod samples;
mod seams;
mod shells;

use super::{Mesh, Triangle};
use crate::markers::{Frame, thin};
use crate::vector::{along, cross, length, minus};
use crate::{Bounds, Mark, Markers, Point, Shape};
use face_tree::FaceTree;
use line::Line;
use offset::Offset;
use rheon_kernels::grid::Region;
use rheon_search::{Aabb, Bvh};
use shells::Shell;

/// The mesh moves by this, so that no face passes through a cell's centre and no edge through a link. No small whole
/// multiples of its parts cancel. They are negative so that a body that starts at z = 0 fills the plane of a 2-D case.
const NUDGE: Point = [-1.618_034e-7, -1.259_921e-7, -2.236_068e-7];
/// Shells that come this close, in cells, touch.
const CONTACT: f64 = 1e-3;

/// The union of a mesh's solids, less the cavities that lie wholly inside them. Open sheets have no inside.
///
/// Only the mesh's own triangles are hit, so a link through a hole or a slit can get inside without a hit.
pub struct MeshShape {
    /// The faces that were given, then the caps.
    mesh: Mesh,
    first_cap: usize,
    face_tree: FaceTree,
    shell_of: Vec<u32>,
    shells: Vec<Shell>,
    shell_tree: Bvh,
}

impl MeshShape {
    pub(super) fn new(mesh: Mesh) -> Self {
        let mut mesh = mesh.transformed(|vertex| along(vertex, NUDGE, 1.));
        shells::remove_shared_walls(&mut mesh);
        let first_cap = mesh.faces.len();
        let (mut shells, mut shell_of, rims) = shells::find(&mesh);
        caps::close(&mut mesh, &mut shells, &mut shell_of, &rims);

        let face_tree = FaceTree::new(&mesh);
        let shell_tree = Bvh::new(&shells.iter().map(|shell| shell.bounds).collect::<Vec<_>>());
        let mut shape = Self { mesh, first_cap, face_tree, shell_of, shells, shell_tree };
        shape.nest();
        shape
    }

    fn shell(&self, face: usize) -> &Shell {
        &self.shells[self.shell_of[face] as usize]
    }
}

impl Shape for MeshShape {
    fn bounds(&self) -> Bounds {
        let Aabb { min, max } = self.shell_tree.bounds();
        Bounds { min, max }
    }

    fn classify(&self, region: Region) -> Vec<Mark> {
        let mut marks = vec![Mark::default(); region.cells()];
        if !marks.is_empty() {
            self.mark_inside(region, &mut marks);
            self.mark_near(region, &mut marks);
        }
        marks
    }

    fn first_hit(&self, from: Point, to: Point) -> Option<f64> {
        let step = minus(to, from);
        let line = Line::new(from, step);
        // Where solids overlap, the face of one within the other is no wall.
        let is_buried = |at| {
            let is_solid = |side: f64| self.is_solid(along(from, step, at + side * CONTACT));
            is_solid(-1.) && is_solid(1.)
        };
        let mut first = None;
        self.face_tree.for_each_near(Aabb::around([from, to]), |face| {
            if let Some(at) = line.crossing(self.mesh.triangle(face))
                && (0.0..=first.unwrap_or(1.)).contains(&at)
                && face < self.first_cap
                && !(self.shell(face).touches && is_buried(at))
            {
                first = Some(at);
            }
        });
        first
    }

    /// The caps get markers too, as they bound the volume.
    fn markers(&self, dimensions: usize, depth: f64) -> Option<Markers> {
        let surface = thin(Offset { shape: self, dimensions, depth }.samples(), dimensions);
        let frame = Frame::upright(self.bounds()).within(dimensions);
        Some(Markers::new(surface, frame, dimensions, |origin| self.solid_stretches(origin, frame.half[0] + 1.)))
    }
}

fn area([a, b, c]: Triangle) -> f64 {
    0.5 * length(cross(minus(b, a), minus(c, a)))
}
