//! The layers' response to currents on the anomaly's edges, over ranks.
//!
//! A rank transforms its own sheets to modes. The ranks then trade, so that each has all sheets of some y modes and can
//! solve them in depth, and trade back.

use crate::anomaly::{Anomaly, Sheet};
use crate::layered::{Ladders, Spectrum, Stack};
use crate::modes::Modes;
use crate::{Complex64, share};
use bytemuck::{cast_slice, cast_slice_mut};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use rayon::prelude::*;
use rheon_comm::World;
use std::ops::Range;

/// The solver of the layers, for a range of levels.
pub(crate) struct Green<'a> {
    stack: &'a Stack,
    modes: &'a [Modes; 2],
    anomaly: &'a Anomaly,
    world: &'a World,
    /// This rank's y modes.
    rows: Range<usize>,
    ladders: Vec<Ladders>,
}

/// `to = along_y from along_xᵀ`, for real matrices and complex sheets with x running fastest.
fn transform([along_x, along_y]: [ArrayView2<f64>; 2], from: &[Complex64], to: &mut [Complex64]) {
    let from = ArrayView2::from_shape((along_y.ncols(), 2 * along_x.ncols()), cast_slice(from)).expect("a whole sheet");
    let shape = (along_y.nrows(), 2 * along_x.nrows());
    let mut to = ArrayViewMut2::from_shape(shape, cast_slice_mut(to)).expect("a whole sheet");
    let mut between = Array2::zeros((from.nrows(), to.ncols()));
    for part in [s![.., 0..;2], s![.., 1..;2]] {
        general_mat_mul(1.0, &from.slice(part), &along_x.t(), 0.0, &mut between.slice_mut(part));
    }
    general_mat_mul(1.0, &along_y, &between, 0.0, &mut to);
}

impl<'a> Green<'a> {
    /// It covers the anomaly and the `levels`.
    pub fn new(
        stack: &'a Stack,
        modes: &'a [Modes; 2],
        anomaly: &'a Anomaly,
        levels: impl Iterator<Item = usize>,
        world: &'a World,
    ) -> Self {
        let levels = levels.chain(anomaly.sheets.iter().map(|sheet| sheet.level));
        let (first, last) = levels.fold((usize::MAX, 0), |(first, last), level| (level.min(first), level.max(last)));
        let [along_x, along_y] = modes.each_ref().map(|modes| &modes.wavenumbers);
        let rows = share(along_y.len(), world.rank(), world.size());
        // One more level has the nodes under the last cells.
        let factor = |row: usize| Ladders::new(stack, first..last + 2, along_x, along_y[row]);
        Self { stack, modes, anomaly, world, ladders: rows.clone().into_par_iter().map(factor).collect(), rows }
    }

    fn mode_counts(&self) -> [usize; 2] {
        self.modes.each_ref().map(|modes| modes.wavenumbers.len())
    }

    fn bases(&self, sheet: Sheet) -> [ArrayView2<'_, f64>; 2] {
        let vectors = |axis: usize| &self.modes[axis].basis(axis == sheet.component).vectors;
        [0, 1].map(|axis| vectors(axis).slice(s![.., self.anomaly.window[axis].clone()]))
    }

    /// From this rank's sheets in space to this rank's rows of all sheets. Collective.
    fn to_modes(&self, values: &[Complex64]) -> Vec<Complex64> {
        let ([nx, ny], own) = (self.mode_counts(), &self.anomaly.sheets[self.anomaly.own.clone()]);
        let mut spectra = vec![Complex64::ZERO; own.len() * nx * ny];
        (spectra.par_chunks_mut(nx * ny), values.par_chunks(self.anomaly.sheet_length()), own)
            .into_par_iter()
            .for_each(|(to, from, &sheet)| transform(self.bases(sheet), from, to));
        if self.world.size() == 1 {
            return spectra;
        }
        let parcel = |rank: usize| {
            let rows = share(ny, rank, self.world.size());
            spectra.chunks(nx * ny).map(|sheet| &sheet[rows.start * nx..rows.end * nx]).collect::<Vec<_>>().concat()
        };
        self.world.deliver(&(0..self.world.size()).map(parcel).collect::<Vec<_>>())
    }

    /// Solves each of this rank's rows for the `currents` on the sheets and for what `add` adds. Collective.
    pub fn solve_rows<T: Send>(
        &self,
        currents: Option<&[Complex64]>,
        add: impl Fn(usize, &mut Spectrum) + Sync,
        read: impl Fn(usize, &Spectrum) -> T + Sync,
    ) -> Vec<T> {
        let nx = self.mode_counts()[0];
        let currents = currents.map_or_default(|currents| self.to_modes(currents));
        let solve = |(index, ladders): (usize, &Ladders)| {
            let mut spectrum = ladders.zeros();
            for (sheet, rows) in self.anomaly.sheets.iter().zip(currents.chunks(self.rows.len() * nx)) {
                spectrum.line_mut(sheet.component, sheet.level).copy_from_slice(&rows[index * nx..][..nx]);
            }
            add(self.rows.start + index, &mut spectrum);
            ladders.solve(self.stack, &mut spectrum);
            read(self.rows.start + index, &spectrum)
        };
        self.ladders.par_iter().enumerate().map(solve).collect()
    }

    /// The field on this rank's sheets, of the `currents` on them and of what `add` adds. Collective.
    pub fn field(&self, currents: Option<&[Complex64]>, add: impl Fn(usize, &mut Spectrum) + Sync) -> Vec<Complex64> {
        let ([nx, ny], sheets, ranks) = (self.mode_counts(), &self.anomaly.sheets, self.world.size());
        let rows = self.solve_rows(currents, add, |_, spectrum| {
            sheets.iter().map(|sheet| spectrum.line(sheet.component, sheet.level)).collect::<Vec<_>>().concat()
        });
        let parcel = |rank: usize| {
            let theirs = share(sheets.len(), rank, ranks);
            rows.iter().map(|row| &row[theirs.start * nx..theirs.end * nx]).collect::<Vec<_>>().concat()
        };
        let own = &sheets[self.anomaly.own.clone()];
        let delivered;
        let rows: Vec<&[Complex64]> = if ranks == 1 {
            rows.iter().map(Vec::as_slice).collect()
        } else {
            delivered = self.world.deliver(&(0..ranks).map(parcel).collect::<Vec<_>>());
            (0..ny).map(|row| &delivered[row * own.len() * nx..][..own.len() * nx]).collect()
        };

        let mut field = vec![Complex64::ZERO; own.len() * self.anomaly.sheet_length()];
        field.par_chunks_mut(self.anomaly.sheet_length()).zip(own).enumerate().for_each(|(index, (to, &sheet))| {
            let from = rows.iter().map(|row| &row[index * nx..][..nx]).collect::<Vec<_>>().concat();
            transform(self.bases(sheet).map(ArrayView2::reversed_axes), &from, to);
        });
        field
    }
}
