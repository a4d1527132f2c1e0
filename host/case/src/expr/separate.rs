//! Rewrites an expression as a sum of products `space * time`.
//!
//! An inlet of that form costs one table per product and a few numbers per step, with no evaluation per cell.

use super::function::Function::{self, Add, Divide, If, Multiply, Negate, Subtract};
use super::program::{Op, Program, TIME};

/// The most products that [`Expr::separate`](super::Expr::separate) returns.
pub const MAX_PRODUCTS: usize = 32;
/// The most ops in all products together. Multiplying out can double them with each factor.
const MAX_OPS: usize = 16_384;

pub(super) struct Product {
    pub space: Program,
    pub time: Program,
}

#[derive(Default)]
pub(super) struct Sum {
    pub products: Vec<Product>,
    pub rest: Option<Program>,
}

/// A subexpression, and what is known of it.
struct Part<'a> {
    ops: &'a [Op],
    uses_space: bool,
    uses_time: bool,
    /// Present if it uses both and separates, at least in part.
    sum: Option<Sum>,
}

pub(super) fn separate(program: &Program) -> Sum {
    let mut stack: Vec<Part> = Vec::new();
    for (index, op) in program.ops.iter().enumerate() {
        let arity = if let Op::Apply(function) = op { function.arity() } else { 0 };
        let operands = stack.split_off(stack.len() - arity);
        let start = index - operands.iter().map(|part| part.ops.len()).sum::<usize>();
        let uses_space = matches!(op, Op::Variable(..TIME)) || operands.iter().any(|part| part.uses_space);
        let uses_time = matches!(op, Op::Variable(TIME) | Op::Curve(_)) || operands.iter().any(|part| part.uses_time);
        let sum = match *op {
            Op::Apply(function) if uses_space && uses_time => distribute(function, operands).filter(Sum::is_small),
            _ => None,
        };
        stack.push(Part { ops: &program.ops[start..=index], uses_space, uses_time, sum });
    }
    stack.remove(0).into_sum()
}

/// `function(operands...)` as a sum, if there is a rule for it.
fn distribute(function: Function, operands: Vec<Part>) -> Option<Sum> {
    let mut operands = operands.into_iter();
    let mut next = || operands.next();
    match function {
        Negate => Some(next()?.into_sum().negated()),
        Add => Some(next()?.into_sum().plus(next()?.into_sum())),
        Subtract => Some(next()?.into_sum().plus(next()?.into_sum().negated())),
        Multiply => multiply_out(Multiply, &next()?.into_products()?, &next()?.into_products()?),
        Divide => {
            let (dividend, divisor) = (next()?.into_products()?, next()?.into_products()?);
            if divisor.len() == 1 { multiply_out(Divide, &dividend, &divisor) } else { None }
        }
        If => select(&next()?, next()?.into_products()?, next()?.into_products()?),
        _ => None,
    }
}

fn multiply_out(function: Function, left: &[Product], right: &[Product]) -> Option<Sum> {
    let combined = |a: &Program, b: &Program| match (a.as_constant(), b.as_constant()) {
        (_, Some(1.0)) => a.clone(),
        (Some(1.0), _) if function == Multiply => b.clone(),
        _ => a.clone().then(function, &[b]),
    };
    let mut sum = Sum::default();
    for a in left {
        for b in right {
            sum.add(Product { space: combined(&a.space, &b.space), time: combined(&a.time, &b.time) });
            if !sum.is_small() {
                return None;
            }
        }
    }
    Some(sum)
}

/// Moves `if` into the factors of the condition's own kind. A mask of ones and zeros would let a guarded NaN through.
fn select(condition: &Part, then: Vec<Product>, otherwise: Vec<Product>) -> Option<Sum> {
    if condition.uses_space && condition.uses_time {
        return None;
    }
    let zero = Program::constant(0.0);
    let mut sum = Sum::default();
    for (products, holds) in [(then, true), (otherwise, false)] {
        for mut product in products {
            let factor = if condition.uses_time { &mut product.time } else { &mut product.space };
            let branches = if holds { [&*factor, &zero] } else { [&zero, &*factor] };
            *factor = condition.program().then(If, &branches);
            sum.add(product);
        }
    }
    Some(sum)
}

impl Part<'_> {
    fn program(&self) -> Program {
        Program { ops: self.ops.to_vec() }
    }

    fn into_sum(self) -> Sum {
        if let Some(sum) = self.sum {
            return sum;
        }
        let (whole, one) = (self.program(), Program::constant(1.0));
        let mut sum = Sum::default();
        match (self.uses_space, self.uses_time) {
            (true, true) => sum.rest = Some(whole),
            (false, true) => sum.add(Product { space: one, time: whole }),
            (_, false) => sum.add(Product { space: whole, time: one }),
        }
        sum
    }

    /// Its products, if they are all there is to it.
    fn into_products(self) -> Option<Vec<Product>> {
        if self.uses_space && self.uses_time && self.sum.is_none() {
            return None;
        }
        let sum = self.into_sum();
        sum.rest.is_none().then_some(sum.products)
    }
}

impl Sum {
    fn add(&mut self, mut product: Product) {
        if let Some(index) = self.products.iter().position(|known| known.time == product.time) {
            product.space = self.products.remove(index).space.then(Add, &[&product.space]);
        }
        if product.space.as_constant() != Some(0.0) {
            self.products.push(product);
        }
    }

    fn plus(mut self, other: Self) -> Self {
        other.products.into_iter().for_each(|product| self.add(product));
        self.rest = match (self.rest, other.rest) {
            (Some(a), Some(b)) => Some(a.then(Add, &[&b])),
            (a, b) => a.or(b),
        };
        self
    }

    fn negated(self) -> Self {
        let negated = |Product { space, time }| Product { space: space.then(Negate, &[]), time };
        Self {
            products: self.products.into_iter().map(negated).collect(),
            rest: self.rest.map(|rest| rest.then(Negate, &[])),
        }
    }

    fn is_small(&self) -> bool {
        let ops: usize = self.products.iter().map(|product| product.space.ops.len() + product.time.ops.len()).sum();
        self.products.len() <= MAX_PRODUCTS && ops <= MAX_OPS
    }
}
