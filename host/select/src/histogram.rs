//! A histogram's bins, and its table and plot.

use crate::cuts::syntax;
use crate::request::Expression;
use crate::tally::Sum;
use anyhow::{Context, Result, bail, ensure};
use rheon_io::picture::{Panel, Series, save_plot};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::Path;

/// In all of a selection's histograms.
const MOST_BINS: usize = 1_000_000;
const MOST_HISTOGRAMS: usize = 1000;
const LONGEST_NAME: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HistogramTable {
    name: Option<String>,
    value: String,
    bins: Option<usize>,
    range: Option<[f64; 2]>,
    edges: Option<Vec<f64>>,
    weight: Option<String>,
}

impl std::str::FromStr for HistogramTable {
    type Err = anyhow::Error;

    fn from_str(flag: &str) -> Result<Self> {
        let read = || {
            let [max, min, bins, value] = flag.rsplitn(4, ',').map(str::trim).collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((value, bins.parse().ok()?, [min.parse().ok()?, max.parse().ok()?]))
        };
        let (value, bins, range) = read().context("write it as VALUE,BINS,MIN,MAX, as in calE,50,0,5")?;
        let Ok([Some((value, _, name))]) = <[_; 1]>::try_from(syntax::list(value)?) else {
            bail!("a histogram has one value")
        };
        Ok(Self { name, value, bins: Some(bins), range: Some(range), edges: None, weight: None })
    }
}

pub struct Histogram {
    pub name: String,
    pub value: Expression,
    /// In place of the selection's.
    pub weight: Option<Expression>,
    edges: Vec<f64>,
    /// As a cut on a `float32` column would round them.
    single_edges: Vec<f64>,
}

impl Histogram {
    pub fn new(table: HistogramTable, earlier: &[Self]) -> Result<Self> {
        let room = MOST_BINS - earlier.iter().map(Self::bins).sum::<usize>();
        let bins = table.bins.or(table.edges.as_ref().map(|edges| edges.len().saturating_sub(1))).unwrap_or(0);
        ensure!(
            bins <= room && earlier.len() < MOST_HISTOGRAMS,
            "the limits are {MOST_HISTOGRAMS} histograms and {MOST_BINS} bins in all"
        );
        let edges: Vec<f64> = match (table.bins, table.range, table.edges) {
            // As numpy's `linspace` rounds them.
            (Some(bins), Some([min, max]), None) => {
                (0..bins).map(|bin| bin as f64 * ((max - min) / bins as f64) + min).chain([max]).collect()
            }
            (None, None, Some(edges)) => edges,
            _ => bail!("it needs either `bins` and `range`, or `edges`"),
        };
        ensure!(bins > 0, "it needs at least one bin");
        ensure!(
            edges.iter().all(|edge| edge.is_finite()) && edges.is_sorted_by(|a, b| a < b),
            "its edges must be finite, and rise"
        );

        let is_fit = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
        let from_value = || {
            table.value.split(|letter| !is_fit(letter)).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
        };
        let name = table.name.unwrap_or_else(|| from_value().chars().take(LONGEST_NAME / 2).collect());
        ensure!(
            (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_fit),
            "its name becomes a file's, so it has up to {LONGEST_NAME} letters, digits, `.`, `_` and `-`"
        );
        let is_taken = earlier.iter().any(|other| other.name.to_lowercase() == name.to_lowercase());
        ensure!(!is_taken, "two histograms are called `{name}`; give one a `name`, or write `VALUE as NAME`");
        Ok(Self {
            name,
            value: Expression::parse(&table.value)?,
            weight: table.weight.as_deref().map(Expression::parse).transpose()?,
            single_edges: edges.iter().map(|&edge| f64::from(edge as f32)).collect(),
            edges,
        })
    }

    fn bins(&self) -> usize {
        self.edges.len() - 1
    }

    /// The underflow, the bins, the overflow, and the records with no value.
    pub fn slots(&self) -> usize {
        self.bins() + 3
    }

    /// A bin holds its lower edge, and the last its upper one too, as in numpy.
    pub fn slot(&self, value: f64, is_single: bool) -> usize {
        let (edges, bins) = (if is_single { &self.single_edges } else { &self.edges }, self.bins());
        let if_even = (((value - edges[0]) * bins as f64 / (edges[bins] - edges[0])) as usize).min(bins - 1);
        match value {
            _ if (edges[if_even]..edges[if_even + 1]).contains(&value) => if_even + 1,
            _ if value.is_nan() => bins + 2,
            _ if value == edges[bins] => bins,
            _ => edges.partition_point(|&edge| edge <= value),
        }
    }

    pub fn to_json(&self, slots: &[Sum]) -> Value {
        let (bins, outside) =
            (&slots[1..=self.bins()], |slot: &Sum| json!({ "count": slot.count(), "weight": slot.weight }));
        json!({
            "name": self.name,
            "value": self.value.text,
            "edges": self.edges,
            "counts": bins.iter().map(Sum::count).collect::<Vec<_>>(),
            "weights": bins.iter().map(|bin| bin.weight).collect::<Vec<_>>(),
            "errors": bins.iter().map(Sum::error).collect::<Vec<_>>(),
            "underflow": outside(&slots[0]),
            "overflow": outside(&slots[self.bins() + 1]),
            "missing": outside(&slots[self.bins() + 2]),
        })
    }

    /// The first row is the underflow, and the last the overflow.
    pub fn to_csv(&self, slots: &[Sum]) -> Result<Vec<u8>> {
        let (mut table, edges) =
            (csv::Writer::from_writer(Vec::new()), [&[f64::NEG_INFINITY], &self.edges[..], &[f64::INFINITY]].concat());
        table.write_record(["from", "to", "count", "weight", "error"])?;
        edges
            .array_windows()
            .zip(slots)
            .try_for_each(|([from, to], slot)| table.serialize((from, to, slot.count(), slot.weight, slot.error())))?;
        Ok(table.into_inner()?)
    }

    pub fn plot(&self, slots: &[Sum], is_weighted: bool, path: &Path) -> Result<()> {
        let tops = self
            .edges
            .array_windows()
            .zip(&slots[1..])
            .flat_map(|(&[from, to], bin)| [(from, bin.weight), (to, bin.weight)]);
        let points = [(self.edges[0], 0.)].into_iter().chain(tops).chain([(self.edges[self.bins()], 0.)]).collect();
        let across: String = self.value.text.chars().take(LONGEST_NAME / 2).collect();
        let label = if is_weighted || self.weight.is_some() { "weight" } else { "records" };
        Ok(save_plot(path, &self.name, &across, &[Panel { label, series: vec![Series { name: "", points }] }])?)
    }
}
