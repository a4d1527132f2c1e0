//! Which rank a place belongs to: space is halved again and again, at the quantiles of a sample.

use super::Member;
use super::post::shared;
use crate::{Aabb, World};
use std::ops::Range;

/// The parts then differ by a few percent.
const SAMPLES_PER_RANK: f64 = 2048.;
const MOST_SAMPLES: f64 = 4e6;
/// 2^64 over the golden ratio. Its multiples are spread evenly, whatever the pattern of the ids.
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// For each rank but the first, the cut that has it as the first on its upper side.
pub struct Partition(Vec<Cut>);

/// Ids divide the points that lie on it.
#[derive(Clone, Copy, Default)]
struct Cut {
    axis: usize,
    at: (f64, u64),
}

impl Partition {
    /// Collective.
    pub(super) fn of(world: &World, members: &[Member]) -> Self {
        let total = world.total(members.len());
        let share = (SAMPLES_PER_RANK * world.size() as f64).min(MOST_SAMPLES) / total as f64;
        let is_drawn = |member: &&Member| member.id.wrapping_mul(GOLDEN) <= (share * u64::MAX as f64) as u64;
        let mut partition = Self(vec![Cut::default(); world.size()]);
        partition.cut(0..world.size(), &mut shared(world, members.iter().filter(is_drawn).copied().collect()));
        partition
    }

    fn cut(&mut self, ranks: Range<usize>, sample: &mut [Member]) {
        if ranks.len() < 2 || sample.is_empty() {
            return;
        }
        let Aabb { min, max } = Aabb::around(sample.iter().map(|member| member.at));
        let axis = (0..3).max_by(|&a, &b| (max[a] - min[a]).total_cmp(&(max[b] - min[b]))).expect("there are axes");
        let middle = ranks.start.midpoint(ranks.end);
        let below = sample.len() * (middle - ranks.start) / ranks.len();
        sample.select_nth_unstable_by(below, |a, b| a.at[axis].total_cmp(&b.at[axis]).then(a.id.cmp(&b.id)));
        self.0[middle] = Cut { axis, at: (sample[below].at[axis], sample[below].id) };
        self.cut(ranks.start..middle, &mut sample[..below]);
        self.cut(middle..ranks.end, &mut sample[below..]);
    }

    pub(super) fn owner(&self, member: &Member) -> usize {
        let mut ranks = 0..self.0.len();
        while ranks.len() > 1 {
            let middle = ranks.start.midpoint(ranks.end);
            let Cut { axis, at } = self.0[middle];
            ranks = if (member.at[axis], member.id) < at { ranks.start..middle } else { middle..ranks.end };
        }
        ranks.start
    }
}
