//! A request held against one of the files: what to read, compute and write.

use crate::cuts::{Compiler, first_table, keys_of, missing_key};
use crate::output::{Format, Origin, OutputTable};
use crate::request::Expression;
use crate::scan::Scan;
use crate::store::{Element, Kind, Schema, Table, full_name, list_table, with_file};
use crate::{Files, Request};
use anyhow::{Context, Result, bail, ensure};
use hdf5::File;
use rheon_comm::World;
use rheon_runtime::Agreement;
use std::collections::HashSet;

/// The output's types come from the file with the fewest empty tables, among so many.
const FILES_TRIED: usize = 256;
/// Files may repeat each other's keys, so the tables of an output need this to match their rows again.
const FILE_NUMBER: &str = "file.seq";

/// Its numbers are steps of the scans' programs.
pub struct Plan {
    pub scan: Scan,
    pub cuts: Vec<usize>,
    pub weight: Option<usize>,
    /// Each one's value, and its weight if it has its own.
    pub histograms: Vec<(usize, Option<usize>)>,
    /// It has a scan of its own, because it counts the rows that have no record too.
    pub exposure: Option<(Scan, usize)>,
    pub tables: Vec<OutputTable>,
    pub schemas: Vec<Schema>,
    /// The share of the file that the longest chunk covers.
    pub chunk_fraction: f64,
    /// Which file it was made from.
    pub pattern: usize,
    empty_tables: usize,
}

/// A column of the output, before its table's columns are numbered.
enum Wanted {
    Stored(String),
    Computed(usize),
    FileNumber,
}

impl Plan {
    /// Collective.
    pub fn new(request: &Request, format: Option<Format>, files: &Files, world: &World) -> Result<Self> {
        let of_file = |pattern: usize| {
            with_file(&files.paths()[pattern], |file| {
                Ok(Self { pattern, ..Self::of_file(request, format, file, files.paths().len() > 1)? })
            })
        };
        let search = || {
            let mut best = of_file(0)?;
            for other in (1..files.paths().len().min(FILES_TRIED)).filter(|_| format.is_some()) {
                if best.empty_tables > 0 {
                    best = std::cmp::min_by_key(best, of_file(other)?, |plan| plan.empty_tables);
                }
            }
            Ok(best)
        };
        let roots = world.on_root(search)?;
        let pattern = world.share(roots.as_ref().map(|plan| plan.pattern))?;
        world.agree(roots.map_or_else(|| of_file(pattern), Ok))
    }

    fn of_file(request: &Request, format: Option<Format>, file: &File, has_others: bool) -> Result<Self> {
        let mut compiler = Compiler::new(file, &request.table, &request.keys, &request.definitions)?;
        let main = Table::open(file, &request.table)?;
        if let Some(key) = request.keys.iter().find(|key| !main.has(key)) {
            bail!(missing_key(file, &request.table, key)?);
        }
        let cuts = request.cuts.iter().map(|cut| compiler.add(cut)).collect::<Result<Vec<_>>>()?;
        let weight = request.weight.as_ref().map(|weight| compiler.add(weight)).transpose()?;
        let mut histograms = Vec::new();
        for histogram in &request.histograms {
            let own_weight = histogram.weight.as_ref().map(|weight| compiler.add(weight)).transpose()?;
            histograms.push((compiler.add(&histogram.value)?, own_weight));
        }
        let mut wanted =
            if format.is_some() { wanted_tables(request, format, file, &mut compiler)? } else { Vec::new() };
        if has_others && wanted.len() > 1 {
            let is_taken =
                |name: &String| wanted.iter().flat_map(|(_, columns)| columns).any(|(taken, _)| taken == name);
            let name = (0..)
                .map(|more| FILE_NUMBER.to_owned() + &".seq".repeat(more))
                .find(|name| !is_taken(name))
                .expect("a free one");
            wanted.iter_mut().for_each(|(_, columns)| columns.push((name.clone(), Wanted::FileNumber)));
        }

        let computed = wanted
            .iter()
            .flat_map(|(_, columns)| columns)
            .filter_map(|(_, wanted)| if let Wanted::Computed(step) = wanted { Some(*step) } else { None });
        let of_histograms = histograms.iter().flat_map(|&(value, weight)| [Some(value), weight]).flatten();
        let mut scan = compiler
            .finish(&cuts.iter().copied().chain(weight).chain(of_histograms).chain(computed).collect::<Vec<_>>())?;
        let mut schemas = Vec::new();
        let mut number = |(table, columns): (usize, Vec<(String, Wanted)>)| {
            let used = &mut scan.tables[table];
            if table > 0 {
                // Else two parts could both copy one of its rows.
                scan.unbroken_keys = scan.unbroken_keys.min(used.keys.len());
            }
            let (names, wanted): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
            schemas.push((used.name.clone(), names));
            let origin = |wanted| match wanted {
                Wanted::Stored(name) => Origin::Column(used.use_column(&name)),
                Wanted::Computed(step) => Origin::Step(step),
                Wanted::FileNumber => Origin::FileNumber,
            };
            OutputTable { table, origins: wanted.into_iter().map(origin).collect() }
        };
        let tables: Vec<_> = wanted.into_iter().map(&mut number).collect();

        let exposure = request.exposure.as_ref().map(|exposure| exposure_scan(request, exposure, file)).transpose()?;
        let mut plan = Self {
            scan,
            cuts,
            weight,
            histograms,
            exposure,
            tables,
            schemas: Vec::new(),
            chunk_fraction: 0.,
            pattern: 0,
            empty_tables: 0,
        };
        plan.try_out(file, schemas)?;
        Ok(plan)
    }

