//! `[[spectrum]]`: how half the mean square of a field, such as the kinetic energy, is shared among wavenumbers.

use crate::fourier::{Lines, transform};
use anyhow::{Result, bail};
use num_complex::Complex64;
use rayon::prelude::*;
use rheon_case::Invalid;
use rheon_io::Element;
use rheon_kernels::grid::Samples;
use rheon_runtime::case::{AXES, Grid, PointOutput, find_field};
use rheon_runtime::{Analysis, Analyst, BadInput, Field, Observed, Place, Points, Problem, Shape, Solver};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use std::array::from_fn;
use std::f64::consts::TAU;

/// Energies are summed as whole numbers, so in any order. The greatest is this many.
const QUANTA: f64 = (1u128 << 84) as f64;

/// How half the mean square of a field is shared among wavenumbers, in a periodic domain.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpectrumTable {
    /// The stem of its file.
    name: String,
    /// A scalar or a vector. Default `velocity`.
    field: Option<String>,
    /// A scalar field, such as `density`, by whose square root the field is multiplied.
    weight: Option<String>,
    /// Seconds between spectra.
    every: Option<f64>,
    /// Steps between spectra, in place of `every`.
    every_steps: Option<u64>,
}

struct Spectrum {
    grid: Grid,
    /// The field, and then any weight.
    observed: Vec<Field>,
}

impl SpectrumTable {
    pub(crate) fn check(&self, key: &str, problem: &dyn Problem) -> Result<PointOutput, Invalid> {
        let (grid, (known, _)) = (problem.grid(), crate::grid_fields(problem));
        if let Some(axis) = (0..grid.dimensions).find(|&axis| !grid.periodic[axis] && grid.cells[axis] > 1) {
            return Err(Invalid::new(key, format!("needs a periodic domain, and {} is not periodic", AXES[axis])));
        }
        let (field_key, weight_key) = (format!("{key}.field"), format!("{key}.weight"));
        let field = find_field(&field_key, self.field.as_deref().unwrap_or("velocity"), &known)?;
        let weight = self.weight.as_deref().map(|name| find_field(&weight_key, name, &known)).transpose()?;
        if field.shape == Shape::Tensor {
            return Err(Invalid::new(field_key, "must be a scalar or a vector"));
        } else if weight.is_some_and(|weight| weight.shape != Shape::Scalar) {
            return Err(Invalid::new(weight_key, "must be a scalar, such as the density"));
        }
        let columns = ["wavenumber", "energy"].into_iter().chain((field.components() == 3).then_some("compressive"));
        let columns = columns.map(|name| Field::new(name, "", Shape::Scalar, Element::F64, true)).collect();
        let spectrum = Spectrum { grid: grid.clone(), observed: [field].into_iter().chain(weight).cloned().collect() };
        Ok(crate::output(
            &self.name,
            "shell",
            columns,
            problem.clock().schedule(key, self.every, self.every_steps)?,
            spectrum,
        ))
    }
}

impl Spectrum {
    fn longest_side(&self) -> f64 {
        self.grid.cells.into_iter().fold(0, usize::max) as f64
    }

    /// That of a cell of the transform, in waves along the longest side.
    fn wave_vector(&self, cell: [usize; 3]) -> [f64; 3] {
        from_fn(|axis| {
            let (waves, cells) = (cell[axis] as f64, self.grid.cells[axis] as f64);
            (if 2. * waves > cells { waves - cells } else { waves }) * self.longest_side() / cells
        })
    }

    fn shell(&self, cell: [usize; 3]) -> usize {
        self.wave_vector(cell).into_iter().map(|part| part * part).sum::<f64>().sqrt().round() as usize
    }

    /// A mode's energy, and the part of it along its wave vector.
    fn energies(&self, components: &[Lines], cell: [usize; 3]) -> [f64; 2] {
        let (wave, cells) = (self.wave_vector(cell), self.grid.total() as f64);
        let amplitudes = || components.iter().map(|component| component.at(cell) / cells);
        let along: Complex64 = amplitudes().zip(wave).map(|(amplitude, part)| amplitude * part).sum();
        let squared_wave = wave.into_iter().map(|part| part * part).sum::<f64>().max(f64::MIN_POSITIVE);
        [0.5 * amplitudes().map(|amplitude| amplitude.norm_sqr()).sum::<f64>(), 0.5 * along.norm_sqr() / squared_wave]
    }

