//! The rows below a PLY header, one at a time.

use super::{END_OF_HEADER, text};
use crate::error::{Cause, refuse};
use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{
    ElementDef, Encoding, Header, Property, PropertyAccess, PropertyAccessResult, PropertyType, ScalarType,
};
use std::borrow::Cow;

const CORNER_LISTS: [&str; 2] = ["vertex_indices", "vertex_index"];

/// What matters of a vertex or a face.
pub struct Row {
    /// One for each property. A list's is NaN, as may be one that was not asked for.
    pub numbers: Vec<f64>,
    pub corners: Vec<i64>,
    /// In a text file.
    pub line: Option<usize>,
}

pub struct Body<'a> {
    rest: Rest<'a>,
    row: Row,
}

enum Rest<'a> {
    Text(Box<dyn Iterator<Item = (usize, &'a str)> + 'a>),
    Binary { bytes: &'a [u8], is_big_endian: bool },
}

/// Empty for a binary file.
pub fn text_of<'a>(header: &Header, bytes: &'a [u8]) -> Cow<'a, str> {
    if header.encoding == Encoding::Ascii { encoding_rs::UTF_8.decode(bytes).0 } else { "".into() }
}

impl<'a> Body<'a> {
    /// `bytes` are the whole file, and `text` is [`text_of`] them.
    pub fn new(header: &Header, bytes: &'a [u8], text: &'a str) -> Result<Self, Cause> {
        let is_last = |line: &[u8]| line.trim_ascii().eq_ignore_ascii_case(END_OF_HEADER.as_bytes());
        let rest = if header.encoding == Encoding::Ascii {
            Rest::Text(Box::new(text::lines(text).skip_while(move |(_, line)| !is_last(line.as_bytes())).skip(1)))
        } else {
            let last = bytes.split_inclusive(|&byte| byte == b'\n').find(|line| is_last(line));
            let end = last.and_then(|line| bytes.element_offset(line.last()?));
            let bytes = &bytes[end.ok_or("the header's last line has no end")? + 1..];
            Rest::Binary { bytes, is_big_endian: header.encoding == Encoding::BinaryBigEndian }
        };
        Ok(Self { rest, row: Row::new() })
    }

    /// The next row, with the numbers of the properties at the indices `wanted`.
    pub fn row(&mut self, element: &ElementDef, wanted: &[usize]) -> Result<&Row, Cause> {
        match &mut self.rest {
            Rest::Text(lines) => {
                let (number, line) = lines.next().ok_or_else(|| cut_short(element))?;
                self.row.line = Some(number);
                self.row.read(element, wanted, line.split_ascii_whitespace()).map_err(text::on_line(number))?;
            }
            Rest::Binary { bytes, is_big_endian } => {
                let row = match is_big_endian {
                    true => Parser::new().read_big_endian_element(bytes, element),
                    false => Parser::new().read_little_endian_element(bytes, element),
                };
                self.row = row.map_err(|_| cut_short(element))?;
            }
        }
        Ok(&self.row)
    }

    pub fn skip(&mut self, element: &ElementDef, rows: usize) -> Result<(), Cause> {
        let is_there = match (&mut self.rest, row_bytes(element)) {
            (Rest::Text(lines), _) => lines.take(rows).count() == rows,
            (Rest::Binary { bytes, .. }, Some(size)) => bytes.split_off(..rows * size).is_some(),
            (Rest::Binary { .. }, None) => (0..rows).all(|_| self.row(element, &[]).is_ok()),
        };
        if is_there { Ok(()) } else { Err(cut_short(element)) }
    }

    /// Checks that no rows are left.
    pub fn finish(self) -> Result<(), Cause> {
        if let Rest::Text(mut lines) = self.rest
            && let Some((number, _)) = lines.next()
        {
            refuse!("line {number}: the file holds more rows than its header claims");
        }
        Ok(())
    }
}

fn cut_short(ElementDef { name, count, .. }: &ElementDef) -> Cause {
    format!("the file is cut short or damaged within the {count} of \"{name}\" that its header claims").into()
}

/// `None` if there are lists, whose lengths vary.
fn row_bytes(element: &ElementDef) -> Option<usize> {
    let sizes = element.properties.values().map(|property| match property.data_type {
        PropertyType::Scalar(ScalarType::Char | ScalarType::UChar) => Some(1),
        PropertyType::Scalar(ScalarType::Short | ScalarType::UShort) => Some(2),
        PropertyType::Scalar(ScalarType::Int | ScalarType::UInt | ScalarType::Float) => Some(4),
        PropertyType::Scalar(ScalarType::Double) => Some(8),
        PropertyType::List(..) => None,
    });
    sizes.sum()
}

impl Row {
    fn read(&mut self, element: &ElementDef, wanted: &[usize], mut words: text::Words) -> Result<(), Cause> {
        self.numbers.clear();
        self.corners.clear();
        for (index, (name, property)) in element.properties.iter().enumerate() {
            let (word, mut number) = (text::next(&mut words)?, f64::NAN);
            if let PropertyType::List(..) = property.data_type {
                for _ in 0..text::integer(word)? {
                    let item = text::next(&mut words)?;
                    if CORNER_LISTS.contains(&name.as_str()) {
                        self.corners.push(text::integer(item)?);
                    }
                }
            } else if wanted.contains(&index) {
                number = text::number(word)?;
            }
            self.numbers.push(number);
        }
        Ok(())
    }
}

impl PropertyAccess for Row {
    fn new() -> Self {
        Self { numbers: Vec::with_capacity(12), corners: Vec::new(), line: None }
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        self.numbers.push(match property {
            Property::Double(value) => value,
            Property::Int(value) => value.into(),
            Property::UInt(value) => value.into(),
            ref narrower => narrower.to_f32_lossy().map_or(f64::NAN, f64::from),
        });
        if CORNER_LISTS.contains(&name) {
            self.corners = match property {
                Property::ListInt(signed) => signed.into_iter().map(i64::from).collect(),
                other => other.to_u32_list().into_iter().flatten().map(i64::from).collect(),
            };
        }
        PropertyAccessResult::Set
    }
}
