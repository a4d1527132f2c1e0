//! What gusts need from the whole face: how far its flow has carried them, and what they would add to its flow rate.
//!
//! Every rank works both out alike from the case, so none has to wait for another.

use super::field::{Field, Filter, Window};
use super::profile::Profile;
use crate::Flow;
use crate::case::Face;
use std::array::from_fn;
use std::collections::BTreeMap;

pub struct Bulk {
    /// The mean normal velocity in m/s, by the time.
    velocity: Box<dyn Fn(f64) -> f64 + Send + Sync>,
    /// The seconds from one key frame to the next, and the side of a cell.
    interval: f64,
    cell_size: f64,
    /// The latest frame, and the cells that the flow had moved by then.
    travelled: (u64, f64),
    /// Of the cells' centres.
    window: Window,
    /// Of each node's potential in the mean normal gust, which is weighted by the mean speed.
    shares: Vec<[f64; 3]>,
    /// That mean for each plane of nodes that is in reach.
    planes: BTreeMap<i64, f64>,
}

impl Bulk {
    pub fn new(flow: &Flow, face: &Face, field: &Field, interval: f64) -> Self {
        let (grid, layer) = (&flow.grid, face.layer(&flow.grid));
        let voxels = flow.scenery().voxelise(layer);
        let cells: Vec<_> =
            layer.iter().filter(|cell| voxels.is_fluid(from_fn(|axis| cell[axis] - layer.start[axis]))).collect();
        let points = from_fn(|axis| {
            let place =
                |cell: &[usize; 3]| if axis == face.axis { face.coordinate(grid) } else { grid.centre(*cell)[axis] };
            cells.iter().map(place).collect()
        });
        let velocity = face.velocity().expect("an inlet");
        let mut speeds = vec![0.; cells.len()];
        velocity.iter().for_each(|part| Profile::new(part, &points).add_squares(&mut speeds));
        speeds.iter_mut().for_each(|speed| *speed = speed.sqrt());

        let filters =
            |side: usize| (0..grid.cells[field.axes[side + 1]]).map(|cell| field.across(side, 2 * cell + 1)).collect();
        let (window, total) = (Window { filters: from_fn(filters) }, speeds.iter().sum::<f64>());
        let mut shares = vec![[0.; 3]; window.nodes()];
        for (cell, speed) in cells.iter().zip(speeds).filter(|&(_, speed)| speed > 0.) {
            window.spread([cell[field.axes[1]], cell[field.axes[2]]], speed / total, &mut shares);
        }
        Self {
            velocity: Box::new(Profile::new(&velocity[face.axis], &points).into_mean()),
            interval,
            cell_size: grid.cell_size,
            travelled: (0, 0.),
            window,
            shares,
            planes: BTreeMap::new(),
        }
    }

    /// The cells that the flow has moved along the face's axis by a key frame. The sum always runs from the first
    /// frame, so a resumed run finds the same.
    pub fn travelled(&mut self, frame: u64) -> f64 {
        let (from, before) = if self.travelled.0 <= frame { self.travelled } else { (0, 0.) };
        let moved = |frame: u64| (self.velocity)((frame as f64 + 0.5) * self.interval) * self.interval / self.cell_size;
        self.travelled = (frame, (from..frame).fold(before, |sum, frame| sum + moved(frame)));
        self.travelled.1
    }

    /// What must come off the normal gusts in a plane of the field to leave the flow rate as it is.
    pub fn surplus(&mut self, field: &Field, along: &Filter) -> f64 {
        let of_plane = |plane: i64| {
            let of_node = |(index, share): (usize, &[f64; 3])| {
                let noise = field.noise(plane, self.window.node(index));
                share[1] * noise[1] + share[2] * noise[2]
            };
            self.planes.get(&plane).copied().unwrap_or_else(|| self.shares.iter().enumerate().map(of_node).sum())
        };
        self.planes = along.nodes().map(|plane| (plane, of_plane(plane))).collect();
        self.planes.values().zip(along.values).map(|(mean, weight)| mean * weight).sum()
    }
}