    /// This rank's quanta in each shell, and the greatest energy of any mode. Collective.
    fn sum_shells(&self, place: Place, components: &[Lines]) -> (Vec<[u128; 2]>, f64) {
        let cells = || components[0].cells().flatten_iter();
        // By their bits, what is not a number is the greatest, and so shows in every shell.
        let own_peak = cells().map(|cell| self.energies(components, cell)[0].to_bits()).max();
        let peak = f64::from_bits(place.world.greatest(own_peak.unwrap_or(0)));
        let none = || vec![[0u128; 2]; self.shell(self.grid.cells.map(|cells| cells / 2)) + 1];
        let add = |mut sums: Vec<[u128; 2]>, cell| {
            let (shell, energies) = (self.shell(cell), self.energies(components, cell));
            (0..2).for_each(|part| sums[shell][part] += (energies[part] / peak * QUANTA) as u128);
            sums
        };
        let merge = |a: Vec<[u128; 2]>, b| {
            a.into_iter().zip(b).map(|([a, b], [c, d]): (_, [u128; 2])| [a + c, b + d]).collect()
        };
        (cells().fold(none, add).reduce(none, merge), peak)
    }

    /// A point for each shell, on the root. Collective.
    fn take(&self, place: Place, solver: &mut dyn Solver) -> Result<Points> {
        let (_span, grid, count) =
            (tracing::debug_span!("spectrum").entered(), &self.grid, self.observed[0].components());
        let samples = Samples { first: [0; 3], count: place.block().region.size, stride: 1 };
        let observed = &Observed::new(solver, place.device, &self.observed, samples)?;
        let weight = |cell| if observed.arrays() > count { observed.value(count, cell) } else { 1. };
        if place.world.greatest(u8::from((0..samples.total()).any(|cell| weight(cell) < 0.))) > 0 {
            bail!(BadInput(format!("a spectrum's weight must not be negative, but {} is", self.observed[1].name)));
        }
        let weighted = |array| move |cell| weight(cell).sqrt() * observed.value(array, cell);
        let (sums, peak) = place.device.host().install(|| {
            self.sum_shells(
                place,
                &Vec::from_iter((0..count).map(|array| transform(place, grid.cells, weighted(array)))),
            )
        });
        let all = place.world.gather(&sums);
        let rows = (0..sums.len()).filter(|_| place.world.is_root());
        let row = |shell: usize| {
            let energy = |part: usize| all.iter().map(|sums| sums[shell][part]).sum::<u128>() as f64 / QUANTA * peak;
            let wavenumber = TAU * shell as f64 / (self.longest_side() * grid.cell_size);
            [wavenumber, energy(0)].into_iter().chain((count == 3).then(|| energy(1)))
        };
        Ok(Points {
            ids: rows.clone().map(|shell| shell as u64).collect(),
            positions: rows.clone().map(|_| [0.; 3]).collect(),
            values: rows.flat_map(row).collect(),
        })
    }
}

impl Analysis for Spectrum {
    fn settings(&self) -> Value {
        let mut settings = json!({ "field": self.observed[0].name });
        if let Some(weight) = self.observed.get(1) {
            settings["weight"] = json!(weight.name);
        }
        settings
    }

    fn observes(&self) -> &[Field] {
        &self.observed
    }

    /// A transform for each component, and one more on its way between the ranks.
    fn working_bytes(&self) -> usize {
        (self.observed[0].components() + 1) * size_of::<Complex64>()
    }

    fn is_catalogue(&self) -> bool {
        true
    }

    fn has_positions(&self) -> bool {
        false
    }

    fn triangles(&self) -> &[[u32; 3]] {
        &[]
    }

    fn start<'a>(&'a self, place: Place<'a>) -> Analyst<'a> {
        Box::new(move |solver| self.take(place, solver))
    }
}
