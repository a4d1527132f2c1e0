//! The conductivity at a point, and its average over a cell.

use std::array::from_fn;

/// The conductivity of air in S/m, and the least of anything.
pub(crate) const AIR: f64 = 1e-8;
/// What conducts no better than this is taken for air.
pub(crate) const NEARLY_AIR: f64 = 1e-6;
/// Conductivities within this ratio count as one material.
const ALIKE: f64 = 1.1;
/// The samples of a cell that holds several materials.
const SAMPLES: [usize; 3] = [4, 4, 8];

/// A box of earth. Outside, it continues with the values at its faces.
#[derive(Clone, Copy)]
pub struct Earth<'a> {
    /// The corner with the least coordinates, in m.
    pub origin: [f64; 3],
    /// The lengths of the sides, in m.
    pub size: [f64; 3],
    /// The width of the cells among the source and the receivers, in m. They may be thinner in depth.
    pub cell_size: f64,
    /// Whether there is air above `origin[2]`.
    pub has_air: bool,
    /// The horizontal and the vertical conductivity in S/m. It is only asked about points in the box.
    pub conductivity: &'a (dyn Fn([f64; 3]) -> [f64; 2] + Sync),
}

/// Whether two conductivities count as one material.
pub(crate) fn alike(a: [f64; 2], b: [f64; 2]) -> bool {
    (0..2).all(|i| a[i] <= ALIKE * b[i] && b[i] <= ALIKE * a[i])
}

impl Earth<'_> {
    /// A distance that only rounding explains.
    pub(crate) fn slack(&self) -> f64 {
        1e-6 * self.cell_size
    }

    /// The conductivity anywhere; NaN where the model's is not physical.
    pub(crate) fn at(&self, point: [f64; 3]) -> [f64; 2] {
        if self.has_air && point[2] < self.origin[2] {
            return [AIR; 2];
        }
        // Just inside, so that what continues outwards does not hang on `<` against `<=` in the model.
        let inside = from_fn(|axis| {
            let margin = self.slack().min(self.size[axis] / 2.0);
            point[axis].max(self.origin[axis] + margin).min(self.origin[axis] + self.size[axis] - margin)
        });
        (self.conductivity)(inside)
            .map(|value| if (0.0..f64::INFINITY).contains(&value) { value.max(AIR) } else { f64::NAN })
    }

    /// The conductivity of a cell along x, y and z: in series along the current, and in parallel across it.
    pub(crate) fn average(&self, low: [f64; 3], high: [f64; 3]) -> [f64; 3] {
        let sample = |part: [f64; 3]| self.at(from_fn(|axis| low[axis] + part[axis] * (high[axis] - low[axis])));
        let corners: [_; 8] = from_fn(|corner| {
            sample(from_fn(|axis| {
                let inset = 0.5 / SAMPLES[axis] as f64;
                if corner >> axis & 1 == 0 { inset } else { 1.0 - inset }
            }))
        });
        if corners.iter().all(|&corner| alike(corner, corners[0])) {
            return [0, 0, 1].map(|kind| corners.iter().map(|corner| corner[kind]).sum::<f64>() / 8.0);
        }

        let [nx, ny, nz] = SAMPLES;
        let mut resistances = [[0.0; SAMPLES[1] * SAMPLES[2]]; 3];
        let (mut parallel, mut has_air) = ([0.0; 2], false);
        for index in 0..nx * ny * nz {
            let at @ [i, j, k] = [index % nx, index / nx % ny, index / (nx * ny)];
            let [horizontal, vertical] = sample(from_fn(|axis| (at[axis] as f64 + 0.5) / SAMPLES[axis] as f64));
            resistances[0][j + ny * k] += 1.0 / horizontal;
            resistances[1][i + nx * k] += 1.0 / horizontal;
            resistances[2][i + nx * j] += 1.0 / vertical;
            parallel = [parallel[0] + horizontal, parallel[1] + vertical];
            has_air |= vertical <= NEARLY_AIR;
        }
        // In series, air would cut the cell's upper edges off from the ground whose current they carry.
        if has_air {
            return [0, 0, 1].map(|kind| parallel[kind] / (nx * ny * nz) as f64);
        }
        from_fn(|axis| {
            let lines = &resistances[axis][..nx * ny * nz / SAMPLES[axis]];
            lines.iter().map(|resistance| SAMPLES[axis] as f64 / resistance).sum::<f64>() / lines.len() as f64
        })
    }
}
