//! The grammar of expressions, by recursive descent.

use std::ops::Range;
use std::sync::Arc;

use super::function::Function;
use super::program::{Builder, COMPARISON, Op, Program, VARIABLES, precedence};
use super::token::{COMBINE_CONDITIONS, Kind, Token, tokens};
use super::{Curve, ExprError, MAX_EXPR_BYTES, MAX_EXPR_NESTING};
use crate::error::shortened;
use crate::suggest::{closest, suggestion};

type Parsed = Result<(), ExprError>;

pub(super) fn parse(text: &str, curves: &[Arc<Curve>]) -> Result<Program, ExprError> {
    if text.len() > MAX_EXPR_BYTES {
        let excess = text.floor_char_boundary(MAX_EXPR_BYTES)..text.len();
        return Err(ExprError::new(text, excess, format!("longer than {} KiB", MAX_EXPR_BYTES >> 10)));
    }
    let mut parser = Parser { text, curves, tokens: tokens(text)?, next: 0, depth: 0, output: Builder::default() };
    parser.infix(COMPARISON)?;
    if parser.peek().kind != Kind::End {
        return Err(parser.leftover());
    }
    Ok(parser.output.finish())
}

struct Parser<'a> {
    text: &'a str,
    curves: &'a [Arc<Curve>],
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
    output: Builder,
}

impl<'a> Parser<'a> {
    /// Operands joined by operators that bind at least as tightly as `loosest`.
    fn infix(&mut self, loosest: u8) -> Parsed {
        let first = self.peek();
        self.signed()?;
        let mut compared = false;
        while let Some((function, level)) = infix_operator(self.peek()).filter(|&(_, level)| level >= loosest) {
            if level == COMPARISON && std::mem::replace(&mut compared, true) {
                return Err(self.error(self.peek().span(), "comparisons cannot be chained").help(COMBINE_CONDITIONS));
            }
            self.next += 1;
            self.infix(level + 1)?;
            self.emit(Op::Apply(function), first)?;
        }
        Ok(())
    }

