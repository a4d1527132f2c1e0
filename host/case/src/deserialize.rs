//! Feeds the tree to serde, lenient about how a value is written and strict about what it means.

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Error, Unexpected, Visitor};

use crate::expr::{self, Expr};
use crate::key::Step;
use crate::mismatch::{Mismatch, TABLE, respelt};
use crate::suggest::listed;
use crate::tree::{Entry, Node, Value};

pub(crate) fn deserialize<T: DeserializeOwned>(node: &Node) -> Result<T, Mismatch> {
    let mut node = std::borrow::Cow::Borrowed(node);
    loop {
        let error = match T::deserialize(node.as_ref()) {
            Ok(value) => return Ok(value),
            Err(error) => error.or_at(&node.origin),
        };
        // Hand-written visitors and tagged enums match choices out of our sight. Give them their own spelling.
        let details = error.details();
        let Some(choice) = details.respelt else { return Err(error) };
        match node.to_mut().find_mut(&details.path).map(|found| &mut found.value) {
            Some(Value::Text(text)) if text != choice && text.eq_ignore_ascii_case(choice) => *text = choice.to_owned(),
            _ => return Err(error),
        }
    }
}

impl Node {
    fn unexpected(&self) -> Unexpected<'_> {
        match &self.value {
            Value::Text(text) => Unexpected::Str(text),
            Value::Integer(value) => Unexpected::Signed(*value),
            Value::Float(value) => Unexpected::Float(*value),
            Value::Boolean(value) => Unexpected::Bool(*value),
            Value::List(_) => Unexpected::Seq,
            Value::Table(_) => Unexpected::Map,
        }
    }

    /// Takes `1e6` for a million.
    fn whole_number<'de, V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.value {
            Value::Float(value) if value.abs() >= i64::MAX as f64 => {
                Err(Mismatch::new(format!("{value:?} is too large")))
            }
            Value::Float(value) if value.fract() == 0.0 => visitor.visit_i64(value as i64),
            _ => self.deserialize_any(visitor),
        }
    }
}

macro_rules! whole_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            self.whole_number(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &Node {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match &self.value {
            Value::Text(text) => visitor.visit_str(text),
            Value::Integer(value) => visitor.visit_i64(*value),
            Value::Float(value) => visitor.visit_f64(*value),
            Value::Boolean(value) => visitor.visit_bool(*value),
            Value::Table(entries) => visitor.visit_map(Entries { unread: entries.iter(), current: None }),
            Value::List(items) => {
                let mut list = Items { items, read: 0 };
                let value = visitor.visit_seq(&mut list)?;
                if list.read < items.len() {
                    return Err(Mismatch::invalid_length(items.len(), &format!("a list of {}", list.read).as_str()));
                }
                Ok(value)
            }
        }
    }

    whole_numbers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.value {
            Value::Float(value) if (value as f32).is_infinite() => {
                Err(Mismatch::new(format!("{value:?} is too large")))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Mismatch> {
        // Serde would reduce an expression's error to text, and the marker needs its position.
        if let (expr::SERDE_NAME, Value::Text(text)) = (name, &self.value) {
            text.parse::<Expr>().map_err(|error| Mismatch::in_expression(text, error))?;
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, keys: &[&str], visitor: V) -> Result<V::Value, Mismatch> {
        match self.value {
            Value::Table(_) => self.deserialize_any(visitor),
            // Serde would fill the fields from a list, by position.
            _ => Err(Mismatch::expected(TABLE, self.unexpected()).help(format!("its keys are {}", listed(keys)))),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match (&self.value, self.entries()) {
            (Value::Text(word), _) => visitor.visit_enum(StrDeserializer::new(respelt(word, choices).unwrap_or(word))),
            (_, entries @ [_]) => visitor
                .visit_enum(de::value::MapAccessDeserializer::new(Entries { unread: entries.iter(), current: None })),
            _ => Err(Mismatch::expected(&format!("one of {}", listed(choices)), self.unexpected())),
        }
    }

    serde::forward_to_deserialize_any! {
        bool f64 char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map identifier ignored_any
    }
}

fn read_child<'de, S: DeserializeSeed<'de>>(seed: S, node: &Node, step: Step) -> Result<S::Value, Mismatch> {
    seed.deserialize(node).map_err(|error| error.or_at(&node.origin).within(step))
}

struct Items<'a> {
    items: &'a [Node],
    read: usize,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        let index = self.read;
        let Some(item) = self.items.get(index) else { return Ok(None) };
        self.read += 1;
        read_child(seed, item, Step::Index(index)).map(Some)
    }
}

struct Entries<'a> {
    unread: std::slice::Iter<'a, Entry>,
    current: Option<&'a Entry>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Mismatch> {
        self.current = self.unread.next();
        let Some(entry) = self.current else { return Ok(None) };
        let key = seed.deserialize(StrDeserializer::<Mismatch>::new(&entry.name));
        key.map(Some).map_err(|error| error.or_at(&entry.name_origin).within(Step::Name(entry.name.clone())))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        let entry = self.current.expect("serde asks for a key before its value");
        read_child(seed, &entry.node, Step::Name(entry.name.clone()))
    }
}
