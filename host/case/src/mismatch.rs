//! Serde's complaints, reworded for someone who has never heard of serde.

use std::fmt::{self, Display};
use std::ops::Range;

use serde::de::{self, Expected, Unexpected};

use crate::error::{Invalid, shortened};
use crate::expr::{Expr, ExprError};
use crate::key::{self, Step};
use crate::suggest::suggestion;
use crate::syntax::{has_unit, lenient_number};
use crate::tree::{MAX_NESTING, Origin};

pub(crate) const NUMBER: &str = "a number";
pub(crate) const LIST: &str = "a list";
pub(crate) const TABLE: &str = "a table";
const TEXT: &str = "text";
const BOOLEAN: &str = "true or false";
const WHOLE_NUMBER: &str = "a whole number";

/// A value that does not fit. It learns its path and its origin on the way up from that value.
#[derive(Debug)]
pub(crate) struct Mismatch(Box<Details>);

#[derive(Debug, Default)]
pub(crate) struct Details {
    message: String,
    help: Option<String>,
    pub path: Vec<Step>,
    pub origin: Option<Origin>,
    /// The text of an expression, and the bytes of it that are at fault.
    pub culprit: Option<(String, Range<usize>)>,
    /// The choice that the value spells in another letter case.
    pub respelt: Option<&'static str>,
}

impl Mismatch {
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    pub fn too_deep() -> Self {
        Self::new(format!("nested more than {MAX_NESTING} levels deep"))
    }

    pub fn not_finite(digits: &str) -> Self {
        Self::new(format!("expected a finite number, found {}", shortened(digits)))
    }

    pub fn in_expression(text: &str, error: ExprError) -> Self {
        let (message, culprit) = (error.headline(), Some((text.to_owned(), error.span)));
        Self(Box::new(Details { message, help: error.help, culprit, ..Details::default() }))
    }

    /// `wanted` is in plain words already.
    pub fn expected(wanted: &str, found: Unexpected) -> Self {
        let message = format!("expected {wanted}, found {}", describe(found));
        Self(Box::new(Details { message, help: likely_fix(wanted, found), ..Details::default() }))
    }

    pub fn details(&self) -> &Details {
        &self.0
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.0.help = Some(text.into());
        self
    }

    pub fn within(self, step: Step) -> Self {
        self.under(&[step])
    }

    pub fn under(mut self, parents: &[Step]) -> Self {
        self.0.path.splice(..0, parents.iter().cloned());
        self
    }

    /// Places the error, unless a value further down has.
    pub fn or_at(mut self, origin: &Origin) -> Self {
        self.0.origin.get_or_insert_with(|| origin.clone());
        self
    }
}

impl From<Mismatch> for Invalid {
    fn from(Mismatch(details): Mismatch) -> Self {
        Invalid::new(key::display(&details.path), details.message).maybe_help(details.help)
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    /// A visitor gives the likely fix by ending its message with a line `help: ...`.
    fn custom<T: Display>(message: T) -> Self {
        let message = message.to_string();
        match message.split_once("\nhelp: ") {
            Some((message, help)) => Self::new(message).help(help),
            None => Self::new(message),
        }
    }

    fn invalid_type(found: Unexpected, wanted: &dyn Expected) -> Self {
        Self::expected(&plain_words(wanted), found)
    }

    fn invalid_value(found: Unexpected, wanted: &dyn Expected) -> Self {
        match found {
            Unexpected::Signed(1..) | Unexpected::Unsigned(1..) if is_integer_type(&wanted.to_string()) => {
                Self::new(format!("{} is too large", describe(found)))
            }
            _ => Self::invalid_type(found, wanted),
        }
    }

    fn invalid_length(length: usize, wanted: &dyn Expected) -> Self {
        Self::new(format!("expected {}, found a list of {length}", plain_words(wanted)))
    }

    fn unknown_variant(word: &str, choices: &'static [&'static str]) -> Self {
        let message = format!("unknown choice `{}`", shortened(word));
        let mut error = Self::new(message).help(suggestion(word, choices, "choices"));
        error.0.respelt = respelt(word, choices);
        error
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        unknown_key(name, known)
    }