    /// A power with any signs in front. Every recursion passes through here, so this is where depth is bounded.
    fn signed(&mut self) -> Parsed {
        let first = self.peek();
        if self.depth > MAX_EXPR_NESTING {
            return Err(self.error(first.span(), format!("nested more than {MAX_EXPR_NESTING} levels deep")));
        }
        self.depth += 1;
        if self.take("-") {
            self.signed()?;
            self.emit(Op::Apply(Function::Negate), first)?;
        } else if self.take("+") {
            self.signed()?;
        } else {
            self.atom()?;
            if self.take("^") || self.take("**") {
                self.signed()?;
                self.emit(Op::Apply(Function::Power), first)?;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn atom(&mut self) -> Parsed {
        let token = self.peek();
        self.next += usize::from(token.kind != Kind::End);
        match (token.kind, token.text) {
            (Kind::Number(value), _) => self.emit(Op::Number(value), token),
            (Kind::Name, "pi") => self.emit(Op::Number(std::f64::consts::PI), token),
            (Kind::Name, name) => match VARIABLES.iter().position(|&variable| variable == name) {
                Some(index) => self.emit(Op::Variable(index), token),
                None => match self.curves.iter().find(|curve| curve.name() == name) {
                    Some(curve) => self.emit(Op::Curve(curve.clone()), token),
                    None => self.call(token),
                },
            },
            (_, "(") => {
                self.infix(COMPARISON)?;
                self.close(token)
            }
            (Kind::End, _) => Err(self.error(token.span(), "a value is missing at the end")),
            (_, symbol) => Err(self.error(token.span(), format!("a value is missing before `{symbol}`"))),
        }
    }

    fn call(&mut self, name: Token) -> Parsed {
        let function = named_functions().find(|function| function.name() == name.text);
        let function = function.ok_or_else(|| self.unknown_name(name))?;
        let opening = self.peek();
        if !self.take("(") {
            return Err(self.misused(name, function, "needs parentheses"));
        }
        let takes_more = matches!(function, Function::Min | Function::Max);
        let mut count = 0;
        while count == 0 || self.take(",") {
            if takes_more && count >= 2 {
                self.emit(Op::Apply(function), name)?;
                count = 1;
            }
            self.infix(COMPARISON)?;
            count += 1;
        }
        self.close(opening)?;
        if count != function.arity() {
            let plural = if function.arity() == 1 { "" } else { "s" };
            return Err(self.misused(
                name,
                function,
                &format!("takes {} value{plural}, not {count}", function.arity()),
            ));
        }
        self.emit(Op::Apply(function), name)
    }

    fn close(&mut self, opening: Token) -> Parsed {
        match self.peek().kind {
            _ if self.take(")") => Ok(()),
            Kind::End => Err(self.error(opening.span(), "this `(` is never closed").help("add a `)`")),
            _ => Err(self.leftover()),
        }
    }

    /// Appends the op that completes the subexpression begun at `first`.
    fn emit(&mut self, op: Op, first: Token) -> Parsed {
        self.output.push(op);
        if self.output.last_constant().is_none_or(f64::is_finite) {
            return Ok(());
        }
        let span = first.start..self.previous().span().end;
        Err(self.error(span.clone(), format!("`{}` is not a finite number", shortened(&self.text[span]))))
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.next]
    }

    fn previous(&self) -> Token<'a> {
        self.tokens[self.next - 1]
    }

    fn take(&mut self, symbol: &str) -> bool {
        let found = self.peek().text == symbol;
        self.next += usize::from(found);
        found
    }

    fn error(&self, span: Range<usize>, message: impl Into<String>) -> ExprError {
        ExprError::new(self.text, span, message)
    }

    fn misused(&self, name: Token, function: Function, problem: &str) -> ExprError {
        let usage = format!("write {}({})", name.text, function.operands().join(", "));
        self.error(name.span(), format!("`{}` {problem}", name.text)).help(usage)
    }

    fn unknown_name(&self, name: Token) -> ExprError {
        let functions: Vec<&str> = named_functions().map(Function::name).collect();
        let values = || VARIABLES.into_iter().chain(["pi"]);
        // Formulas pasted from Python say `np.arctan`.
        let word = name.text.rsplit('.').next().unwrap_or_default().replace("arc", "a");
        let (what, help) = if self.peek().text == "(" {
            ("function", suggestion(&word, &functions, "functions"))
        } else {
            let help = match (word.as_str(), closest(&word, values())) {
                ("e", _) => "write exp(a) for e^a".to_owned(),
                ("time", _) => "did you mean `t`?".to_owned(),
                (_, Some(meant)) => format!("did you mean `{meant}`?"),
                (_, None) => "the names are x, y, z, t and pi; write anything else as a number".to_owned(),
            };
            ("name", help)
        };
        self.error(name.span(), format!("unknown {what} `{}`", shortened(name.text))).help(help)
    }

    /// Explains the token that follows a complete operand where an operator should.
    fn leftover(&self) -> ExprError {
        let (previous, token) = (self.previous(), self.peek());
        let (left, right) = (shortened(previous.text), shortened(token.text));
        let error = |message: &str| self.error(token.span(), message);
        match token.text {
            ")" => error("this `)` closes nothing").help("remove it, or add a `(`"),
            "," => error("unexpected `,`").help("numbers take a decimal point, and each component its own quotes"),
            "and" | "or" => error(&format!("unexpected `{right}`")).help(COMBINE_CONDITIONS),
            _ => error(&format!("an operator is missing before `{right}`"))
                .help(format!("to multiply, write {left}*{right}")),
        }
    }
}

fn named_functions() -> impl Iterator<Item = Function> {
    Function::ALL.iter().copied().filter(|function| !function.is_operator())
}

fn infix_operator(token: Token) -> Option<(Function, u8)> {
    let mut spelt_so = Function::ALL.iter().filter(|function| function.name() == token.text);
    spelt_so.find_map(|&function| Some((function, precedence(function)?)))
}
