//! Many queries of any kind, each answered by a row of shapes in the order of their distances and then their indices.

use super::vector::{Vector, wide};
use super::{Aabb, NONE, Node, Period, Predicate, Shape, Sphere, Tree, Visitor, Volume};
use crate::{Array, Kernel, Real, Scalar};
use core::ops::{ControlFlow, Range};

/// One item's query.
pub struct Query<P> {
    /// What it looks for.
    pub predicate: P,
    /// Where its answer goes.
    pub row: usize,
    /// It wants only the shapes whose positions are below this.
    pub before: usize,
}

/// Where queries come from.
pub trait Queries<T: Scalar>: Copy {
    /// The kind of all of them.
    type Predicate: Predicate<T>;

    /// # Safety
    /// As for [`Kernel::run`].
    unsafe fn get(&self, item: usize) -> Query<Self::Predicate>;
}

/// Queries as they were given, and the order in which to take them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Listed<P> {
    /// By row.
    pub predicates: Array<P>,
    /// For each item, the row that it answers.
    pub rows: Array<u32>,
}

impl<T: Scalar, P: Predicate<T>> Queries<T> for Listed<P> {
    type Predicate = P;

    #[inline(always)]
    unsafe fn get(&self, item: usize) -> Query<P> {
        // SAFETY: the caller's promise.
        unsafe {
            let row = self.rows.get(item) as usize;
            Query { predicate: self.predicates.get(row), row, before: usize::MAX }
        }
    }
}

/// A ball around each point of a tree.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Around<T> {
    /// An item is a position in it, and answers the row of its index.
    pub centres: Tree<[T; 3], Aabb<T>>,
    /// A point at exactly this distance is within.
    pub radius: f64,
    /// Distances are the shortest that it allows.
    pub period: Period<f64>,
    /// If the tree is the one that is searched, this finds each pair only from its later point.
    pub halved: bool,
}

impl<T: Scalar> Queries<T> for Around<T> {
    type Predicate = Ball;

    #[inline(always)]
    unsafe fn get(&self, item: usize) -> Query<Ball> {
        // SAFETY: the caller's promise.
        let (centre, row) = unsafe { (self.centres.shapes.get(item), self.centres.indices.get(item) as usize) };
        let predicate = Ball { sphere: Sphere { centre: wide(centre), radius: self.radius }, period: self.period };
        Query { predicate, row, before: if self.halved { item } else { usize::MAX } }
    }
}

/// A sphere that may wrap around a periodic box. It sees only the boxes of shapes.
#[derive(Clone, Copy)]
pub struct Ball {
    /// Its centre must lie within one period.
    pub sphere: Sphere,
    /// Distances are the shortest that it allows.
    pub period: Period<f64>,
}

impl<T: Scalar> Predicate<T> for Ball {
    const NAME: &str = "around";

    #[inline(always)]
    fn measure(&self, shape: &impl Shape<Scalar = T>) -> Option<f64> {
        let Sphere { centre, radius } = self.sphere;
        Some(self.period.exactly(centre, &shape.bounds().widened())).filter(|&squared| squared <= radius * radius)
    }

    #[inline(always)]
    fn distance(measure: T) -> T {
        Real::sqrt(measure)
    }

    #[inline(always)]
    fn holds(&self, bounds: &Aabb<T>) -> bool {
        self.sphere.holds(bounds)
    }

    fn place(&self) -> Vector {
        self.sphere.centre
    }
}

/// Counts what each query finds.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Count<S, V, Q> {
    /// The shapes that are searched.
    pub tree: Tree<S, V>,
    /// One for each item.
    pub queries: Q,
    /// By row.
    pub counts: Array<u32>,
}

