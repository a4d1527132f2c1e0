//! Joining many files into one. Every thread of every rank reads and compresses, and the root stores the chunks.

mod events;
mod survey;

use crate::output::{Destination, Format};
use crate::request::checked_keys;
use crate::store::{Element, Kind, Packed, Schema, Table, TableWriter, rows_per_batch, with_file};
use crate::transport::{funnel, read_parcel, write_parcel};
use crate::{Files, Progress, bad_input};
use anyhow::{Context, Result, ensure};
use events::Events;
use rayon::prelude::*;
use rheon_comm::World;
use rheon_runtime::Agreement;
use serde::Serialize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use survey::{Layout, Survey};

const COMMAND: &str = "select concat";
/// In one thread's turn.
const MOST_BATCHES: usize = 4;

/// What a join made.
#[derive(Serialize)]
pub struct Joined {
    /// How many went in.
    pub files: usize,
    /// Distinct keys, counted file by file.
    pub events: usize,
    /// The column that numbers them.
    pub sequence: String,
    /// Each one's rows.
    pub tables: serde_json::Map<String, serde_json::Value>,
}

/// Joins all the tables, or `only` some. Rows that agree in `keys` are one event. Collective.
pub fn concat(
    files: &Files,
    keys: &[String],
    only: &[String],
    out: &Path,
    world: &World,
    progress: Progress,
) -> Result<Joined> {
    let keys = checked_keys(keys)?;
    let last = keys.last().ok_or_else(|| bad_input("--keys must name the columns that tell events apart"))?;
    let sequence = format!("{}.seq", last.trim_end_matches(".seq"));
    let out = Destination::new(out, COMMAND, files, world)?;
    ensure!(out.format == Format::Hdf5, bad_input(format!("--out {} must end in .h5", out.path.display())));
    let (layout, scalars) =
        world.agree(with_file(&files.paths()[0], |file| Layout::of(file, &keys, &sequence, only)))?;
    if world.is_root() {
        scalars.iter().for_each(|name| tracing::warn!("`{name}` is one value, not a column, so it is left out"));
        let keyless = layout.tables.iter().filter(|table| !table.has_keys);
        keyless.for_each(|table| tracing::warn!("`{}` lacks some of the keys, so it gets no `{sequence}`", table.name));
    }

    let lists = world.on_root(|| out.scratch())?;
    let survey =
        Survey::take(files, &layout, (&keys, &sequence), &out, lists.as_ref().map(|lists| lists.as_file()), world)?;
    let lists_path: PathBuf = world.share(lists.as_ref().map(|lists| lists.path().into()))?;
    let opened = std::fs::File::open(&lists_path)
        .with_context(|| format!("every rank must see the folder of {}", out.path.display()));
    let events = Events { lists: world.agree(opened)?, depth: keys.len() };
    let mut job =
        Job { files, layout: &layout, survey: &survey, events, keys: &keys, sequence: &sequence, schemas: Vec::new() };
    let turns: Vec<usize>;
    (job.schemas, turns) =
        world.share(world.on_root(|| (0..layout.tables.len()).map(|table| job.schema(table)).collect())?)?;

    let rows: Vec<_> = (0..turns.len()).map(|table| survey.rows(table)).collect();
    let tables = layout.tables.iter().zip(&rows).map(|(table, &rows)| (table.name.clone(), rows.into())).collect();
    let joined = Joined { files: files.paths().len(), events: survey.events(), sequence: sequence.clone(), tables };
    let mut written = world.on_root(|| {
        let file = out.scratch()?;
        Ok((
            TableWriter::create(file.path(), &job.schemas, &rows, &files.paths()[0])
                .with_context(|| out.cannot_write())?,
            file,
        ))
    })?;
    job.copy(&turns, written.as_mut().map(|(writer, _)| writer), &out, world, progress)?;
    let finish = |(writer, file): (TableWriter, _)| {
        writer.finish(COMMAND, &serde_json::to_value(&joined)?).with_context(|| out.cannot_write())?;
        out.commit(file)
    };
    world.agree(written.map_or(Ok(()), finish))?;
    Ok(joined)
}

struct Job<'a> {
    files: &'a Files,
    layout: &'a Layout,
    survey: &'a Survey,
    events: Events,
    keys: &'a [String],
    sequence: &'a str,
    schemas: Vec<Schema>,
}

