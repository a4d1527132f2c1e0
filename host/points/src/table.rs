//! CSV files, and other text in columns.

use crate::share::Share;
use crate::{Coordinates, Error, Matrix, Points, Request, axes, names};
use rheon_case::{Allowed, Column, LongTable, Table};
use std::array::from_fn;
use std::path::Path;

pub fn points(path: &Path, request: &Request, share: Share) -> Result<Points, Error> {
    let table = LongTable::open(path)?;
    let (mut points, mut values) = (Vec::new(), Vec::new());
    let columns = request.columns.iter().map(|name| named(table.head(), name)).collect::<Result<Vec<_>, _>>();
    if table.is_empty() {
        let dimensions = axes::find(&table, &[]).map_or(3, |axes| axes.len());
        let names =
            columns.map_or_else(|_| request.columns.into(), |found| found.concat().into_iter().map(name).collect());
        return Ok(Points { dimensions, coordinates: Coordinates::F64(points.into()), values, names });
    }
    let columns = columns?.concat();
    let axes = axes::find(&table, &columns)?;
    let dimensions = axes.len();
    let mut wanted: Vec<_> = axes.into_iter().map(|axis| (axis, Allowed::Finite)).collect();
    wanted.extend(columns.iter().map(|&column| (column, Allowed::Any)));
    let width = wanted.len();
    let mut keep = |row: &[f64]| {
        points.push(from_fn(|axis| if axis < dimensions { row[axis] } else { 0. }));
        values.extend(&row[dimensions..width]);
    };

    match request.time.zip(time_column(table.head())) {
        None => {
            table.read(share.of_bytes(table.bytes()), &wanted, |rows| rows.chunks_exact(width).for_each(&mut keep))?
        }
        // The rows of one time lie together, so a share of the bytes might hold them all.
        Some((time, times)) => {
            let (nearest, count) = nearest_time(&table, times, time)?;
            let (mine, mut numbers) = (share.of_rows(count)?, 0..);
            wanted.push((times, Allowed::Finite));
            table.read(0..table.bytes(), &wanted, |rows| {
                let rows = rows.chunks_exact(width + 1).filter(|row| row[width] == nearest).zip(&mut numbers);
                rows.filter(|(_, number)| mine.contains(number)).for_each(|(row, _)| keep(row));
            })?;
        }
    }
    let names = columns.into_iter().map(name).collect();
    Ok(Points { dimensions, coordinates: Coordinates::F64(points.into()), values, names })
}

pub fn matrix(path: &Path, share: Share) -> Result<Matrix, Error> {
    let table = LongTable::open(path)?;
    let (columns, mut values) = (table.numeric_columns(), Vec::new());
    if columns.is_empty() && !table.is_empty() {
        return Err(table.head().error("has no column of numbers below its headings").into());
    }
    let has_headings = columns.iter().any(|column| !column.heading.is_empty());
    if !has_headings && table.may_have_decimal_commas() {
        let error = table.head().error("may hold two columns of whole numbers, or one with decimal commas");
        return Err(error.help("give two columns a row of headings, or write decimal points").into());
    }
    let wanted: Vec<_> = columns.iter().map(|column| (column, Allowed::NotNan)).collect();
    table.read(share.of_bytes(table.bytes()), &wanted, |rows| values.extend(rows))?;
    Ok(Matrix {
        width: columns.len().max(1),
        values,
        names: columns.iter().filter(|_| has_headings).map(name).collect(),
    })
}

/// One column, or the components of a vector.
fn named<'a>(head: &'a Table, wanted: &str) -> Result<Vec<&'a Column>, Error> {
    head.column(wanted).map(|column| vec![column]).or_else(|error| {
        let available: Vec<_> = head.columns().iter().map(|column| column.name.as_str()).collect();
        match &names::components(wanted, &available)[..] {
            [] => Err(error.into()),
            found => Ok(found.iter().map(|&index| &head.columns()[index]).collect()),
        }
    })
}

/// A heading such as `m` reads as a unit with no name.
fn name(column: &Column) -> String {
    let labels = [&column.name, &column.heading];
    labels.into_iter().find(|label| !label.is_empty()).cloned().unwrap_or_else(|| column.number.to_string())
}

fn time_column(head: &Table) -> Option<&Column> {
    ["time", "t"].iter().find_map(|name| head.columns().iter().find(|column| column.name.eq_ignore_ascii_case(name)))
}

/// The earlier of two that are as near, and how many rows have it.
fn nearest_time(table: &LongTable, times: &Column, wanted: f64) -> Result<(f64, usize), Error> {
    let (mut nearest, mut count) = (f64::INFINITY, 0);
    table.read(0..table.bytes(), &[(times, Allowed::Finite)], |times| {
        for &time in times {
            if ((time - wanted).abs(), time) < ((nearest - wanted).abs(), nearest) {
                (nearest, count) = (time, 0);
            }
            count += usize::from(time == nearest);
        }
    })?;
    Ok((nearest, count))
}
