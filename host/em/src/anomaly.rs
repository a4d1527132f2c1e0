//! What the earth adds to the layers' equations: a diagonal matrix, on the edges where the two differ.

use crate::background::{Layer, window};
use crate::earth::NEARLY_AIR;
use crate::mesh::Mesh;
use crate::survey::Survey;
use crate::{Earth, share};
use rayon::prelude::*;
use rheon_comm::World;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Air beside a hill gets this part of the ground's conductivity. Less only adds iterations.
const LEAKAGE: f64 = 1e-3;

/// How much better a cell conducts than its layer.
fn excess_over(layer: f64, cell: f64) -> f64 {
    (if cell <= NEARLY_AIR { cell.max(LEAKAGE * layer) } else { cell }) - layer
}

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
    /// What the square of each edge's current counts for in a norm: the power that it loses in the layers, with the
    /// dipole's spreading undone. Else the source's surroundings would hide any error at the far receivers.
    pub weights: Vec<f64>,
}

impl Anomaly {
    pub fn new(earth: &Earth, mesh: &Mesh, layers: &[Layer], survey: &Survey, world: &World) -> Self {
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
                    sum += area
                        * mesh.width(2, k)
                        * excess_over(layers[k].conductivity[sheet.component], cell[sheet.component]);
                }
            }
            survey.omega_mu() * sum / (whole * sheet.layers().len() as f64)
        };
        let of_sheet = |&sheet: &Sheet| places().map(move |edge| excess_at(sheet, edge));
        let excess = sheets[own.clone()].par_iter().flat_map_iter(of_sheet).collect();

        let span = survey.span();
        let weights = |&sheet: &Sheet| {
            let conductances = sheet.layers().map(|k| mesh.width(2, k) * layers[k].conductivity[sheet.component]);
            let resistance = sheet.layers().len() as f64 / conductances.sum::<f64>();
            places().map(move |[i, j]| {
                let distance = survey.distance([mesh.nodes[0][i], mesh.nodes[1][j], mesh.nodes[2][sheet.level]]);
                let cells = 1.0 + distance.min(span) / earth.cell_size;
                let spreading = cells * cells * cells;
                resistance * spreading * spreading
            })
        };
        let weights = sheets[own.clone()].par_iter().flat_map_iter(weights).collect();
        Self { sheets, own, window: window.clone(), excess, weights }
    }

    /// The edges in a sheet's window.
    pub fn sheet_length(&self) -> usize {
        self.window[0].len() * self.window[1].len()
    }
}
