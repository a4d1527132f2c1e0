//! A tree of points, and their neighbours.

use crate::rows::{Room, Rows};
use crate::{Device, Float, Index, require};
use anyhow::Result;
use rayon::prelude::*;
use rheon_kernels::search::nearest::{MOST_NEIGHBOURS, Nearest, put_first};
use rheon_kernels::search::query::Around;
use rheon_kernels::search::{self, Period, in_space};
use std::borrow::Cow;
use tracing::debug_span;

/// A periodic box's length along x, y and z; infinite along an axis that does not wrap.
pub type Sides = [f64; 3];

/// Space without a period.
pub const OPEN: Sides = [f64::INFINITY; 3];

/// Points in up to three dimensions. Distances are found in their precision, but what lies within a radius is decided
/// as in `f64`. In a periodic box a distance is that to the nearest image.
pub struct Cloud<'d, T: Float> {
    pub(crate) index: Index<'d, [T; 3]>,
    pub(crate) sides: Sides,
}

impl<'d, T: Float> Cloud<'d, T> {
    /// Coordinates must be finite, and at most 1e18 in `f32` or 1e150 in `f64`.
    pub fn new<const D: usize>(device: &'d Device, points: &[[T; D]]) -> Result<Self> {
        Self::periodic(device, points, OPEN)
    }

    /// The same in a periodic box, which the points need not lie in.
    pub fn periodic<const D: usize>(device: &'d Device, points: &[[T; D]], sides: Sides) -> Result<Self> {
        Ok(Self { index: Index::new(device, &prepared(device, points, sides, 0)?)?, sides })
    }

    /// As [`Index::refit`].
    pub fn refit<const D: usize>(&mut self, points: &[[T; D]]) -> Result<()> {
        self.index.refit(&prepared(self.index.device, points, self.sides, 0)?)
    }

    /// How many points it holds.
    pub fn len(&self) -> usize {
        self.index.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    /// Each point's `k` nearest, of which it is itself the first.
    pub fn nearest(&self, k: usize) -> Result<Rows<T>> {
        self.neighbours(self, Wanted::Nearest(k), false)
    }

    /// The `k` nearest points to each query.
    pub fn nearest_to<const D: usize>(&self, queries: &[[T; D]], k: usize) -> Result<Rows<T>> {
        self.neighbours(&self.beside(queries)?, Wanted::Nearest(k), false)
    }

    /// The points at most `radius` from each, itself included.
    pub fn within(&self, radius: f64) -> Result<Rows<T>> {
        self.neighbours(self, Wanted::Within(radius), false)
    }

    /// The points at most `radius` from each query.
    pub fn within_of<const D: usize>(&self, queries: &[[T; D]], radius: f64) -> Result<Rows<T>> {
        self.neighbours(&self.beside(queries)?, Wanted::Within(radius), false)
    }

    /// Each pair of points at most `radius` apart, in the row of one of the two.
    pub fn pairs(&self, radius: f64) -> Result<Rows<T>> {
        check_radius("the radius", radius)?;
        // SAFETY: the queries are the tree's own points.
        unsafe { self.index.answer(Around { halved: true, ..self.around(radius) }, self.len(), None, false) }
    }

    /// Other points in the same space.
    pub(crate) fn beside<const D: usize>(&self, points: &[[T; D]]) -> Result<Self> {
        Self::periodic(self.index.device, points, self.sides)
    }

    pub(crate) fn arguments(&self) -> search::Cloud<T> {
        search::Cloud { tree: self.index.tree(), period: Period::new(self.sides) }
    }

    fn around(&self, radius: f64) -> Around<T> {
        Around { centres: self.index.tree(), radius, period: Period::new(self.sides), halved: false }
    }

    pub(crate) fn neighbours(&self, queries: &Self, wanted: Wanted, as_measured: bool) -> Result<Rows<T>> {
        let (device, count, own) = (self.index.device, queries.len(), std::ptr::eq(self, queries));
        // SAFETY: both trees are on the device, and each query's row is its index.
        unsafe {
            match wanted {
                Wanted::Within(radius) => {
                    check_radius("the radius", radius)?;
                    self.index.answer(queries.around(radius), count, None, as_measured)
                }
                Wanted::Nearest(k @ 1..=MOST_NEIGHBOURS) => {
                    let (_span, room) = (debug_span!("nearest").entered(), Room::even(device, count, k)?);
                    let (cloud, answers) = (self.arguments(), room.answers(as_measured));
                    let nearest = Nearest { cloud, queries: queries.arguments(), answers, by_position: false, own };
                    device.for_each_packet(nearest, count)?;
                    room.into_rows(device)
                }
                Wanted::Nearest(k) => {
                    let mut rows = self.index.answer(queries.around(f64::INFINITY), count, Some(k), as_measured)?;
                    if own && k > 0 {
                        (0..).zip(rows.indices.chunks_mut(k)).for_each(|(point, row)| put_first(row, point));
                    }
                    Ok(rows)
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Nearest(usize),
    Within(f64),
}

pub(crate) fn check_radius(name: &str, radius: f64) -> Result<()> {
    require!(radius >= 0., "{name} must be 0 or more, not {radius}");
    Ok(())
}

/// The points with three coordinates each, all within one period, and none so large that a squared distance overflows.
pub(crate) fn prepared<'a, T: Float, const D: usize>(
    device: &Device,
    points: &'a [[T; D]],
    sides: Sides,
    first_row: u64,
) -> Result<Cow<'a, [[T; 3]]>> {
    let largest = if size_of::<T>() == size_of::<f32>() { 1e18 } else { 1e150 };
    let is_period = |side: &f64| *side > 0. && !(largest..f64::INFINITY).contains(side);
    require!(sides.iter().all(is_period), "a period must be above 0 and below {largest:e}, and these are {sides:?}");
    device.host().install(|| {
        let (coordinates, limit) = (points.as_flattened(), T::of(largest));
        let is_sound = |at: &T| at.abs() <= limit;
        if !coordinates.par_chunks(1 << 14).all(|chunk| chunk.iter().fold(true, |all, at| all & is_sound(at))) {
            let place = coordinates.iter().take_while(|at| is_sound(at)).count();
            let (row, at) = (first_row + (place / D) as u64, coordinates[place].to_f64());
            require!(
                false,
                "point {row}, counted from 0, has the coordinate {at:e}; each must lie within ±{largest:e}"
            );
        }
        let wrapped = |point: [T; 3]| {
            std::array::from_fn(|axis| match sides[axis] {
                f64::INFINITY => point[axis],
                // Rounding can give the side itself, which wrapping again would move.
                side => Some(T::from_f64(point[axis].to_f64().rem_euclid(side)))
                    .filter(|at| at.to_f64() < side)
                    .unwrap_or(T::of(0.)),
            })
        };
        Ok(match D == 3 && sides == OPEN {
            true => Cow::Borrowed(coordinates.as_chunks().0),
            false => points.par_iter().map(|&point| wrapped(in_space(point))).collect::<Vec<_>>().into(),
        })
    })
}
