//! Flat clusters from HDBSCAN*'s spanning tree, by their excess of mass (Campello, Moulavi and Sander).
//!
//! Edges are taken from the lightest, so the density λ = 1 / weight falls. Points gather in groups; a group that grows
//! large enough becomes a cluster; and two clusters that meet end, and form their parent.

use crate::{Cloud, Float, NONE, SpanningTree, require};
use anyhow::Result;
use disjoint::DisjointSet;
use tracing::debug_span;

/// Stands for the density of equal points, and leaves room for sums.
const DENSEST: f64 = 1e200;

impl<T: Float> Cloud<'_, T> {
    /// Each point's cluster by HDBSCAN*, or [`NONE`] for noise, and the [tree](Self::reachability_tree) that they come
    /// from. Clusters are numbered by their first points. As in scikit-learn, the whole set is never one.
    pub fn hdbscan(&self, min_cluster_size: usize, min_points: usize) -> Result<(Vec<u32>, SpanningTree<T>)> {
        require!(min_cluster_size >= 2, "min-cluster-size must be 2 or more, not {min_cluster_size}");
        let tree = self.reachability_tree(min_points)?;
        let (_span, mut hierarchy) = (debug_span!("condense").entered(), Hierarchy::new(self.len(), min_cluster_size));
        for (&ends, weight) in tree.edges.iter().zip(tree.weights.iter()) {
            hierarchy.join(ends, weight.to_f64().recip().min(DENSEST));
        }
        Ok((hierarchy.labels(), tree))
    }
}

struct Cluster {
    size: usize,
    /// The density to which `stability` is summed.
    density: f64,
    /// The integral of its size over the density.
    stability: f64,
    /// The most that clusters within it have together.
    stability_within: f64,
    parent: u32,
    /// An ancestor, or itself if it has not ended.
    successor: u32,
}

/// What a point's group has come to.
#[derive(Clone, Copy)]
struct Group {
    size: u32,
    /// The cluster that took it in, after which it no longer grows.
    cluster: u32,
}

struct Hierarchy {
    smallest: usize,
    sets: DisjointSet,
    /// At the roots of the sets.
    groups: Vec<Group>,
    /// Parents come after their children.
    clusters: Vec<Cluster>,
}

impl Hierarchy {
    fn new(points: usize, smallest: usize) -> Self {
        let groups = vec![Group { size: 1, cluster: NONE }; points];
        Self { smallest, sets: DisjointSet::with_len(points), groups, clusters: Vec::new() }
    }

    fn join(&mut self, ends: [u32; 2], density: f64) {
        let roots = ends.map(|end| self.sets.root_of(end as usize));
        let groups = roots.map(|root| self.groups[root]);
        match groups.map(|group| (group.cluster != NONE).then(|| self.thin_out(group.cluster, density))) {
            [None, None] => {
                let size = groups[0].size + groups[1].size;
                let cluster = if size as usize >= self.smallest { self.begin(size as usize, density) } else { NONE };
                self.sets.join(roots[0], roots[1]);
                self.groups[self.sets.root_of(roots[0])] = Group { size, cluster };
            }
            [Some(cluster), None] => self.take_in(cluster, roots[1]),
            [None, Some(cluster)] => self.take_in(cluster, roots[0]),
            [Some(a), Some(b)] => self.merge([a, b], density),
        }
    }

    /// Brings what has become of a cluster down to a density, and returns it.
    fn thin_out(&mut self, mut number: u32, density: f64) -> u32 {
        while let next = self.clusters[number as usize].successor
            && next != number
        {
            self.clusters[number as usize].successor = self.clusters[next as usize].successor;
            number = next;
        }
        let cluster = &mut self.clusters[number as usize];
        cluster.stability += cluster.size as f64 * (std::mem::replace(&mut cluster.density, density) - density);
        number
    }

    fn begin(&mut self, size: usize, density: f64) -> u32 {
        let successor = self.clusters.len() as u32;
        self.clusters.push(Cluster { size, density, stability: 0., stability_within: 0., parent: NONE, successor });
        successor
    }

    fn take_in(&mut self, cluster: u32, root: usize) {
        self.groups[root].cluster = cluster;
        self.clusters[cluster as usize].size += self.groups[root].size as usize;
    }

    fn merge(&mut self, children: [u32; 2], density: f64) {
        let parent = self.begin(0, density);
        for child in children {
            let child = &mut self.clusters[child as usize];
            (child.parent, child.successor) = (parent, parent);
            let (size, best) = (child.size, child.stability.max(child.stability_within));
            let parent = &mut self.clusters[parent as usize];
            (parent.size, parent.stability_within) = (parent.size + size, parent.stability_within + best);
        }
    }

    fn labels(&self) -> Vec<u32> {
        // The highest ancestor that is chosen. One without stability comes only from the order of tied edges.
        let mut chosen = vec![NONE; self.clusters.len()];
        for (number, cluster) in self.clusters.iter().enumerate().rev().filter(|(_, cluster)| cluster.parent != NONE) {
            let is_best = cluster.stability > 0. && cluster.stability >= cluster.stability_within;
            let above = chosen[cluster.parent as usize];
            chosen[number] = if above == NONE && is_best { number as u32 } else { above };
        }
        let (mut labels, mut count) = (vec![NONE; chosen.len()], 0);
        let label = |point| {
            let cluster = chosen.get(self.groups[self.sets.root_of(point)].cluster as usize);
            cluster.and_then(|&cluster| labels.get_mut(cluster as usize)).map_or(NONE, |label| {
                if *label == NONE {
                    (*label, count) = (count, count + 1);
                }
                *label
            })
        };
        (0..self.groups.len()).map(label).collect()
    }
}