impl<S: Shape, V: Volume<Scalar = S::Scalar>, Q: Queries<S::Scalar>> Kernel for Count<S, V, Q> {
    type Scalar = f64;
    const NAME: &[&str] = &["count", Q::Predicate::NAME, S::NAME, V::NAME, S::Scalar::NAME];
    const ITEMS_PER_JOB: usize = 256;

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let mut counter = Counter { shapes: self.tree.shapes, query: self.queries.get(item), count: 0 };
            self.tree.walk(&mut counter);
            self.counts.set(counter.query.row, counter.count as u32);
        }
    }
}

struct Counter<S, P> {
    shapes: Array<S>,
    query: Query<P>,
    count: usize,
}

impl<S: Shape, V: Volume<Scalar = S::Scalar>, P: Predicate<S::Scalar>> Visitor<V> for Counter<S, P> {
    #[inline(always)]
    fn enters(&mut self, _: usize, node: &Node<V>) -> bool {
        let Query { predicate, before, .. } = &self.query;
        let positions = node.links.first as usize..(node.links.end as usize).min(*before);
        let enters = !positions.is_empty() && predicate.measure(&node.volume).is_some();
        if enters && predicate.holds(&node.volume.bounds()) {
            self.count += positions.len();
            return false;
        }
        enters
    }

    #[inline(always)]
    fn visit(&mut self, positions: Range<usize>) -> ControlFlow<()> {
        for position in positions.start..positions.end.min(self.query.before) {
            // SAFETY: the promise made to `walk`.
            self.count += usize::from(self.query.predicate.measure(&unsafe { self.shapes.get(position) }).is_some());
        }
        ControlFlow::Continue(())
    }
}

/// Where answers go: rows of `width`, or if there are `offsets`, from one of those to the next.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Answers<T> {
    /// Of the shapes that were found, row after row.
    pub indices: Array<u32>,
    /// One for each index.
    pub distances: Array<T>,
    /// One more than there are rows; or absent.
    pub offsets: Array<u64>,
    /// Unused if there are `offsets`.
    pub width: usize,
    /// Whether to leave measures in place of distances. They rank shapes that a square root would tie.
    pub as_measured: bool,
}

/// Fills each query's row with the nearest that it finds, and then with [`NONE`] at an infinite distance.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Collect<S: Shape, V, Q> {
    /// The shapes that are searched.
    pub tree: Tree<S, V>,
    /// One for each item.
    pub queries: Q,
    /// With `offsets`, each row must have the room that [`Count`] found.
    pub answers: Answers<S::Scalar>,
}

impl<S: Shape, V: Volume<Scalar = S::Scalar>, Q: Queries<S::Scalar>> Kernel for Collect<S, V, Q> {
    type Scalar = f64;
    const NAME: &[&str] = &["collect", Q::Predicate::NAME, S::NAME, V::NAME, S::Scalar::NAME];
    const ITEMS_PER_JOB: usize = 256;

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        let Answers { indices, distances, offsets, width, as_measured } = self.answers;
        // SAFETY: the caller's promise; each query has its own row.
        unsafe {
            let query = self.queries.get(item);
            let (start, end) = match offsets.exists() {
                true => (offsets.get(query.row) as usize, offsets.get(query.row + 1) as usize),
                false => (query.row * width, (query.row + 1) * width),
            };
            let row = Row { indices: Array(indices.at(start)), measures: Array(distances.at(start)), length: 0 };
            let worst = (S::Scalar::of(f64::INFINITY), NONE);
            let mut best = Best { tree: &self.tree, query, row, room: end - start, worst, wants_all: offsets.exists() };
            if start < end {
                self.tree.walk(&mut best);
            }
            let found = best.row.length;
            best.row.sort();
            (found..end - start).for_each(|place| best.row.set(place, worst));
            for place in (start..start + found).filter(|_| !as_measured) {
                distances.set(place, Q::Predicate::distance(distances.get(place)));
            }
        }
    }
}

/// A measure and an index, which rank in that order.
type Entry<T> = (T, u32);

#[inline(always)]
fn precedes<T: Scalar>(a: Entry<T>, b: Entry<T>) -> bool {
    (a.0 < b.0) | (a.0 == b.0) & (a.1 < b.1)
}

