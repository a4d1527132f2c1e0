//! Telling slits from holes. An open edge that faces another across a narrow gap is a seam; the rest form rims.

use super::shells::Rim;
use crate::Point;
use crate::mesh::Mesh;
use crate::mesh::edges::Side;
use crate::vector::{along, dot, length, minus};
use disjoint::DisjointSet;
use rayon::prelude::*;
use rheon_search::{Aabb, Bvh};

/// A slit is at most a cell wide, or this share of the mesh's diagonal if that is more.
const WIDEST_SLIT: f64 = 0.01;

/// Splits the open sides into seams and rims, and joins the faces across each seam.
pub fn sort_out(mesh: &Mesh, open: &[Side], shells: &mut DisjointSet) -> (Vec<Side>, Vec<Rim>) {
    let bounds = mesh.bounds();
    let widest = (WIDEST_SLIT * length(minus(bounds.max, bounds.min))).max(1.);
    let partners = partners(mesh, open, shells, widest);

    let (mut seams, mut rest) = (Vec::new(), Vec::new());
    for (&side, partner) in open.iter().zip(partners) {
        if let Some(partner) = partner {
            shells.join(side.face(), open[partner].face());
            seams.push(side);
        } else {
            rest.push(side);
        }
    }
    (seams, rims(mesh, &rest, shells, widest))
}

/// The side that each open side faces, if any.
fn partners(mesh: &Mesh, open: &[Side], shells: &DisjointSet, widest: f64) -> Vec<Option<usize>> {
    let ends = |side: &Side| side.ends.map(|vertex| mesh.vertices[vertex as usize]);
    let tree = Bvh::new(&open.par_iter().map(|side| Aabb::around(ends(side))).collect::<Vec<_>>());
    let Chains { sets: loops, .. } = Chains::of(open, shells);
    let places: Vec<_> = (0..open.len()).map(|side| (shells.root_of(open[side].face()), loops.root_of(side))).collect();
    let partner = |side: usize| {
        let brink = Brink::new(mesh, &open[side]);
        let gap_to = |other: usize| {
            let ((own_shell, own_loop), (other_shell, other_loop)) = (places[side], places[other]);
            // Two holes in one surface are not the sides of a slit, however close.
            let may_pair = other != side && (own_shell != other_shell || own_loop == other_loop);
            may_pair.then(|| brink.gap_to(ends(&open[other])))?
        };
        nearest(&tree, brink.middle, widest, gap_to)
    };
    (0..open.len()).into_par_iter().map(partner).collect()
}

/// An open side, seen from its middle.
struct Brink {
    middle: Point,
    tangent: Point,
    /// Away from its face, in the face's plane.
    outward: Point,
    /// A gap this small is rounding or a chord's sag, and may point anywhere.
    slack: f64,
}

impl Brink {
    fn new(mesh: &Mesh, side: &Side) -> Self {
        let [from, to] = side.ends.map(|vertex| mesh.vertices[vertex as usize]);
        let apex = mesh.faces[side.face()].iter().chain(&side.ends).fold(0, |unpaired, vertex| unpaired ^ vertex);
        let span = minus(to, from);
        let (middle, tangent) = (along(from, span, 0.5), span.map(|part| part / length(span)));
        let from_apex = minus(middle, mesh.vertices[apex as usize]);
        let height = along(from_apex, tangent, -dot(from_apex, tangent));
        let outward = height.map(|part| part / length(height));
        Self { middle, tangent, outward, slack: 0.1 * length(span).min(length(height)) }
    }

    /// The distance to an edge that runs alongside and in front. The far side of a pipe's mouth is not in front.
    fn gap_to(&self, [from, to]: [Point; 2]) -> Option<f64> {
        let span = minus(to, from);
        let place = dot(minus(self.middle, from), span) / dot(span, span);
        let offset = minus(along(from, span, place.clamp(0., 1.)), self.middle);
        let gap = length(offset);
        let alongside = dot(span, self.tangent).abs() > 0.7 * length(span) && (-0.1..=1.1).contains(&place);
        let in_front = gap <= self.slack || dot(offset, self.outward) > 0.3 * gap;
        (alongside && in_front).then_some(gap)
    }
}

/// Sides, joined where they share a vertex and a shell.
struct Chains {
    sets: DisjointSet,
    /// The vertex and the side of each end that meets no other.
    loose_ends: Vec<(u32, usize)>,
}

impl Chains {
    fn of(sides: &[Side], shells: &DisjointSet) -> Self {
        let ends_of = |side: usize| sides[side].ends.map(|vertex| ((shells.root_of(sides[side].face()), vertex), side));
        let mut ends: Vec<_> = (0..sides.len()).flat_map(ends_of).collect();
        ends.par_sort_unstable();

        let mut chains = Self { sets: DisjointSet::with_len(sides.len()), loose_ends: Vec::new() };
        for meeting in ends.chunk_by(|a, b| a.0 == b.0) {
            if let [((_, vertex), side)] = *meeting {
                chains.loose_ends.push((vertex, side));
            }
            meeting.array_windows().for_each(|[(_, one), (_, other)]| _ = chains.sets.join(*one, *other));
        }
        chains
    }
}

/// Chains the sides, across the slits that interrupt a rim too.
fn rims(mesh: &Mesh, sides: &[Side], shells: &DisjointSet, widest: f64) -> Vec<Rim> {
    let Chains { mut sets, loose_ends } = Chains::of(sides, shells);
    let place = |end: usize| mesh.vertices[loose_ends[end].0 as usize];
    let side = |end: usize| loose_ends[end].1;
    let shell = |end: usize| shells.root_of(sides[side(end)].face());
    let tree = Bvh::new(&(0..loose_ends.len()).map(|end| Aabb::point(place(end))).collect::<Vec<_>>());
    for end in 0..loose_ends.len() {
        let distance_to = |other| {
            (side(other) != side(end) && shell(other) == shell(end)).then(|| length(minus(place(other), place(end))))
        };
        if let Some(other) = nearest(&tree, place(end), widest, distance_to) {
            sets.join(side(end), side(other));
        }
    }
    sets.sets().into_iter().map(|chain| chain.into_iter().map(|side| sides[side]).collect()).collect()
}

/// The item with the least distance up to `reach`. Most gaps are far narrower, so it looks close by first.
fn nearest(tree: &Bvh, point: Point, reach: f64, distance_to: impl Fn(usize) -> Option<f64>) -> Option<usize> {
    [reach / 64., reach / 8., reach].into_iter().find_map(|mut least| {
        let mut nearest = None;
        tree.for_each(&Aabb::point(point).grown(least), |item| {
            if let Some(distance) = distance_to(item).filter(|&distance| distance <= least) {
                (least, nearest) = (distance, Some(item));
            }
        });
        nearest
    })
}
