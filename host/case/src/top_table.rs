//! The tables at the top of a case file.

use schemars::{JsonSchema, Schema, SchemaGenerator};

/// A solver lists these once, both to refuse other tables and to describe its own in the schema.
#[derive(Clone, Copy)]
pub struct TopTable {
    /// Its key.
    pub name: &'static str,
    /// Whether every case of its solver has it.
    pub is_required: bool,
    /// Describes the type that it is read into.
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

impl TopTable {
    /// One that is read into `T`.
    pub const fn required<T: JsonSchema>(name: &'static str) -> Self {
        Self { name, is_required: true, schema: SchemaGenerator::subschema_for::<T> }
    }

    /// One that a case may leave out. For `[[name]]`, `T` is a `Vec`.
    pub const fn optional<T: JsonSchema>(name: &'static str) -> Self {
        Self { is_required: false, ..Self::required::<T>(name) }
    }
}
