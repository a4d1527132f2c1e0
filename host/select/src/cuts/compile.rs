//! From terms to a program, and to the list of columns that it reads.

use super::names::{check_table, find_column, is_table, no_such_column};
use super::program::{Action, Program, Step};
use super::reduce::Reduction;
use super::syntax::{MOST_DEPTH, Name, Term};
use crate::request::Expression;
use crate::scan::{Scan, TableUse};
use crate::store::{Table, list_table};
use crate::values::Values;
use anyhow::{Context, Result, anyhow, bail, ensure};
use hdf5::File;
use std::collections::{BTreeMap, HashMap};

const MOST_STEPS: usize = 200_000;

/// Named cuts and variables.
pub type Definitions = BTreeMap<String, Term>;

/// What a step has a value for.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Literal,
    Records,
    Rows(usize),
    Pairs(usize),
}

/// Where a term stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Within {
    Record,
    /// A reduction that has not yet met another table than the records' own.
    AnyTable,
    Table(usize),
}

/// A name, the number of one of its values, and where it stands.
type Mention = (Name, Option<usize>, Within);

pub struct Compiler<'a> {
    file: &'a File,
    keys: &'a [String],
    definitions: &'a Definitions,
    scan: Scan,
    scopes: Vec<Scope>,
    /// The step of each name that was met, and where it left the term.
    met: HashMap<Mention, (usize, Within)>,
    expanding: Vec<&'a str>,
    depth: usize,
}

impl<'a> Compiler<'a> {
    /// The rows of the table `main` are the records. Names are looked up in `file`.
    pub fn new(file: &'a File, main: &str, keys: &'a [String], definitions: &'a Definitions) -> Result<Self> {
        check_table(file, main)?;
        let scan = Scan { tables: vec![TableUse::new(main)], program: Program::default(), unbroken_keys: keys.len() };
        Ok(Self {
            file,
            keys,
            definitions,
            scan,
            scopes: Vec::new(),
            met: HashMap::new(),
            expanding: Vec::new(),
            depth: 0,
        })
    }

    /// The step that gives the expression's value for each record.
    pub fn add(&mut self, expression: &Expression) -> Result<usize> {
        self.scan.program.origins.push(expression.origin());
        // So that a fault is not blamed on another expression that has the same name in it.
        self.met.retain(|(name, ..), _| self.definitions.contains_key(&name.text));
        self.compile(&expression.term, &mut Within::Record).map_err(|error| blamed(error, expression.origin()))
    }

    /// The column of the main table that a term is, if it is just that.
    pub fn own_column(&self, term: &Term) -> Result<Option<String>> {
        let (Term::Name(name, None), main) = (term, &self.scan.tables[0].name) else { return Ok(None) };
        let found = if self.definitions.contains_key(&name.text) { None } else { find_column(self.file, main, name)? };
        Ok(found.filter(|(table, _)| table == main).map(|(_, column)| column.into()))
    }

    /// The number of a table whose rows are matched with the records.
    pub fn join(&mut self, name: &str) -> Result<usize> {
        if let Some(before) = self.scan.tables[1..].iter().position(|table| table.name == name) {
            return Ok(before + 1);
        }
        check_table(self.file, name)?;
        let main = &mut self.scan.tables[0];
        ensure!(
            !self.keys.is_empty(),
            "--keys must name the columns that match rows of `{name}` with those of `{}`",
            main.name
        );
        main.use_keys(self.keys);
        let mut table = TableUse::new(name);
        table.use_keys(keys_of(self.file, name, self.keys)?);
        self.scan.tables.push(table);
        Ok(self.scan.tables.len() - 1)
    }

