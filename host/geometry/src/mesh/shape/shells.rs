//! Grouping faces into connected surfaces.

use super::{area, seams};
use crate::Point;
use crate::mesh::Mesh;
use crate::mesh::edges::{Edges, Side};
use disjoint::DisjointSet;
use foldhash::HashSet;
use rheon_search::Aabb;

pub struct Shell {
    pub bounds: Aabb,
    pub area: f64,
    /// One of its vertices.
    pub anchor: Point,
    /// A point is solid if the weights of the shells around it add up to more than zero. A sheet weighs nothing.
    pub weight: i32,
    /// It has slits that a line can slip through.
    pub leaky: bool,
    /// It meets another solid, so some of it may lie within their union.
    pub touches: bool,
}

/// The sides around one hole.
pub type Rim = Vec<Side>;

/// Faces, joined across the edges that exactly two of them have.
struct Patches<'a> {
    sets: DisjointSet,
    other_edges: Vec<&'a [Side]>,
}

impl<'a> Patches<'a> {
    fn new(mesh: &Mesh, edges: &'a Edges) -> Self {
        let mut patches = Self { sets: DisjointSet::with_len(mesh.faces.len()), other_edges: Vec::new() };
        for sides in edges.iter() {
            match sides {
                [one, other] => _ = patches.sets.join(one.face(), other.face()),
                _ => patches.other_edges.push(sides),
            }
        }
        patches
    }

    fn of(&self, side: &Side) -> usize {
        self.sets.root_of(side.face())
    }

    /// One side for each patch that ends at the edge, rather than passing through it.
    fn ending_at(&self, edge: &[Side]) -> Vec<Side> {
        let mut sides = edge.to_vec();
        sides.sort_by_key(|side| self.of(side));
        sides.chunk_by(|a, b| self.of(a) == self.of(b)).filter(|own| own.len() % 2 == 1).map(|own| own[0]).collect()
    }

    /// Joins the patches that end at the same edge, leaving out fins where the others can close without them.
    /// Returns a side of each joint.
    fn join_at_junctions(&mut self) -> Vec<Side> {
        let free_sides = self.other_edges.iter().filter(|sides| sides.len() == 1);
        let fins: HashSet<_> = free_sides.map(|sides| self.of(&sides[0])).collect();
        let partners = |edge: &&[Side]| {
            let ending = self.ending_at(edge);
            let walls: Vec<_> = ending.iter().copied().filter(|side| !fins.contains(&self.of(side))).collect();
            if walls.len() > 1 { walls } else { ending }
        };
        let joints: Vec<_> = self.other_edges.iter().map(partners).filter(|sides| sides.len() > 1).collect();
        for [one, other] in joints.iter().flat_map(|sides| sides.array_windows()) {
            self.sets.join(one.face(), other.face());
        }
        joints.iter().map(|sides| sides[0]).collect()
    }
}

/// Removes the walls that two touching solids both list. Counted once, such a wall would turn one of them inside out.
pub fn remove_shared_walls(mesh: &mut Mesh) {
    if mesh.copies.iter().all(|&copies| copies == 1) {
        return;
    }
    let edges = Edges::of(&mesh.faces);
    let patches = Patches::new(mesh, &edges);
    let (mut shared, mut outer) = (HashSet::default(), HashSet::default());
    for edge in &patches.other_edges {
        let most_copies = edge.iter().map(|side| mesh.copies[side.face()]).fold(2, u32::max);
        for side in patches.ending_at(edge) {
            let is_shared = edge.len() > 2 && mesh.copies[side.face()] == most_copies;
            (if is_shared { &mut shared } else { &mut outer }).insert(patches.of(&side));
        }
    }
    let shared = &shared - &outer;
    let kept = (0..mesh.faces.len()).filter(|&face| !shared.contains(&patches.sets.root_of(face)));
    (mesh.faces, mesh.copies) = kept.map(|face| (mesh.faces[face], mesh.copies[face])).unzip();
}

/// The shells, the shell of each face, and the rims of their holes.
pub fn find(mesh: &Mesh) -> (Vec<Shell>, Vec<u32>, Vec<Rim>) {
    let edges = Edges::of(&mesh.faces);
    let mut patches = Patches::new(mesh, &edges);
    let joints = patches.join_at_junctions();
    let open: Vec<_> = patches.other_edges.iter().flat_map(|edge| patches.ending_at(edge)).collect();
    let (seams, rims) = seams::sort_out(mesh, &open, &mut patches.sets);

    let mut shells = Vec::new();
    let mut shell_of_root = vec![None; mesh.faces.len()];
    let mut add_to_shell = |face| {
        let triangle = mesh.triangle(face);
        let index = *shell_of_root[patches.sets.root_of(face)].get_or_insert_with(|| {
            let anchor = triangle[0];
            shells.push(Shell { bounds: Aabb::empty(), area: 0., anchor, weight: 1, leaky: false, touches: false });
            shells.len() as u32 - 1
        });
        let shell = &mut shells[index as usize];
        shell.bounds = shell.bounds.union(Aabb::around(triangle));
        shell.area += area(triangle);
        index
    };
    let shell_of: Vec<u32> = (0..mesh.faces.len()).map(&mut add_to_shell).collect();
    seams.iter().for_each(|side| shells[shell_of[side.face()] as usize].leaky = true);
    joints.iter().for_each(|side| shells[shell_of[side.face()] as usize].touches = true);
    (shells, shell_of, rims)
}
