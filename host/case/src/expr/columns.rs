//! Evaluates a program at many points: each op runs over a column of them, in a loop that the compiler vectorises.

use super::program::{Builder, Op, Program, TIME};

/// Points in a column. The columns of a usual expression then fit in the first-level cache.
const COLUMN: usize = 256;

pub(super) fn eval(program: &Program, variables: [&[f64]; 4], out: &mut [f64]) {
    let fits = |values: &&[f64]| values.len() == 1 || values.len() == out.len();
    assert!(variables.iter().all(fits), "a coordinate needs one value, or one for each point");

    let program = specialised(program, variables);
    if let Some(value) = program.as_constant() {
        return out.fill(value);
    }
    let mut stack = Vec::with_capacity(4 * COLUMN.min(out.len()));
    for (chunk, out) in out.chunks_mut(COLUMN).enumerate() {
        let length = out.len();
        stack.clear();
        for op in &program.ops {
            match *op {
                Op::Number(value) => stack.resize(stack.len() + length, value),
                Op::Variable(index) => stack.extend_from_slice(&variables[index][chunk * COLUMN..][..length]),
                Op::Curve(_) => unreachable!("all points share their time"),
                Op::Apply(function) => {
                    let start = stack.len() - function.arity() * length;
                    let (first, others) = stack[start..].split_at_mut(length);
                    function.apply_to_columns(first, others);
                    stack.truncate(start + length);
                }
            }
        }
        out.copy_from_slice(&stack);
    }
}

/// `program` with numbers for the variables that are the same at all points.
fn specialised(program: &Program, variables: [&[f64]; 4]) -> Program {
    let mut builder = Builder::default();
    for op in &program.ops {
        builder.push(match *op {
            Op::Variable(index) if variables[index].len() == 1 => Op::Number(variables[index][0]),
            Op::Curve(ref curve) => Op::Number(curve.at(variables[TIME][0])),
            _ => op.clone(),
        });
    }
    builder.finish()
}
