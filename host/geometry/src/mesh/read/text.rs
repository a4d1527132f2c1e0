//! Lines, words and numbers.

use crate::Point;
use crate::error::{Cause, refuse};

pub type Words<'a> = std::str::SplitAsciiWhitespace<'a>;

/// The text in lower case. It is UTF-8 unless a byte order mark says otherwise.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.to_ascii_lowercase()
}

/// The lines that are not blank, with their numbers.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim_ascii)).filter(|(_, line)| !line.is_empty())
}

pub fn on_line(number: usize) -> impl Fn(Cause) -> Cause {
    move |cause| format!("line {number}: {cause}").into()
}

/// The start of a word, fit for a message.
pub fn quoted(word: &str) -> String {
    format!("{:?}", word.chars().take(40).collect::<String>())
}

pub fn next<'a>(words: &mut Words<'a>) -> Result<&'a str, Cause> {
    Ok(words.next().ok_or("a number is missing; is the file cut short?")?)
}

pub fn coordinate(word: &str) -> Result<f64, Cause> {
    match number(word)? {
        number if number.is_finite() => Ok(number),
        _ => refuse!("{} is not a finite number", quoted(word)),
    }
}

/// It may be NaN or infinite.
pub fn number(word: &str) -> Result<f64, Cause> {
    // Fortran writes a D for the E of an exponent.
    match word.parse::<f64>().or_else(|_| word.replace(['d', 'D'], "e").parse()) {
        Ok(number) => Ok(number),
        Err(_) if word.replace(',', ".").parse::<f64>().is_ok() => {
            refuse!("{} has a decimal comma; export the mesh with decimal points", quoted(word))
        }
        Err(_) => refuse!("{} is not a number", quoted(word)),
    }
}

pub fn point(words: &mut Words) -> Result<Point, Cause> {
    let mut next_coordinate = || coordinate(next(words)?);
    Ok([next_coordinate()?, next_coordinate()?, next_coordinate()?])
}

pub fn integer(word: &str) -> Result<i64, Cause> {
    word.parse().map_err(|_| format!("{} is not a whole number", quoted(word)).into())
}
