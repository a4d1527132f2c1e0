//! Interpolation from scattered points, by moving least squares.

use crate::rows::{Room, check_room};
use crate::{Cloud, Device, Float, HostArray, require};
use anyhow::Result;
use rheon_kernels::search::Period;
use rheon_kernels::search::mls::{Apply, Stencils, TERMS, Weigh};
use rheon_kernels::search::nearest::{MOST_NEIGHBOURS, Nearest};
use rheon_runtime::device::{Buffer, Lent, Queue};
use tracing::debug_span;

/// The polynomial that is fitted around each query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    /// 0, 1 or 2. Terms that the neighbours cannot tell apart, as on a plane or a line, are left out.
    pub degree: usize,
    /// How many of the nearest points it is fitted to, at most 128.
    pub neighbours: usize,
}

impl Fit {
    /// With enough neighbours for the degree, even at the corner of a grid.
    pub fn of_degree(degree: usize, dimensions: usize) -> Self {
        let neighbours = [[2, 3, 5], [4, 8, 16], [8, 16, 32]][dimensions.clamp(1, 3) - 1][degree.min(2)];
        Self { degree, neighbours }
    }
}

/// Carries values from a cloud's points to some queries, as often as is wanted.
///
/// ```
/// use rheon_search::{CPU, Cloud, Fit};
///
/// let cloud = Cloud::<f64>::new(&CPU, &[[0.], [1.], [2.], [4.]])?;
/// let squares = cloud.interpolator(&[[3.]], Fit::of_degree(2, 1))?.apply(&[0., 1., 4., 16.], 1)?;
/// assert!((squares[0] - 9.).abs() < 1e-12);
/// # anyhow::Ok(())
/// ```
pub struct Interpolator<'d> {
    device: &'d Device,
    sources: usize,
    width: usize,
    /// These three are by the queries' positions in their own tree.
    rows: Buffer<u32>,
    neighbours: Buffer<u32>,
    shares: Buffer<f64>,
}

impl<'d, T: Float> Cloud<'d, T> {
    /// Prepares to interpolate to the queries. It keeps 12 bytes for each neighbour of each.
    pub fn interpolator<const D: usize>(&self, queries: &[[T; D]], fit: Fit) -> Result<Interpolator<'d>> {
        let (Fit { degree, neighbours }, device, count) = (fit, self.index.device, queries.len());
        require!(degree < TERMS.len(), "the degree must be 0, 1 or 2, not {degree}");
        require!(
            (1..=MOST_NEIGHBOURS).contains(&neighbours),
            "a fit takes 1 to {MOST_NEIGHBOURS} neighbours, not {neighbours}"
        );
        require!(!self.is_empty() || count == 0, "there are no points to interpolate from");
        let (queries, width) = (self.beside(queries)?, neighbours.min(self.len()));
        let (_span, cloud) = (debug_span!("weigh").entered(), self.arguments());
        check_room(device, (count * width) as u128, size_of::<(u32, T)>() + size_of::<f64>())?;
        let (room, shares) = (Room::even(device, count, width)?, Buffer::zeroed(device, count * width)?);
        let nearest =
            Nearest { cloud, queries: queries.arguments(), answers: room.answers(true), by_position: true, own: false };
        let stencils = Stencils { neighbours: room.indices.array(), shares: shares.array(), width };
        let (period, terms) = (Period::new(self.sides), TERMS[degree]);
        // SAFETY: each query has a row of neighbours, which the cloud is large enough to fill, and of shares.
        unsafe {
            device.for_each_packet(nearest, count)?;
            device.for_each(
                Queue::Main,
                Weigh { cloud, queries: nearest.queries.tree.shapes, period, stencils, terms },
                0..count,
            )?;
        }
        Ok(Interpolator {
            device,
            sources: self.len(),
            width,
            rows: queries.index.indices,
            neighbours: room.indices,
            shares,
        })
    }
}

impl Interpolator<'_> {
    /// From `columns` values for each of the cloud's points, as many for each query.
    pub fn apply(&self, values: &[f64], columns: usize) -> Result<HostArray<f64>> {
        let Self { device, sources, width, .. } = *self;
        require!(
            values.len() == sources * columns,
            "{} values are not {columns} for each of {sources} points",
            values.len()
        );
        let (values, results) = (Lent::new(device, values)?, Buffer::zeroed(device, self.rows.len() * columns)?);
        let stencils = Stencils { neighbours: self.neighbours.array(), shares: self.shares.array(), width };
        let apply =
            Apply { stencils, rows: self.rows.array(), columns, values: values.array(), results: results.array() };
        // SAFETY: the lengths were just checked.
        unsafe { device.for_each(Queue::Main, apply, 0..self.rows.len())? };
        results.into_host(device)
    }
}
