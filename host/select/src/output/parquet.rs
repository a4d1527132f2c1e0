//! Rows as Parquet. A column with several values in a row becomes a list.

use crate::store::{Element, Kind, Schema};
use crate::values::{Values, each};
use anyhow::Result;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use std::fs::File;
use std::io::BufRead;

pub fn write(schema: &Schema, parcels: &mut dyn BufRead, report: &serde_json::Value, file: &mut File) -> Result<()> {
    let fields = schema.columns.iter().map(|(name, kind)| Ok(field(name, kind)?.into())).collect::<Result<_>>()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_key_value_metadata(Some(vec![KeyValue::new("rheon_report".into(), report.to_string())]));
    let message = Type::group_type_builder("schema").with_fields(fields).build()?;
    let mut writer = SerializedFileWriter::new(file, message.into(), properties.build().into())?;
    super::for_each_batch(std::slice::from_ref(schema), parcels, |_, columns| {
        let mut group = writer.next_row_group()?;
        for (values, (_, kind)) in columns.iter().zip(&schema.columns) {
            let mut column = group.next_column()?.expect("the schema has it");
            write_column(&mut column, values, kind)?;
            column.close()?;
        }
        Ok(group.close().map(drop)?)
    })?;
    Ok(writer.close().map(drop)?)
}

fn field(name: &str, kind: &Kind) -> parquet::errors::Result<Type> {
    use Element::*;
    let integer = |is_signed| Some(LogicalType::integer(8 * kind.element.bytes() as i8, is_signed));
    let (physical, logical) = match kind.element {
        Bool => (Physical::BOOLEAN, None),
        U8 | U16 | U32 => (Physical::INT32, integer(false)),
        I8 | I16 | I32 => (Physical::INT32, integer(true)),
        U64 => (Physical::INT64, integer(false)),
        I64 => (Physical::INT64, integer(true)),
        F32 => (Physical::FLOAT, None),
        F64 => (Physical::DOUBLE, None),
        Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let value = |name| {
        Type::primitive_type_builder(name, physical)
            .with_repetition(Repetition::REQUIRED)
            .with_logical_type(logical)
            .build()
    };
    if kind.width() == 1 {
        return value(name);
    }
    let list = Type::group_type_builder("list")
        .with_repetition(Repetition::REPEATED)
        .with_fields(vec![value("element")?.into()])
        .build()?;
    Type::group_type_builder(name)
        .with_repetition(Repetition::REQUIRED)
        .with_logical_type(Some(LogicalType::List))
        .with_fields(vec![list.into()])
        .build()
}

fn write_column(column: &mut SerializedColumnWriter, values: &Values, kind: &Kind) -> Result<()> {
    fn put<T: DataType>(
        column: &mut SerializedColumnWriter,
        width: usize,
        items: impl Iterator<Item = T::T>,
    ) -> Result<()> {
        let items: Vec<_> = items.collect();
        let levels = (width > 1)
            .then(|| (vec![1; items.len()], (0..items.len()).map(|at| i16::from(at % width > 0)).collect::<Vec<_>>()));
        let (defined, repeated) = levels.as_ref().map(|(defined, repeated)| (&defined[..], &repeated[..])).unzip();
        Ok(column.typed::<T>().write_batch(&items, defined, repeated).map(drop)?)
    }
    let width = kind.width();
    if let (Element::Bool, Values::U8(bytes)) = (kind.element, values) {
        return put::<BoolType>(column, width, bytes.iter().map(|&byte| byte != 0));
    }
    // Parquet keeps an unsigned integer's bits in a signed one.
    each!([U8 U16 U32 I8 I16] items in values => put::<Int32Type>(column, width, items.iter().map(|&item| item as i32)),
        Values::I32(items) => put::<Int32Type>(column, width, items.iter().copied()),
        Values::U64(items) => put::<Int64Type>(column, width, items.iter().map(|item| item.cast_signed())),
        Values::I64(items) => put::<Int64Type>(column, width, items.iter().copied()),
        Values::F32(items) => put::<FloatType>(column, width, items.iter().copied()),
        Values::F64(items) => put::<DoubleType>(column, width, items.iter().copied()),
        Values::Text(items) => put::<ByteArrayType>(column, width, items.iter().map(|text| ByteArray::from(&*text.to_string_lossy()))),
        _ => unreachable!("not a stored type"))
}
