//! A case as a tree of values, each of which remembers where it was written.

use std::ops::Range;

use toml::Spanned;
use toml::de::DeValue;

use crate::key::Step;
use crate::mismatch::Mismatch;

/// How deep tables and lists may lie within each other.
pub const MAX_NESTING: usize = 32;

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    WholeFile,
    /// These bytes of the file.
    Span(Range<usize>),
    /// The `--set` argument of this index.
    Override(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Text(String),
    Integer(i64),
    /// Always finite.
    Float(f64),
    Boolean(bool),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub name: String,
    pub name_origin: Origin,
    pub node: Node,
}

/// Maps a span of parsed text to the place that the user knows.
pub(crate) type Placing<'a> = &'a dyn Fn(Range<usize>) -> Origin;

impl Node {
    /// Converts parsed TOML that lies `depth` levels below the root.
    pub fn from_toml(parsed: &Spanned<DeValue>, depth: usize, place: Placing) -> Result<Self, Mismatch> {
        let origin = place(parsed.span());
        let value = Value::from_toml(parsed.get_ref(), depth, place).map_err(|error| error.or_at(&origin))?;
        Ok(Self { value, origin })
    }

    pub fn entries(&self) -> &[Entry] {
        if let Value::Table(entries) = &self.value { entries } else { &[] }
    }

    pub fn child(&self, step: &Step) -> Option<&Node> {
        match (&self.value, step) {
            (Value::Table(entries), Step::Name(name)) => entries.iter().find(|e| e.name == *name).map(|e| &e.node),
            (Value::List(items), Step::Index(index)) => items.get(*index),
            _ => None,
        }
    }

    pub fn child_mut(&mut self, step: &Step) -> Option<&mut Node> {
        match (&mut self.value, step) {
            (Value::Table(entries), Step::Name(name)) => {
                entries.iter_mut().find(|e| e.name == *name).map(|e| &mut e.node)
            }
            (Value::List(items), Step::Index(index)) => items.get_mut(*index),
            _ => None,
        }
    }

    pub fn find(&self, path: &[Step]) -> Option<&Node> {
        path.iter().try_fold(self, Node::child)
    }

    pub fn find_mut(&mut self, path: &[Step]) -> Option<&mut Node> {
        path.iter().try_fold(self, Node::child_mut)
    }

    /// The node at `path`, or else the last one on the way there.
    pub fn nearest(&self, path: &[Step]) -> &Node {
        match path.split_first().and_then(|(step, rest)| Some((self.child(step)?, rest))) {
            Some((child, rest)) => child.nearest(rest),
            None => self,
        }
    }
}

impl Value {
    fn from_toml(parsed: &DeValue, depth: usize, place: Placing) -> Result<Self, Mismatch> {
        if depth > MAX_NESTING {
            return Err(Mismatch::too_deep());
        }
        let child = |step, parsed| Node::from_toml(parsed, depth + 1, place).map_err(|error| error.within(step));
        Ok(match parsed {
            DeValue::String(text) => Self::Text(text.to_string()),
            // No key holds a date, but a name may look like one.
            DeValue::Datetime(date) => Self::Text(date.to_string()),
            DeValue::Boolean(value) => Self::Boolean(*value),
            DeValue::Integer(digits) => match i64::from_str_radix(digits.as_str(), digits.radix()) {
                Ok(value) => Self::Integer(value),
                Err(_) => Self::finite(&digits.to_string())?,
            },
            DeValue::Float(digits) => Self::finite(digits.as_str())?,
            DeValue::Array(items) => {
                let items = items.iter().enumerate().map(|(index, item)| child(Step::Index(index), item));
                Self::List(items.collect::<Result<_, _>>()?)
            }
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, value)| {
                    let name = key.get_ref().to_string();
                    Ok(Entry { node: child(Step::Name(name.clone()), value)?, name, name_origin: place(key.span()) })
                });
                Self::Table(entries.collect::<Result<_, Mismatch>>()?)
            }
        })
    }

    fn finite(digits: &str) -> Result<Self, Mismatch> {
        let value = digits.parse().ok().filter(|value: &f64| value.is_finite());
        value.map(Self::Float).ok_or_else(|| Mismatch::not_finite(digits))
    }
}
