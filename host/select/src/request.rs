//! What a selection asks for: flags, over a TOML file of cuts.

use crate::cuts::Definitions;
use crate::cuts::syntax::{self, Name, Term};
use crate::histogram::{Histogram, HistogramTable};
use crate::{Flags, bad_input};
use anyhow::{Context, Result, anyhow, bail, ensure};
use rheon_case::{Invalid, Source, shortened_to};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};

const KEYS: [&str; 10] =
    ["table", "keys", "where", "columns", "also", "weight", "exposure", "variables", "cuts", "histogram"];
const MOST_KEYS: usize = 16;
/// How many characters of an expression a message repeats.
const QUOTED: usize = 200;

pub(crate) struct Expression {
    pub text: String,
    pub term: Term,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self { text: text.into(), term: syntax::expression(text)? })
    }

    /// As a message names it.
    pub fn origin(&self) -> String {
        quoted(&self.text)
    }
}

fn quoted(text: &str) -> String {
    format!("in `{}`", shortened_to(text, QUOTED))
}

/// A selection whose expressions are parsed, but not yet held against any file.
pub struct Request {
    pub(crate) table: String,
    pub(crate) keys: Vec<String>,
    pub(crate) definitions: Definitions,
    /// The rows of the cut flow.
    pub(crate) cuts: Vec<Expression>,
    /// With their names after `as`. None stands for all of the table's own.
    pub(crate) columns: Vec<Option<(Expression, Option<String>)>>,
    pub(crate) also: Vec<String>,
    pub(crate) weight: Option<Expression>,
    pub(crate) exposure: Option<Expression>,
    pub(crate) histograms: Vec<Histogram>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) summary: Option<PathBuf>,
}

impl Request {
    /// Reads the file of cuts, if the flags name one.
    pub fn read(flags: &Flags) -> Result<Self> {
        let source = match &flags.cuts {
            Some(path) => Source::read(path, &flags.overrides)?,
            None => Source::from_text("cuts", "", &flags.overrides)?,
        };
        source.allow_only(&KEYS)?;
        let (given, name) = (Given(&source), |text: &str| Ok(text.trim().to_owned()));
        let table = given.texts("table", flags.table.as_slice(), name)?.pop();
        let table = table.ok_or_else(|| {
            bad_input("--table must name the table whose rows are the records; `rheon select describe FILE` lists them")
        })?;
        let names = |key, flag| {
            given
                .texts(key, flag, |text| text.split(',').map(name).collect::<Result<Vec<_>>>())
                .map(|lists| lists.concat())
        };
        let (keys, also) = (checked_keys(&names("keys", &flags.keys)?)?, names("also", &flags.also)?);

        let mut definitions = Definitions::new();
        given.define("variables", &mut definitions)?;
        let named_cuts = given.define("cuts", &mut definitions)?;
        let conditions = given.texts("where", &flags.conditions, syntax::conjunction)?;
        let mut cuts: Vec<_> = conditions.into_iter().flatten().map(|(text, term)| Expression { text, term }).collect();
        if cuts.is_empty() && !source.has("where") {
            let by_name = |text: String| Expression {
                term: Term::Name(Name { text: text.clone(), table_length: None }, None),
                text,
            };
            cuts.extend(named_cuts.into_iter().map(by_name));
        }

        let columns = given.texts("columns", &flags.columns, syntax::list)?.into_iter().flatten();
        let histograms = given.histograms(&flags.histograms)?;
        let beside_us = || {
            Path::new(flags.cuts.as_deref().and_then(Path::file_name).unwrap_or("selection".as_ref()))
                .with_extension("out")
        };
        if flags.out.is_none() && !(flags.columns.is_empty() && flags.also.is_empty()) {
            bail!(bad_input("--columns and --also say what to write, so they need --out"));
        }
        let request = Self {
            table: table_name(&table),
            keys,
            definitions,
            cuts,
            columns: columns.map(|column| column.map(|(text, term, name)| (Expression { text, term }, name))).collect(),
            also: also.iter().map(|table| table_name(table)).collect(),
            weight: given.texts("weight", flags.weight.as_slice(), Expression::parse)?.pop(),
            exposure: given.texts("exposure", flags.exposure.as_slice(), Expression::parse)?.pop(),
            summary: flags.summary.clone().or_else(|| (!histograms.is_empty()).then(beside_us)),
            histograms,
            out: flags.out.clone(),
        };
        // A misspelt name would else leave the old value in force.
        let set =
            flags.overrides.iter().filter_map(|change| change.split_once('=')?.0.trim().strip_prefix("variables."));
        match set.into_iter().find(|&name| request.definitions.contains_key(name) && !request.mentions(name)) {
            Some(name) => {
                Err(bad_input(format!("--set variables.{name} changes nothing, as no expression uses `{name}`")))
            }
            None => Ok(request),
        }
    }

