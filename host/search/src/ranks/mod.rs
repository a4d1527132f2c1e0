//! Points on many ranks. Each rank gets a compact part of them, whatever it gave, and the answers for what it gave.

mod clusters;
mod neighbours;
mod partition;
mod post;

pub use neighbours::Found;

use crate::cloud::prepared;
use crate::{Aabb, Bvh, Cloud, Device, Float, Sides, Sphere, World, require};
use anyhow::Result;
use partition::Partition;
use post::Post;
use rayon::prelude::*;
use rheon_kernels::search::Period;
use rheon_kernels::search::query::Ball;
use rheon_runtime::Agreement;
use tracing::debug_span;

/// No point or cluster. As an `i64` it is -1.
pub const NO_ID: u64 = u64::MAX;

/// A point on its way to another rank.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Member {
    at: [f64; 3],
    id: u64,
}

/// A cloud that no rank holds whole. Points are known by ids, which do for it what indices do for a
/// [`Cloud`], and the results are the same. Every method is collective.
pub struct Spread<'a, T> {
    world: &'a World,
    device: &'a Device,
    sides: Sides,
    /// What this rank gave.
    given: Vec<Member>,
    /// Where that went, and what came.
    post: Post,
    /// This rank's part, in the order in which it came.
    part: Vec<Member>,
    partition: Partition,
    /// The box of each rank's part.
    boxes: Bvh,
    precision: std::marker::PhantomData<T>,
}

impl<'a, T: Float> Spread<'a, T> {
    /// Each point has an id of its own. Without `ids`, the points of all ranks are counted through from 0.
    pub fn new<const D: usize>(
        world: &'a World,
        device: &'a Device,
        points: &[[T; D]],
        ids: Option<&[u64]>,
        sides: Sides,
    ) -> Result<Self> {
        let _span = debug_span!("partition").entered();
        let given = members(world, device, points, ids, sides)?;
        let partition = Partition::of(world, &given);
        let (post, part) = Post::send(world, given.iter().map(|member| (partition.owner(member), *member)));
        let Aabb { min, max } = Aabb::around(part.iter().map(|member| member.at));
        let boxes: Vec<_> = world.all_gather(&[[min, max]]).into_iter().map(|[min, max]| Aabb { min, max }).collect();
        let boxes = device.host().install(|| Bvh::new(&boxes));
        Ok(Self { world, device, sides, given, post, part, partition, boxes, precision: std::marker::PhantomData })
    }

    /// How many points this rank's part has.
    pub fn part_len(&self) -> usize {
        self.part.len()
    }

    /// Calls `found` with each rank that may have points within a radius, however their precision rounds.
    fn ranks_near(&self, centre: [f64; 3], radius: f64, found: impl FnMut(usize)) {
        let longest = self.sides.into_iter().filter(|side| side.is_finite()).fold(0., f64::max);
        let sphere = Sphere { centre, radius: radius + 8. * T::EPSILON * (radius + longest) };
        self.boxes.for_each(&Ball { sphere, period: Period::new(self.sides) }, found);
    }

    /// The part, and after it some more members. Collective.
    fn local(&self, more: &[Member]) -> Result<Local<'a, T>> {
        let member = |slot: u32| self.part.get(slot as usize).unwrap_or_else(|| &more[slot as usize - self.part.len()]);
        let count = self.part.len() + more.len();
        self.world.agree(crate::index::check_count(count))?;
        let mut slots: Vec<_> = (0..count as u32).collect();
        self.device.host().install(|| slots.par_sort_by_key(|&slot| member(slot).id));
        let places: Vec<_> = slots.iter().map(|&slot| member(slot).place()).collect();
        let cloud = self.world.agree(Cloud::periodic(self.device, &places, self.sides))?;
        Ok(Local { cloud, ids: slots.iter().map(|&slot| member(slot).id).collect(), slots })
    }
}

/// Members in the order of their ids, so that their cloud settles ties as the whole would.
struct Local<'a, T: Float> {
    cloud: Cloud<'a, T>,
    /// By index.
    ids: Vec<u64>,
    /// By index, where each was among those given.
    slots: Vec<u32>,
}

impl Member {
    fn place<T: Float>(&self) -> [T; 3] {
        self.at.map(T::from_f64)
    }
}

/// Collective.
fn members<T: Float, const D: usize>(
    world: &World,
    device: &Device,
    points: &[[T; D]],
    ids: Option<&[u64]>,
    sides: Sides,
) -> Result<Vec<Member>> {
    let first = world.total_before(points.len()) as u64;
    let member = |(row, point): (usize, &[T; 3])| Member {
        at: point.map(T::to_f64),
        id: ids.map_or(first + row as u64, |ids| ids[row]),
    };
    let own = || {
        require!(ids.is_none_or(|ids| ids.len() == points.len()), "there must be an id for each point");
        Ok(prepared(device, points, sides, first)?.iter().enumerate().map(member).collect())
    };
    world.agree(own())
}