    /// With these steps as its results. Columns that are added later are read only on request.
    pub fn finish(mut self, results: &[usize]) -> Result<Scan> {
        self.scan.program.keep(results);
        self.scan.tables.iter_mut().for_each(|table| table.always_read = table.columns.len());
        let main = &mut self.scan.tables[0];
        if main.columns.is_empty() {
            // It takes one column to know the length.
            let first = match self.keys.first() {
                Some(key) => Some(key.clone()),
                None => list_table(self.file, &main.name)?
                    .into_iter()
                    .find(|column| column.kind.is_some())
                    .map(|column| column.name),
            };
            main.columns.push(first.with_context(|| format!("`{}` has no columns", main.name))?);
        }
        Ok(self.scan)
    }

    fn push(&mut self, action: Action, operands: Vec<usize>, scope: Scope) -> Result<usize> {
        let Program { steps, origins, .. } = &mut self.scan.program;
        ensure!(steps.len() < MOST_STEPS, "the cuts take more than {MOST_STEPS} operations");
        steps.push(Step { action, operands, origin: origins.len() - 1 });
        self.scopes.push(scope);
        Ok(steps.len() - 1)
    }

    fn literal(&mut self, values: Values<'static>) -> Result<usize> {
        self.push(Action::Literal(values), Vec::new(), Scope::Literal)
    }

    fn compile(&mut self, term: &Term, within: &mut Within) -> Result<usize> {
        self.depth += 1;
        ensure!(self.depth <= MOST_DEPTH, "operations and variables are nested more than {MOST_DEPTH} deep");
        let step = match term {
            Term::Literal(values) => self.literal(values.clone())?,
            Term::Null => self.push(Action::Null, Vec::new(), Scope::Literal)?,
            Term::Name(name, item) => self.name(name, *item, within)?,
            Term::Apply(operation, operands) => {
                let operands = self.compile_all(operands, within)?;
                let (operands, scope) = self.align(operands, Scope::Literal)?;
                self.push(Action::Apply(operation.clone()), operands, scope)?
            }
            Term::Reduce(how, operands) => self.reduce(*how, operands)?,
        };
        self.depth -= 1;
        Ok(step)
    }

    fn compile_all(&mut self, terms: &[Term], within: &mut Within) -> Result<Vec<usize>> {
        terms.iter().map(|term| self.compile(term, within)).collect()
    }

    /// Brings steps to one scope, which covers `least`.
    fn align(&mut self, steps: Vec<usize>, least: Scope) -> Result<(Vec<usize>, Scope)> {
        let common = steps.iter().fold(least, |common, &step| match (common, self.scopes[step]) {
            (Scope::Literal, scope) | (scope, Scope::Literal) => scope,
            (a, b) if a == b => a,
            (Scope::Rows(table) | Scope::Pairs(table), _) | (_, Scope::Rows(table) | Scope::Pairs(table)) => {
                Scope::Pairs(table)
            }
            (Scope::Records, Scope::Records) => Scope::Records,
        });
        if let Scope::Pairs(table) = common {
            self.scan.tables[table].is_paired = true;
        }
        let bring = |step: usize| match (self.scopes[step], common) {
            (Scope::Records, Scope::Pairs(table)) => self.push(Action::RecordsToPairs(table), vec![step], common),
            (Scope::Rows(_), Scope::Pairs(table)) => self.push(Action::RowsToPairs(table), vec![step], common),
            _ => Ok(step),
        };
        Ok((steps.into_iter().map(bring).collect::<Result<_>>()?, common))
    }

    fn reduce(&mut self, how: Reduction, terms: &[Term]) -> Result<usize> {
        let mut within = Within::AnyTable;
        let mut operands = match terms {
            [Term::Name(name, None), filter @ ..] if how == Reduction::Count && is_table(self.file, &name.text) => {
                within = Within::Table(self.join(&name.text)?);
                [vec![self.literal(vec![true].into())?], self.compile_all(filter, &mut within)?].concat()
            }
            _ => self.compile_all(terms, &mut within)?,
        };
        if within == Within::AnyTable {
            ensure!(
                self.scopes[operands[0]] != Scope::Literal,
                "a function over rows needs a column, or a table as in count(TABLE)"
            );
            // It goes over the records that share their keys.
            within = Within::Table(self.join(&self.scan.tables[0].name.clone())?);
            operands = self.compile_all(terms, &mut within)?;
        }
        let Within::Table(table) = within else { unreachable!("a table was chosen") };
        let (operands, scope) = self.align(operands, Scope::Rows(table))?;
        self.push(Action::Reduce { how, table, over_pairs: scope == Scope::Pairs(table) }, operands, Scope::Records)
    }

