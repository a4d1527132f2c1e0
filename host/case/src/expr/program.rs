//! An expression in postfix order. Being flat, it needs no recursion to run, copy or drop, however long it is.

use std::fmt;
use std::sync::Arc;

use super::Curve;
use super::function::Function;

pub(super) const VARIABLES: [&str; 4] = ["x", "y", "z", "t"];
pub(super) const TIME: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Op {
    Number(f64),
    /// An index into [`VARIABLES`].
    Variable(usize),
    /// Its value at `t`.
    Curve(Arc<Curve>),
    Apply(Function),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Program {
    pub ops: Vec<Op>,
}

impl Program {
    pub fn constant(value: f64) -> Self {
        Self { ops: vec![Op::Number(value)] }
    }

    pub fn as_constant(&self) -> Option<f64> {
        as_constant(&self.ops)
    }

    pub fn uses(&self, variable: usize) -> bool {
        self.ops.contains(&Op::Variable(variable)) || (variable == TIME && self.curves().next().is_some())
    }

    pub fn curves(&self) -> impl Iterator<Item = &Arc<Curve>> {
        self.ops.iter().filter_map(|op| if let Op::Curve(curve) = op { Some(curve) } else { None })
    }

    /// `function(self, others...)`.
    pub fn then(mut self, function: Function, others: &[&Program]) -> Self {
        others.iter().for_each(|other| self.ops.extend_from_slice(&other.ops));
        match folded(function, &self.ops) {
            Some(value) => Self::constant(value),
            None => {
                self.ops.push(Op::Apply(function));
                self
            }
        }
    }

    pub fn eval(&self, variables: [f64; 4]) -> f64 {
        let mut stack = Vec::with_capacity(16);
        for op in &self.ops {
            match *op {
                Op::Number(value) => stack.push(value),
                Op::Variable(index) => stack.push(variables[index]),
                Op::Curve(ref curve) => stack.push(curve.at(variables[TIME])),
                Op::Apply(function) => {
                    let first = stack.len() - function.arity();
                    stack[first] = function.apply(&stack[first..]);
                    stack.truncate(first + 1);
                }
            }
        }
        stack[0]
    }
}

/// Writes text that parses back to the same program.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const ATOM: u8 = u8::MAX;
        let enclosed = |(text, level): (String, u8), loosest| if level < loosest { format!("({text})") } else { text };
        let mut stack: Vec<(String, u8)> = Vec::new();
        for op in &self.ops {
            let written = match *op {
                Op::Number(value) => (format!("{value:?}"), ATOM),
                Op::Variable(index) => (VARIABLES[index].to_owned(), ATOM),
                Op::Curve(ref curve) => (curve.name().to_owned(), ATOM),
                Op::Apply(function) => {
                    let mut operands = stack.split_off(stack.len() - function.arity());
                    let name = function.name();
                    if let Some(level) = precedence(function) {
                        // Comparisons do not chain, and the rest group from the left.
                        let left = enclosed(operands.remove(0), level.max(SUM));
                        (left + " " + name + " " + &enclosed(operands.remove(0), level + 1), level)
                    } else if function.is_operator() {
                        (format!("{name}{}", enclosed(operands.remove(0), ATOM)), ATOM)
                    } else {
                        let operands: Vec<String> = operands.into_iter().map(|(text, _)| text).collect();
                        (format!("{name}({})", operands.join(", ")), ATOM)
                    }
                }
            };
            stack.push(written);
        }
        f.write_str(&stack[0].0)
    }
}

pub(super) const COMPARISON: u8 = 0;
pub(super) const SUM: u8 = 1;
pub(super) const PRODUCT: u8 = 2;

/// How tightly `function` binds, if it stands between two operands.
pub(super) fn precedence(function: Function) -> Option<u8> {
    match function {
        Function::Multiply | Function::Divide => Some(PRODUCT),
        Function::Add | Function::Subtract => Some(SUM),
        _ => (function.is_operator() && function.arity() == 2).then_some(COMPARISON),
    }
}

/// Collects a program op by op, computing at once what depends on no variable.
#[derive(Default)]
pub(super) struct Builder {
    ops: Vec<Op>,
    /// Where each operand that awaits its function begins.
    starts: Vec<usize>,
}

impl Builder {
    pub fn push(&mut self, op: Op) {
        let Op::Apply(function) = op else {
            self.starts.push(self.ops.len());
            return self.ops.push(op);
        };
        let first = self.starts.len() - function.arity();
        let start = self.starts[first];
        if let Some(value) = folded(function, &self.ops[start..]) {
            self.ops.truncate(start);
            self.ops.push(Op::Number(value));
        } else if let (Function::If, &[_, then, otherwise]) = (function, &self.starts[first..])
            && let Some(condition) = as_constant(&self.ops[start..then])
        {
            let taken = if condition != 0.0 { then..otherwise } else { otherwise..self.ops.len() };
            self.ops.truncate(taken.end);
            self.ops.drain(start..taken.start);
        } else {
            self.ops.push(op);
        }
        self.starts.truncate(first + 1);
    }

    /// The value of the latest operand, if that is a number.
    pub fn last_constant(&self) -> Option<f64> {
        as_constant(&self.ops[*self.starts.last()?..])
    }

    pub fn finish(self) -> Program {
        Program { ops: self.ops }
    }
}

fn as_constant(ops: &[Op]) -> Option<f64> {
    if let [Op::Number(value)] = ops { Some(*value) } else { None }
}

/// The result of `function`, if `operands` are all numbers.
fn folded(function: Function, operands: &[Op]) -> Option<f64> {
    match *operands {
        _ if operands.len() != function.arity() => None,
        [Op::Number(a)] => Some(function.apply(&[a])),
        [Op::Number(a), Op::Number(b)] => Some(function.apply(&[a, b])),
        [Op::Number(a), Op::Number(b), Op::Number(c)] => Some(function.apply(&[a, b, c])),
        _ => None,
    }
}
