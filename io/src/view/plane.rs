//! One layer of a dataset's cells.

use super::rounded;
use crate::{Piece, Reader};

const AXES: [&str; 3] = ["x", "y", "z"];
const AXIS_TITLES: [&str; 3] = ["x (m)", "y (m)", "z (m)"];
/// In cells. It keeps a place on the outer face from being refused for its rounding.
const SLACK: f64 = 1e-6;

pub struct Plane {
    pub normal: usize,
    pub piece: Piece,
    /// Where it lies, to go before the time in a title.
    pub caption: String,
    /// These four are as in a `Heatmap`.
    pub axes: [&'static str; 2],
    pub min: [f64; 2],
    pub max: [f64; 2],
    pub size: [usize; 2],
}

impl Plane {
    /// The layer that holds a place on an axis; by default the middle one across the thinnest axis.
    pub fn choose(reader: &Reader, place: Option<(usize, f64)>) -> Result<Self, String> {
        let (points, spacing) = (reader.points(), reader.spacing());
        let along = |axis: usize, cells: f64| reader.origin()[axis] + (cells - 0.5) * spacing;
        let (min, max) = (|axis| along(axis, 0.0), |axis| along(axis, points[axis] as f64));
        let (normal, layer) = match place {
            None => {
                let thinnest = (0..3).rev().min_by_key(|&axis| points[axis]).unwrap_or(2);
                (thinnest, points[thinnest] / 2)
            }
            Some((3.., _)) => return Err("a plane lies across x, y or z".into()),
            Some((axis, place)) => {
                let cells = (place - min(axis)) / spacing;
                if !(-SLACK..=points[axis] as f64 + SLACK).contains(&cells) {
                    let (name, from, to) = (AXES[axis], rounded(min(axis)), rounded(max(axis)));
                    return Err(format!(
                        "the plane {name} = {place} lies outside it; {name} runs from {from} to {to} m"
                    ));
                }
                (axis, ((cells + SLACK) as usize).min(points[axis] - 1))
            }
        };
        let mut piece = Piece::whole(points);
        (piece.start[normal], piece.size[normal]) = (layer, 1);
        let within = [[1, 2], [0, 2], [0, 1]][normal];
        Ok(Self {
            normal,
            piece,
            caption: format!("{} = {} m, ", AXES[normal], rounded(along(normal, layer as f64 + 0.5))),
            axes: within.map(|axis| AXIS_TITLES[axis]),
            min: within.map(min),
            max: within.map(max),
            size: within.map(|axis| points[axis]),
        })
    }
}
