//! A survey in a CSV file, with a row for each source and receiver.

use super::{Component, Layout, Setting, Station};
use rheon_case::{Table, TableError};
use rheon_kernels::wave::DEPTH;
use std::collections::HashMap;
use std::path::Path;

const OWNERS: [&[&str]; 2] = [&["source", "src", "shot", "s"], &["receiver", "rec", "rcv", "group", "r", "g"]];

/// `depths` stand in for the file's.
pub fn read(
    path: &Path,
    depths: [Option<f64>; 2],
    components: &[Component],
    setting: Setting,
) -> Result<Vec<Layout>, TableError> {
    let (table, grid) = (Table::read(path)?, setting.grid);
    let plain = |name: &str| name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let named = |is_wanted: &dyn Fn(&str) -> bool| match Vec::from_iter(
        table.columns().iter().filter(|column| is_wanted(&plain(&column.name))),
    )[..]
    {
        [a, b, ..] => Err(table.error(format!("has columns {} and {} for the same thing", a.label(), b.label()))),
        ref found => Ok(found.first().copied()),
    };
    let coordinate = |owner: usize, axis: usize| -> Result<Vec<f64>, TableError> {
        let find = |names: &[&str]| {
            named(&|name| {
                OWNERS[owner].iter().any(|start| name.strip_prefix(start).is_some_and(|end| names.contains(&end)))
            })
        };
        let column = find([&["x"][..], &["y"], &["z", "depth"]][axis])?;
        let missing = || {
            let problem = format!("has no column `{}_{}`", OWNERS[owner][0], ["x", "y", "z"][axis]);
            table.error(problem).help(format!("its columns of numbers are {}", table.list_columns()))
        };
        let column = column.ok_or_else(missing)?;
        let metres = match column.unit.as_deref() {
            None | Some("m" | "metres" | "meters") => 1.,
            Some("km") => 1e3,
            Some("ft" | "feet") => 0.3048,
            Some(unit) => {
                return Err(table.error(format!("has {} in `{unit}`", column.label())).help("give m, km or ft"));
            }
        };
        Ok(table.numbers(column)?.into_iter().map(|value| value * metres).collect())
    };
    let points = |owner: usize| -> Result<Vec<[f64; 3]>, TableError> {
        let mut points =
            Vec::from_iter(coordinate(owner, 0)?.into_iter().map(|x| [x, 0., depths[owner].unwrap_or(0.)]));
        for axis in grid.each_axis().filter(|&axis| axis == 1 || (axis == DEPTH && depths[owner].is_none())) {
            points.iter_mut().zip(coordinate(owner, axis)?).for_each(|(point, value)| point[axis] = value);
        }
        Ok(points)
    };
    let (sources, receivers) = (points(0)?, points(1)?);
    if grid.axes == 2
        && let (Ok(from), Ok(to)) = (coordinate(0, 1), coordinate(1, 1))
    {
        let point = |points: &[[f64; 3]], ys: &[f64], row: usize| [points[row][0], ys[row], 0.];
        let aside =
            |row: usize| Some((row, setting.aside([point(&sources, &from, row), point(&receivers, &to, row)])?));
        if let Some((row, problem)) = (0..from.len()).find_map(aside) {
            return Err(table.error_in(row, problem));
        }
    }
    let numbers = named(&|name| ["shot", "shotid", "shotnumber", "source", "sourceid", "ffid"].contains(&name))?;
    let numbers = numbers.map(|column| table.numbers(column)).transpose()?;

    let (mut shots, mut known) = (Vec::<(i32, [f64; 3], Vec<Station>)>::new(), HashMap::new());
    for (row, (source, at)) in sources.into_iter().zip(receivers).enumerate() {
        let number = numbers.as_ref().map(|numbers| numbers[row]);
        if number.is_some_and(|number| f64::from(number as i32) != number) {
            return Err(table.error_in(row, "has a shot's number that is not whole"));
        }
        let key = number.map_or(source.map(|at| (at + 0.).to_bits()), |number| [number.to_bits(); 3]);
        let index = *known.entry(key).or_insert(shots.len());
        if index == shots.len() {
            shots.push((number.map_or(index as i32 + 1, |number| number as i32), source, Vec::new()));
        } else if index + 1 < shots.len() && setting.observed.is_some() {
            return Err(table
                .error_in(row, "goes back to an earlier shot")
                .help("keep each shot's rows together, in the order of the observed traces"));
        } else if shots[index].1 != source {
            return Err(table.error_in(row, format!("moves the source of shot {}", shots[index].0)));
        }
        shots[index].2.extend(components.iter().map(|&component| Station { at, component }));
    }
    Ok(shots.into_iter().map(|(number, source, receivers)| Layout::listed(number, source, receivers.into())).collect())
}
