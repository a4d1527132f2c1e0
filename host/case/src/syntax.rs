//! Parses the file's TOML, and recognises the usual reasons why it is none.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Invalid, shortened, split_line};
use crate::expr::Expr;
use crate::key;

pub(crate) fn parse(text: &str) -> Result<Spanned<DeValue<'_>>, (Range<usize>, Invalid)> {
    let table = DeTable::parse(text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let invalid = diagnose(text, &span, error.message());
        (span, invalid)
    })?;
    Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
}

fn diagnose(text: &str, span: &Range<usize>, complaint: &str) -> Invalid {
    let (before, after) = split_line(text, span.start);
    let line = format!("{before}{after}");
    let code = line.split('#').next().unwrap_or_default().trim();
    let (message, help) = match (complaint, likely_cause(code, complaint)) {
        ("duplicate key", _) if code.starts_with('[') => {
            ("this table is given twice", "merge the two; a table that may repeat is written [[name]] each time".into())
        }
        ("duplicate key", _) => ("this key is given twice", "remove one of the two".into()),
        (_, Some(cause)) => cause,
        (_, None) => return Invalid::new("", complaint),
    };
    Invalid::new("", message).help(help)
}

/// The cause and the fix, for a line of `code` that the parser refused.
fn likely_cause(code: &str, complaint: &str) -> Option<(&'static str, String)> {
    if code.contains(['“', '”', '„', '‘', '’']) {
        return Some(("curly quotes cannot enclose text", "use straight quotes: \"".into()));
    }
    if code.contains(['−', '–']) {
        return Some(("a typographic dash is not a minus sign", "use -".into()));
    }
    if code.contains('\u{a0}') {
        return Some(("this line holds a non-breaking space", "retype its spaces".into()));
    }
    if code.contains('\\') && (complaint.contains("escape") || complaint.contains("unicode")) {
        return Some(("a backslash in double quotes starts an escape", "write paths with /".into()));
    }
    if code.starts_with("//") || code.starts_with([';', '%', '!']) {
        return Some(("this is not a comment", "start comments with #".into()));
    }
    let (name, value) = code.split_once('=')?;
    let (name, value) = (name.trim(), value.trim());
    if !name.split('.').all(key::is_bare) || DeValue::parse(value).is_ok() {
        return None;
    }
    let (message, fixed) = repaired(value)?;
    Some((message, format!("write {}", shortened(&format!("{name} = {fixed}")))))
}

/// What is wrong with a value, and how to write it.
fn repaired(value: &str) -> Option<(&'static str, String)> {
    if value.is_empty() {
        return Some(("this key has no value", "VALUE, or remove the line".into()));
    }
    if let Some(number) = lenient_number(value) {
        let message =
            if value.contains(',') { "numbers take a decimal point, not a comma" } else { "malformed number" };
        return Some((message, format!("{number:?}")));
    }
    if let Ok(boolean) = value.to_lowercase().parse::<bool>() {
        return Some(("true and false are written in lower case", boolean.to_string()));
    }
    if let Some(items) = value.strip_prefix('[').and_then(|value| value.strip_suffix(']')) {
        return repaired_list(items);
    }
    if value.contains(['"', '\'', '[', '{']) {
        return None;
    }
    let message = match value.parse::<Expr>() {
        Ok(_) => "an expression needs quotes",
        Err(_) if has_unit(value) => {
            return Some(("a number takes no unit", format!("NUMBER in SI units, or \"{value}\" if it is text")));
        }
        Err(_) => "text needs quotes",
    };
    Some((message, format!("\"{value}\"")))
}

/// Repairs a flat list whose items are all plain to see.
fn repaired_list(items: &str) -> Option<(&'static str, String)> {
    let mut cause = None;
    let mut fixed = Vec::new();
    for item in items.split(',').map(str::trim) {
        if DeValue::parse(item).is_ok() {
            fixed.push(item.to_owned());
        } else if item.is_empty() || item.contains(['[', ' ']) || item.matches('(').count() != item.matches(')').count()
        {
            return None;
        } else {
            let (message, item) = repaired(item).filter(|_| !has_unit(item))?;
            cause.get_or_insert(message);
            fixed.push(item);
        }
    }
    Some((cause?, format!("[{}]", fixed.join(", "))))
}

/// Reads a number as people write it outside TOML: `.5`, `5.`, `0,5`, `1d-3`.
pub(crate) fn lenient_number(text: &str) -> Option<f64> {
    text.trim().replace(',', ".").replace(['d', 'D'], "e").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether `text` looks like `5 mm` or `0.2m/s`.
pub(crate) fn has_unit(text: &str) -> bool {
    let unit = text.trim_start_matches(|character: char| character.is_ascii_digit() || "+-.eE".contains(character));
    let number = &text[..text.len() - unit.len()];
    lenient_number(number).is_some() && unit.trim_start().starts_with(char::is_alphabetic)
}
