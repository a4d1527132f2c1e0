//! The CSV files of samples and catalogues, and the plots of the former. Only the root rank has them.

use crate::case::PointOutput;
use crate::{Field, Plan, Row, Table};
use anyhow::{Context, Result, ensure};
use rheon_io::picture::{self, Panel, save_plot};
use rheon_io::{Element, PointFrame};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

/// More lines than this cannot be told apart in a plot.
const MOST_SERIES: usize = 8;

pub struct Tables {
    files: Vec<CsvFile>,
}

struct CsvFile {
    name: String,
    /// A catalogue has none.
    table: Option<Table>,
    path: PathBuf,
    file: File,
    length: u64,
    pending: csv::Writer<Vec<u8>>,
}

impl Tables {
    /// The entries of the folder that a table takes.
    pub fn paths(table: &Table) -> [String; 2] {
        [Self::path(table.name), format!("{}.png", table.name)]
    }

    pub fn path(name: &str) -> String {
        format!("{name}.csv")
    }

    /// Goes on after the first `lengths` bytes of each file, or starts it.
    pub fn open(folder: &Path, plan: &Plan, lengths: &BTreeMap<String, u64>) -> Result<Self> {
        let open = |name: &str, columns: Vec<String>, table: Option<Table>| -> Result<CsvFile> {
            let (path, length) = (folder.join(Self::path(name)), lengths.get(name).copied().unwrap_or(0));
            let file = File::options().create(true).append(true).open(&path).with_context(|| cannot_write(&path))?;
            ensure!(
                file.metadata()?.len() >= length,
                "{} is shorter than at the checkpoint; --fresh starts again",
                path.display()
            );
            file.set_len(length).with_context(|| cannot_write(&path))?;
            let mut pending = csv::Writer::from_writer(Vec::new());
            if length == 0 {
                pending.write_record(["time".into()].into_iter().chain(columns))?;
            }
            Ok(CsvFile { name: name.into(), table, path, file, length, pending })
        };
        let of_samples = plan.problem.tables().into_iter().filter(|table| table.rows > 0).map(|table| {
            open(table.name, [&[table.label.unwrap_or("step").into()], &table.columns[..]].concat(), Some(table))
        });
        let catalogues =
            plan.point_outputs.iter().filter_map(|output| Some(open(&output.name, output.catalogue()?, None)));
        Ok(Self { files: of_samples.chain(catalogues).collect::<Result<_>>()? })
    }

    fn file(&mut self, name: &str) -> Option<&mut CsvFile> {
        self.files.iter_mut().find(|file| file.name == name)
    }

    pub fn append(&mut self, step: u64, time: f64, rows: &[Row]) -> Result<()> {
        for row in rows {
            let file = self.file(row.table).expect("a declared table");
            match &row.label {
                Some(label) => file.pending.serialize((time, label, &row.values))?,
                None => file.pending.serialize((time, step, &row.values))?,
            }
        }
        Ok(())
    }

    /// Adds a row for each point, if the output is a catalogue.
    pub fn list(&mut self, output: &PointOutput, frame: &PointFrame) -> Result<()> {
        let Some(file) = self.file(&output.name) else { return Ok(()) };
        let each_array = |field: &Field| vec![field.element == Element::I32; field.components()];
        let are_whole: Vec<_> = output.fields.iter().flat_map(each_array).collect();
        for ((id, position), values) in frame.ids.iter().zip(&frame.positions).zip(frame.values.chunks(are_whole.len()))
        {
            let cell =
                |(value, is_whole): (&f64, &bool)| if *is_whole { value.to_string() } else { format!("{value:?}") };
            file.pending.serialize((
                frame.time,
                id,
                if output.has_positions() { &position[..] } else { &[] },
                values.iter().zip(&are_whole).map(cell).collect::<Vec<_>>(),
            ))?;
        }
        self.flush()
    }

    pub fn flush(&mut self) -> Result<()> {
        for CsvFile { path, file, length, pending, .. } in &mut self.files {
            let bytes = std::mem::replace(pending, csv::Writer::from_writer(Vec::new())).into_inner()?;
            // On a full disk the file still ends with a whole sample.
            file.write_all(&bytes).inspect_err(|_| drop(file.set_len(*length))).with_context(|| cannot_write(path))?;
            *length += bytes.len() as u64;
        }
        Ok(())
    }

    /// Puts the files on the disk, and returns their lengths.
    pub fn sync(&mut self) -> Result<BTreeMap<String, u64>> {
        self.flush()?;
        let sync = |file: &CsvFile| {
            file.file.sync_all().with_context(|| cannot_write(&file.path)).map(|()| (file.name.clone(), file.length))
        };
        self.files.iter().map(sync).collect()
    }

    /// Reads the files back, and plots them. The arguments go to whoever takes statistics.
    pub fn review(&mut self, average_from: f64, steady: bool) -> Result<Records> {
        self.flush()?;
        let review = |(file, table): (&CsvFile, &Table)| {
            let series = file.read(table).with_context(|| format!("cannot read {}", file.path.display()))?;
            file.plot(table, &series)?;
            Ok((table.name, series))
        };
        let of_samples = self.files.iter().filter_map(|file| Some((file, file.table.as_ref()?)));
        Ok(Records { tables: of_samples.map(review).collect::<Result<_>>()?, average_from, steady })
    }
}

impl CsvFile {
    fn read(&self, Table { label, columns, rows, .. }: &Table) -> Result<Vec<Series>> {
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

    fn plot(&self, Table { name, plotted, plotted_after, .. }: &Table, all: &[Series]) -> Result<()> {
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
    /// Whether the run stopped at a steady state.
    pub steady: bool,
}

impl Records {
    /// A series for each row that a sample adds to a table.
    pub fn of(&self, table: &str) -> &[Series] {
        self.tables.iter().find(|(name, _)| *name == table).map_or(&[], |(_, series)| series)
    }
}

/// One row of a table through a whole run, such as one body's forces.
pub struct Series {
    /// Empty if the table has no labels.
    pub label: String,
    /// Of each sample, in seconds.
    pub times: Vec<f64>,
    /// The headings of its columns.
    pub names: Vec<String>,
    columns: Vec<Vec<f64>>,
}

impl Series {
    /// A value for each of `times`. Panics if the table has no such column.
    pub fn column(&self, name: &str) -> &[f64] {
        &self.columns[self.names.iter().position(|known| *known == name).expect("a declared column")]
    }

    /// A column's value in the final sample.
    pub fn last(&self, name: &str) -> f64 {
        self.column(name)[self.times.len() - 1]
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// A cell of a CSV file that a spreadsheet shows as it is: what it would take for a formula gets an apostrophe.
pub fn as_text(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}").into() } else { text.into() }
}
