//! What is wrong with a case, and where.

use std::fmt;
use std::ops::Range;

/// How many characters of the user's text a message repeats.
const QUOTE_WIDTH: usize = 80;
/// How many characters of a source line are shown on either side of the marker's start.
const LINE_REACH: usize = 100;

/// A value that reads well but cannot be used. [`Source::locate`](crate::Source::locate) finds its line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid {
    pub(crate) key: String,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
}

impl Invalid {
    /// `key` is a path such as `body[0].sphere.radius`. If the case lacks it, its nearest parent is pointed at.
    pub fn new(key: impl Into<String>, message: impl Into<String>) -> Self {
        Self { key: key.into(), message: message.into(), help: None }
    }

    /// Adds the likely fix.
    #[must_use]
    pub fn help(self, text: impl Into<String>) -> Self {
        Self { help: Some(text.into()), ..self }
    }

    pub(crate) fn maybe_help(self, help: Option<String>) -> Self {
        Self { help, ..self }
    }

    fn headline(&self) -> String {
        if self.key.is_empty() { self.message.clone() } else { format!("{}: {}", self.key, self.message) }
    }

    fn write_help(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.headline())?;
        self.write_help(f)
    }
}

impl std::error::Error for Invalid {}

/// Bad input, ready to be shown:
///
/// ```text
/// case.toml:2:1: flow.viscosty: unknown key
///   2 | viscosty = 1e-3
///     | ^^^^^^^^
/// help: did you mean `viscosity`?
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaseError {
    place: String,
    excerpt: Option<String>,
    invalid: Invalid,
}

impl CaseError {
    /// An error in `file` as a whole.
    pub(crate) fn in_file(file: &str, invalid: Invalid) -> Self {
        Self { place: file.to_owned(), excerpt: None, invalid }
    }

    pub(crate) fn in_override(argument: &str, invalid: Invalid) -> Self {
        Self { place: format!("--set {}", shortened(argument)), excerpt: None, invalid }
    }

    /// An error at the bytes `span` of `text`, which is what `file` holds.
    pub(crate) fn in_text(file: &str, text: &str, span: Range<usize>, invalid: Invalid) -> Self {
        let (before, after) = split_line(text, span.start);
        let line = (text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1).to_string();
        let column = before.chars().count();

        let hidden = column.saturating_sub(LINE_REACH);
        let shown: String = before.chars().skip(hidden).chain(after.chars().take(LINE_REACH)).map(printable).collect();
        let marked = after.char_indices().take(LINE_REACH).take_while(|&(offset, _)| offset < span.len()).count();
        let (gutter, indent, marker) = (" ".repeat(line.len()), " ".repeat(column - hidden), "^".repeat(marked.max(1)));
        Self {
            place: format!("{file}:{line}:{}", column + 1),
            excerpt: Some(format!("  {line} | {}\n  {gutter} | {indent}{marker}", shown.trim_end())),
            invalid,
        }
    }
}

impl fmt::Display for CaseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.invalid.headline())?;
        self.excerpt.iter().try_for_each(|excerpt| write!(f, "\n{excerpt}"))?;
        self.invalid.write_help(f)
    }
}

impl std::error::Error for CaseError {}

/// The line of `text` that holds byte `at`, in two parts: before that byte, and from it on.
pub(crate) fn split_line(text: &str, at: usize) -> (&str, &str) {
    let (before, after) = text.split_at(text.floor_char_boundary(at));
    (before.rsplit('\n').next().unwrap_or_default(), after.split('\n').next().unwrap_or_default())
}

/// The user's `text`, fit to appear within one line of a message.
pub(crate) fn shortened(text: &str) -> String {
    shortened_to(text, QUOTE_WIDTH)
}

/// Up to `width` characters of the user's `text` on one line, with dots for any more.
pub fn shortened_to(text: &str, width: usize) -> String {
    let ellipsis = if text.chars().nth(width).is_some() { "..." } else { "" };
    text.chars().take(width).map(printable).chain(ellipsis.chars()).collect()
}

/// Tabs would shift the marker, and escape codes would drive the terminal.
fn printable(character: char) -> char {
    if character.is_control() { ' ' } else { character }
}
