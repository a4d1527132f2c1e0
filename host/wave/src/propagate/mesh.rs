//! The grid of one shot: the part of the model that it can feel, and the layers around that.

use crate::case::{Boundary, Layout, Seismic, Wavelet};
use rheon_kernels::MOST_LANES;
use rheon_kernels::grid::Region;
use rheon_kernels::wave::{DEPTH, REACH};
use rheon_runtime::BadInput;
use rheon_runtime::case::Grid;
use rheon_runtime::decomposition::{Decomposition, factorisations, surface};
use std::array::from_fn;

/// A block holds all that its neighbours' ghosts and a surface's images copy.
const THINNEST: usize = 2 * REACH;

#[derive(Clone, Copy, Debug)]
pub struct Mesh {
    pub axes: usize,
    /// The model's samples in it.
    pub crop: Region,
    /// Rounded up to whole vectors along x.
    pub size: [usize; 3],
    pub boundary: Boundary,
}

impl Mesh {
    /// It leaves out what no wave can reach and come back from within the record, and what is beyond the aperture.
    pub fn of_shot(case: &Seismic, Layout { source, span, .. }: &Layout, wavelet: &Wavelet) -> Self {
        let grid = &case.grid;
        let path = case.fastest * (case.timing.fading(wavelet)[1] + wavelet.lead) / grid.spacing;
        let (source, [least, greatest]) = (grid.place(*source), span.map(|corner| grid.place(corner)));
        let crop = grid.each_axis().fold(grid.whole(), |crop, axis| {
            let aperture =
                case.aperture.filter(|_| axis != DEPTH).map_or(f64::INFINITY, |metres| metres / grid.spacing);
            let first = ((source[axis] + least[axis] - path) / 2.).clamp(least[axis] - aperture, least[axis]);
            let last = ((source[axis] + greatest[axis] + path) / 2.).clamp(greatest[axis], greatest[axis] + aperture);
            let first =
                if axis == DEPTH && case.boundary.has_surface() { 0 } else { (first as usize).saturating_sub(REACH) };
            crop.with_range(axis, first..(last as usize).saturating_add(REACH + 2).min(grid.size[axis]))
        });
        Self::around(crop, grid.axes, case.boundary)
    }

    fn around(crop: Region, axes: usize, boundary: Boundary) -> Self {
        let padded = |axis: usize| crop.size[axis] + boundary.0[axis][0].cells + boundary.0[axis][1].cells;
        Self { axes, crop, size: from_fn(|axis| padded(axis).next_multiple_of([MOST_LANES, 1, 1][axis])), boundary }
    }

    pub fn cells(&self) -> usize {
        self.size.iter().product()
    }

    pub fn has(&self, axis: usize) -> bool {
        axis != 1 || self.axes == 3
    }

    /// The cells that are the model's samples.
    pub fn interior(&self) -> Region {
        Region { start: self.boundary.0.map(|[low, _]| low.cells), size: self.crop.size }
    }

    /// The sample whose values a cell has. Above a free surface it is the image.
    pub fn sample(&self, axis: usize, cell: isize) -> usize {
        let cell = if axis == DEPTH && self.boundary.has_surface() { cell.abs() } else { cell };
        self.crop.start[axis]
            + (cell - self.interior().start[axis] as isize).clamp(0, self.crop.size[axis] as isize - 1) as usize
    }

    /// A place that was counted in the model's samples, in cells.
    pub fn place(&self, place: [f64; 3]) -> [f64; 3] {
        from_fn(|axis| place[axis] - self.crop.start[axis] as f64 + self.interior().start[axis] as f64)
    }

    /// Rows stay whole, and no layer is cut through its thickness, so that its memories need no exchange.
    pub fn split(&self, ranks: usize) -> Result<Decomposition, BadInput> {
        let grid = Grid { dimensions: 3, cells: self.size, cell_size: 1., origin: [0.; 3], periodic: [false; 3] };
        let cuts =
            |parts: [usize; 3]| Some([vec![0, self.size[0]], self.cuts(1, parts[1])?, self.cuts(DEPTH, parts[DEPTH])?]);
        let ways = factorisations(&grid, ranks)
            .filter(|parts| parts[0] == 1)
            .filter_map(|parts| Some((surface(&grid, parts), cuts(parts)?)));
        ways.min_by_key(|(surface, _)| *surface).map(|(_, cuts)| Decomposition::with_cuts(&grid, cuts)).ok_or_else(
            || {
                let size =
                    Vec::from_iter((0..3).filter(|&axis| self.has(axis)).map(|axis| self.size[axis].to_string()))
                        .join(" x ");
                BadInput(format!(
                    "a shot of {size} cells cannot be split over {ranks} ranks; use fewer, and more workers"
                ))
            },
        )
    }

    fn cuts(&self, axis: usize, parts: usize) -> Option<Vec<usize>> {
        let (size, [low, high]) = (self.size[axis], self.boundary.0[axis].map(|face| face.cells.max(THINNEST)));
        let cut = |part: usize| {
            let [least, most] = [low + (part - 1) * THINNEST, size.checked_sub(high + (parts - 1 - part) * THINNEST)?];
            (least <= most).then(|| (part * size / parts).clamp(least, most))
        };
        let cuts: Vec<_> =
            [Some(0)].into_iter().chain((1..parts).map(cut)).chain([Some(size)]).collect::<Option<_>>()?;
        (parts == 1 || cuts.array_windows().all(|[start, end]| start + THINNEST <= *end)).then_some(cuts)
    }
}
