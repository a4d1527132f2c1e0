//! Expressions as a list of steps, each of which works on a whole block.

use super::operation::Operation;
use super::reduce::Reduction;
use super::vector::Vector;
use crate::scan::Block;
use crate::store::Element;
use crate::values::Values;
use anyhow::{Context, Result, bail, ensure};

/// A table is its number among the scan's, of which the records' own is the first.
#[derive(Debug)]
pub enum Action {
    Literal(Values<'static>),
    Null,
    Read {
        table: usize,
        column: usize,
        item: Option<usize>,
    },
    Apply(Operation),
    /// Each record's one row of a regular table.
    LookUp(usize),
    /// To one value for each pair of a record and one of its rows.
    RowsToPairs(usize),
    RecordsToPairs(usize),
    Reduce {
        how: Reduction,
        table: usize,
        over_pairs: bool,
    },
}

pub struct Step {
    pub action: Action,
    /// Earlier steps.
    pub operands: Vec<usize>,
    /// The number of the expression that it is part of.
    pub origin: usize,
}

#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    /// How a message names each expression.
    pub origins: Vec<String>,
    /// For each step, the last that reads it: `KEPT` for a result, and None for one that nothing needs.
    last_uses: Vec<Option<usize>>,
}

const KEPT: usize = usize::MAX;

/// What a program made of a block.
pub struct Results<'a> {
    program: &'a Program,
    vectors: Vec<Option<Vector<'a>>>,
    records: usize,
}

impl Program {
    /// Says which steps are wanted, once all are there.
    pub fn keep(&mut self, results: &[usize]) {
        self.last_uses = vec![None; self.steps.len()];
        results.iter().for_each(|&step| self.last_uses[step] = Some(KEPT));
        for (number, step) in self.steps.iter().enumerate().rev() {
            if self.last_uses[number].is_some() {
                step.operands.iter().for_each(|&operand| _ = self.last_uses[operand].get_or_insert(number));
            }
        }
    }

    pub fn reduces(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.action, Action::Reduce { .. }))
    }

    pub fn run<'a>(&'a self, block: &'a Block) -> Result<Results<'a>> {
        let mut vectors: Vec<Option<Vector>> = vec![None; self.steps.len()];
        for (number, step) in self.steps.iter().enumerate().filter(|&(number, _)| self.last_uses[number].is_some()) {
            let operands: Vec<_> =
                step.operands.iter().map(|&operand| vectors[operand].as_ref().expect("still in use")).collect();
            vectors[number] =
                Some(step.action.perform(block, &operands).with_context(|| self.origins[step.origin].clone())?);
            step.operands
                .iter()
                .filter(|&&operand| self.last_uses[operand] == Some(number))
                .for_each(|&operand| vectors[operand] = None);
        }
        Ok(Results { program: self, vectors, records: block.records() })
    }
}

impl Results<'_> {
    /// Hands a step's value for each record to `work`, whose failure is laid at that expression's door.
    pub fn with<R>(&self, step: usize, work: impl FnOnce(&Vector) -> Result<R>) -> Result<R> {
        let vector = self.vectors[step].as_ref().expect("a result").spread(self.records);
        work(&vector).with_context(|| self.program.origins[self.program.steps[step].origin].clone())
    }
}

impl Action {
    fn perform<'a>(&'a self, block: &'a Block, operands: &[&Vector]) -> Result<Vector<'a>> {
        Ok(match *self {
            Self::Literal(ref values) => Vector { values: values.slice(0..1), gaps: None, is_literal: true },
            Self::Null => Vector { values: vec![0i128].into(), gaps: Some(vec![true]), is_literal: true },
            Self::Read { table, column, item } => read(block, table, column, item)?.into(),
            Self::Apply(ref operation) => operation.apply(operands)?,
            Self::LookUp(table) => match block.join(table).only_rows() {
                Ok(rows) => operands[0].take(&rows),
                Err(record) => bail!(
                    "`{}` has several rows for {}\nhelp: say which is meant, with any, all, count, sum, min, max or first; \
                     each goes over the first table that is named in it",
                    block.name(table),
                    block.describe(record)
                ),
            },
            Self::RowsToPairs(table) => operands[0].take(&block.join(table).pairs().rows),
            Self::RecordsToPairs(table) => operands[0].spread(block.records()).take(&block.join(table).pairs().records),
            Self::Reduce { how, table, over_pairs } => {
                let join = if over_pairs { &block.join(table).pairs().join } else { block.join(table) };
                how.apply(join, operands[0], operands.get(1).copied())?
            }
        })
    }
}

fn read<'a>(block: &'a Block, table: usize, column: usize, item: Option<usize>) -> Result<Values<'a>> {
    let (column, mut values) = block.column(table, column);
    let (name, width) = (&column.name, column.kind.width());
    match item {
        // An empty table's shapes are often arbitrary.
        _ if column.rows == 0 => {}
        None => ensure!(width == 1, "`{name}` has {width} values in a row; name one, as in `{name}[0]`"),
        Some(item) => {
            ensure!(item < width, "`{name}` has {width} in a row, counted from 0, and so no value {item}");
            values = values.take(&(item..values.len()).step_by(width).map(|at| at as u32).collect::<Vec<_>>(), 1);
        }
    }
    Ok(match (column.kind.element, values) {
        (Element::Bool, Values::U8(bytes)) => bytes.iter().map(|&byte| byte != 0).collect(),
        (_, values) => values,
    })
}
