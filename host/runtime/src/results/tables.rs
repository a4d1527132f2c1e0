//! The CSV files of samples, and their plots. Only the root rank has them.

use crate::{Row, Table};
use anyhow::{Context, Result};
use rheon_io::picture::{Panel, Series, save_plot};
use std::fs::File;
use std::path::{Path, PathBuf};

/// More lines than this cannot be told apart in a plot.
const MOST_SERIES: usize = 8;

pub struct Tables {
    files: Vec<CsvFile>,
}

struct CsvFile {
    table: Table,
    path: PathBuf,
    writer: csv::Writer<File>,
}

impl Tables {
    /// The entries of the folder that a table takes.
    pub fn paths(table: &Table) -> [String; 2] {
        ["csv", "png"].map(|ending| format!("{}.{ending}", table.name))
    }

    pub fn create(folder: &Path, tables: Vec<Table>) -> Result<Self> {
        let create = |table: Table| -> Result<CsvFile> {
            let path = folder.join(&Self::paths(&table)[0]);
            let mut writer = csv::Writer::from_path(&path).with_context(|| cannot_write(&path))?;
            writer.write_record(["time", table.label.unwrap_or("step")].iter().chain(&table.columns))?;
            Ok(CsvFile { table, path, writer })
        };
        Ok(Self { files: tables.into_iter().filter(|table| table.rows > 0).map(create).collect::<Result<_>>()? })
    }

    pub fn append(&mut self, step: u64, time: f64, rows: &[Row]) -> Result<()> {
        for row in rows {
            let file = self.files.iter_mut().find(|file| file.table.name == row.table).expect("a declared table");
            let written = match &row.label {
                Some(label) => file.writer.serialize((time, label, &row.values)),
                None => file.writer.serialize((time, step, &row.values)),
            };
            written.with_context(|| cannot_write(&file.path))?;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.files.iter_mut().try_for_each(|file| file.writer.flush().with_context(|| cannot_write(&file.path)))
    }

    pub fn plot(&mut self) -> Result<()> {
        self.flush()?;
        self.files.iter().try_for_each(|file| file.plot().with_context(|| format!("cannot plot {}", file.path.display())))
    }
}

impl CsvFile {
    fn plot(&self) -> Result<()> {
        let Table { name, label, columns, plotted, rows } = &self.table;
        let mut lines: Vec<(String, Vec<Vec<(f64, f64)>>)> = Vec::new();
        for (number, record) in csv::Reader::from_path(&self.path)?.deserialize().enumerate() {
            let (time, owner, values): (f64, String, Vec<f64>) = record?;
            if number < MOST_SERIES.min(*rows) {
                lines.push((if label.is_some() { owner } else { String::new() }, vec![Vec::new(); plotted.len()]));
            }
            for (points, (column, _)) in lines.get_mut(number % rows).iter_mut().flat_map(|line| &mut line.1).zip(plotted) {
                points.push((time, values[columns.iter().position(|name| name == column).expect("a column")]));
            }
        }
        let labels: Vec<_> = plotted.iter().map(|(column, unit)| super::pictures::label(column, unit)).collect();
        let panel = |panel: usize| Panel {
            label: &labels[panel],
            series: lines.iter().map(|(name, points)| Series { name, points: points[panel].clone() }).collect(),
        };
        let panels: Vec<_> = (0..plotted.len()).map(panel).collect();
        Ok(save_plot(&self.path.with_extension("png"), name, "time (s)", &panels)?)
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
