//! A case file together with its overrides.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::deserialize::deserialize;
use crate::error::{CaseError, Invalid};
use crate::key::{self, Step};
use crate::mismatch::{LIST, Mismatch, TABLE, unknown_key};
use crate::tree::{Node, Origin, Value};
use crate::{overrides, syntax};

/// The largest case file: room for a hundred thousand bodies, and a quick refusal for a mesh given by mistake.
pub const MAX_FILE_BYTES: usize = 16 << 20;

/// A TOML case file with its `--set KEY=VALUE` overrides applied.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    folder: PathBuf,
    text: String,
    overrides: Vec<String>,
    root: Node,
}

impl Source {
    /// Each override is `KEY=VALUE`.
    pub fn read(path: &Path, overrides: &[String]) -> Result<Self, CaseError> {
        let name = path.display().to_string();
        let text = read_text(path).map_err(|invalid| CaseError::in_file(&name, invalid))?;
        Ok(Self { folder: folder_of(path), ..Self::from_text(&name, &text, overrides)? })
    }

    /// Reads `text` as if it were the file `name`.
    pub fn from_text(name: &str, text: &str, overrides: &[String]) -> Result<Self, CaseError> {
        if text.len() > MAX_FILE_BYTES {
            return Err(CaseError::in_file(name, too_large()));
        }
        let mut source = Self {
            name: name.to_owned(),
            folder: folder_of(Path::new(name)),
            text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
            overrides: overrides.to_vec(),
            root: Node { value: Value::Table(Vec::new()), origin: Origin::WholeFile },
        };
        source.root.value = source.parse()?;
        for (index, argument) in overrides.iter().enumerate() {
            overrides::apply(&mut source.root, argument, &Origin::Override(index))
                .map_err(|invalid| CaseError::in_override(argument, invalid))?;
        }
        Ok(source)
    }

    /// Whether the case sets `key`, which may be a path such as `time.end`.
    pub fn has(&self, key: &str) -> bool {
        self.find(key).is_some()
    }

    /// The file's, without the overrides.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The folder that paths in the case are relative to.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Refuses any top-level key but these.
    pub fn allow_only(&self, tables: &[&str]) -> Result<(), CaseError> {
        let Some(entry) = self.root.entries().iter().find(|entry| !tables.contains(&entry.name.as_str())) else {
            return Ok(());
        };
        Err(self
            .report(unknown_key(&entry.name, tables).or_at(&entry.name_origin).within(Step::Name(entry.name.clone()))))
    }

    /// As [`optional`](Self::optional), but a missing table is an error.
    pub fn required<T: DeserializeOwned>(&self, key: &str) -> Result<T, CaseError> {
        let missing = || self.locate(Invalid::new(key, "missing table").help(format!("add a [{key}] table")));
        self.optional(key)?.ok_or_else(missing)
    }

    /// The value at `key`, which may be a path, if the case sets it.
    pub fn optional<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, CaseError> {
        let Some((path, node)) = self.find(key) else { return Ok(None) };
        deserialize(node).map(Some).map_err(|error| self.report(with_bracket_help(error, key).under(&path)))
    }

    /// Points `invalid` at the line or the override that set its key.
    pub fn locate(&self, invalid: Invalid) -> CaseError {
        let path = key::parse(&invalid.key).unwrap_or_default();
        self.error_at(&self.root.nearest(&path).origin, invalid)
    }

    fn parse(&self) -> Result<Value, CaseError> {
        let parsed =
            syntax::parse(&self.text).map_err(|(span, invalid)| self.error_at(&Origin::Span(span), invalid))?;
        Node::from_toml(&parsed, 0, &Origin::Span).map(|root| root.value).map_err(|error| self.report(error))
    }

    fn find(&self, key: &str) -> Option<(Vec<Step>, &Node)> {
        let path = key::parse(key)?;
        let node = self.root.find(&path)?;
        Some((path, node))
    }

    fn report(&self, error: Mismatch) -> CaseError {
        let details = error.details();
        let origin = match (details.origin.clone().unwrap_or(Origin::WholeFile), &details.culprit) {
            (Origin::Span(span), Some((expression, part))) => Origin::Span(self.narrow(span, expression, part)),
            (origin, _) => origin,
        };
        self.error_at(&origin, error.into())
    }

    /// Narrows the span of a quoted `expression` to `part` of it, unless escapes hide where that is.
    fn narrow(&self, span: Range<usize>, expression: &str, part: &Range<usize>) -> Range<usize> {
        match self.text.get(span.clone()).and_then(|quoted| quoted.find(expression)) {
            Some(offset) => span.start + offset + part.start..span.start + offset + part.end,
            None => span,
        }
    }

    fn error_at(&self, origin: &Origin, invalid: Invalid) -> CaseError {
        match origin {
            Origin::WholeFile => CaseError::in_file(&self.name, invalid),
            Origin::Span(span) => CaseError::in_text(&self.name, &self.text, span.clone(), invalid),
            Origin::Override(index) => CaseError::in_override(&self.overrides[*index], invalid),
        }
    }
}

/// `[body]` for `[[body]]`, and the reverse, are the commonest slips in TOML.
fn with_bracket_help(error: Mismatch, key: &str) -> Mismatch {
    let is = |wanted, found| {
        error.details().path.is_empty() && error.to_string() == format!("expected {wanted}, found {found}")
    };
    if is(LIST, TABLE) {
        error.help(format!("there may be several, so write [[{key}]] in the file and {key}[0] after --set"))
    } else if is(TABLE, LIST) {
        error.help(format!("there is only one, so write [{key}]"))
    } else {
        error
    }
}

fn read_text(path: &Path) -> Result<String, Invalid> {
    let unreadable = |error| Invalid::new("", format!("cannot read the case file: {error}"));
    let mut file = File::open(path).map_err(unreadable)?.take(MAX_FILE_BYTES as u64 + 1);
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    match encoding_rs::UTF_8.decode(&bytes).0 {
        _ if file.limit() == 0 => Err(too_large()),
        text if text.contains('\0') => {
            Err(Invalid::new("", "this is not text").help("if it is the case file, save it as UTF-8"))
        }
        text => Ok(text.into()),
    }
}

fn too_large() -> Invalid {
    Invalid::new("", format!("a case file may hold at most {} MiB", MAX_FILE_BYTES >> 20))
        .help("check that this is the case file, and not a mesh or a result")
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).to_owned()
}
