//! A tree on a device, and many queries of it at once.

use crate::layout::Layout;
use crate::rows::{Room, Rows};
use crate::{Aabb, Float, MOST_SHAPES, Predicate, Shape, Volume, require};
use anyhow::Result;
use rayon::prelude::*;
use rheon_kernels::search::build::{Arrange, Fit};
use rheon_kernels::search::query::{Collect, Count, Listed, Queries};
use rheon_kernels::search::{Links, Node, PTX, Tree};
use rheon_kernels::{Array, Kernel};
use rheon_runtime::device::{Buffer, Device, Lent, Queue};
use std::ops::Range;
use tracing::debug_span;

/// A linear bounding volume hierarchy over shapes `S`, whose nodes are bounded by volumes `V`.
///
/// A GPU has kernels for points, boxes, spheres and triangles, and for boxes, spheres and rays as queries.
pub struct Index<'d, S: Shape, V = Aabb<<S as Shape>::Scalar>> {
    pub(crate) device: &'d Device,
    pub(crate) nodes: Buffer<Node<V>>,
    pub(crate) shapes: Buffer<S>,
    pub(crate) indices: Buffer<u32>,
    levels: Vec<Range<usize>>,
}

impl<'d, S: Shape> Index<'d, S> {
    /// Builds a tree of boxes on the device, from at most [`MOST_SHAPES`]. They may be flat or endless.
    pub fn new(device: &'d Device, shapes: &[S]) -> Result<Self> {
        Self::with_volumes(device, shapes)
    }
}

impl<'d, S: Shape, V: Volume<Scalar = S::Scalar>> Index<'d, S, V> {
    /// The same with any volumes, as in `Index::<_, Kdop>::with_volumes`.
    pub fn with_volumes(device: &'d Device, shapes: &[S]) -> Result<Self> {
        let (_span, count) = (debug_span!("build").entered(), shapes.len());
        check_count(count)?;
        device.offer(PTX);
        let given = Lent::new(device, shapes)?;
        // SAFETY: the shapes are lent until the tree is made.
        let layout = unsafe { Layout::new(device, given.array(), count)? };
        let (nodes, indices) = (Buffer::zeroed(device, layout.nodes())?, Buffer::zeroed(device, count)?);
        let index = Self { device, nodes, shapes: Buffer::zeroed(device, count)?, indices, levels: layout.levels };
        // SAFETY: the layout is of these shapes.
        unsafe { index.fit(&given, layout.order.array(), layout.links.array())? };
        Ok(index)
    }

    /// Takes the shapes' new places, and keeps the tree's links. It is several times faster than building again, and
    /// answers stay exact; but they slow down as neighbours drift apart.
    pub fn refit(&mut self, shapes: &[S]) -> Result<()> {
        require!(shapes.len() == self.len(), "a tree of {} shapes cannot be refitted to {}", self.len(), shapes.len());
        // SAFETY: the tree has its indices and links.
        unsafe { self.fit(&Lent::new(self.device, shapes)?, Array::ABSENT, Array::ABSENT) }
    }

    unsafe fn fit(&self, given: &Lent<S>, order: Array<u64>, links: Array<Links>) -> Result<()> {
        let (_span, tree) = (debug_span!("fit").entered(), self.tree());
        let arrange = Arrange { given: given.array(), order, indices: tree.indices, shapes: tree.shapes };
        // SAFETY: the caller's promise.
        unsafe {
            self.device.for_each(Queue::Main, arrange, 0..self.len())?;
            self.upwards(Fit { tree, links })
        }
    }

    /// Runs a kernel on each node, after its children.
    ///
    /// # Safety
    /// As for [`Device::for_each`].
    pub(crate) unsafe fn upwards<K: Kernel<Scalar: Float>>(&self, kernel: K) -> Result<()> {
        // SAFETY: the caller's promise.
        self.levels
            .iter()
            .rev()
            .try_for_each(|level| unsafe { self.device.for_each(Queue::Main, kernel, level.clone()) })
    }

    /// How many shapes it holds.
    pub fn len(&self) -> usize {
        self.shapes.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty()
    }

    /// The tree as an argument for a kernel of your own. It points to the device's memory, for as long as this lives.
    pub fn tree(&self) -> Tree<S, V> {
        Tree {
            nodes: self.nodes.array(),
            shapes: self.shapes.array(),
            indices: self.indices.array(),
            count: self.len(),
        }
    }
}

impl<S: Shape<Scalar: Float>, V: Volume<Scalar = S::Scalar>> Index<'_, S, V> {
    /// For each query, all that it finds: the shapes in a box or a sphere, or every hit of a ray in order.
    pub fn all<P: Predicate<S::Scalar> + Sync>(&self, queries: &[P]) -> Result<Rows<S::Scalar>> {
        self.ask(queries, None)
    }

    /// For each query, the `k` nearest that it finds: with [`Sphere::endless`](crate::Sphere::endless) the nearest
    /// shapes, and with a ray its first hits.
    pub fn nearest<P: Predicate<S::Scalar> + Sync>(&self, queries: &[P], k: usize) -> Result<Rows<S::Scalar>> {
        self.ask(queries, Some(k))
    }

    fn ask<P: Predicate<S::Scalar> + Sync>(&self, queries: &[P], k: Option<usize>) -> Result<Rows<S::Scalar>> {
        // Along the curve, a query finds in the cache what the last one read.
        let places: Vec<_> = self.device.host().install(|| queries.par_iter().map(P::place).collect());
        let (order, predicates) = (Index::new(self.device, &places)?, Lent::new(self.device, queries)?);
        let listed = Listed { predicates: predicates.array(), rows: order.indices.array() };
        // SAFETY: the queries and their order outlive the call.
        unsafe { self.answer(listed, queries.len(), k, false) }
    }

    /// The `k` nearest, or all.
    ///
    /// # Safety
    /// The queries must be `count` on the device, each with its own row below that.
    pub(crate) unsafe fn answer<Q: Queries<S::Scalar>>(
        &self,
        queries: Q,
        count: usize,
        k: Option<usize>,
        as_measured: bool,
    ) -> Result<Rows<S::Scalar>> {
        let (_span, device, tree) = (debug_span!("query").entered(), self.device, self.tree());
        let room = match k {
            Some(k) => Room::even(device, count, k)?,
            None => {
                let counts = Buffer::zeroed(device, count)?;
                // SAFETY: the caller's promise.
                unsafe { device.for_each(Queue::Main, Count { tree, queries, counts: counts.array() }, 0..count)? };
                Room::counted(device, &counts.into_host(device)?)?
            }
        };
        // SAFETY: the caller's promise, and there is room for each row.
        unsafe {
            device.for_each(Queue::Main, Collect { tree, queries, answers: room.answers(as_measured) }, 0..count)?
        };
        room.into_rows(device)
    }
}

pub(crate) fn check_count(count: usize) -> Result<()> {
    require!(count <= MOST_SHAPES, "there are {count} shapes, and one tree takes at most {MOST_SHAPES}");
    Ok(())
}
