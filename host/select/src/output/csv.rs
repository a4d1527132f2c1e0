//! Rows as CSV. Every number reads back to the same bits.

use crate::store::{Element, Schema};
use crate::values::{Values, each};
use anyhow::Result;
use rheon_runtime::as_text;
use std::io::{BufRead, Write};

pub fn lines(schema: &Schema, columns: &[Values]) -> Result<Vec<u8>> {
    let (mut lines, mut whole, mut float) =
        (csv::Writer::from_writer(Vec::new()), itoa::Buffer::new(), zmij::Buffer::new());
    let columns_as_read: Vec<_> =
        columns.iter().zip(&schema.columns).map(|(values, (_, kind))| (values, kind.width(), kind.element)).collect();
    for row in 0..super::rows_in(schema, columns) {
        for &(values, width, element) in &columns_as_read {
            for at in row * width..(row + 1) * width {
                each!([U16 U32 U64 I8 I16 I32 I64] items in values => lines.write_field(whole.format(items[at])),
                    Values::U8(items) => lines.write_field(match element {
                        Element::Bool => if items[at] == 0 { "false" } else { "true" },
                        _ => whole.format(items[at]),
                    }),
                    Values::F32(items) => lines.write_field(float.format(items[at])),
                    Values::F64(items) => lines.write_field(float.format(items[at])),
                    Values::Text(items) => lines.write_field(&*as_text(&items[at].to_string_lossy())),
                    _ => unreachable!("not a stored type"))?;
            }
        }
        lines.write_record(None::<&str>)?;
    }
    Ok(lines.into_inner()?)
}

pub fn write(schema: &Schema, lines: &mut dyn BufRead, file: &mut impl Write) -> Result<()> {
    let names = schema.columns.iter().flat_map(|(name, kind)| {
        (0..kind.width()).map(move |item| {
            if kind.width() == 1 { as_text(name).into() } else { format!("{}[{item}]", as_text(name)) }
        })
    });
    let mut heading = csv::Writer::from_writer(Vec::new());
    heading.write_record(names)?;
    file.write_all(&heading.into_inner()?)?;
    while let bytes @ [_, ..] = lines.fill_buf()? {
        file.write_all(bytes)?;
        let count = bytes.len();
        lines.consume(count);
    }
    Ok(())
}
