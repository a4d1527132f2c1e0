//! Expressions of position and time, such as `4*y*(1 - y) * min(t/2, 1)`.

mod columns;
mod curve;
mod function;
mod parse;
mod program;
mod separate;
mod token;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, Unexpected, Visitor};
use serde::{Serialize, Serializer};

pub use curve::Curve;
use program::{Program, TIME};
pub use separate::MAX_PRODUCTS;

/// The longest expression: room for a Fourier series of a thousand terms.
pub const MAX_EXPR_BYTES: usize = 64 << 10;
/// How deep parentheses, calls, signs and powers may lie within each other.
pub const MAX_EXPR_NESTING: usize = 200;

/// Tells the case's deserializer that a value is an expression.
pub(crate) const SERDE_NAME: &str = "rheon_case::Expr";

/// A function of `x`, `y`, `z` and `t` that gives the same bits on every machine.
///
/// From the loosest to the tightest, the operators are `< <= > >= == !=` (giving 1 or 0), `+ -`, `* /`, the signs, and
/// `^` or `**`, which groups from the right. Every number is floating point. Two expressions are equal when they
/// compute the same way, however they were spaced.
#[derive(Clone)]
pub struct Expr {
    program: Program,
    /// As the user wrote it, if as text.
    text: Option<Box<str>>,
}

/// An expression as the sum of `space * time` over `products`, plus `rest`.
#[derive(Clone, Debug, PartialEq)]
pub struct Separated {
    /// At most [`MAX_PRODUCTS`] pairs of a factor without `t` and one without `x`, `y` and `z`. Time factors differ.
    pub products: Vec<(Expr, Expr)>,
    /// What does not separate, such as `sin(x - t)`.
    pub rest: Option<Expr>,
}

impl Expr {
    /// Parses text in which the name of each of `curves` stands for its value at `t`.
    pub fn with_curves(text: &str, curves: &[Arc<Curve>]) -> Result<Self, ExprError> {
        Ok(Self { program: parse::parse(text, curves)?, text: Some(text.into()) })
    }

    /// The curves that it uses.
    pub fn curves(&self) -> Vec<Arc<Curve>> {
        self.program.curves().cloned().collect()
    }

    /// The value, if it depends on no variable.
    pub fn as_constant(&self) -> Option<f64> {
        self.program.as_constant()
    }

    /// Whether it depends on `t`, as a curve does.
    pub fn uses_time(&self) -> bool {
        self.program.uses(TIME)
    }

    /// Whether it depends on `x` (0), `y` (1) or `z` (2).
    pub fn uses_axis(&self, axis: usize) -> bool {
        axis < TIME && self.program.uses(axis)
    }

    /// The value at one point. It may be infinite or NaN, as `1/x` is at 0.
    pub fn eval(&self, [x, y, z]: [f64; 3], t: f64) -> f64 {
        self.program.eval([x, y, z, t])
    }

    /// Fills `out` with what [`eval`](Self::eval) gives at each point.
    ///
    /// A coordinate of length 1 holds for all points, and what depends only on such is computed once.
    ///
    /// # Panics
    /// If a coordinate has neither length 1 nor that of `out`.
    pub fn eval_many(&self, x: &[f64], y: &[f64], z: &[f64], t: f64, out: &mut [f64]) {
        columns::eval(&self.program, [x, y, z, &[t]], out);
    }

    /// Splits off what can be tabulated once in space and then scaled in time. The parts sum back to within rounding.
    ///
    /// A steady expression is one product whose time factor is 1, and zero has no parts.
    pub fn separate(&self) -> Separated {
        let sum = separate::separate(&self.program);
        let expr = |program| Self { program, text: None };
        Separated {
            products: sum.products.into_iter().map(|product| (expr(product.space), expr(product.time))).collect(),
            rest: sum.rest.map(expr),
        }
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        Self { program: Program::constant(value), text: None }
    }
}

impl FromStr for Expr {
    type Err = ExprError;

    fn from_str(text: &str) -> Result<Self, ExprError> {
        Self::with_curves(text, &[])
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.program == other.program
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.text {
            Some(text) => f.write_str(text),
            None => self.program.fmt(f),
        }
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Expr({self})")
    }
}

impl Serialize for Expr {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (&self.text, self.as_constant()) {
            (None, Some(value)) => serializer.serialize_f64(value),
            _ => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Expr {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(SERDE_NAME, NumberOrText)
    }
}

impl JsonSchema for Expr {
    fn schema_name() -> Cow<'static, str> {
        "Expr".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "title": "expression",
            "description": "A number, or an expression of `x`, `y`, `z` and `t` in quotes.",
            "type": ["number", "string"],
        })
    }
}

struct NumberOrText;

impl<'de> Visitor<'de> for NumberOrText {
    type Value = Expr;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number or an expression in quotes")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<Expr, D::Error> {
        deserializer.deserialize_any(self)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Expr, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Expr, E> {
        self.visit_f64(value as f64)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Expr, E> {
        if value.is_finite() { Ok(value.into()) } else { Err(E::invalid_value(Unexpected::Float(value), &self)) }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Expr, E> {
        text.parse().map_err(E::custom)
    }
}

/// Why some text is not an expression, and at which character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExprError {
    message: String,
    /// Counts characters, from 1.
    position: usize,
    /// Counts bytes, from 0.
    pub(crate) span: Range<usize>,
    pub(crate) help: Option<String>,
}

impl ExprError {
    fn new(text: &str, span: Range<usize>, message: impl Into<String>) -> Self {
        Self { message: message.into(), position: text[..span.start].chars().count() + 1, span, help: None }
    }

    fn help(self, text: impl Into<String>) -> Self {
        Self { help: Some(text.into()), ..self }
    }

    pub(crate) fn headline(&self) -> String {
        format!("{} (character {} of the expression)", self.message, self.position)
    }
}

impl fmt::Display for ExprError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.headline())?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl std::error::Error for ExprError {}
