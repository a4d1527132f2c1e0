//! The CSV files of samples, and their plots. Only the root rank has them.

use crate::{Row, Table};
use anyhow::{Context, Result};
use rheon_io::picture::{self, Panel, save_plot};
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

    /// Reads the files back, and plots them. `average_from` goes to whoever takes statistics.
    pub fn review(&mut self, average_from: f64) -> Result<Records> {
        self.flush()?;
        let review = |file: &CsvFile| {
            let series = file.read().with_context(|| format!("cannot read {}", file.path.display()))?;
            file.plot(&series)?;
            Ok((file.table.name, series))
        };
        Ok(Records { tables: self.files.iter().map(review).collect::<Result<_>>()?, average_from })
    }
}

impl CsvFile {
    fn read(&self) -> Result<Vec<Series>> {
        let Table { label, columns, rows, .. } = &self.table;
        let mut all = Vec::new();
        for (number, record) in csv::Reader::from_path(&self.path)?.deserialize().enumerate() {
            let (time, owner, values): (f64, String, Vec<f64>) = record?;
            if number < *rows {
                let label = if label.is_some() { owner } else { String::new() };
                all.push(Series {
                    label,
                    times: Vec::new(),
                    names: columns.clone(),
                    columns: vec![Vec::new(); columns.len()],
                });
            }
            let series = &mut all[number % rows];
            series.times.push(time);
            series.columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
        }
        Ok(all)
    }

    fn plot(&self, all: &[Series]) -> Result<()> {
        let Table { name, plotted, plotted_after, .. } = &self.table;
        let labels: Vec<_> = plotted.iter().map(|(column, unit)| super::pictures::label(column, unit)).collect();
        let panels = plotted.iter().zip(&labels).map(|((column, _), label)| {
            let lines = all.iter().take(MOST_SERIES).map(|series| {
                let points = series.times.iter().copied().zip(series.column(column).iter().copied());
                let skipped = (plotted_after * series.times.len() as f64) as usize;
                picture::Series { name: &series.label, points: points.skip(skipped).collect() }
            });
            Panel { label, series: lines.collect() }
        });
        Ok(save_plot(&self.path.with_extension("png"), name, "time (s)", &panels.collect::<Vec<_>>())?)
    }
}

/// Every sample of a run.
pub struct Records {
    tables: Vec<(&'static str, Vec<Series>)>,
    /// The time from which statistics are taken.
    pub average_from: f64,
}

impl Records {
    /// A series for each row that a sample adds to a table.
    pub fn of(&self, table: &str) -> &[Series] {
        self.tables.iter().find(|(name, _)| *name == table).map_or(&[], |(_, series)| series)
    }
}

pub struct Series {
    pub label: String,
    pub times: Vec<f64>,
    pub names: Vec<&'static str>,
    columns: Vec<Vec<f64>>,
}

impl Series {
    pub fn column(&self, name: &str) -> &[f64] {
        &self.columns[self.names.iter().position(|known| *known == name).expect("a declared column")]
    }

    pub fn last(&self, name: &str) -> f64 {
        self.column(name)[self.times.len() - 1]
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
