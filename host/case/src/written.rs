//! Tables that may be written as a single string.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::borrow::Cow;
use std::marker::PhantomData;

/// A table that a single string can stand for.
pub trait Shorthand: Sized {
    /// Both forms, for a message.
    const EXPECTED: &str;

    /// The table that `text` stands for.
    fn from_text<E: Error>(text: &str) -> Result<Self, E>;

    /// The strings that `from_text` takes. By default they are names of files.
    fn text_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "title": "file", "type": "string" })
    }
}

/// A table, in either form.
pub struct Written<T>(pub T);

impl<'de, T: Shorthand + Deserialize<'de>> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either(PhantomData)).map(Self)
    }
}

impl<T: Shorthand + JsonSchema> JsonSchema for Written<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Written{}", T::schema_name()).into()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("Written<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [T::text_schema(generator), generator.subschema_for::<T>()] })
    }
}

struct Either<T>(PhantomData<T>);

impl<'de, T: Shorthand + Deserialize<'de>> Visitor<'de> for Either<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(T::EXPECTED)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        T::from_text(text)
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<T, M::Error> {
        T::deserialize(MapAccessDeserializer::new(map))
    }
}
