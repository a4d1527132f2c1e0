//! Cuts an expression into numbers, names and symbols.

use std::ops::Range;

use super::ExprError;
use crate::error::shortened;

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 15] = ["**", "<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "^", "(", ")", ","];

pub(super) const COMBINE_CONDITIONS: &str = "for \"and\" write (a < b)*(b < c), and for \"or\" max(a < b, b < c)";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Number(f64),
    Name,
    Symbol,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The tokens of `text`, the last of which is [`Kind::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>, ExprError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let (kind, length) = if first.is_ascii_digit() || first == '.' {
            let digits = &rest[..number_length(rest)];
            let malformed = || {
                ExprError::new(text, start..start + digits.len(), format!("malformed number `{}`", shortened(digits)))
            };
            (Kind::Number(digits.parse().map_err(|_| malformed())?), digits.len())
        } else if first.is_ascii_alphabetic() || first == '_' {
            (Kind::Name, prefix_length(rest, |c| c.is_ascii_alphanumeric() || "_.".contains(c)))
        } else if let Some(symbol) = SYMBOLS.iter().find(|&symbol| rest.starts_with(symbol)) {
            (Kind::Symbol, symbol.len())
        } else {
            return Err(foreign_character(text, start, first));
        };
        tokens.push(Token { kind, text: &rest[..length], start });
        rest = rest[length..].trim_start();
    }
    tokens.push(Token { kind: Kind::End, text: "", start: text.len() });
    Ok(tokens)
}

fn prefix_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(belongs).len()
}

fn number_length(text: &str) -> usize {
    let mantissa = prefix_length(text, |c| c.is_ascii_digit() || c == '.');
    let Some(exponent) = text[mantissa..].strip_prefix(['e', 'E']) else { return mantissa };
    let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    match prefix_length(digits, |c| c.is_ascii_digit()) {
        0 => mantissa,
        count => text.len() - digits.len() + count,
    }
}

fn foreign_character(text: &str, start: usize, character: char) -> ExprError {
    let message = format!("unexpected `{}`", shortened(&character.to_string()));
    let error = ExprError::new(text, start..start + character.len_utf8(), message);
    error.help(match character {
        '=' => "compare with ==, and leave out any `name =` in front",
        '&' | '|' => COMBINE_CONDITIONS,
        '%' => "write mod(a, b)",
        '?' | ':' => "write if(condition, then, otherwise)",
        '[' | ']' | '{' | '}' => "group with ( and )",
        '−' | '–' => "write -",
        '×' | '·' | '⋅' => "write *",
        '²' => "write ^2",
        '³' => "write ^3",
        'π' => "write pi",
        _ => "the operators are + - * / ^ < <= > >= == !=",
    })
}
