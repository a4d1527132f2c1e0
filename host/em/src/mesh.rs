//! The stretched grid.

use crate::survey::Survey;
use crate::{Earth, Error, depths, interfaces};

/// Finding an axis's modes takes a time that goes as the cube of this.
pub(crate) const MOST_CELLS: usize = 2000;
/// Uniform cells around the survey, so that interpolation sees no stretching.
const MARGIN: f64 = 3.0;
/// A smaller survey is padded as if it were this many cells long.
const LEAST_SPAN: f64 = 12.0;
/// The ratio of neighbouring widths within the reach, and beyond it.
const GENTLE: f64 = 1.12;
const STEEP: f64 = 1.4;
/// How much that ratio may rise in one cell: differences of fourth order need smooth widths.
const RAMP: f64 = 0.04;

/// How far the mesh goes from the survey, in m.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    /// The earth within this distance shapes the signal, so it is resolved.
    pub reach: f64,
    /// The distance to the conducting walls. The air wave only decays as a power of distance, so this goes by the
    /// survey's size, which is enough at any skin depth.
    pub padding: f64,
}

/// A tensor grid. The electric field lies on its edges, and the magnetic field on its faces.
pub(crate) struct Mesh {
    pub nodes: [Vec<f64>; 3],
    /// The least skin depth within the reach.
    pub skin_depth: f64,
}

impl Mesh {
    pub fn new(earth: &Earth, survey: &Survey) -> Result<Self, Error> {
        if let Some(axis) = (0..3).find(|&i| survey.high[i] - survey.low[i] > earth.cell_size * MOST_CELLS as f64) {
            return Err(too_large(axis));
        }
        let span = survey.span().max(LEAST_SPAN * earth.cell_size);
        let extent = Extent { reach: span / 3.0, padding: 12.0 * span };
        let (z, skin_depth) = depths::nodes(earth, survey, extent)?;
        let [x, y] = [0, 1].map(|axis| horizontal(earth, survey, extent, &z, axis));
        Ok(Self { nodes: [x?, y?, z], skin_depth })
    }

    pub fn cells(&self) -> [usize; 3] {
        self.nodes.each_ref().map(|nodes| nodes.len() - 1)
    }

    pub fn width(&self, axis: usize, cell: usize) -> f64 {
        self.nodes[axis][cell + 1] - self.nodes[axis][cell]
    }

    /// The conductivity of a cell along x, y and z.
    pub fn conductivity(&self, earth: &Earth, cell: [usize; 3]) -> [f64; 3] {
        let corner = |step: usize| [0, 1, 2].map(|axis| self.nodes[axis][cell[axis] + step]);
        earth.average(corner(0), corner(1))
    }
}

pub(crate) fn too_large(axis: usize) -> Error {
    Error::TooLarge { axis: ['x', 'y', 'z'][axis], most: MOST_CELLS }
}

fn horizontal(earth: &Earth, survey: &Survey, extent: Extent, depths: &[f64], axis: usize) -> Result<Vec<f64>, Error> {
    let (origin, size) = (earth.origin[axis], earth.cell_size);
    // The field is singular at a body's rim: in a stretched cell, that of a reservoir costs a tenth of the signal.
    let [low, high] = interfaces::sides(earth, survey, extent, depths, axis);
    let first = ((low - origin) / size).floor() - MARGIN;
    let last = ((high - origin) / size).ceil() + MARGIN;

    let (mut padding, mut distance, mut width, mut ratio) = (Vec::new(), 0.0, size, 1.0);
    while distance < extent.padding {
        ratio = f64::min(ratio + RAMP, if distance < extent.reach { GENTLE } else { STEEP });
        width *= ratio;
        distance += width;
        padding.push(distance);
    }
    let cells = (last - first) as usize;
    if cells + 2 * padding.len() > MOST_CELLS {
        return Err(too_large(axis));
    }
    let before = padding.iter().rev().map(|distance| origin + first * size - distance);
    let core = (0..=cells).map(|node| origin + (first + node as f64) * size);
    let after = padding.iter().map(|distance| origin + last * size + distance);
    Ok(before.chain(core).chain(after).collect())
}
