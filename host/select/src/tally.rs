//! The sums of a selection: its cut flow, histograms and exposure.

use crate::Request;
use anyhow::{Context, Result};
use bytemuck::{Pod, Zeroable};
use rheon_comm::World;
use rheon_runtime::{as_text, replace_file};
use serde::Serialize;
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Sum {
    /// Exact, as there are fewer than 2^53.
    records: f64,
    pub weight: f64,
    squares: f64,
}

impl Sum {
    pub fn of_ones(records: usize) -> Self {
        Self { records: records as f64, weight: records as f64, squares: records as f64 }
    }

    pub fn of(weight: f64) -> Self {
        Self { records: 1., weight, squares: weight * weight }
    }

    pub fn add(&mut self, other: Self) {
        *self = Self {
            records: self.records + other.records,
            weight: self.weight + other.weight,
            squares: self.squares + other.squares,
        };
    }

    pub fn count(&self) -> u64 {
        self.records as u64
    }

    pub fn error(&self) -> f64 {
        self.squares.sqrt()
    }
}

pub struct Tally {
    /// Before the first cut, and after each.
    pub flow: Vec<Sum>,
    pub histograms: Vec<Vec<Sum>>,
    /// How often a selected record had no weight.
    pub unweighted: Sum,
    pub exposure: Sum,
}

/// A row of the cut flow.
#[derive(Serialize)]
pub struct Passed {
    /// Its text, or "all" before the first.
    pub cut: String,
    /// The records that pass this cut and all before it.
    pub passed: u64,
    /// Theirs, if records are weighed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
}

/// What a selection found.
#[derive(Serialize)]
pub struct Outcome {
    /// The records that pass every cut.
    pub selected: u64,
    /// The rows of their table, in all the files.
    pub records: u64,
    /// Of the selected records.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    /// Summed over all rows of its table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exposure: Option<f64>,
    /// Before the first cut, and after each.
    pub cut_flow: Vec<Passed>,
    /// Each one's edges and sums, as the report shows them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub histograms: Vec<Value>,
    /// The files that it wrote.
    #[serde(skip)]
    pub written: Vec<PathBuf>,
}

impl Tally {
    pub fn new(request: &Request) -> Self {
        let histograms = request.histograms.iter().map(|histogram| vec![Sum::default(); histogram.slots()]).collect();
        Self {
            flow: vec![Sum::default(); request.cuts.len() + 1],
            histograms,
            unweighted: Sum::default(),
            exposure: Sum::default(),
        }
    }

    fn sums(&mut self) -> impl Iterator<Item = &mut Sum> {
        self.flow
            .iter_mut()
            .chain(self.histograms.iter_mut().flatten())
            .chain([&mut self.unweighted, &mut self.exposure])
    }

    pub fn add(&mut self, other: &mut Self) {
        self.sums().zip(other.sums()).for_each(|(sum, other)| sum.add(*other));
    }

    /// Collective.
    pub fn add_ranks(&mut self, world: &World) {
        let mut all: Vec<_> = self.sums().map(|sum| *sum).collect();
        world.sum(bytemuck::cast_slice_mut(&mut all));
        self.sums().zip(all).for_each(|(sum, total)| *sum = total);
    }

    pub fn outcome(&self, request: &Request) -> Outcome {
        let (last, weight) = (&self.flow[request.cuts.len()], |sum: &Sum| request.weight.as_ref().map(|_| sum.weight));
        let names = ["all"].into_iter().chain(request.cuts.iter().map(|cut| &*cut.text));
        Outcome {
            selected: last.count(),
            records: self.flow[0].count(),
            weight: weight(last),
            exposure: request.exposure.as_ref().map(|_| self.exposure.weight),
            cut_flow: names
                .zip(&self.flow)
                .map(|(cut, sum)| Passed { cut: cut.into(), passed: sum.count(), weight: weight(sum) })
                .collect(),
            histograms: request
                .histograms
                .iter()
                .zip(&self.histograms)
                .map(|(histogram, slots)| histogram.to_json(slots))
                .collect(),
            written: Vec::new(),
        }
    }

    /// Writes the cut flow and the histograms, and returns their paths.
    pub fn save(&self, request: &Request, cut_flow: &[Passed], folder: &Path) -> Result<Vec<PathBuf>> {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        let (mut paths, mut table) = (vec![folder.join("cut_flow.csv")], csv::Writer::from_writer(Vec::new()));
        table.write_record(["cut", "passed", "weight", "error"])?;
        for (row, sum) in cut_flow.iter().zip(&self.flow) {
            table.serialize((as_text(&row.cut), row.passed, sum.weight, sum.error()))?;
        }
        replace_file(&paths[0], &table.into_inner()?)?;
        for (histogram, slots) in request.histograms.iter().zip(&self.histograms) {
            let [table, plot] =
                ["csv", "png"].map(|ending| folder.join(format!("histogram_{}.{ending}", histogram.name)));
            replace_file(&table, &histogram.to_csv(slots)?)?;
            histogram.plot(slots, request.weight.is_some(), &plot)?;
            paths.extend([table, plot]);
        }
        Ok(paths)
    }
}