    fn name(&mut self, name: &Name, item: Option<usize>, within: &mut Within) -> Result<usize> {
        // In its own definition, a name is the column that it hides.
        let is_expanding = self.expanding.last() == Some(&name.text.as_str());
        ensure!(
            is_expanding || !self.expanding.contains(&name.text.as_str()),
            "`{}` is defined through itself",
            name.text
        );
        let key = (name.clone(), item, *within);
        if let Some(&(step, after)) = self.met.get(&key).filter(|_| !is_expanding) {
            *within = after;
            return Ok(step);
        }
        let (main, text) = (self.scan.tables[0].name.clone(), &name.text);
        let step = if let Some((name, term)) =
            self.definitions.get_key_value(text).filter(|_| !is_expanding && item.is_none())
        {
            self.expanding.push(name);
            let step = self.compile(term, within);
            self.expanding.pop();
            step.map_err(|error| blamed(error, format!("in `{name}`")))?
        } else if let Some((table, column)) = find_column(self.file, &main, name)? {
            self.column(table, column, item, within)?
        } else {
            match text.to_lowercase().as_str() {
                _ if is_expanding => bail!("`{text}` is defined through itself"),
                "pi" => self.literal(vec![std::f64::consts::PI].into())?,
                "inf" => self.literal(vec![f64::INFINITY].into())?,
                "nan" => self.literal(vec![f64::NAN].into())?,
                _ => bail!(no_such_column(self.file, text, None, self.definitions.keys().map(String::as_str))?),
            }
        };
        if !is_expanding {
            self.met.insert(key, (step, *within));
        }
        Ok(step)
    }

    fn column(&mut self, table: &str, column: &str, item: Option<usize>, within: &mut Within) -> Result<usize> {
        let is_gone_over = matches!(*within, Within::Table(own) if self.scan.tables[own].name == table);
        let table = if table == self.scan.tables[0].name && !is_gone_over { 0 } else { self.join(table)? };
        let read = Action::Read { table, column: self.scan.tables[table].use_column(column), item };
        if table == 0 {
            return self.push(read, Vec::new(), Scope::Records);
        }
        let rows = self.push(read, Vec::new(), Scope::Rows(table))?;
        if is_gone_over || *within == Within::AnyTable {
            *within = Within::Table(table);
            return Ok(rows);
        }
        self.push(Action::LookUp(table), vec![rows], Scope::Records)
    }
}

/// Names only the innermost of the expressions around a fault.
fn blamed(error: anyhow::Error, origin: String) -> anyhow::Error {
    if error.chain().len() > 1 { error } else { error.context(origin) }
}

/// The first few keys, as many as the table has. A table of spills has none for the slice.
pub fn keys_of<'k>(file: &File, table: &str, keys: &'k [String]) -> Result<&'k [String]> {
    let opened = Table::open(file, table)?;
    let (own, lacking) = keys.split_at(keys.iter().take_while(|key| opened.has(key)).count());
    match lacking.first() {
        Some(key) if own.is_empty() || lacking.iter().any(|key| opened.has(key)) => Err(missing_key(file, table, key)?),
        _ => Ok(own),
    }
}

pub fn missing_key(file: &File, table: &str, key: &str) -> Result<anyhow::Error> {
    let message = no_such_column(file, key, Some(table), std::iter::empty())?;
    Ok(anyhow!("`{table}` lacks a key: {message}"))
}
