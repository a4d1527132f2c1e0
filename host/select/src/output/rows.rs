//! The rows that a block adds to the output.

use crate::cuts::{Results, Vector};
use crate::scan::Block;
use crate::store::{Element, Schema};
use crate::values::Values;
use anyhow::{Context, Result, ensure};

pub enum Origin {
    /// One of the scanned table's.
    Column(usize),
    /// A result of the scan's program.
    Step(usize),
    /// The input's place among the files.
    FileNumber,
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
            Origin::Column(_) | Origin::FileNumber => None,
        });
        steps.map(|(step, element)| results.with(step, |vector| stored_as(element, vector.take(selected)))).collect()
    }

    /// All its columns for the `selected` records of a `file`. It takes its own from the front of `computed`.
    pub fn rows(
        &self,
        schema: &Schema,
        block: &mut Block,
        (file, selected): (usize, &[u32]),
        computed: &mut impl Iterator<Item = Values<'static>>,
    ) -> Result<Vec<Values<'static>>> {
        let rows = if self.table == 0 { selected.into() } else { block.new_rows_of(self.table, selected) };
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
        let next = |origin: &Origin| match origin {
            Origin::Column(_) => stored.next(),
            Origin::Step(_) => computed.next(),
            Origin::FileNumber => Some(vec![file as i64; rows.len()].into()),
        };
        Ok(self.origins.iter().filter_map(next).collect())
    }
}

/// An expression's type may differ between files, as it does where a table is empty. Its values must then fit exactly.
fn stored_as(element: Element, vector: Vector<'static>) -> Result<Values<'static>> {
    let (here, is_float) = (Element::of(&vector.values), matches!(element, Element::F32 | Element::F64));
    ensure!(
        is_float || !vector.missing().contains(&true),
        "a selected record has no value, which {element} cannot show; choose one, as in `coalesce(VALUE, 0)`"
    );
    if here != element {
        let like = Vector::from(element.no_values());
        let convert = |row| {
            let value = vector.take(&[row]);
            let float = value.floats(false).ok()?[0];
            let whole = value.values.integers().map_or(float as i128, |whole| whole[0]);
            let literal = if is_float { vec![float].into() } else { vec![whole].into() };
            let converted = Vector { values: literal, gaps: None, is_literal: true }.literal_like(&like)?;
            (float.is_nan() || converted.floats(false).ok()?[0] == float).then_some(converted.values)
        };
        let mut values = element.no_values();
        for row in 0..vector.values.len() as u32 {
            values
                .extend(&convert(row).with_context(|| format!("it gives {here} here, but {element} in another file"))?);
        }
        return Ok(values);
    }
    match vector.values {
        Values::Bool(truths) => Ok(truths.iter().map(|&truth| u8::from(truth)).collect()),
        Values::Wide(wholes) => {
            let narrowed = wholes.iter().map(|&whole| i64::try_from(whole).ok());
            narrowed.collect::<Option<_>>().context("a value does not fit int64; multiply by 1.0 to write a float")
        }
        values => Ok(values),
    }
}
