//! A property of the earth: a number, an expression or a file.

use super::ModelGrid;
use super::model_file::{FileTable, ModelFile, spans};
use rayon::prelude::*;
use rheon_case::{Expr, Invalid};
use rheon_kernels::grid::{Region, flatten};
use rheon_kernels::wave::DEPTH;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::array::from_fn;
use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

/// A file's columns are read in parts of a cache line.
const PLANES_AT_ONCE: usize = 16;

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Given {
    Formula(Expr),
    File(FileTable),
}

impl<'de> Deserialize<'de> for Given {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyForm)
    }
}

impl JsonSchema for Given {
    fn schema_name() -> Cow<'static, str> {
        "Property".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let (formula, table) = (generator.subschema_for::<Expr>(), generator.subschema_for::<FileTable>());
        json_schema!({ "anyOf": [formula, { "title": "file", "type": "string" }, table] })
    }
}

struct AnyForm;

impl<'de> Visitor<'de> for AnyForm {
    type Value = Given;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a number, an expression or a file's name in quotes, or a table with `file`")
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Given, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Given, E> {
        Expr::deserialize(value.into_deserializer()).map(Given::Formula)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Given, E> {
        let is_extension = |end: &str| end.starts_with(char::is_alphabetic) && end.chars().all(char::is_alphanumeric);
        match text.parse() {
            Ok(formula) => Ok(Given::Formula(formula)),
            Err(_) if text.rsplit_once('.').is_some_and(|(_, end)| is_extension(end)) => {
                Ok(Given::File(FileTable::named(text)))
            }
            Err(error) => Err(E::custom(error)),
        }
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Given, M::Error> {
        FileTable::deserialize(MapAccessDeserializer::new(map)).map(Given::File)
    }
}

#[derive(Clone)]
pub enum Property {
    Formula(Expr),
    File(Arc<ModelFile>),
    /// One for each sample, along x first.
    Values(Arc<[f32]>),
}

impl Given {
    pub fn open(&self, key: &str, folder: &Path, grid: &ModelGrid) -> Result<Property, Invalid> {
        let table = match self {
            Self::Formula(formula) if formula.uses_time() => return Err(Invalid::new(key, "cannot depend on t")),
            Self::Formula(formula) => return Ok(Property::Formula(formula.clone())),
            Self::File(table) => table,
        };
        let file = table.open(key, folder, grid)?;
        let (name, found, wanted) = (table.file.display(), grid.describe(file.size), grid.describe(grid.size));
        let covers = |spacing: f64| {
            grid.each_axis().all(|a| file.size[a] as f64 * spacing * (1. + 1e-6) >= grid.size[a] as f64 * grid.spacing)
        };
        match file.spacing {
            None if !spans(file.size, grid) => {
                Err(Invalid::new(key, format!("{name} has {found} samples, and the domain {wanted} cells")).help(
                    "change [domain] to fit, or write { file = ..., spacing = ... } to have the file interpolated",
                ))
            }
            Some(spacing) if !covers(spacing) => Err(Invalid::new(
                key,
                format!("the {found} samples of {name}, {spacing} m apart, do not fill the domain"),
            )),
            _ => Ok(Property::File(file.into())),
        }
    }
}

impl Property {
    pub fn varies_along(&self, axis: usize, grid: &ModelGrid) -> bool {
        match self {
            Self::Formula(formula) => {
                formula.uses_axis(axis) || (axis == DEPTH && grid.axes == 2 && formula.uses_axis(1))
            }
            _ => true,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::File(file) = self { Some(&file.path) } else { None }
    }

    /// That of a file which is not interpolated.
    pub fn size(&self) -> Option<[usize; 3]> {
        match self {
            Self::File(file) if file.spacing.is_none() => Some(file.size),
            _ => None,
        }
    }

    /// The values of some samples, along x first. In 2-D a formula's y and z are both the depth.
    pub fn read(&self, grid: &ModelGrid, region: Region) -> Vec<f32> {
        match self {
            Self::Formula(formula) => {
                let xs = Vec::from_iter(region.range(0).map(|x| grid.point([x, 0, 0])[0]));
                by_rows(region, |first, row| {
                    let ([_, y, z], mut exact) = (grid.point(first), vec![0.; row.len()]);
                    formula.eval_many(&xs, &[if grid.axes == 2 { z } else { y }], &[z], 0., &mut exact);
                    row.iter_mut().zip(exact).for_each(|(value, exact)| *value = exact as f32);
                })
            }
            Self::Values(all) => {
                by_rows(region, |first, row| row.copy_from_slice(&all[flatten(first, grid.size)..][..row.len()]))
            }
            Self::File(file) => match file.spacing {
                None => read_file(file, region),
                Some(spacing) => interpolate(file, grid.spacing / spacing, region),
            },
        }
    }
}

/// `fill` gets each row and its first sample.
fn by_rows(region: Region, fill: impl Fn([usize; 3], &mut [f32]) + Sync) -> Vec<f32> {
    let mut values = vec![0.; region.cells()];
    let rows = values.par_chunks_mut(region.size[0]).enumerate().with_min_len(4096 / region.size[0] + 1);
    rows.for_each(|(row, values)| fill(region.cell(row * region.size[0]), values));
    values
}

fn read_file(file: &ModelFile, region: Region) -> Vec<f32> {
    let (mut values, plane) = (vec![0.; region.cells()], region.size[0] * region.size[1]);
    values.par_chunks_mut(plane * PLANES_AT_ONCE).enumerate().for_each(|(part, values)| {
        let (top, mut column) = (region.start[DEPTH] + part * PLANES_AT_ONCE, vec![0.; values.len() / plane]);
        for (within, first) in region.with_range(DEPTH, top..top + 1).iter().enumerate() {
            file.read_column(first, &mut column);
            values[within..].iter_mut().step_by(plane).zip(&column).for_each(|(value, read)| *value = *read);
        }
    });
    values
}

/// Linearly, with `ratio` of the file's spacings to a cell.
fn interpolate(file: &ModelFile, ratio: f64, region: Region) -> Vec<f32> {
    let between = |axis: usize, sample: usize| {
        let place = (sample as f64 * ratio).min(file.size[axis] as f64 - 1.);
        let place = if (place - place.round()).abs() < 1e-9 { place.round() } else { place };
        ([place as usize, place.ceil() as usize], place.fract())
    };
    let around = (0..3).fold(region, |around, axis| {
        around.with_range(axis, between(axis, region.start[axis]).0[0]..between(axis, region.end(axis) - 1).0[1] + 1)
    });
    let known = read_file(file, around);
    by_rows(region, |[first, y, z], row| {
        for (x, value) in (first..).zip(row) {
            let ends = [between(0, x), between(1, y), between(2, z)];
            let corner = |corner: [usize; 3]| {
                let weight: f64 = (0..3).map(|a| if corner[a] == 0 { 1. - ends[a].1 } else { ends[a].1 }).product();
                weight * f64::from(known[flatten(around.relative(from_fn(|a| ends[a].0[corner[a]])), around.size)])
            };
            *value = Region::whole([2; 3]).iter().map(corner).sum::<f64>() as f32;
        }
    })
}
