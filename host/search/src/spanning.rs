//! Minimum spanning trees.

use crate::cloud::Wanted;
use crate::{Cloud, Float, HostArray, NONE, require};
use anyhow::Result;
use rheon_kernels::Array;
use rheon_kernels::search::boruvka::{Choose, Forest, Merge, Own, Propose, Relabel, Seek, Shortlist};
use rheon_kernels::search::edges::{KeyEdges, ListEdges};
use rheon_kernels::search::nearest::MOST_NEIGHBOURS;
use rheon_runtime::device::{Buffer, Device, Queue};
use tracing::debug_span;

/// A shortlist has this many more than the points within the core distance. Longer ones save fewer walks than they cost.
const SPARE_NEIGHBOURS: usize = 7;
const LONGEST_SHORTLIST: usize = 24;
/// Core distances of a high rank are found for this many neighbours at a time.
const NEIGHBOURS_AT_ONCE: usize = 1 << 24;

/// One edge fewer than there are points, from the lightest.
pub struct SpanningTree<T> {
    /// The indices of each edge's ends, the lower first.
    pub edges: HostArray<[u32; 2]>,
    /// Its length, or its mutual reachability distance.
    pub weights: HostArray<T>,
}

impl<T: Float> Cloud<'_, T> {
    /// The Euclidean minimum spanning tree.
    pub fn spanning_tree(&self) -> Result<SpanningTree<T>> {
        self.reachability_tree(1)
    }

    /// The minimum spanning tree of HDBSCAN*. An edge weighs the most of its length and its ends' core distances, which
    /// are those to their `min_points`-th nearest, each being its own first.
    pub fn reachability_tree(&self, min_points: usize) -> Result<SpanningTree<T>> {
        require!(min_points > 0, "min-points must be 1 or more");
        let (index, device, count) = (&self.index, self.index.device, self.len());
        let rank = min_points.min(count);
        let cores = match rank {
            ..=1 => None,
            2..=MOST_NEIGHBOURS => Some(Buffer::zeroed(device, count)?),
            _ => Some(Buffer::from_slice(device, &self.core_squares(rank)?)?),
        };
        let width = (rank + SPARE_NEIGHBOURS).min(LONGEST_SHORTLIST).min(count);
        let (shortlists, owners) = (Buffer::zeroed(device, count * width)?, Buffer::zeroed(device, index.nodes.len())?);
        let [floors, weights] = &each_zeroed(device, count)?;
        let [targets, components, parents] = &each_zeroed(device, count)?;
        let [lightest, chosen] = &each_zeroed(device, count)?;
        let forest = Forest {
            cloud: self.arguments(),
            cores: cores.as_ref().map_or(Array::ABSENT, Buffer::array),
            shortlists: shortlists.array(),
            width,
            floors: floors.array(),
            targets: targets.array(),
            weights: weights.array(),
            components: components.array(),
            parents: parents.array(),
            lightest: lightest.array(),
            chosen: chosen.array(),
            owners: owners.array(),
        };
        let core_rank = if (2..=MOST_NEIGHBOURS).contains(&rank) { rank } else { 0 };
        // SAFETY: each buffer has what the forest asks for.
        unsafe {
            debug_span!("shortlist").in_scope(|| device.for_each_packet(Shortlist { forest, core_rank }, count))?;
            while count > 1
                && debug_span!("own").in_scope(|| index.upwards(Own(forest)).and(owners.read(device, 1)))? == [NONE]
            {
                debug_span!("propose").in_scope(|| device.for_each(Queue::Main, Propose(forest), 0..count))?;
                debug_span!("seek").in_scope(|| device.for_each_packet(Seek(forest), count))?;
                let _span = debug_span!("merge").entered();
                device.for_each(Queue::Main, Choose(forest), 0..count)?;
                device.for_each(Queue::Main, Merge(forest), 0..count)?;
                device.for_each(Queue::Main, Relabel(forest), 0..count)?;
            }
            list_edges(device, forest)
        }
    }

    /// By position, the squared distance to the neighbour of a rank.
    fn core_squares(&self, rank: usize) -> Result<Vec<T>> {
        let mut squares = Vec::with_capacity(self.len());
        for points in self.index.shapes.read(self.index.device, self.len())?.chunks(NEIGHBOURS_AT_ONCE.div_ceil(rank)) {
            let rows = self.neighbours(&self.beside(points)?, Wanted::Nearest(rank), true)?;
            squares.extend(rows.distances.chunks(rank).map(|row| row[rank - 1]));
        }
        Ok(squares)
    }
}

fn each_zeroed<T: Copy, const N: usize>(device: &Device, length: usize) -> Result<[Buffer<T>; N]> {
    let buffers = (0..N).map(|_| Buffer::zeroed(device, length)).collect::<Result<Vec<_>>>()?;
    Ok(buffers.try_into().ok().expect("there are N"))
}

/// # Safety
/// The forest must be live, and one tree.
unsafe fn list_edges<T: Float>(device: &Device, forest: Forest<T>) -> Result<SpanningTree<T>> {
    let (_span, points) = (debug_span!("edges").entered(), forest.cloud.tree.count);
    let (mut entries, count) = (Buffer::zeroed(device, points)?, points.saturating_sub(1));
    // SAFETY: the caller's promise. The root's entry is sorted last.
    unsafe {
        for shift in (0..8 * size_of::<T>() as u32).step_by(32) {
            device.for_each(Queue::Main, KeyEdges { forest, entries: entries.array(), shift }, 0..points)?;
            device.sort(&mut entries)?;
        }
        let (edges, weights) = (Buffer::zeroed(device, count)?, Buffer::zeroed(device, count)?);
        let list = ListEdges { forest, entries: entries.array(), edges: edges.array(), weights: weights.array() };
        device.for_each(Queue::Main, list, 0..count)?;
        Ok(SpanningTree { edges: edges.into_host(device)?, weights: weights.into_host(device)? })
    }
}