impl Job<'_> {
    /// With the rows in a turn. Types come from a file in which the table has rows, as an empty one's are often arbitrary.
    fn schema(&self, number: usize) -> Result<(Schema, usize)> {
        let (named, first) = (&self.layout.tables[number], self.survey.sources(number, 0..1).next());
        with_file(&self.files.paths()[first.map_or(0, |(file, _)| file)], |file| {
            let mut table = Table::open(file, &named.name)?;
            table.add(&named.columns)?;
            let mut columns: Vec<_> =
                named.columns.iter().cloned().zip(table.columns.iter().map(|column| column.kind.clone())).collect();
            if named.has_keys {
                let row_shape =
                    columns.iter().find(|(name, _)| *name == self.keys[0]).expect("a key").1.row_shape.clone();
                columns.retain(|(name, _)| name != self.sequence);
                columns.push((self.sequence.into(), Kind { element: Element::I64, row_shape }));
            }
            let schema = Schema { name: named.name.clone(), copies: vec![true; columns.len()], columns };
            // A chunk that two turns share is decompressed by both.
            let (batch, chunk) =
                (rows_per_batch(&schema), table.columns.iter().map(|column| column.chunk_rows).max().unwrap_or(1));
            Ok((schema, batch * (2 * chunk).div_ceil(batch).min(MOST_BATCHES)))
        })
    }

    /// Collective.
    fn copy(
        &self,
        turns: &[usize],
        mut writer: Option<&mut TableWriter>,
        out: &Destination,
        world: &World,
        progress: Progress,
    ) -> Result<()> {
        let of_table = |(table, &turn): (usize, &usize)| {
            let rows = self.survey.rows(table);
            (0..rows).step_by(turn).map(move |start| (table, start..rows.min(start + turn)))
        };
        let (all, threads): (Vec<_>, _) =
            (turns.iter().enumerate().flat_map(of_table).collect(), rayon::current_num_threads());
        let (before, workers) = (world.total_before(threads), world.total(threads));
        for (number, round) in all.chunks(workers).enumerate() {
            let own = round.par_iter().skip(before).take(threads).map(|(table, rows)| self.pack(*table, rows.clone()));
            let own = world.agree(own.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>())?.concat();
            funnel(world, &own[..], own.len(), |stream| {
                while let Some(([table, column, first_row], bytes)) = read_parcel(stream)? {
                    let writer = writer.as_mut().expect("the root has it");
                    writer.put(&Packed { table, column, first_row, bytes }).with_context(|| out.cannot_write())?;
                }
                Ok(())
            })?;
            progress((1000 * (number * workers + round.len()) / all.len()) as u64);
        }
        Ok(())
    }

    /// Some rows of a joined table, as parcels of chunks.
    fn pack(&self, number: usize, rows: Range<usize>) -> Result<Vec<u8>> {
        let (named, schema) = (&self.layout.tables[number], &self.schemas[number]);
        let place = |name: &String| named.columns.iter().position(|column| column == name).expect("one of the table's");
        let mut columns: Vec<_> = schema.columns.iter().map(|(_, kind)| kind.element.no_values()).collect();
        for (source, own) in self.survey.sources(number, rows.clone()) {
            with_file(&self.files.paths()[source], |file| {
                let mut table = Table::open(file, &named.name)?;
                table.add(&named.columns)?;
                ensure!(own.end <= table.rows(), "it changed while it was read");
                table.load(|_| true, own.clone())?;
                for (values, (name, kind)) in columns.iter_mut().zip(&schema.columns) {
                    if named.has_keys && name == self.sequence {
                        let keys: Vec<_> =
                            self.keys.iter().map(|key| table.columns[place(key)].get(own.clone())).collect();
                        values.extend(&self.events.numbers(self.survey.events_of(source), &keys)?.into());
                    } else {
                        let column = &table.columns[place(name)];
                        column.check_kind(kind)?;
                        values.extend(&column.get(own.clone()));
                    }
                }
                Ok(())
            })?;
        }
        let chunks = Packed::batch(schema, self.survey.rows(number), [number, rows.start], &columns);
        let mut parcels = Vec::new();
        chunks.iter().try_for_each(|chunk| {
            write_parcel(&mut parcels, [chunk.table, chunk.column, chunk.first_row], &chunk.bytes)
        })?;
        Ok(parcels)
    }
}
