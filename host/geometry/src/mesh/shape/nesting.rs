//! How solids lie to each other. Those that touch form a union; one wholly inside a solid is a cavity.

use super::line::Line;
use super::{CONTACT, MeshShape};
use crate::mesh::Triangle;
use crate::vector::{length, minus};
use foldhash::HashSet;
use rayon::prelude::*;
use rheon_search::Aabb;
use std::ops::ControlFlow;

impl MeshShape {
    /// Finds which shells touch, and weighs each so that it turns solid to empty, or empty to solid.
    pub(super) fn nest(&mut self) {
        if self.shells.iter().filter(|shell| shell.weight != 0).count() < 2 {
            return;
        }
        let touching = self.touching_pairs();
        let enclosing = |inner: usize| {
            let (bounds, anchor) = (self.shells[inner].bounds, self.shells[inner].anchor);
            let mut outers = Vec::new();
            self.shell_tree.for_each(&Aabb::point(anchor), |outer| {
                let around = self.shells[outer].bounds;
                let fits = around != bounds && around.union(bounds) == around;
                if fits && !touching.contains(&[inner.min(outer), inner.max(outer)]) && self.encloses(outer, anchor) {
                    outers.push(outer);
                }
            });
            outers
        };
        let solids = (0..self.shells.len()).into_par_iter().filter(|&shell| self.shells[shell].weight != 0);
        let mut nests: Vec<_> = solids.map(|shell| (shell, enclosing(shell))).collect();

        // Outer shells are weighed first.
        nests.sort_by_key(|(_, outers)| outers.len());
        for (shell, outers) in nests {
            let around: i32 = outers.iter().map(|&outer| self.shells[outer].weight).sum();
            self.shells[shell].weight = if around > 0 { -around } else { 1 - around };
        }
        touching.iter().flatten().for_each(|&shell| self.shells[shell].touches = true);
    }

    /// Pairs of solids, the lower index first.
    fn touching_pairs(&self) -> HashSet<[usize; 2]> {
        let add_pairs = |mut pairs: HashSet<_>, face: usize| {
            let (shell, triangle) = (self.shell_of[face] as usize, self.mesh.triangle(face));
            let reach = Aabb::around(triangle).grown(CONTACT);
            let untried = |other: usize, pairs: &HashSet<_>| {
                other > shell && self.shells[other].weight != 0 && !pairs.contains(&[shell, other])
            };
            let stop_if_untried =
                |other| if untried(other, &pairs) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
            if self.shell_tree.try_for_each(&reach, stop_if_untried).is_break() {
                self.face_tree.for_each_near(reach, |other_face| {
                    let other = self.shell_of[other_face] as usize;
                    if untried(other, &pairs) && touch(triangle, self.mesh.triangle(other_face)) {
                        pairs.insert([shell, other]);
                    }
                });
            }
            pairs
        };
        let faces = (0..self.mesh.faces.len()).into_par_iter().filter(|&face| self.shell(face).weight != 0);
        faces.fold(HashSet::default, add_pairs).flatten_iter().collect()
    }
}

fn touch(one: Triangle, other: Triangle) -> bool {
    let pierces = |[a, b, c]: Triangle, target| {
        [(a, b), (b, c), (c, a)].into_iter().any(|(from, to)| {
            let span = minus(to, from);
            Line::new(from, span).crossing(target).is_some_and(|at| ((at - 0.5).abs() - 0.5) * length(span) <= CONTACT)
        })
    };
    pierces(one, other) || pierces(other, one)
}
