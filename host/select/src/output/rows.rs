//! The rows that a block adds to the output.

use crate::cuts::Results;
use crate::scan::Block;
use crate::store::{Element, Schema};
use crate::values::Values;
use anyhow::{Context, Result, bail, ensure};

pub enum Origin {
    /// One of the scanned table's.
    Column(usize),
    /// A result of the scan's program.
    Step(usize),
}

pub struct OutputTable {
    /// Among the scan's.
    pub table: usize,
    pub origins: Vec<Origin>,
}

impl OutputTable {
    /// The computed columns of the `selected` records, in the types that are stored.
    pub fn computed(&self, schema: &Schema, results: &Results, selected: &[u32]) -> Result<Vec<Values<'static>>> {
        let steps = self.origins.iter().zip(&schema.columns).filter_map(|(origin, (_, kind))| match origin {
            Origin::Step(step) => Some((*step, kind.element)),
            Origin::Column(_) => None,
        });
        let store = |(step, element): (usize, Element)| {
            results.with(step, |vector| {
                let (taken, here) = (vector.take(selected), Element::of(&vector.values));
                ensure!(here == element, "it gives {here} here, but {element} in the first file");
                if taken.gaps.is_some() {
                    bail!("a selected record has no value, which {element} cannot show; choose one, as in `coalesce(VALUE, -1)`");
                }
                match taken.values {
                    Values::Bool(truths) => Ok(truths.iter().map(|&truth| u8::from(truth)).collect()),
                    Values::Wide(wholes) => {
                        let narrowed = wholes.iter().map(|&whole| i64::try_from(whole).ok());
                        narrowed.collect::<Option<_>>().context("a value does not fit int64; multiply by 1.0 to write a float")
                    }
                    values => Ok(values),
                }
            })
        };
        steps.map(store).collect()
    }

    /// All its columns for the `selected` records. It takes its own from the front of `computed`.
    pub fn rows(
        &self,
        schema: &Schema,
        block: &mut Block,
        selected: &[u32],
        computed: &mut impl Iterator<Item = Values<'static>>,
    ) -> Result<Vec<Values<'static>>> {
        let rows = if self.table == 0 { selected.into() } else { block.join(self.table).rows_of(selected) };
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let (opened, mut columns) = (block.all_columns(self.table)?, Vec::new());
        for (origin, (_, kind)) in self.origins.iter().zip(&schema.columns) {
            if let Origin::Column(column) = *origin {
                opened[column].check_kind(kind)?;
                columns.push(column);
            }
        }
        let mut stored = block.fetch(self.table, &columns, &rows)?.into_iter();
        let next = |origin: &Origin| if let Origin::Column(_) = origin { stored.next() } else { computed.next() };
        Ok(self.origins.iter().filter_map(next).collect())
    }
}
