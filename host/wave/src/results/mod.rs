//! The files of a survey's output folder.

mod fields;
mod gathers;
mod image;
mod volumes;

use crate::case::{Kind, Seismic, Task, Wave};
use crate::farm::Shelf;
use crate::inversion::Row;
use anyhow::Result;
use rheon_io::picture::{Panel, Series, save_plot};
use rheon_runtime::Summary;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use volumes::Quantity;

const SPEEDS: [Quantity; 2] = [
    Quantity { name: "vp", title: "P-wave speed", label: "vp (m/s)", is_signed: false },
    Quantity { name: "vs", title: "S-wave speed", label: "vs (m/s)", is_signed: false },
];
const IMAGES: [Quantity; 2] = [
    Quantity { name: "image", title: "Migrated image", label: "reflectivity in vp (relative)", is_signed: true },
    Quantity { name: "image_vs", title: "Migrated image", label: "reflectivity in vs (relative)", is_signed: true },
];
const GATHERS: [&str; 2] = ["shots.sgy", "shots.png"];
const FIELDS: [&str; 2] = ["fields.csv", "fields.png"];
const MISFIT: [&str; 2] = ["misfit.csv", "misfit.png"];

pub struct Results<'a> {
    pub folder: &'a Path,
    pub shelf: &'a Shelf,
}

impl Wave {
    /// Whether any case writes a model or traces of this file's name.
    pub fn may_write(path: &Path) -> bool {
        let mut names = SPEEDS.iter().chain(&IMAGES).flat_map(Quantity::files).chain(GATHERS.map(String::from));
        names.any(|name| path.ends_with(name))
    }

    /// What it writes in its output folder.
    pub fn entries(&self) -> BTreeSet<String> {
        let (files, volumes): (&[&str], &[Quantity]) = match &self.0 {
            Kind::Electromagnetic(_) => (&FIELDS, &[]),
            Kind::Seismic(case) => match case.task {
                Task::Model => (&GATHERS, &[]),
                Task::Migrate => (&[], &IMAGES[..case.speeds()]),
                Task::Invert => (&MISFIT, &SPEEDS[..case.speeds()]),
            },
        };
        files
            .iter()
            .chain(&[Summary::FILE])
            .map(|&name| name.into())
            .chain(volumes.iter().flat_map(Quantity::files))
            .collect()
    }
}

impl Results<'_> {
    fn publish(&self, name: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        self.shelf.publish(&self.folder.join(name), write)
    }

    fn stream(&self, name: &str, write: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
        self.publish(name, |path| {
            let mut file = BufWriter::with_capacity(1 << 20, File::create(path)?);
            write(&mut file).and_then(|()| Ok(file.flush()?))
        })
    }

    pub fn text(&self, name: &str, text: &str) -> Result<()> {
        self.stream(name, |file| Ok(file.write_all(text.as_bytes())?))
    }

    /// `sum` is every shot's sensitivity.
    pub fn images(&self, case: &Seismic, sum: &[f64]) -> Result<()> {
        IMAGES
            .iter()
            .zip(image::images(case, sum))
            .try_for_each(|(quantity, image)| self.volume(&case.grid, quantity, &image))
    }

    pub fn inversion(&self, case: &Seismic, speeds: &[f32], rows: &[Row]) -> Result<()> {
        SPEEDS
            .iter()
            .zip(speeds.chunks(case.grid.whole().cells()))
            .try_for_each(|(quantity, values)| self.volume(&case.grid, quantity, values))?;
        self.stream(MISFIT[0], |file| {
            let mut table = csv::Writer::from_writer(file);
            Ok(rows.iter().try_for_each(|row| table.serialize(row)).map(|()| table.flush())??)
        })?;
        let series = |name, value: fn(&Row) -> f64| Series {
            name,
            points: rows.iter().map(|row| (row.iteration as f64, value(row).log10())).collect(),
        };
        let series = vec![series("all frequencies", |row| row.misfit), series("the band", |row| row.band_misfit)];
        self.publish(MISFIT[1], |path| {
            Ok(save_plot(path, "Misfit", "iteration", &[Panel { label: "log10 of the misfit", series }])?)
        })
    }
}
