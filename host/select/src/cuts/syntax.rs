//! From the text of an expression to a [`Term`], through `sqlparser`.

use super::arithmetic::Arithmetic;
use super::compare::Comparison;
use super::operation::Operation;
use super::reduce::Reduction;
use crate::values::Values;
use anyhow::{Context, Result, anyhow, bail, ensure};
use sqlparser::ast::{
    AccessExpr, BinaryOperator, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, InTarget,
    Subscript, UnaryOperator, Value,
};
use sqlparser::dialect::{Dialect, GenericDialect, Precedence};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, Whitespace, Word};
use std::ffi::CString;

/// Besides the numbers of lists. It bounds the depth of the parser's tree.
const MOST_TOKENS: usize = 20_000;
const MOST_NESTING: usize = 100;
/// Of operations within each other, through variables too.
pub const MOST_DEPTH: usize = 1000;

#[derive(Debug)]
pub enum Term {
    Literal(Values<'static>),
    Null,
    /// With the number of one of a row's values.
    Name(Name, Option<usize>),
    Apply(Operation, Vec<Term>),
    /// A value, and perhaps a condition on its rows.
    Reduce(Reduction, Vec<Term>),
}

impl Term {
    pub fn mentions(&self, name: &str) -> bool {
        match self {
            Self::Literal(_) | Self::Null => false,
            Self::Name(own, _) => own.text == name,
            Self::Apply(_, terms) | Self::Reduce(_, terms) => terms.iter().any(|term| term.mentions(name)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub text: String,
    /// From `"table"."column"`, which leaves no doubt where the table's name ends.
    pub table_length: Option<usize>,
}

#[derive(Debug)]
struct Cuts;

impl Dialect for Cuts {
    fn is_identifier_start(&self, letter: char) -> bool {
        letter.is_alphabetic() || letter == '_'
    }

    fn is_identifier_part(&self, letter: char) -> bool {
        letter.is_alphanumeric() || letter == '_'
    }

    fn supports_filter_during_aggregation(&self) -> bool {
        true
    }

    fn supports_numeric_literal_underscores(&self) -> bool {
        true
    }

    fn supports_bang_not_operator(&self) -> bool {
        true
    }

    /// `^` is a power, as in a case file.
    fn prec_value(&self, of: Precedence) -> u8 {
        GenericDialect.prec_value(if let Precedence::Caret = of { Precedence::AtTz } else { of })
    }
}

/// SQL's other words, such as `time` and `any`, are free to name columns and functions.
fn tokens(text: &str) -> Result<Vec<TokenWithSpan>> {
    use Keyword::*;
    const KEPT: [Keyword; 17] =
        [AND, OR, NOT, IN, IS, NULL, BETWEEN, CASE, WHEN, THEN, ELSE, END, TRUE, FALSE, FILTER, WHERE, AS];
    let mut tokens = with_whole_names(Tokenizer::new(&Cuts, text).tokenize_with_location()?);
    let mut counted = 0;
    for at in 0..tokens.len() {
        let is_dot = |at: usize| tokens.get(at).is_some_and(|token| token.token == Token::Period);
        let is_dotted = is_dot(at.wrapping_sub(1)) || is_dot(at + 1);
        match &mut tokens[at].token {
            Token::Whitespace(Whitespace::SingleLineComment { comment, .. }) if !comment.is_empty() => {
                ensure!(
                    comment.starts_with(char::is_whitespace),
                    "`--` starts a comment; put a space after it, or between the signs"
                );
            }
            Token::Word(word) if is_dotted || !KEPT.contains(&word.keyword) => word.keyword = NoKeyword,
            token @ Token::Overlap => *token = Token::make_keyword("AND"),
            token @ Token::StringConcat => *token = Token::make_keyword("OR"),
            _ => {}
        }
        counted += usize::from(!matches!(tokens[at].token, Token::Whitespace(_) | Token::Comma | Token::Number(..)));
    }
    ensure!(counted <= MOST_TOKENS, "it has more than {MOST_TOKENS} words and signs; `in (...)` takes a longer list");
    Ok(tokens)
}

/// SQL would see the number `.3` in `prong.3d`.
fn with_whole_names(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let mut joined: Vec<TokenWithSpan> = Vec::new();
    for token in tokens {
        let name =
            joined.last_mut().and_then(|last| if let Token::Word(word) = &mut last.token { Some(word) } else { None });
        match (name.filter(|name| name.quote_style.is_none()), &token.token) {
            (Some(name), Token::Number(rest, false) | Token::Word(Word { value: rest, quote_style: None, .. })) => {
                name.value += rest;
                name.keyword = Keyword::NoKeyword;
            }
            _ => joined.push(token),
        }
    }
    joined
}

fn parse<R>(text: &str, read: impl FnOnce(&mut Parser) -> Result<R, ParserError>) -> Result<R> {
    let mut parser = Parser::new(&Cuts).with_recursion_limit(MOST_NESTING).with_tokens_with_locations(tokens(text)?);
    match read(&mut parser).and_then(|read| parser.expect_token(&Token::EOF).map(|_| read)) {
        Ok(read) => Ok(read),
        Err(ParserError::RecursionLimitExceeded) => bail!("it is nested more than {MOST_NESTING} deep"),
        Err(ParserError::ParserError(message) | ParserError::TokenizerError(message)) => {
            bail!(message.replace("Expected: EOF", "Expected: an operator").replace("EOF", "the end"))
        }
    }
}

pub fn expression(text: &str) -> Result<Term> {
    term(&parse(text, |parser| parser.parse_expr())?, 0)
}

/// The conditions that `and` joins, each with its text.
pub fn conjunction(text: &str) -> Result<Vec<(String, Term)>> {
    let whole = parse(text, |parser| parser.parse_expr())?;
    let (mut rest, mut parts) = (&whole, Vec::new());
    while let Expr::BinaryOp { left, op: BinaryOperator::And, right } = rest {
        parts.push(&**right);
        rest = left;
    }
    parts.push(rest);
    parts.into_iter().rev().map(|part| term(part, 0).map(|term| (part.to_string(), term))).collect()
}

/// An expression's text, its term, and its name after `as`.
pub type Aliased = (String, Term, Option<String>);

/// Expressions between commas. None stands for `*`.
pub fn list(text: &str) -> Result<Vec<Option<Aliased>>> {
    let item = |parser: &mut Parser| {
        if parser.consume_token(&Token::Mul) {
            return Ok(None);
        }
        let value = parser.parse_expr()?;
        Ok(Some((value, parser.parse_keyword(Keyword::AS).then(|| parser.parse_identifier()).transpose()?)))
    };
    let read = |(value, name): (Expr, Option<Ident>)| {
        term(&value, 0).map(|term| (value.to_string(), term, name.map(|name| name.value)))
    };
    parse(text, |parser| parser.parse_comma_separated(item))?
        .into_iter()
        .map(|item| item.map(read).transpose())
        .collect()
}

fn term(expr: &Expr, depth: usize) -> Result<Term> {
    ensure!(depth < MOST_DEPTH, "it has more than {MOST_DEPTH} operations in a chain; `in (...)` takes a longer list");
    let inner = |expr: &Expr| term(expr, depth + 1);
    let apply = |operation, operands: &[&Expr]| {
        Ok(Term::Apply(operation, operands.iter().map(|operand| inner(operand)).collect::<Result<_>>()?))
    };
    let not_if = |is_negated: bool, term| if is_negated { Term::Apply(Operation::Not, vec![term]) } else { term };
    match expr {
        Expr::Nested(expr) | Expr::UnaryOp { op: UnaryOperator::Plus, expr } => inner(expr),
        Expr::Value(value) if value.value == Value::Null => Ok(Term::Null),
        Expr::Value(value) => literal(&value.value).map(Term::Literal),
        Expr::Identifier(part) => Ok(Term::Name(name(&[part]), None)),
        Expr::CompoundIdentifier(parts) => Ok(Term::Name(name(&parts.iter().collect::<Vec<_>>()), None)),
        Expr::CompoundFieldAccess { root, access_chain } => indexed(root, access_chain)
            .with_context(|| format!("`{expr}` is neither a column nor one of its values, such as `hits[0]`")),
        Expr::UnaryOp { op: UnaryOperator::BitwiseNot, expr } => apply(Operation::Invert, &[expr]),
        Expr::UnaryOp { op: UnaryOperator::Not | UnaryOperator::BangNot, expr } => apply(Operation::Not, &[expr]),
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } => Ok(match inner(expr)? {
            Term::Literal(Values::Wide(number)) => Term::Literal(vec![-number[0]].into()),
            term => {
                Term::Apply(Operation::Arithmetic(Arithmetic::Multiply), vec![Term::Literal(vec![-1i128].into()), term])
            }
        }),
        Expr::BinaryOp { left, op, right } => {
            let operation = binary(op).ok_or_else(|| anyhow!("cuts have no operator `{op}`"))?;
            let earlier = if let Expr::BinaryOp { op, .. } = &**left { binary(op) } else { None };
            match (earlier, &operation) {
                (Some(Operation::Compare(_)), Operation::Compare(_)) => {
                    bail!("comparisons do not chain; join them with `and`, or use `between`")
                }
                (Some(Operation::Arithmetic(Arithmetic::Power)), Operation::Arithmetic(Arithmetic::Power)) => {
                    bail!("a power of a power needs parentheses")
                }
                _ => apply(operation, &[left, right]),
            }
        }
        Expr::IsNull(operand) => apply(Operation::IsMissing, &[operand]),
        Expr::IsNotNull(operand) => Ok(not_if(true, apply(Operation::IsMissing, &[operand])?)),
        Expr::Between { expr, negated, low, high } => {
            Ok(not_if(*negated, apply(Operation::Between, &[expr, low, high])?))
        }
        Expr::In { expr, target: InTarget::List(list), negated, .. } => {
            Ok(not_if(*negated, membership(inner(expr)?, list.iter().map(inner).collect::<Result<_>>()?)))
        }
        Expr::Case { operand: None, conditions, else_result, .. } => {
            ensure!(depth + conditions.len() < MOST_DEPTH, "it has more than {MOST_DEPTH} cases");
            let otherwise = else_result.as_deref().map_or(Ok(Term::Null), inner)?;
            conditions.iter().rev().try_fold(otherwise, |otherwise, when| {
                Ok(Term::Apply(Operation::If, vec![inner(&when.condition)?, inner(&when.result)?, otherwise]))
            })
        }
        Expr::Function(function) => call(function, inner),
        _ => bail!("cuts have nothing like `{expr}`"),
    }
}

fn literal(value: &Value) -> Result<Values<'static>> {
    Ok(match value {
        Value::Number(digits, false) => {
            let digits = digits.replace('_', "");
            digits
                .parse::<i128>()
                .map(|whole| vec![whole].into())
                .or_else(|_| digits.parse::<f64>().map(|real| vec![real].into()))?
        }
        Value::HexStringLiteral(digits) => vec![i128::from(u64::from_str_radix(&digits.replace('_', ""), 16)?)].into(),
        Value::SingleQuotedString(text) => vec![CString::new(&**text)?].into(),
        Value::Boolean(truth) => vec![*truth].into(),
        _ => bail!("cuts have nothing like `{value}`"),
    })
}

fn name(parts: &[&Ident]) -> Name {
    let is_exact = parts.len() == 2 && parts.iter().all(|part| part.quote_style.is_some());
    let text = parts.iter().map(|part| &*part.value).collect::<Vec<_>>().join(".");
    Name { text, table_length: is_exact.then(|| parts[0].value.len()) }
}

fn indexed(root: &Expr, chain: &[AccessExpr]) -> Option<Term> {
    let (AccessExpr::Subscript(Subscript::Index { index: Expr::Value(index) }), dotted) = chain.split_last()? else {
        return None;
    };
    let mut parts = match root {
        Expr::Identifier(part) => vec![part],
        Expr::CompoundIdentifier(parts) => parts.iter().collect(),
        _ => return None,
    };
    for access in dotted {
        let AccessExpr::Dot(Expr::Identifier(part)) = access else { return None };
        parts.push(part);
    }
    Some(Term::Name(name(&parts), Some(index.to_string().parse().ok()?)))
}

fn binary(operator: &BinaryOperator) -> Option<Operation> {
    use BinaryOperator as Sql;
    let (compare, arithmetic) = (Operation::Compare, Operation::Arithmetic);
    Some(match operator {
        Sql::And => Operation::And,
        Sql::Or => Operation::Or,
        Sql::Lt => compare(Comparison::Less),
        Sql::LtEq => compare(Comparison::AtMost),
        Sql::Eq => compare(Comparison::Equal),
        Sql::NotEq => compare(Comparison::Unequal),
        Sql::GtEq => compare(Comparison::AtLeast),
        Sql::Gt => compare(Comparison::Greater),
        Sql::Plus => arithmetic(Arithmetic::Add),
        Sql::Minus => arithmetic(Arithmetic::Subtract),
        Sql::Multiply => arithmetic(Arithmetic::Multiply),
        Sql::Divide => arithmetic(Arithmetic::Divide),
        Sql::Modulo => arithmetic(Arithmetic::Remainder),
        Sql::BitwiseXor => arithmetic(Arithmetic::Power),
        Sql::BitwiseAnd => arithmetic(Arithmetic::BitAnd),
        Sql::BitwiseOr => arithmetic(Arithmetic::BitOr),
        _ => return None,
    })
}

/// A list of integers, such as good runs, may be long, so it is searched.
fn membership(sought: Term, mut list: Vec<Term>) -> Term {
    let integer = |term: &Term| if let Term::Literal(Values::Wide(number)) = term { Some(number[0]) } else { None };
    if let Some(mut integers) = list.iter().map(integer).collect::<Option<Vec<_>>>() {
        integers.sort_unstable();
        return Term::Apply(Operation::AmongIntegers(integers), vec![sought]);
    }
    list.insert(0, sought);
    Term::Apply(Operation::Among, list)
}

fn call(function: &Function, inner: impl Fn(&Expr) -> Result<Term>) -> Result<Term> {
    let argument = |argument: &FunctionArg| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => inner(expr),
        _ => bail!("`{function}` needs a column or a table in place of `{argument}`"),
    };
    let mut arguments: Vec<_> = match &function.args {
        FunctionArguments::List(list) if list.clauses.is_empty() => {
            list.args.iter().map(argument).collect::<Result<_>>()?
        }
        _ => bail!("cuts have nothing like `{function}`"),
    };
    let name = function.name.to_string().to_lowercase();
    if let Some((_, reduction)) = Reduction::NAMED.iter().find(|(known, _)| *known == name) {
        let help =
            if matches!(reduction, Reduction::Min | Reduction::Max) { "; `least` and `greatest` take two" } else { "" };
        ensure!(arguments.len() == 1, "`{name}` takes one argument{help}");
        arguments.extend(function.filter.as_deref().map(&inner).transpose()?);
        return Ok(Term::Reduce(*reduction, arguments));
    }
    let Some((_, count, operation)) = Operation::NAMED.into_iter().find(|(known, ..)| *known == name) else {
        let known = Reduction::NAMED.iter().map(|(name, _)| *name).chain(Operation::NAMED.map(|(name, ..)| name));
        bail!("there is no function `{name}`\nhelp: the functions are {}", known.collect::<Vec<_>>().join(", "));
    };
    ensure!(
        arguments.len() == count,
        "`{name}` takes {}",
        ["one argument", "two arguments", "three arguments"][count - 1]
    );
    ensure!(function.filter.is_none(), "`filter` is for functions over rows, such as `sum`");
    Ok(Term::Apply(operation, arguments))
}