    fn missing_field(name: &'static str) -> Self {
        Self::new(format!("missing key `{name}`")).help(format!("add {name} = ..."))
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::new(format!("`{name}` is given twice, under two names")).help("remove one of the two")
    }
}

pub(crate) fn unknown_key(name: &str, known: &[&str]) -> Mismatch {
    Mismatch::new("unknown key").help(suggestion(name, known, "keys here"))
}

/// The choice that is `word` but for letter case. An exact match wins.
pub(crate) fn respelt(word: &str, choices: &[&'static str]) -> Option<&'static str> {
    choices.iter().copied().filter(|choice| choice.eq_ignore_ascii_case(word)).min_by_key(|&choice| choice != word)
}

/// Translates what serde's own visitors expect. Hand-written ones speak plainly already.
fn plain_words(wanted: &dyn Expected) -> String {
    let wanted = wanted.to_string();
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| wanted.strip_prefix(prefix));
    if let Some(length) = after(&["an array of length ", "a tuple of size "]) {
        return format!("{LIST} of {length}");
    }
    match wanted.as_str() {
        "f32" | "f64" => NUMBER.into(),
        "a boolean" => BOOLEAN.into(),
        "a string" | "path string" | "variant identifier" => TEXT.into(),
        "a sequence" => LIST.into(),
        "a map" => TABLE.into(),
        name if is_integer_type(name) => match name.as_bytes()[0] {
            b'i' => WHOLE_NUMBER.into(),
            b'u' => format!("{WHOLE_NUMBER}, 0 or more"),
            _ if name.contains(" u") => format!("{WHOLE_NUMBER}, 1 or more"),
            _ => format!("{WHOLE_NUMBER} other than 0"),
        },
        _ if after(&["struct ", "internally tagged enum ", "adjacently tagged enum "]).is_some() => TABLE.into(),
        _ if after(&["tuple struct ", "tuple variant "]).is_some() => LIST.into(),
        _ => wanted,
    }
}

fn is_integer_type(name: &str) -> bool {
    let width = name.trim_start_matches("a nonzero ").strip_prefix(['i', 'u']);
    matches!(width, Some("8" | "16" | "32" | "64" | "128" | "size"))
}

fn describe(found: Unexpected) -> String {
    match found {
        Unexpected::Bool(value) => value.to_string(),
        Unexpected::Signed(value) => value.to_string(),
        Unexpected::Unsigned(value) => value.to_string(),
        Unexpected::Float(value) => format!("{value:?}"),
        Unexpected::Str(text) => format!("the text \"{}\"", shortened(text)),
        Unexpected::Seq => LIST.into(),
        Unexpected::Map => TABLE.into(),
        other => other.to_string(),
    }
}

fn likely_fix(wanted: &str, found: Unexpected) -> Option<String> {
    let wants_number = wanted.starts_with(NUMBER) || wanted.starts_with(WHOLE_NUMBER);
    let wants_group = wanted.starts_with(LIST) || wanted == TABLE;
    match found {
        Unexpected::Str(text) if wants_number => number_fix(text),
        Unexpected::Str(text) if wanted == BOOLEAN => {
            text.to_lowercase().parse::<bool>().ok().map(|value| format!("write {value}, without quotes"))
        }
        Unexpected::Str(text) if wants_group && text.starts_with(['[', '{']) => {
            Some("quote the text within it, not the whole; in a shell, write --set 'KEY=[\"a\", \"b\"]'".to_owned())
        }
        Unexpected::Seq | Unexpected::Map => None,
        _ if wanted == TEXT => Some(format!("write \"{}\", in quotes", describe(found))),
        _ if wanted.starts_with(LIST) => Some("a list is written in brackets: [a, b, ...]".to_owned()),
        _ => None,
    }
}

fn number_fix(text: &str) -> Option<String> {
    if let Ok(whole) = text.trim().parse::<i64>() {
        return Some(format!("write {whole}, without quotes"));
    }
    match lenient_number(text).or_else(|| text.parse::<Expr>().ok()?.as_constant()) {
        Some(number) => Some(format!("write {number:?}, without quotes")),
        None => has_unit(text).then(|| "give it in SI units, with no unit and no quotes".to_owned()),
    }
}
