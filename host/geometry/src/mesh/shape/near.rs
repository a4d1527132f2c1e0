//! Which cells have a link that may meet the surface.

use super::MeshShape;
use super::clip::{self, Polygon};
use crate::mesh::Triangle;
use crate::{Mark, Point};
use rayon::prelude::*;
use rheon_kernels::grid::Region;
use rheon_search::Aabb;
use std::ops::Range;

/// How far links reach along each axis, with room for rounding.
const REACH: f64 = 1. + 1e-9;

impl MeshShape {
    pub(super) fn mark_near(&self, region: Region, marks: &mut [Mark]) {
        marks.par_chunks_mut(region.size[0] * region.size[1]).zip(region.range(2)).for_each(|(plane, z)| {
            let corners = [[region.start[0], region.start[1], z], [region.end(0) - 1, region.end(1) - 1, z]];
            let reach = Aabb::around(corners.map(|cell| cell.map(|at| at as f64))).grown(REACH);
            let mut faces = Vec::new();
            self.face_tree.for_each_near(reach, |face| faces.extend((face < self.first_cap).then_some(face)));
            faces.sort_unstable();
            faces.dedup();
            faces.into_iter().for_each(|face| mark_plane(self.mesh.triangle(face), region, z, plane));
        });
    }
}

/// Cuts the triangle down to each row, so that the work follows its area and not its box.
fn mark_plane(triangle: Triangle, region: Region, z: usize, plane: &mut [Mark]) {
    // Most small triangles have nothing to add to what their neighbours marked.
    let whole = Aabb::around(triangle);
    let is_marked = |y: usize| plane[y * region.size[0]..][within_reach(whole, region, 0)].iter().all(|mark| mark.near);
    if within_reach(whole, region, 1).all(is_marked) {
        return;
    }
    let band = part_near(&triangle, 2, z);
    let bounds = Aabb::around(band.iter().copied());
    for y in within_reach(bounds, region, 1) {
        let row = &mut plane[y * region.size[0]..];
        if row[within_reach(bounds, region, 0)].iter().all(|mark| mark.near) {
            continue;
        }
        let piece = Aabb::around(part_near(&band, 1, region.start[1] + y));
        row[within_reach(piece, region, 0)].iter_mut().for_each(|mark| mark.near = true);
    }
}

/// The cells along an axis that reach the box, counted from the region's start.
fn within_reach(bounds: Aabb, region: Region, axis: usize) -> Range<usize> {
    // The cast rounds down, and stops at zero.
    let first_above = |at: f64| ((at + 1.) as usize).clamp(region.start[axis], region.end(axis)) - region.start[axis];
    let end = first_above(bounds.max[axis] + REACH);
    first_above(bounds.min[axis] - REACH).min(end)..end
}

/// The part of a polygon that a layer of cells can reach.
fn part_near(polygon: &[Point], axis: usize, layer: usize) -> Polygon {
    clip::between(polygon, axis, layer as f64 - REACH, layer as f64 + REACH)
}