    /// Runs on no records, which shows the type of each computed column.
    fn try_out(&mut self, file: &File, names: Vec<(String, Vec<String>)>) -> Result<()> {
        let mut block = self.scan.open(file)?;
        (self.chunk_fraction, self.empty_tables) = (block.chunk_fraction(), block.empty_tables());
        self.tables.iter().try_for_each(|output| block.all_columns(output.table).map(drop))?;
        let results = self.scan.program.run(&block)?;
        for (output, (name, names)) in self.tables.iter().zip(names) {
            let kind = |origin: &Origin| match *origin {
                Origin::Column(column) => Ok(block.column(output.table, column).0.kind.clone()),
                Origin::Step(step) => results.with(step, |vector| Ok(Kind::plain(Element::of(&vector.values)))),
                Origin::FileNumber => Ok(Kind::plain(Element::I64)),
            };
            let kinds = output.origins.iter().map(kind).collect::<Result<Vec<_>>>()?;
            let own = &self.scan.tables[output.table].columns;
            let is_copy =
                |(origin, name): (&Origin, &String)| matches!(*origin, Origin::Column(column) if own[column] == *name);
            let copies = output.origins.iter().zip(&names).map(is_copy).collect();
            self.schemas.push(Schema { name, columns: names.into_iter().zip(kinds).collect(), copies });
        }
        Ok(())
    }
}

type WantedTable = (usize, Vec<(String, Wanted)>);

fn wanted_tables(
    request: &Request,
    format: Option<Format>,
    file: &File,
    compiler: &mut Compiler,
) -> Result<Vec<WantedTable>> {
    let stored = |name: String| (name.clone(), Wanted::Stored(name));
    let mut columns: Vec<_> = request.keys.iter().cloned().map(stored).collect();
    for column in if request.columns.is_empty() { &[None] } else { &request.columns[..] } {
        let Some((expression, name)) = column else {
            columns.extend(whole_table(file, &request.table)?.into_iter().map(stored));
            continue;
        };
        let (own_name, wanted) = match compiler.own_column(&expression.term)? {
            Some(column) => stored(column),
            None => (expression.text.clone(), Wanted::Computed(compiler.add(expression)?)),
        };
        columns.push((name.clone().unwrap_or(own_name), wanted));
    }
    // A column that is asked for twice, as a key is by `*`, is written once.
    let (mut names, mut plain) = (HashSet::new(), HashSet::new());
    columns
        .retain(|(name, wanted)| !matches!(wanted, Wanted::Stored(own) if own == name) || plain.insert(name.clone()));
    for (name, _) in &columns {
        ensure!(names.insert(name), "two columns would be called `{name}`; give one another name with `as`");
        let is_fit = format != Some(Format::Hdf5) || !(name.is_empty() || name == "." || name.contains('/'));
        ensure!(is_fit, "HDF5 cannot call a column `{name}`; give it a name with `as`");
    }

    let mut tables = vec![(0, columns)];
    for name in request.also.iter().filter(|&name| *name != request.table) {
        ensure!(format == Some(Format::Hdf5), "only an HDF5 file can hold a second table, such as `{name}`");
        let table = compiler.join(name)?;
        if tables.iter().all(|&(other, _)| other != table) {
            tables.push((table, whole_table(file, name)?.into_iter().map(stored).collect()));
        }
    }
    Ok(tables)
}

fn whole_table(file: &File, table: &str) -> Result<Vec<String>> {
    let (columns, scalars): (Vec<_>, Vec<_>) =
        list_table(file, table)?.into_iter().partition(|column| column.rows.is_some());
    scalars
        .iter()
        .for_each(|scalar| tracing::debug!("`{}` is no column, so it is left out", full_name(table, &scalar.name)));
    Ok(columns.into_iter().map(|column| column.name).collect())
}

/// The sum goes over the first table that the expression names.
fn exposure_scan(request: &Request, exposure: &Expression, file: &File) -> Result<(Scan, usize)> {
    let named =
        first_table(file, &request.table, &request.definitions, &exposure.term).with_context(|| exposure.origin())?;
    let table = named.as_ref().unwrap_or(&request.table);
    let keys = keys_of(file, table, &request.keys).unwrap_or_default();
    let mut compiler = Compiler::new(file, table, keys, &request.definitions)?;
    let step = compiler.add(exposure)?;
    let scan = compiler.finish(&[step])?;
    // Each record would else add its event's exposure again.
    let is_summed = named.is_none() && scan.program.reduces();
    ensure!(!is_summed, "the exposure is summed over its table anyway, so name only what a row adds to it");
    Ok((scan, step))
}
