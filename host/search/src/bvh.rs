//! A tree on the CPU, and single queries of it.

use crate::{Aabb, CPU, Index, NONE, Predicate, Shape, Volume};
use rayon::prelude::*;
use rheon_kernels::search::query::{Answers, Collect, Listed};
use rheon_kernels::{Array, Kernel, Real};
use std::convert::Infallible;
use std::ops::{ControlFlow, Deref};

/// An [`Index`] on the CPU, which so can call back. The order of the calls depends on the shapes alone.
///
/// ```
/// use rheon_search::{Aabb, Bvh, Shape, Sphere};
///
/// #[derive(Clone, Copy)]
/// struct Parcel { at: [f64; 3], side: f64 }
///
/// impl Shape for Parcel {
///     type Scalar = f64;
///
///     fn bounds(&self) -> Aabb {
///         Aabb::point(self.at).grown(self.side / 2.)
///     }
/// }
///
/// let tree = Bvh::new(&[Parcel { at: [0.; 3], side: 1. }, Parcel { at: [5.; 3], side: 2. }]);
/// let mut found = Vec::new();
/// tree.for_each(&Sphere::new([5., 5., 3.], 1.), |index| found.push(index));
/// assert_eq!(found, [1]);
/// ```
pub struct Bvh<S: Shape = Aabb, V = Aabb<<S as Shape>::Scalar>>(Index<'static, S, V>);

impl<S: Shape> Bvh<S> {
    /// Builds a tree of boxes on rayon's threads.
    ///
    /// # Panics
    /// With more than [`MOST_SHAPES`](crate::MOST_SHAPES), or without the memory. [`Index::new`] returns an error.
    pub fn new(shapes: &[S]) -> Self {
        Self::with_volumes(shapes)
    }
}

impl<S: Shape, V: Volume<Scalar = S::Scalar>> Bvh<S, V> {
    /// The same with any volumes, as in `Bvh::<_, Kdop>::with_volumes`.
    pub fn with_volumes(shapes: &[S]) -> Self {
        Self(Index::with_volumes(&CPU, shapes).expect("the shapes fit in a tree"))
    }

    /// As [`Index::refit`].
    pub fn refit(&mut self, shapes: &[S]) -> anyhow::Result<()> {
        self.0.refit(shapes)
    }

    /// Holds every shape.
    pub fn bounds(&self) -> Aabb<S::Scalar> {
        // SAFETY: every tree has a root, and this one is on the host.
        unsafe { self.tree().nodes.get(0) }.volume.bounds()
    }

    /// Calls `found` with the index of each shape that the predicate wants.
    #[inline]
    pub fn for_each(&self, predicate: &impl Predicate<S::Scalar>, found: impl FnMut(usize)) {
        self.for_each_before(usize::MAX, predicate, found);
    }

    /// The same, until `found` breaks off.
    #[inline]
    pub fn try_for_each<B>(
        &self,
        predicate: &impl Predicate<S::Scalar>,
        mut found: impl FnMut(usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        // SAFETY: the tree is on the host.
        unsafe { self.tree().try_for_each(predicate, usize::MAX, |index, _| found(index)) }
    }

    /// Calls `found` once for each pair of shapes in which one's query, from `around`, wants the other. That should
    /// hold either way round. It runs on rayon's threads.
    pub fn for_each_pair<P: Predicate<S::Scalar>>(
        &self,
        around: impl Fn(&S) -> P + Sync,
        found: impl Fn(usize, usize) + Sync,
    ) {
        (0..self.len()).into_par_iter().for_each(|position| {
            // SAFETY: the tree is on the host, and has this position.
            let (shape, index) = unsafe { (self.tree().shapes.get(position), self.tree().indices.get(position)) };
            self.for_each_before(position, &around(&shape), |other| found(index as usize, other));
        });
    }

    #[inline]
    fn for_each_before(&self, before: usize, predicate: &impl Predicate<S::Scalar>, mut found: impl FnMut(usize)) {
        let go_on = |index, _| {
            found(index);
            ControlFlow::<Infallible>::Continue(())
        };
        // SAFETY: the tree is on the host.
        let ControlFlow::Continue(()) = unsafe { self.tree().try_for_each(predicate, before, go_on) };
    }

    /// The nearest shape that the predicate wants, and its distance: for a ray, its first hit.
    pub fn first(&self, predicate: &impl Predicate<S::Scalar>) -> Option<(usize, S::Scalar)> {
        let (mut predicate, mut row, mut index, mut distance) = (*predicate, 0, NONE, Real::of(0.));
        let queries = Listed { predicates: Array(&raw mut predicate), rows: Array(&raw mut row) };
        let (indices, distances) = (Array(&raw mut index), Array(&raw mut distance));
        let answers = Answers { indices, distances, offsets: Array::ABSENT, width: 1, as_measured: false };
        // SAFETY: the tree is on the host, and the one query has a row of one.
        unsafe { Collect { tree: self.tree(), queries, answers }.run(0) };
        (index != NONE).then_some((index as usize, distance))
    }
}

impl<S: Shape, V> Deref for Bvh<S, V> {
    type Target = Index<'static, S, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
