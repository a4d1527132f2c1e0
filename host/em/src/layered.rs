//! The direct solver of `curl curl E + iωμσE = f` in flat layers.
//!
//! Each pair of horizontal modes is a problem in depth alone. Its field across the wave vector (TE) and its field along
//! it (TM, once Ez is eliminated) each obey the equations of a ladder network, which are tridiagonal.

use crate::Complex64;
use std::ops::Range;

/// The three components for all x modes of one y mode. Level `k` holds Ex and Ey of node `k` and Ez of the cell below.
pub(crate) struct Spectrum {
    values: [Vec<Complex64>; 3],
    first_level: usize,
    modes: usize,
}

impl Spectrum {
    pub fn zeros(levels: &Range<usize>, modes: usize) -> Self {
        let values = [(); 3].map(|()| vec![Complex64::ZERO; levels.len() * modes]);
        Self { values, first_level: levels.start, modes }
    }

    pub fn line(&self, component: usize, level: usize) -> &[Complex64] {
        &self.values[component][(level - self.first_level) * self.modes..][..self.modes]
    }

    pub fn line_mut(&mut self, component: usize, level: usize) -> &mut [Complex64] {
        &mut self.values[component][(level - self.first_level) * self.modes..][..self.modes]
    }
}

/// The layers at one frequency.
pub(crate) struct Stack {
    thickness: Vec<f64>,
    /// ωμσ of each layer, horizontal and vertical.
    induction: Vec<[f64; 2]>,
}

impl Stack {
    pub fn new(depths: &[f64], conductivities: impl Iterator<Item = [f64; 2]>, omega_mu: f64) -> Self {
        let thickness = depths.array_windows().map(|[top, bottom]| bottom - top).collect();
        Self { thickness, induction: conductivities.map(|layer| layer.map(|value| omega_mu * value)).collect() }
    }

    /// `1 / ((k² + iωμσ) dz)`, which gives Ez in a layer.
    fn compliance(&self, layer: usize, wavenumber: f64) -> Complex64 {
        (Complex64::new(wavenumber * wavenumber, self.induction[layer][1]) * self.thickness[layer]).inv()
    }

    /// What ties the nodes above and below a layer, for TE and TM.
    fn links(&self, layer: usize, compliance: Complex64) -> [Complex64; 2] {
        let induction = self.induction[layer][1];
        [(1.0 / self.thickness[layer]).into(), Complex64::new(-compliance.im * induction, compliance.re * induction)]
    }

    /// What ties a node to zero, for TE and TM.
    fn shunts(&self, node: usize, wavenumber: f64) -> [Complex64; 2] {
        let (above, below) = (self.thickness[node - 1] / 2.0, self.thickness[node] / 2.0);
        let induction = above * self.induction[node - 1][0] + below * self.induction[node][0];
        [Complex64::new(wavenumber * wavenumber * (above + below), induction), Complex64::new(0.0, induction)]
    }
}

/// One step of the elimination from the top down.
#[derive(Clone, Copy, Default)]
struct Step {
    inverse_pivots: [Complex64; 2],
    compliance: Complex64,
}

/// The factored problems of one y mode, for sources and fields in a range of levels. What lies above and below that
/// range is folded into its ends, so a solve costs nothing there. Ez of the last level is not used.
pub(crate) struct Ladders {
    levels: Range<usize>,
    /// The length of each wave vector, and its direction.
    waves: Vec<(f64, [f64; 2])>,
    steps: Vec<Step>,
}

impl Ladders {
    /// The `levels` are inner nodes.
    pub fn new(stack: &Stack, levels: Range<usize>, along_x: &[f64], along_y: f64) -> Self {
        let wave = |&along_x: &f64| match (along_x * along_x + along_y * along_y).sqrt() {
            0.0 => (0.0, [0.0; 2]),
            length => (length, [along_x / length, along_y / length]),
        };
        let waves: Vec<_> = along_x.iter().map(wave).collect();
        let (bottom, last) = (stack.thickness.len() - 1, levels.end - 1);
        let links = |layer, k| stack.links(layer, stack.compliance(layer, k));
        // Links and shunts in series: this form subtracts nothing, so air loses no digits.
        let through = |beyond: [Complex64; 2], shunts: [Complex64; 2], links: [Complex64; 2]| {
            [0, 1].map(|i| (beyond[i] + shunts[i]) * links[i] * (beyond[i] + shunts[i] + links[i]).inv())
        };

        let mut below: Vec<_> = waves.iter().map(|&(k, _)| links(bottom, k)).collect();
        for node in (levels.end..=bottom).rev() {
            for (below, &(k, _)) in below.iter_mut().zip(&waves) {
                *below = through(*below, stack.shunts(node, k), links(node - 1, k));
            }
        }
        let mut above: Vec<_> = waves.iter().map(|&(k, _)| links(0, k)).collect();
        let mut steps = Vec::with_capacity(levels.len() * waves.len());
        for node in 1..levels.end {
            for ((above, below), &(k, _)) in above.iter_mut().zip(&below).zip(&waves) {
                let (compliance, shunts) = (stack.compliance(node, k), stack.shunts(node, k));
                let links = if node == last { *below } else { stack.links(node, compliance) };
                if node >= levels.start {
                    let inverse_pivots = [0, 1].map(|i| (above[i] + shunts[i] + links[i]).inv());
                    steps.push(Step { inverse_pivots, compliance });
                }
                *above = through(*above, shunts, links);
            }
        }
        Self { levels, waves, steps }
    }

    pub fn zeros(&self) -> Spectrum {
        Spectrum::zeros(&self.levels, self.waves.len())
    }

    /// Turns a right-hand side, integrated over depth, into its field.
    pub fn solve(&self, stack: &Stack, spectrum: &mut Spectrum) {
        let n = self.waves.len();
        let [x, y, z] = &mut spectrum.values;
        // Between the two sweeps, `x` holds TE and `y` holds TM.
        let mut carried = vec![[Complex64::ZERO; 2]; n];
        for (row, level) in self.levels.clone().enumerate() {
            let (x, y, z) = (&mut x[row * n..][..n], &mut y[row * n..][..n], &z[row * n..][..n]);
            for (m, step) in self.steps[row * n..][..n].iter().enumerate() {
                let (k, [cos, sin]) = self.waves[m];
                let vertical = step.compliance * z[m] * k;
                let te = (y[m] * cos - x[m] * sin + carried[m][0]) * step.inverse_pivots[0];
                let tm = (x[m] * cos + y[m] * sin + carried[m][1] - vertical) * step.inverse_pivots[1];
                let links = stack.links(level, step.compliance);
                carried[m] = [te * links[0].re, tm * links[1] + vertical];
                (x[m], y[m]) = (te, tm);
            }
        }
        carried.fill([Complex64::ZERO; 2]);
        for (row, level) in self.levels.clone().enumerate().rev() {
            let (x, y, z) = (&mut x[row * n..][..n], &mut y[row * n..][..n], &mut z[row * n..][..n]);
            for (m, step) in self.steps[row * n..][..n].iter().enumerate() {
                let (k, [cos, sin]) = self.waves[m];
                let links = stack.links(level, step.compliance);
                let te = x[m] + step.inverse_pivots[0] * carried[m][0] * links[0].re;
                let tm = y[m] + step.inverse_pivots[1] * carried[m][1] * links[1];
                z[m] = step.compliance * (z[m] + (carried[m][1] - tm) * k);
                (x[m], y[m]) = (tm * cos - te * sin, tm * sin + te * cos);
                carried[m] = [te, tm];
            }
        }
    }
}
