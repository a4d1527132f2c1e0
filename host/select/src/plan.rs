//! A request held against the first file: what to read, compute and write.

use crate::Request;
use crate::cuts::syntax::Term;
use crate::cuts::{Compiler, first_table, keys_of, missing_key};
use crate::output::{Format, Origin, OutputTable};
use crate::request::Expression;
use crate::scan::Scan;
use crate::store::{Element, Kind, Schema, Table, column_names};
use anyhow::{Context, Result, bail, ensure};
use hdf5::File;
use std::collections::HashSet;

/// Its numbers are steps of the scans' programs.
pub struct Plan {
    pub scan: Scan,
    pub cuts: Vec<usize>,
    pub weight: Option<usize>,
    /// Each one's value and weight.
    pub histograms: Vec<(usize, Option<usize>)>,
    /// It has a scan of its own, because it counts the rows that have no record too.
    pub exposure: Option<(Scan, usize)>,
    pub tables: Vec<OutputTable>,
    pub schemas: Vec<Schema>,
    /// The share of the file that the longest chunk covers.
    pub chunk_fraction: f64,
}

/// A column of the output, before its table's columns are numbered.
enum Wanted {
    Stored(String),
    Computed(usize),
}

impl Plan {
    pub fn new(request: &Request, format: Option<Format>, file: &File) -> Result<Self> {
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
            histograms.push((compiler.add(&histogram.value)?, own_weight.or(weight)));
        }
        let wanted = if format.is_some() { wanted_tables(request, format, file, &mut compiler)? } else { Vec::new() };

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
                // Else two blocks could both copy one of its rows.
                scan.unbroken_keys = scan.unbroken_keys.min(used.keys.len());
            }
            let (names, wanted): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
            schemas.push((used.name.clone(), names));
            let origin = |wanted| match wanted {
                Wanted::Stored(name) => Origin::Column(used.use_column(&name)),
                Wanted::Computed(step) => Origin::Step(step),
            };
            OutputTable { table, origins: wanted.into_iter().map(origin).collect() }
        };
        let tables: Vec<_> = wanted.into_iter().map(&mut number).collect();

        let exposure = request.exposure.as_ref().map(|exposure| exposure_scan(request, exposure, file)).transpose()?;
        let mut plan =
            Self { scan, cuts, weight, histograms, exposure, tables, schemas: Vec::new(), chunk_fraction: 0. };
        (plan.schemas, plan.chunk_fraction) = plan.try_out(file, schemas)?;
        Ok(plan)
    }

    /// Runs on no records, which shows faults of type, and the type of each computed column.
    fn try_out(&self, file: &File, names: Vec<(String, Vec<String>)>) -> Result<(Vec<Schema>, f64)> {
        let (mut block, mut schemas) = (self.scan.open(file)?, Vec::new());
        let chunk_fraction = block.chunk_fraction();
        self.tables.iter().try_for_each(|output| block.all_columns(output.table).map(drop))?;
        let results = self.scan.program.run(&block)?;
        self.cuts.iter().try_for_each(|&cut| results.with(cut, |cut| cut.truths().map(drop)))?;
        for (output, (name, names)) in self.tables.iter().zip(names) {
            let kind = |origin: &Origin| match *origin {
                Origin::Column(column) => Ok(block.column(output.table, column).0.kind.clone()),
                Origin::Step(step) => results.with(step, |vector| Ok(Kind::plain(Element::of(&vector.values)))),
            };
            let kinds = output.origins.iter().map(kind).collect::<Result<Vec<_>>>()?;
            schemas.push(Schema { name, columns: names.into_iter().zip(kinds).collect() });
        }
        Ok((schemas, chunk_fraction))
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
            columns.extend(column_names(file, &request.table)?.into_iter().map(stored));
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
            tables.push((table, column_names(file, name)?.into_iter().map(stored).collect()));
        }
    }
    Ok(tables)
}

/// The sum goes over the first table that the expression names.
fn exposure_scan(request: &Request, exposure: &Expression, file: &File) -> Result<(Scan, usize)> {
    // Each record would else add its event's exposure again.
    let is_summed = matches!(exposure.term, Term::Reduce(..));
    ensure!(!is_summed, "the exposure is summed over its table anyway, so name only what a row adds to it");
    let table = first_table(file, &request.table, &request.definitions, &exposure.term);
    let table = table.with_context(|| exposure.origin())?.unwrap_or_else(|| request.table.clone());
    let keys = keys_of(file, &table, &request.keys).unwrap_or_default();
    let mut compiler = Compiler::new(file, &table, keys, &request.definitions)?;
    let step = compiler.add(exposure)?;
    Ok((compiler.finish(&[step])?, step))
}
