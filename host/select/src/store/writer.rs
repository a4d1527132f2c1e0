//! A new file of tables. Any thread of any rank packs the chunks, and one stores them.

use super::{Element, Explained, Kind, ROOT, Schema, chunks, ffi};
use crate::transport::{decode, encode};
use crate::values::Values;
use anyhow::Result;
use hdf5::types::VarLenUnicode;
use hdf5::{Dataset, Extent, File, SimpleExtents};
use rayon::prelude::*;
use std::path::Path;

const VERSION: (&str, i32) = ("rheon_format_version", 1);
/// Which of Rheon's commands wrote a file.
const COMMAND: &str = "rheon_command";
/// That command's report, as JSON.
const REPORT: &str = "rheon_report";

const MOST_CHUNK_ROWS: usize = 1 << 17;
const CHUNK_BYTES: usize = 1 << 20;
const BATCH_BYTES: usize = 32 << 20;

fn rows_within(bytes: usize, row_bytes: usize) -> usize {
    1 << (bytes / row_bytes.max(1)).clamp(1, MOST_CHUNK_ROWS).ilog2()
}

/// How many of a table's rows are packed at once. It is a whole number of each column's chunks.
pub fn rows_per_batch(table: &Schema) -> usize {
    rows_within(BATCH_BYTES, table.columns.iter().map(|(_, kind)| kind.row_bytes()).sum())
}

fn chunk_rows(table: &Schema, kind: &Kind, rows: usize) -> usize {
    rows_within(CHUNK_BYTES, kind.row_bytes()).min(rows_per_batch(table)).min(rows.max(1))
}

/// Rows of one column as they are stored: a compressed chunk of numbers, or text.
pub struct Packed {
    pub table: usize,
    pub column: usize,
    pub first_row: usize,
    pub bytes: Vec<u8>,
}

impl Packed {
    /// The chunks of a batch's columns, packed on all threads. The table will have so many `rows` in all.
    pub fn batch(schema: &Schema, rows: usize, [table, first_row]: [usize; 2], columns: &[Values]) -> Vec<Self> {
        let pack = |(column, values)| Self::of_column(schema, rows, [table, column, first_row], values);
        columns.par_iter().enumerate().with_max_len(1).flat_map_iter(pack).collect()
    }

    fn of_column(schema: &Schema, rows: usize, [table, column, first_row]: [usize; 3], values: &Values) -> Vec<Self> {
        let kind = &schema.columns[column].1;
        let (step, width) = (chunk_rows(schema, kind, rows), kind.width());
        let pack = |row: usize| {
            let part = values.slice(row * width..values.len().min((row + step) * width));
            let bytes = match part.bytes() {
                Some(numbers) => chunks::deflate(numbers, kind.element.bytes(), step * kind.row_bytes()),
                None => encode(&part).into(),
            };
            Self { table, column, first_row: first_row + row, bytes }
        };
        (0..values.len() / width).step_by(step).map(pack).collect()
    }
}

pub struct TableWriter<'a> {
    file: File,
    tables: &'a [Schema],
    /// The columns of the table last written to. Thousands of open datasets would take much memory.
    open: Option<(usize, Vec<Dataset>)>,
}

impl<'a> TableWriter<'a> {
    /// Tables and columns get the attributes of their namesakes in `pattern`.
    pub fn create(path: &Path, tables: &'a [Schema], rows: &[usize], pattern: &Path) -> Result<Self> {
        let create = || {
            let (file, pattern) = (File::create(path)?, File::open(pattern)?);
            for (table, &rows) in tables.iter().zip(rows) {
                // It is there already if it is the root, or holds an earlier table.
                let group = file.group(&table.name).or_else(|_| file.create_group(&table.name))?;
                let original = pattern.group(&table.name).ok();
                original
                    .iter()
                    .filter(|_| table.name != ROOT)
                    .try_for_each(|original| ffi::copy_attributes(original, &group))?;
                for ((name, kind), &is_copy) in table.columns.iter().zip(&table.copies) {
                    // A chunk may be longer than an empty dataset only if that can grow.
                    let extents = [Extent::resizable(rows)].into_iter().chain(kind.row_shape.iter().map(Extent::from));
                    let mut builder = group
                        .new_dataset_builder()
                        .obj_track_times(false)
                        .chunk(kind.shape(chunk_rows(table, kind, rows)));
                    if kind.element != Element::Text {
                        builder = builder.shuffle().deflate(chunks::DEFLATE_LEVEL);
                    }
                    let builder = builder.empty_as(&ffi::native_type(kind.element)?.to_descriptor()?);
                    let dataset = builder.shape(SimpleExtents::from_vec(extents.collect())).create(name.as_str())?;
                    let original = original.as_ref().filter(|_| is_copy).and_then(|table| table.dataset(name).ok());
                    original.iter().try_for_each(|original| ffi::copy_attributes(original, &dataset))?;
                }
            }
            Ok(file)
        };
        Ok(Self { file: create().explained()?, tables, open: None })
    }

    pub fn put(&mut self, Packed { table, column, first_row, bytes }: &Packed) -> Result<()> {
        let schema = &self.tables[*table];
        if self.open.as_ref().is_none_or(|(open, _)| open != table) {
            let group = self.file.group(&schema.name).explained()?;
            let datasets = schema.columns.iter().map(|(name, _)| group.dataset(name).explained());
            self.open = Some((*table, datasets.collect::<Result<_>>()?));
        }
        let (dataset, kind) = (&self.open.as_ref().expect("just opened").1[*column], &schema.columns[*column].1);
        if kind.element != Element::Text {
            return ffi::write_chunk(dataset, *first_row, bytes).explained();
        }
        let mut values = kind.element.no_values();
        decode(bytes, &mut values);
        let Values::Text(texts) = values else { unreachable!("the element is text") };
        ffi::write_texts(dataset, kind, *first_row..first_row + texts.len() / kind.width(), &texts).explained()
    }

    pub fn finish(self, command: &str, report: &serde_json::Value) -> Result<()> {
        let Self { file, open, .. } = self;
        drop(open);
        for (name, text) in [(COMMAND, command), (REPORT, &report.to_string())] {
            let text: VarLenUnicode = text.parse()?;
            file.new_attr::<VarLenUnicode>()
                .create(name)
                .and_then(|attribute| attribute.write_scalar(&text))
                .explained()?;
        }
        file.new_attr::<i32>()
            .create(VERSION.0)
            .and_then(|attribute| attribute.write_scalar(&VERSION.1))
            .explained()?;
        // Dropping the file would hide a full disk.
        file.flush().and_then(|()| file.close()).explained()
    }
}

/// The command that made this file, if one of Rheon's did.
pub fn written_by(path: &Path) -> Option<String> {
    Some(File::open(path).ok()?.attr(COMMAND).ok()?.read_scalar::<VarLenUnicode>().ok()?.into())
}