    fn mentions(&self, name: &str) -> bool {
        let of_histograms =
            self.histograms.iter().flat_map(|histogram| histogram.weight.iter().chain([&histogram.value]));
        let of_columns = self.columns.iter().flatten().map(|(column, _)| column);
        let expressions =
            self.cuts.iter().chain(&self.weight).chain(&self.exposure).chain(of_histograms).chain(of_columns);
        expressions.map(|expression| &expression.term).chain(self.definitions.values()).any(|term| term.mentions(name))
    }
}

/// As h5ls prints it, a name has a slash in front.
pub(crate) fn table_name(given: &str) -> String {
    let name = given.trim().trim_matches('/');
    if name.is_empty() { crate::store::ROOT } else { name }.into()
}

pub(crate) fn checked_keys(keys: &[String]) -> Result<Vec<String>> {
    let keys: Vec<String> = keys.iter().map(|key| key.trim().into()).filter(|key: &String| !key.is_empty()).collect();
    ensure!(keys.len() <= MOST_KEYS, bad_input(format!("there may be at most {MOST_KEYS} keys")));
    let twice = (0..keys.len()).find(|&number| keys[..number].contains(&keys[number]));
    twice.map_or(Ok(()), |number| Err(bad_input(format!("the key `{}` is named twice", keys[number]))))?;
    Ok(keys)
}

#[derive(Clone, Copy)]
struct Given<'a>(&'a Source);

impl Given<'_> {
    fn at<R>(self, key: &str, parsed: Result<R>) -> Result<R> {
        Ok(parsed.map_err(|error| self.0.locate(Invalid::new(key, format!("{error:#}"))))?)
    }

    fn optional<T: DeserializeOwned + Default>(self, key: &str) -> Result<T> {
        Ok(self.0.optional(key)?.unwrap_or_default())
    }

    /// The flag's texts, or else the key's one or several.
    fn texts<R>(self, key: &str, flag: &[String], parse: impl Fn(&str) -> Result<R>) -> Result<Vec<R>> {
        if !flag.is_empty() {
            return flag
                .iter()
                .map(|text| parse(text).with_context(|| format!("--{key}: {}", quoted(text))).map_err(bad_input))
                .collect();
        }
        let is_list = ["keys", "where", "columns", "also"].contains(&key);
        match self.optional(key)? {
            Value::Null => Ok(Vec::new()),
            Value::Array(list) if is_list => (0..)
                .zip(list)
                .map(|(number, item)| {
                    self.at(&format!("{key}[{number}]"), text_of(&item).and_then(|text| parse(&text)))
                })
                .collect(),
            one => Ok(vec![self.at(key, text_of(&one).and_then(|text| parse(&text)))?]),
        }
    }

    /// Adds a table's definitions, and returns their names in order.
    fn define(self, table: &str, definitions: &mut Definitions) -> Result<Vec<String>> {
        let define = |(name, value): (String, Value)| {
            let is_word = matches!(syntax::expression(&name), Ok(Term::Name(word, None)) if word.text == name);
            let term = match () {
                () if !is_word => {
                    Err(anyhow!("a name is one word of letters, digits and `_`, and none of SQL's such as `and`"))
                }
                () if definitions.contains_key(&name) => Err(anyhow!("a variable has this name already")),
                () => text_of(&value).and_then(|text| syntax::expression(&text)),
            };
            definitions.insert(name.clone(), self.at(&format!("{table}.{name}"), term)?);
            Ok(name)
        };
        self.optional::<Map<String, Value>>(table)?.into_iter().map(define).collect()
    }

    fn histograms(self, flags: &[String]) -> Result<Vec<Histogram>> {
        let mut all = Vec::new();
        for (number, table) in self.optional::<Vec<HistogramTable>>("histogram")?.into_iter().enumerate() {
            all.push(self.at(&format!("histogram[{number}]"), Histogram::new(table, &all))?);
        }
        for flag in flags {
            let histogram = flag.parse().and_then(|table| Histogram::new(table, &all));
            all.push(histogram.with_context(|| format!("--histogram: {}", quoted(flag))).map_err(bad_input)?);
        }
        Ok(all)
    }
}

fn text_of(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => bail!("expected text in quotes"),
    }
}
