//! DBSCAN on many ranks. Each clusters its part with a halo, and then joins the clusters that share a core point.

use super::post::{Post, shared};
use super::{Local, NO_ID, Spread};
use crate::dbscan::{Cores, check_dbscan};
use crate::{Float, NONE, World};
use anyhow::Result;
use disjoint::DisjointSet;
use rheon_runtime::Agreement;
use tracing::debug_span;

impl<T: Float> Spread<'_, T> {
    /// The cluster of each point that this rank gave, or [`NO_ID`] for noise, as [`Cloud::dbscan`](crate::Cloud::dbscan).
    pub fn dbscan(&self, eps: f64, min_points: usize) -> Result<Vec<u64>> {
        check_dbscan(eps, min_points)?;
        let (world, device) = (self.world, self.device);
        // In a halo twice as deep, every point within reach of the part has all its neighbours. One farther out may
        // miss being a core point, but is never taken for one.
        let mut halos = Vec::new();
        for (slot, member) in self.part.iter().enumerate() {
            self.ranks_near(member.at, 2. * eps, |rank| halos.extend((rank != world.rank()).then_some((rank, slot))));
        }
        let (halo_post, halo) = Post::send(world, halos.iter().map(|&(rank, slot)| (rank, self.part[slot])));
        let Local { cloud, ids, slots } = self.local(&halo)?;
        let cores = world.agree(Cores::find(&cloud, eps, min_points))?;

        let (_span, count) = (debug_span!("join").entered(), ids.len());
        let (indices, mut positions) = (cloud.index.indices.read(device, count)?, vec![0u32; count]);
        (0..).zip(&indices).for_each(|(position, &index)| positions[slots[index as usize] as usize] = position);
        let id_of = |key: u32| ids.get(key as usize).copied().unwrap_or(NO_ID);
        let mut keys = cores.keys.read(device, count)?;
        let key_of = |slot: usize| id_of(keys[positions[slot] as usize]);
        let theirs = halo_post.reply(world, (self.part.len()..count).map(key_of));
        let equal = halos.iter().zip(theirs).map(|(&(_, slot), theirs)| [key_of(slot), theirs]);
        let joined = Joined::new(world, equal.filter(|&[own, theirs]| theirs != NO_ID && own != theirs).collect());

        // A border point takes the lowest key, so the clusters here are numbered in the order of their final ones.
        let local = sorted((0..).zip(&keys).filter(|&(position, &key)| key == indices[position]).map(|(_, &key)| key));
        let finals: Vec<_> = local.iter().map(|&key| joined.lowest(id_of(key))).collect();
        let (clusters, mut numbers) = (sorted(finals.iter().copied()), vec![NONE; count]);
        local.iter().zip(finals).for_each(|(&key, id)| numbers[key as usize] = rank_in(&clusters, id) as u32);
        keys.iter_mut().filter(|key| **key != NONE).for_each(|key| *key = numbers[*key as usize]);
        cores.keys.write(device, &keys)?;
        cores.attach_borders()?;

        let (keys, labels) = (cores.keys.read(device, count)?, ranks_among_all(world, &clusters));
        let label_of = |&position: &u32| labels.get(keys[position as usize] as usize).copied().unwrap_or(NO_ID);
        Ok(self.post.reply(world, positions.iter().map(label_of)))
    }
}

/// The keys of the clusters that cross between ranks, and which of them are one cluster.
struct Joined {
    keys: Vec<u64>,
    lowest: Vec<u64>,
}

impl Joined {
    /// Collective.
    fn new(world: &World, equal: Vec<[u64; 2]>) -> Self {
        let equal = shared(world, sorted(equal.into_iter()));
        let keys = sorted(equal.iter().flatten().copied());
        let mut sets = DisjointSet::with_len(keys.len());
        equal.iter().for_each(|&[a, b]| _ = sets.join(rank_in(&keys, a), rank_in(&keys, b)));
        let mut of_root = vec![NO_ID; keys.len()];
        keys.iter().enumerate().rev().for_each(|(number, &key)| of_root[sets.root_of(number)] = key);
        Self { lowest: (0..keys.len()).map(|number| of_root[sets.root_of(number)]).collect(), keys }
    }

    fn lowest(&self, key: u64) -> u64 {
        self.keys.binary_search(&key).map_or(key, |number| self.lowest[number])
    }
}

/// For each of some rising keys, how many of all ranks' distinct keys are lower. Each rank counts a range. Collective.
fn ranks_among_all(world: &World, keys: &[u64]) -> Vec<u64> {
    let highest = world.greatest(keys.last().copied().unwrap_or(0));
    let range = (highest / world.size() as u64).saturating_add(1);
    let (post, asked) = Post::send(world, keys.iter().map(|&key| ((key / range) as usize, key)));
    let distinct = sorted(asked.iter().copied());
    let before = world.total_before(distinct.len());
    post.reply(world, asked.iter().map(|&key| (before + rank_in(&distinct, key)) as u64))
}

/// Each once.
fn sorted<V: Ord>(values: impl Iterator<Item = V>) -> Vec<V> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.dedup();
    values
}

fn rank_in(sorted: &[u64], key: u64) -> usize {
    sorted.partition_point(|&other| other < key)
}
