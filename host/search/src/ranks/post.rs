//! Letters to other ranks, and their replies.

use crate::World;
use bytemuck::Pod;

/// Remembers where letters went and whence they came.
pub struct Post {
    /// For each letter sent.
    receivers: Vec<u32>,
    /// For each rank.
    pub received: Vec<usize>,
}

impl Post {
    /// Sends each letter to its rank, and returns those that came, in the order of their senders. Collective.
    pub fn send<L: Pod>(world: &World, letters: impl Iterator<Item = (usize, L)>) -> (Self, Vec<L>) {
        let (mut parcels, mut receivers) = (vec![Vec::new(); world.size()], Vec::new());
        for (rank, letter) in letters {
            parcels[rank].push(letter);
            receivers.push(rank as u32);
        }
        let received = world.deliver(&parcels.iter().map(|parcel| vec![parcel.len()]).collect::<Vec<_>>());
        (Self { receivers, received }, world.deliver(&parcels))
    }

    /// Takes a reply to each letter that came, and returns the reply to each that was sent. Collective.
    pub fn reply<R: Pod>(&self, world: &World, mut replies: impl Iterator<Item = R>) -> Vec<R> {
        let parcels: Vec<Vec<_>> = self.received.iter().map(|&count| replies.by_ref().take(count).collect()).collect();
        let (all, mut next) = (world.deliver(&parcels), vec![0; world.size() + 1]);
        self.receivers.iter().for_each(|&rank| next[rank as usize + 1] += 1);
        (1..next.len()).for_each(|rank| next[rank] += next[rank - 1]);
        let take = |&rank: &u32| {
            next[rank as usize] += 1;
            all[next[rank as usize] - 1]
        };
        self.receivers.iter().map(take).collect()
    }
}

/// Every rank's values, on every rank. Collective.
pub fn shared<V: Pod>(world: &World, values: Vec<V>) -> Vec<V> {
    let gathered = world.gather(&values).concat();
    bytemuck::pod_collect_to_vec(&world.send_to_all(0, bytemuck::pod_collect_to_vec(&gathered)))
}
