//! The file of selected rows. Each thread spools its own, and the root then writes them in order.

mod csv;
mod parquet;
mod rows;

pub use rows::{Origin, OutputTable};

use crate::files::{ENDINGS, ending};
use crate::store::{Packed, Schema, TableWriter, rows_per_batch, written_by};
use crate::transport::{Spooled, decode, encode, read_parcel, write_parcel};
use crate::values::Values;
use crate::{Files, bad_input};
use anyhow::{Context, Result, bail, ensure};
use rheon_comm::World;
use rheon_runtime::Agreement;
use std::fs::Permissions;
use std::io::{self, BufRead, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Hdf5,
    Parquet,
    Csv,
}

pub struct Destination {
    pub path: PathBuf,
    pub format: Format,
    command: &'static str,
}

impl Destination {
    /// Refuses a path that cannot be written, or where data would be lost. Collective.
    pub fn new(path: &Path, command: &'static str, inputs: &Files, world: &World) -> Result<Self> {
        let (shown, format) = (
            path.display(),
            match &*ending(path) {
                "parquet" => Format::Parquet,
                "csv" => Format::Csv,
                ending if ENDINGS.contains(&ending) => Format::Hdf5,
                _ => bail!(bad_input(format!("--out {} must end in .h5, .parquet or .csv", path.display()))),
            },
        );
        let destination = Self { path: path.into(), format, command };
        let check = || {
            ensure!(!inputs.include(path), "--out {shown} is one of the inputs");
            let is_among_inputs = format == Format::Hdf5 && inputs.include(&destination.folder());
            ensure!(
                !is_among_inputs,
                "--out {shown} is in a folder of inputs, and would count as one of them next time"
            );
            ensure!(destination.folder().is_dir(), "cannot write {shown}, as its folder is not there");
            ensure!(!path.is_dir(), "--out {shown} is a folder");
            // `--out *.h5` would else take the first of the data.
            let is_foreign = format == Format::Hdf5 && path.exists() && written_by(path).as_deref() != Some(command);
            ensure!(
                !is_foreign,
                "{shown} is there, and `rheon {command}` did not write it; remove it, or choose another --out"
            );
            destination.scratch().map(drop)
        };
        world.on_root(|| check().map_err(bad_input))?;
        Ok(destination)
    }

    pub fn folder(&self) -> PathBuf {
        self.path.with_file_name(".")
    }

    pub fn cannot_write(&self) -> String {
        format!("cannot write {}", self.path.display())
    }

    /// A file beside it, which is removed when dropped.
    pub fn scratch(&self) -> Result<NamedTempFile> {
        let file = tempfile::Builder::new()
            .prefix(".rheon.partial-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(self.folder());
        file.map_err(|error| io::Error::from(error.kind())).with_context(|| self.cannot_write())
    }

    /// Gives a file that is whole its name.
    pub fn commit(&self, file: NamedTempFile) -> Result<()> {
        file.as_file()
            .sync_all()
            .and_then(|()| Ok(file.persist(&self.path).map(drop)?))
            .with_context(|| self.cannot_write())
    }

    pub fn spool(&self, tables: &[Schema]) -> Spool {
        Spool { format: self.format, bytes: Spooled::new(self.folder()), rows: vec![0; tables.len()] }
    }

    /// Collective.
    pub fn write_selection(
        &self,
        tables: &[Schema],
        spools: Vec<Spool>,
        report: &serde_json::Value,
        pattern: &Path,
        world: &World,
    ) -> Result<()> {
        let _span = tracing::debug_span!("write").entered();
        let rows: Vec<_> =
            (0..tables.len()).map(|table| world.total(spools.iter().map(|spool| spool.rows[table]).sum())).collect();
        Spooled::funnel(world, spools.into_iter().map(|spool| spool.bytes).collect(), |stream| {
            let mut file = self.scratch()?;
            let written = match self.format {
                Format::Csv => csv::write(&tables[0], stream, file.as_file_mut()),
                Format::Parquet => parquet::write(&tables[0], stream, report, file.as_file_mut()),
                Format::Hdf5 => TableWriter::create(file.path(), tables, &rows, pattern)
                    .and_then(|writer| write_tables(writer, tables, &rows, stream))
                    .and_then(|writer| writer.finish(self.command, report)),
            };
            written.with_context(|| self.cannot_write())?;
            self.commit(file)
        })
    }
}

/// One thread's rows: lines of CSV, or a parcel for each column of each block.
pub struct Spool {
    format: Format,
    bytes: Spooled,
    /// Of each table.
    rows: Vec<usize>,
}

impl Spool {
    pub fn add(&mut self, table: usize, schema: &Schema, columns: &[Values]) -> Result<()> {
        self.rows[table] += rows_in(schema, columns);
        match self.format {
            Format::Csv => self.bytes.write_all(&csv::lines(schema, columns)?),
            _ => (0..)
                .zip(columns)
                .try_for_each(|(column, values)| write_parcel(&mut self.bytes, [table, column], &encode(values))),
        }
        .context("cannot keep the selected rows beside --out")
    }
}

fn rows_in(schema: &Schema, columns: &[Values]) -> usize {
    columns.last().zip(schema.columns.last()).map_or(0, |(values, (_, kind))| values.len() / kind.width())
}

/// Gathers the spooled parcels into batches of each table, and hands those on.
fn for_each_batch(
    tables: &[Schema],
    stream: &mut dyn BufRead,
    mut take: impl FnMut(usize, &[Values]) -> Result<()>,
) -> Result<()> {
    let mut pending: Vec<Vec<_>> =
        tables.iter().map(|table| table.columns.iter().map(|(_, kind)| kind.element.no_values()).collect()).collect();
    let mut hand_on = |table: usize, columns: &mut [Values], rows: usize| {
        let counts = || tables[table].columns.iter().map(|(_, kind)| rows * kind.width());
        take(table, &columns.iter().zip(counts()).map(|(values, count)| values.slice(0..count)).collect::<Vec<_>>())?;
        columns.iter_mut().zip(counts()).for_each(|(values, count)| values.drop_first(count));
        anyhow::Ok(())
    };
    let batches: Vec<_> = tables.iter().map(rows_per_batch).collect();
    while let Some(([table, column], bytes)) = read_parcel(stream)? {
        decode(&bytes, &mut pending[table][column]);
        while rows_in(&tables[table], &pending[table]) >= batches[table] {
            hand_on(table, &mut pending[table], batches[table])?;
        }
    }
    for (table, columns) in pending.iter_mut().enumerate() {
        match rows_in(&tables[table], columns) {
            0 => {}
            rows => hand_on(table, columns, rows)?,
        }
    }
    Ok(())
}

fn write_tables<'a>(
    mut writer: TableWriter<'a>,
    tables: &[Schema],
    rows: &[usize],
    stream: &mut dyn BufRead,
) -> Result<TableWriter<'a>> {
    let mut written = vec![0; tables.len()];
    for_each_batch(tables, stream, |table, columns| {
        let chunks = Packed::batch(&tables[table], rows[table], [table, written[table]], columns);
        written[table] += rows_in(&tables[table], columns);
        chunks.iter().try_for_each(|chunk| writer.put(chunk))
    })?;
    Ok(writer)
}
