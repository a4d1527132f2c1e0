//! What the earth adds to the layers' equations: a diagonal matrix, on the edges where the two differ.

use crate::background::{Layer, window};
use crate::mesh::Mesh;
use crate::{Earth, share};
use rayon::prelude::*;
use rheon_comm::World;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The edges of one direction at one level.
#[derive(Clone, Copy)]
pub(crate) struct Sheet {
    pub component: usize,
    pub level: usize,
}

impl Sheet {
    /// The layers of cells that it touches.
    fn layers(self) -> Range<usize> {
        self.level - usize::from(self.component < 2)..self.level + 1
    }
}

/// The edges that the iteration works on: a window of some sheets. Each rank has a slab of whole sheets.
pub(crate) struct Anomaly {
    /// Of all ranks.
    pub sheets: Vec<Sheet>,
    /// Which of them are this rank's.
    pub own: Range<usize>,
    pub window: [Range<usize>; 2],
    /// ωμ times the excess conductivity, integrated over depth, for this rank's edges.
    pub excess: Vec<f64>,
    /// For each own sheet, what turns the square of a current into the power that it loses in the layers.
    pub resistance: Vec<f64>,
}

impl Anomaly {
    pub fn new(earth: &Earth, mesh: &Mesh, layers: &[Layer], omega_mu: f64, world: &World) -> Self {
        // The layers at the walls stay as the background has them.
        let sheets: Vec<_> = (1..layers.len() - 1)
            .flat_map(|level| (0..3).map(move |component| Sheet { component, level }))
            .filter(|sheet| layers[sheet.layers()].iter().any(Layer::is_anomalous))
            .collect();
        let own = share(sheets.len(), world.rank(), world.size());
        let window @ [xs, ys] = &window(layers, mesh);
        let places = || ys.clone().flat_map(|j| xs.clone().map(move |i| [i, j]));

        let needed: BTreeSet<_> = sheets[own.clone()].iter().flat_map(|sheet| sheet.layers()).collect();
        let sample = |k: usize| (k, places().map(|[i, j]| mesh.conductivity(earth, [i, j, k])).collect());
        let cells: BTreeMap<usize, Vec<_>> = needed.into_par_iter().map(sample).collect();

        // The cells around an edge conduct in parallel.
        let excess_at = |sheet: Sheet, edge: [usize; 2]| {
            let [around_x, around_y] =
                [0, 1].map(|axis| edge[axis].saturating_sub(usize::from(axis != sheet.component))..edge[axis] + 1);
            let (mut sum, mut whole) = (0.0, 0.0);
            for (i, j) in around_y.flat_map(|j| around_x.clone().map(move |i| (i, j))) {
                let area = mesh.width(0, i) * mesh.width(1, j);
                whole += area;
                for k in sheet.layers().filter(|_| xs.contains(&i) && ys.contains(&j)) {
                    let cell = cells[&k][(j - ys.start) * xs.len() + i - xs.start];
                    sum += area * mesh.width(2, k) * (cell[sheet.component] - layers[k].conductivity[sheet.component]);
                }
            }
            omega_mu * sum / (whole * sheet.layers().len() as f64)
        };
        let of_sheet = |&sheet: &Sheet| places().map(move |edge| excess_at(sheet, edge));
        let excess = sheets[own.clone()].par_iter().flat_map_iter(of_sheet).collect();

        let resistance = |sheet: &Sheet| {
            let conductances = sheet.layers().map(|k| mesh.width(2, k) * layers[k].conductivity[sheet.component]);
            sheet.layers().len() as f64 / conductances.sum::<f64>()
        };
        let resistance = sheets[own.clone()].iter().map(resistance).collect();
        Self { sheets, own, window: window.clone(), excess, resistance }
    }

    /// The edges in a sheet's window.
    pub fn sheet_length(&self) -> usize {
        self.window[0].len() * self.window[1].len()
    }
}