/// A heap with the worst on top. Its methods need the row to be live.
struct Row<T> {
    indices: Array<u32>,
    measures: Array<T>,
    length: usize,
}

impl<T: Scalar> Row<T> {
    #[inline(always)]
    unsafe fn get(&self, place: usize) -> Entry<T> {
        // SAFETY: the caller's promise.
        unsafe { (self.measures.get(place), self.indices.get(place)) }
    }

    #[inline(always)]
    unsafe fn set(&self, place: usize, (measure, index): Entry<T>) {
        // SAFETY: the caller's promise.
        unsafe { (self.measures.set(place, measure), self.indices.set(place, index)) };
    }

    #[inline(always)]
    unsafe fn push(&mut self, entry: Entry<T>) {
        let mut place = self.length;
        self.length += 1;
        // SAFETY: the caller's promise.
        unsafe {
            while place > 0 && precedes(self.get((place - 1) / 2), entry) {
                self.set(place, self.get((place - 1) / 2));
                place = (place - 1) / 2;
            }
            self.set(place, entry);
        }
    }

    #[inline(always)]
    unsafe fn replace_top(&self, entry: Entry<T>) {
        let (mut place, mut child) = (0, 1);
        // SAFETY: the caller's promise.
        unsafe {
            while child < self.length {
                child += usize::from(child + 1 < self.length && precedes(self.get(child), self.get(child + 1)));
                if !precedes(entry, self.get(child)) {
                    break;
                }
                self.set(place, self.get(child));
                (place, child) = (child, 2 * child + 1);
            }
            self.set(place, entry);
        }
    }

    #[inline(always)]
    unsafe fn sort(&mut self) {
        while self.length > 1 {
            self.length -= 1;
            // SAFETY: the caller's promise.
            unsafe {
                let last = self.get(self.length);
                self.set(self.length, self.get(0));
                self.replace_top(last);
            }
        }
    }
}

struct Best<'a, S: Shape, V, P> {
    tree: &'a Tree<S, V>,
    query: Query<P>,
    row: Row<S::Scalar>,
    room: usize,
    /// What an entry must precede to get in.
    worst: Entry<S::Scalar>,
    wants_all: bool,
}

impl<S: Shape, V, P: Predicate<S::Scalar>> Best<'_, S, V, P> {
    #[inline(always)]
    fn entry(&self, shape: &impl Shape<Scalar = S::Scalar>, index: u32) -> Option<Entry<S::Scalar>> {
        let entry = (S::Scalar::from_f64(self.query.predicate.measure(shape)?), index);
        precedes(entry, self.worst).then_some(entry)
    }
}

impl<S: Shape, V: Volume<Scalar = S::Scalar>, P: Predicate<S::Scalar>> Visitor<V> for Best<'_, S, V, P> {
    const ORDERED: bool = true;

    #[inline(always)]
    fn enters(&mut self, _: usize, node: &Node<V>) -> bool {
        (node.links.first as usize) < self.query.before && self.entry(&node.volume, node.least).is_some()
    }

    #[inline(always)]
    fn prefers_second(&self, [first, second]: &[Node<V>; 2]) -> bool {
        !self.wants_all
            && (self.entry(&first.volume, first.least).zip(self.entry(&second.volume, second.least)))
                .is_some_and(|(first, second)| precedes(second, first))
    }

    #[inline(always)]
    fn visit(&mut self, positions: Range<usize>) -> ControlFlow<()> {
        for position in positions.start..positions.end.min(self.query.before) {
            // SAFETY: the promise made to `walk`; the row has `room`.
            unsafe {
                if let Some(entry) = self.entry(&self.tree.shapes.get(position), self.tree.indices.get(position)) {
                    if self.row.length < self.room {
                        self.row.push(entry)
                    } else {
                        self.row.replace_top(entry)
                    }
                    if self.row.length == self.room {
                        self.worst = self.row.get(0);
                    }
                }
            }
        }
        if self.wants_all && self.row.length == self.room { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
