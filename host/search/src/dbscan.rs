//! DBSCAN.

use crate::cloud::check_radius;
use crate::{Cloud, Float, HostArray, require};
use anyhow::Result;
use rheon_kernels::search::dbscan::{Attach, Dbscan, FindCores, Kind, Knit, Link, MOST_MIN_POINTS, Reach};
use rheon_kernels::search::labels::{Elect, Follow, Members, Number};
use rheon_runtime::device::{Buffer, Queue};
use tracing::debug_span;

impl<T: Float> Cloud<'_, T> {
    /// Each point's cluster, or [`NONE`](crate::NONE) for noise. A core point has `min_points` within `eps`, itself
    /// included. The labels are scikit-learn's: clusters are numbered by their first core points, and a point on the
    /// border of several joins the first.
    pub fn dbscan(&self, eps: f64, min_points: usize) -> Result<HostArray<u32>> {
        let (device, cores) = (self.index.device, Cores::find(self, eps, min_points)?);
        cores.attach_borders()?;
        let _span = debug_span!("number").entered();
        device.scan(&cores.marks, 1)?;
        // The sets have served, and have a place for each label.
        let (ranks, labels) = (cores.marks.array(), cores.parents.array());
        let number = Number { keys: cores.keys.array(), ranks, indices: self.index.indices.array(), labels };
        // SAFETY: each buffer has a value for each point.
        unsafe { device.for_each(Queue::Main, number, 0..self.len())? };
        cores.parents.into_host(device)
    }
}

/// Refuses what [`Cloud::dbscan`] would, before there are any points.
pub fn check_dbscan(eps: f64, min_points: usize) -> Result<()> {
    require!(
        (1..=MOST_MIN_POINTS).contains(&min_points),
        "min-points must be from 1 to {MOST_MIN_POINTS}, not {min_points}"
    );
    check_radius("eps", eps)
}

/// The clusters of core points.
pub(crate) struct Cores<'a, T: Float> {
    cloud: &'a Cloud<'a, T>,
    shared: Dbscan<T>,
    /// By position, the lowest index in a core point's cluster, and `NONE` for the others.
    pub keys: Buffer<u32>,
    /// By index, whether it is a key.
    marks: Buffer<u32>,
    parents: Buffer<u32>,
    _kept: (Buffer<Kind>, Buffer<u32>),
}

impl<'a, T: Float> Cores<'a, T> {
    pub fn find(cloud: &'a Cloud<'a, T>, eps: f64, min_points: usize) -> Result<Self> {
        check_dbscan(eps, min_points)?;
        let (index, device, count) = (&cloud.index, cloud.index.device, cloud.len());
        let for_each_point = || Buffer::zeroed(device, count);
        let (parents, elected, keys, marks) =
            (for_each_point()?, for_each_point()?, for_each_point()?, for_each_point()?);
        let (kinds, anchors) = (Buffer::zeroed(device, count)?, Buffer::zeroed(device, index.nodes.len())?);
        let (cloud_arguments, reach) = (cloud.arguments(), Reach::new(eps, cloud.sides));
        let shared = Dbscan {
            cloud: cloud_arguments,
            reach,
            kinds: kinds.array(),
            parents: parents.array(),
            anchors: anchors.array(),
        };
        let members = Members {
            kinds: shared.kinds,
            parents: shared.parents,
            indices: index.indices.array(),
            elected: elected.array(),
        };
        let find_cores = FindCores { shared, min_points: T::of(min_points as f64) };
        // SAFETY: each buffer has a value for each point, or for each node.
        unsafe {
            debug_span!("cores").in_scope(|| device.for_each_packet(find_cores, count))?;
            debug_span!("knit").in_scope(|| index.upwards(Knit(shared)))?;
            debug_span!("link").in_scope(|| device.for_each_packet(Link(shared), count))?;
            let _span = debug_span!("elect").entered();
            device.for_each(Queue::Main, Elect(members), 0..count)?;
            device.for_each(Queue::Main, Follow { members, keys: keys.array(), marks: marks.array() }, 0..count)?;
        }
        Ok(Self { cloud, shared, keys, marks, parents, _kept: (kinds, anchors) })
    }

    /// Gives each other point the lowest key within its reach.
    pub fn attach_borders(&self) -> Result<()> {
        let (_span, attach) =
            (debug_span!("attach").entered(), Attach { shared: self.shared, keys: self.keys.array() });
        // SAFETY: this holds all that the kernel reads.
        unsafe { self.cloud.index.device.for_each_packet(attach, self.cloud.len()) }
    }
}
