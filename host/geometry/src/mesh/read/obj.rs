//! Wavefront OBJ. Only vertices and faces matter here.

use super::{polygon, text};
use crate::Point;
use crate::error::{Cause, refuse};
use crate::mesh::Triangle;

pub fn parse(bytes: &[u8]) -> Result<Vec<Triangle>, Cause> {
    let text = text::decode(bytes);
    let mut reader = Reader::default();
    let mut statement = String::new();
    for (number, line) in text::lines(&text) {
        statement.push_str(line.split('#').next().unwrap_or_default());
        // A backslash carries a statement on to the next line.
        if statement.ends_with('\\') {
            statement.replace_range(statement.len() - 1.., " ");
        } else {
            reader.read(statement.split_ascii_whitespace()).map_err(text::on_line(number))?;
            statement.clear();
        }
    }
    if !statement.is_empty() {
        refuse!("the file is cut short: it ends with a backslash");
    }
    Ok(reader.triangles)
}

#[derive(Default)]
struct Reader {
    vertices: Vec<Point>,
    triangles: Vec<Triangle>,
}

impl Reader {
    fn read(&mut self, mut words: text::Words) -> Result<(), Cause> {
        match words.next() {
            Some("v") => self.vertices.push(text::point(&mut words)?),
            Some("f") => {
                let corners: Vec<_> = words.map(|word| self.corner(word)).collect::<Result<_, _>>()?;
                polygon::triangulate(&corners, &mut self.triangles)?;
            }
            Some("surf") => refuse!("free-form surfaces cannot be read; export the model as polygons"),
            _ => (),
        }
        Ok(())
    }

    /// Of `vertex/texture/normal`. Vertices count from 1, or back from -1.
    fn corner(&self, word: &str) -> Result<Point, Cause> {
        let number = text::integer(word.split('/').next().unwrap_or_default())?;
        let count = self.vertices.len();
        let index = if number < 0 { count as i64 + number } else { number - 1 };
        match usize::try_from(index).ok().and_then(|index| self.vertices.get(index)) {
            Some(&vertex) => Ok(vertex),
            None => refuse!("a face uses vertex {number}, but there are {count} so far, counted from 1"),
        }
    }
}
